"""Choosing the writer from the name of the output."""

from pathlib import Path

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.formats.export.glb import encode_glb
from meshcorr.formats.export.images import without_height_maps
from meshcorr.formats.export.mtl import material_files
from meshcorr.formats.export.obj import encode_obj
from meshcorr.formats.export.off import encode_off
from meshcorr.formats.export.ply import color_images, ply_files
from meshcorr.formats.output import write_files

EXPORT_SUFFIXES = (".obj", ".glb", ".ply", ".off")


def write_mesh(mesh: Mesh, path: Path) -> None:
    """Write all of `output_files(mesh, path)`, or none of them. Vertices keep their order, count and positions."""
    suffix = _checked_suffix(path)
    if suffix == ".obj":
        write_files({path: encode_obj(mesh, path), **material_files(mesh.materials, path)})
    elif suffix == ".ply":
        write_files(ply_files(mesh, path))
    else:
        write_files({path: encode_glb(without_height_maps(mesh)) if suffix == ".glb" else encode_off(mesh)})


def output_files(mesh: Mesh, path: Path) -> list[Path]:
    """Every file that `write_mesh` would write, `path` first. They do not depend on where the vertices lie."""
    suffix = _checked_suffix(path)
    if suffix == ".ply":
        return [path, *color_images(mesh, path)[0]]
    return [path, *material_files(mesh.materials, path)] if suffix == ".obj" else [path]


def _checked_suffix(path: Path) -> str:
    if path.suffix.lower() not in EXPORT_SUFFIXES:
        raise MeshcorrError(f"{path}: cannot write a mesh of this type; end the name in {', '.join(EXPORT_SUFFIXES)}")
    return path.suffix.lower()
