"""Telling images from other files, and from images too large to decode."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from meshcorr.core.mesh import Texture
from meshcorr.formats.meshes.limits import TEXTURE_SIDE, read_side_file

if TYPE_CHECKING:
    from PIL.Image import Image

# Pillow's name for each format that may be a texture, and its suffixes, the usual one first.
_SUFFIXES = {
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
_UNMARKED = ("PPM", "TGA")  # other files begin like these by chance, so the name must agree


def open_image(file: BinaryIO, name: str) -> "Image | None":
    """With only its header read; None for anything but an image. Raises MeshcorrError for one past the limit."""
    from PIL import Image

    if Image.MAX_IMAGE_PIXELS is not None:  # Pillow's own limit is below the size of real textures
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, TEXTURE_SIDE.most**2)
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(file, formats=list(_SUFFIXES))
    except Image.DecompressionBombError as error:
        raise TEXTURE_SIDE.refusal(f"the image {name!r} has too many") from error
    except (OSError, ValueError, NotImplementedError, OverflowError):
        return None
    TEXTURE_SIDE.check(max(image.size), f"the image {name!r} has")
    return image


def image_suffixes(file: BinaryIO, name: str) -> tuple[str, ...]:
    """Those of its format, the usual one first; none for anything but an image."""
    if (image := open_image(file, name)) is None:
        return ()
    kind = "JPEG" if image.format == "MPO" else str(image.format)
    return () if kind in _UNMARKED and Path(name).suffix.lower() not in _SUFFIXES[kind] else _SUFFIXES[kind]


def read_image(path: Path) -> Texture | None:
    """None unless the regular file `path` is an image."""
    try:
        if not path.stat().st_size:  # the system's own files state no size, and reading them may block
            return None
        with path.open("rb") as file:
            suffixes = image_suffixes(file, path.resolve().name)  # a link's name says nothing about its target
    except PermissionError:
        return None
    if not suffixes:
        return None
    return Texture(path.name if path.suffix.lower() in suffixes else path.stem + suffixes[0], read_side_file(path))
