"""What is in a mesh file."""

from dataclasses import dataclass
from pathlib import Path

from meshcorr.core.errors import warn
from meshcorr.core.mesh import Mesh
from meshcorr.formats.meshes import read_mesh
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


def info(mesh: Path | str | Mesh) -> MeshInfo:
    """Count a mesh's vertices, triangles, components and defects. Warns of missing material files and images."""
    if isinstance(mesh, Mesh):
        from meshcorr.formats.inputs import as_mesh  # it loads the libraries of every other kind of input

        mesh = as_mesh(mesh)
    else:
        mesh = read_mesh(mesh)
    for name in mesh.missing_files:
        shown = name if name.isprintable() else repr(name)
        if name.lower().endswith(".mtl"):
            warn(f"{mesh.name}: material file {shown} not found")
        else:
            warn(f"{mesh.name}: texture {shown} not found, or not an image")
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
