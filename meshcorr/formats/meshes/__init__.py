"""Reading meshes, point clouds and depth images, with the vertices numbered as their files number them."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.formats.meshes.depth import is_depth_image
from meshcorr.formats.meshes.intrinsics import find_intrinsics
from meshcorr.formats.meshes.limits import checked_size
from meshcorr.formats.meshes.side_files import SideFiles

# Each module has `read(data, path) -> PolygonMesh`. They are imported on use, as some stand on slow imports.
# Those whose files begin with counts have `check_start(start, size)` too, which spares reading a file past the limits.
# Those with `is_binary(start, size)` get a binary file as a memoryview.
# Those that name other files take `SideFiles` too.
_READERS = {
    ".off": "off",
    ".ply": "ply",
    ".obj": "obj",
    ".stl": "stl",
    ".gltf": "gltf",
    ".glb": "gltf",
    ".vrm": "gltf",
    ".fbx": "fbx",
    ".vtk": "vtk",
    ".vtp": "vtk",
    ".vert": "tosca",
    ".mat": "mat",
    ".xyz": "xyz",
    ".xyzn": "xyz",
    ".xyzrgb": "xyz",
    ".png": "depth",
}
_NAMING_FILES = ("ply", "obj", "gltf", "fbx")
MESH_SUFFIXES = tuple(suffix for suffix in _READERS if suffix != ".png")
"""Those that alone make a file a shape. To list a folder, use `is_shape_file`."""

_START_BYTES = 4096
_NOT_MESHES = {
    rb"\s*\Z": "the file is empty",
    rb"\s*<(?i:!doctype html|html|head|body)": "is an HTML page, not a mesh; download the file itself again",
    rb"version https://git-lfs": "is a Git LFS pointer, not a mesh; fetch the file with `git lfs pull`",
    rb"\x1f\x8b\x08|PK\x03\x04": "is a compressed archive, not a mesh; unpack it first",
    rb"\xff\xfe|\xfe\xff": "is UTF-16 text; save it as UTF-8 or ASCII",
}


def read_mesh(path: Path | str, texture_dirs: Iterable[Path | str] | Path | str = ()) -> Mesh:
    """Read a mesh in the format that its suffix names. Raises MeshcorrError for a file that holds no sound mesh.

    The files that it names are read from its own folder, a texture folder next to that, and `texture_dirs`.
    """
    folders = [texture_dirs] if isinstance(texture_dirs, Path | str) else texture_dirs
    path = Path(path)
    try:
        reader = _reader(path)
        data, side_files = _contents(path, reader), SideFiles(path, list(map(Path, folders)))
        with np.errstate(invalid="ignore", over="ignore"):  # non-finite values get a message of their own
            if _READERS[path.suffix.lower()] not in _NAMING_FILES:
                return reader.read(data, path).to_mesh(str(path))
            mesh = reader.read(data, path, side_files).to_mesh(str(path))
        missing = tuple(dict.fromkeys(side_files.missing))
        outside = {name: side_files.outside[name] for name in missing if name in side_files.outside}
        return replace(mesh, missing_files=missing, outside_files=outside, side_files=tuple(side_files.found))
    except MeshcorrError as error:  # readers give the cause, and the file is named here, once
        raise MeshcorrError(f"{path}: {error}") from error
    except MemoryError as error:
        raise MeshcorrError(f"{path}: does not fit in memory; simplify it, or use a larger machine") from error
    except OSError as error:
        raise MeshcorrError(f"{error.filename or path}: cannot be read: {error.strerror or error}") from error


def is_shape_file(path: Path) -> bool:
    """Whether a file in a folder is one of its shapes: a mesh, a cloud, or a depth image but no other PNG."""
    if path.suffix.lower() == ".png":
        return is_depth_image(path)
    return path.suffix.lower() in MESH_SUFFIXES


def files_read_with(path: Path) -> list[Path]:
    """A depth image's intrinsics, which no output may replace."""
    camera = find_intrinsics(path) if path.suffix.lower() == ".png" and path.is_file() else None
    return [camera] if camera else []


def _reader(path: Path) -> ModuleType:
    if path.is_dir():
        raise MeshcorrError("is a folder; give a mesh file")
    if not path.exists():
        raise MeshcorrError("no such file")
    if path.suffix.lower() == ".tri":
        raise MeshcorrError(f"holds only triangles; give {path.stem}.vert, which is read together with it")
    if path.suffix.lower() not in _READERS:
        raise MeshcorrError(f"unknown mesh format; expected a name ending in {', '.join(_READERS)}")
    return import_module(f"{__name__}.{_READERS[path.suffix.lower()]}")


def _contents(path: Path, reader: ModuleType) -> bytes | memoryview:
    size = checked_size(path)
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
        if not start.removeprefix(codecs.BOM_UTF8).strip():
            start += file.read()
        for pattern, cause in _NOT_MESHES.items():
            if re.match(rb"(?:\xef\xbb\xbf)?(?:" + pattern + b")", start):
                raise MeshcorrError(cause)
        if hasattr(reader, "check_start"):
            reader.check_start(start, size)
        file.seek(0)
        if hasattr(reader, "is_binary") and reader.is_binary(start, size):
            # numpy asks for huge pages, with which a large file arrives several times sooner than it does as bytes.
            buffer = np.empty(size, np.uint8).data
            return buffer[: file.readinto(buffer)].toreadonly()
        return file.read(size)
