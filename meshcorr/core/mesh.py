"""A mesh as its file gives it."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from meshcorr.core.arrays import Floats, Ints

TextureSlot: TypeAlias = Literal[
    "base_color", "normal", "roughness", "metallic", "metallic_roughness", "occlusion", "emissive"
]


@dataclass(frozen=True)
class Texture:
    """An image, still encoded, so that passing it on loses nothing."""

    name: str
    """A bare file name with its extension."""
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Material:
    name: str
    base_color: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0)
    """RGBA factor, 0 to 1."""
    textures: dict[TextureSlot, Texture] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Mesh:
    """Vertices in the file's order and units. Nothing is welded, dropped or turned: see `Surface` for that."""

    vertices: Floats
    """(N, 3) float64."""
    faces: Ints
    """(F, 3) int64, with polygons triangulated."""
    name: str = "mesh"
    """What messages call it: the path, for a mesh that was read from a file."""
    corner_uvs: Floats | None = None
    """(F, 3, 2) float64, origin at the bottom left; NaN on faces that have none."""
    materials: tuple[Material, ...] = ()
    face_materials: Ints | None = None
    """(F,) index into `materials`, -1 for none."""
    colors: Floats | None = None
    """(N, 4) float32 sRGB and alpha, 0 to 1."""
    attributes: dict[str, Floats] = field(default_factory=dict, repr=False)
    """The file's other numbers at each vertex, (N, C) by name."""
    missing_files: tuple[str, ...] = ()
    """Material and texture files that the mesh names but that were not found."""
    side_files: tuple[Path, ...] = ()
    """Those that were read."""

    @cached_property
    def fingerprint(self) -> str:
        """Identifies the geometry and its numbering."""
        digest = hashlib.sha256(np.ascontiguousarray(self.vertices, "<f8").tobytes())
        digest.update(np.ascontiguousarray(self.faces, "<i8").tobytes())
        return digest.hexdigest()[:32]

    def renumbered(self, order: Ints) -> "Mesh":
        """The same mesh, whose vertex i is this one's vertex `order[i]`."""
        colors = None if self.colors is None else self.colors[order]
        attributes = {name: values[order] for name, values in self.attributes.items()}
        faces = np.argsort(order)[self.faces]
        return replace(self, vertices=self.vertices[order], faces=faces, colors=colors, attributes=attributes)
