"""Finding the files that a mesh names, as they were named on another machine."""

import io
import os
import re
import warnings
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from meshcorr.core.mesh import Texture

# Pillow's name for each format that may be a texture, and its suffixes, the usual one first.
_IMAGE_SUFFIXES = {
    "PNG": (".png",),
    "JPEG": (".jpg", ".jpeg"),
    "WEBP": (".webp",),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "TIFF": (".tif", ".tiff"),
    "DDS": (".dds",),
    "PPM": (".ppm", ".pgm", ".pbm", ".pnm"),
    "TGA": (".tga",),
}


class SideFiles:
    """Loads each of a mesh's images once, and lists what could not be had."""

    def __init__(self) -> None:
        self.missing: list[str] = []
        self.found: list[Path] = []
        self._textures: dict[Path, Texture | None] = {}

    def texture(self, name: str, *folders: Path) -> Texture | None:
        """The image called `name`. Any other file counts as missing: its bytes would end up in what is written."""
        for folder in folders:
            if path := find_file(name, folder):
                if path not in self._textures:
                    self._textures[path] = read_image(path)
                    self.found.append(path)
                if self._textures[path]:
                    return self._textures[path]
        self.missing.append(name)
        return None


def find_file(name: str, folder: Path) -> Path | None:
    """The regular file `name`, with either kind of slash and in any letter case, or else its last part in `folder`."""
    name = name.strip('"').replace("\\", "/")
    written = PurePosixPath(name)
    is_remote = re.match(r"//|[A-Za-z][\w+.-]+:", name)  # a network share or a URL
    for parts in ([] if is_remote else [written.parts]) + [(written.name,)]:
        path = folder
        for part in parts:
            path = _in_any_case(path, part)
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on overlong names and closed folders)
            return path
    return None


def embedded_texture(stem: str, data: bytes) -> Texture | None:
    """`data` as a texture, if it is an image."""
    suffixes = _image_suffixes(io.BytesIO(data))
    return Texture(stem + suffixes[0], data) if suffixes else None


def _in_any_case(folder: Path, name: str) -> Path:
    try:
        if not (folder / name).exists():
            return min(path for path in folder.iterdir() if path.name.casefold() == name.casefold())
    except (OSError, ValueError):  # no such folder, or nothing of that name in it
        pass
    return folder / name


def read_image(path: Path) -> Texture | None:
    if not os.access(path, os.R_OK):
        return None
    with path.open("rb") as file:
        suffixes = _image_suffixes(file)
    if not suffixes:
        return None
    return Texture(path.name if path.suffix.lower() in suffixes else path.stem + suffixes[0], path.read_bytes())


def _image_suffixes(file: BinaryIO) -> tuple[str, ...]:
    """Judged by the header alone; empty for anything but an image."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=list(_IMAGE_SUFFIXES)) as image:
            return _IMAGE_SUFFIXES["JPEG" if image.format == "MPO" else str(image.format)]
    except (OSError, ValueError, NotImplementedError, Image.DecompressionBombError):
        return ()
