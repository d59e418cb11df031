"""Finding the files that a mesh names, as they were named on another machine."""

import io
import os
import re
from pathlib import Path, PurePosixPath

from meshcorr.core.mesh import Texture
from meshcorr.formats.meshes import limits
from meshcorr.formats.meshes.image_files import image_suffixes, read_image

_REMOTE = re.compile(r"//|/\?\?/|[A-Za-z][\w+.-]+:")  # a network share, Windows' path to any device, or a URL
_LONGEST_PATH = 4096


class SideFiles:
    """Loads each of a mesh's images once, and lists what could not be had."""

    def __init__(self) -> None:
        self.missing: list[str] = []
        self.found: list[Path] = []
        self._textures: dict[Path, Texture | None] = {}
        self._image_bytes = 0

    def texture(self, name: str, *folders: Path) -> Texture | None:
        """The image called `name`. Any other file counts as missing: its bytes would end up in what is written."""
        for folder in folders:
            if path := find_file(name, folder):
                if (target := path.resolve()) not in self._textures:
                    self._textures[target] = self._counted(read_image(path))
                    self.found.append(path)
                if self._textures[target]:
                    return self._textures[target]
        self.missing.append(name)
        return None

    def embedded_texture(self, stem: str, data: bytes) -> Texture | None:
        """`data` as a texture, if it is an image."""
        if suffixes := image_suffixes(io.BytesIO(data), stem):
            return self._counted(Texture(stem + suffixes[0], data))
        self.missing.append(f"{stem} (embedded, in an image format that is not read)")
        return None

    def _counted(self, texture: Texture | None) -> Texture | None:
        self._image_bytes += len(texture.data) if texture else 0
        limits.BYTES.check(self._image_bytes, "its images have at least")
        return texture


def find_file(name: str, folder: Path) -> Path | None:
    """The regular file `name`, with either kind of slash and in any letter case, or else its last part in `folder`."""
    name = name.strip('"').replace("\\", "/")
    if len(name) > _LONGEST_PATH:
        return None
    written = PurePosixPath(name)
    for parts in ([] if _REMOTE.match(name) else [written.parts]) + [(written.name,)]:
        path = folder
        for part in parts:
            path = _in_any_case(path, part)
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on overlong names and closed folders)
            return path
    return None


def _in_any_case(folder: Path, name: str) -> Path:
    try:
        if not (folder / name).exists():
            return min(path for path in folder.iterdir() if path.name.casefold() == name.casefold())
    except (OSError, ValueError):  # no such folder, or nothing of that name in it
        pass
    return folder / name
