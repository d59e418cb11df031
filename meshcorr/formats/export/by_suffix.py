"""Choosing the writer from the name of the output."""

from pathlib import Path

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.formats.export.glb import encode_glb
from meshcorr.formats.export.mtl import material_files
from meshcorr.formats.export.obj import encode_obj
from meshcorr.formats.export.plain import encode_off, encode_ply
from meshcorr.formats.output import write_files

_SINGLE_FILE_ENCODERS = {".glb": encode_glb, ".ply": encode_ply, ".off": encode_off}
EXPORT_SUFFIXES = (".obj", *_SINGLE_FILE_ENCODERS)


def write_mesh(mesh: Mesh, path: Path) -> None:
    """Write all of `output_files(mesh, path)`, or none of them. Vertices keep their order, count and positions."""
    suffix = _checked_suffix(path)
    if suffix == ".obj":
        write_files({path: encode_obj(mesh, path), **material_files(mesh.materials, path)})
    else:
        write_files({path: _SINGLE_FILE_ENCODERS[suffix](mesh)})


def output_files(mesh: Mesh, path: Path) -> list[Path]:
    """Every file that `write_mesh` would write, `path` first. Of the mesh, only its materials matter."""
    return [path, *material_files(mesh.materials, path)] if _checked_suffix(path) == ".obj" else [path]


def _checked_suffix(path: Path) -> str:
    if path.suffix.lower() not in EXPORT_SUFFIXES:
        raise MeshcorrError(f"{path}: cannot write a mesh of this type; end the name in {', '.join(EXPORT_SUFFIXES)}")
    return path.suffix.lower()
