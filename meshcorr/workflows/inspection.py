"""What is in a mesh file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from meshcorr.core.mesh import Mesh
from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.meshes.materials import warn_of_left_out_maps, warn_of_missing_files
from meshcorr.geometry.summary import Summary, summarize


@dataclass(frozen=True)
class MeshInfo(Summary):
    file: str
    is_cloud: bool
    """Whether the file gives only points, so that the triangles are meshcorr's."""
    space: str | None
    """LPS or RAS, if the file has 3D Slicer's mark."""
    non_finite_vertices: int
    objects: tuple[str, ...]
    materials: tuple[str, ...]
    textures: tuple[str, ...]
    missing_textures: tuple[str, ...]
    """Material files and images that the mesh names but that were not found."""


def info(mesh: Path | str | Mesh, *, texture_dirs: Iterable[Path | str] | Path | str = ()) -> MeshInfo:
    """Count a mesh's vertices, triangles, components and defects. Warns of what its materials lack."""
    if isinstance(mesh, Mesh):
        from meshcorr.formats.inputs import as_mesh  # it loads the libraries of every other kind of input

        mesh = as_mesh(mesh)
    else:
        mesh = read_mesh(mesh, texture_dirs)
    warn_of_missing_files(mesh)
    warn_of_left_out_maps(mesh)
    textures = (texture.name for material in mesh.materials for texture in material.textures.values())
    return MeshInfo(
        **vars(summarize(mesh)),
        file=mesh.name,
        is_cloud=mesh.is_cloud,
        space=mesh.space,
        non_finite_vertices=len(mesh.non_finite),
        objects=mesh.objects,
        materials=tuple(material.name for material in mesh.materials),
        textures=tuple(dict.fromkeys(textures)),
        missing_textures=mesh.missing_files,
    )
