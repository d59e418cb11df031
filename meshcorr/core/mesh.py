"""A mesh as its file gives it."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from meshcorr.core.arrays import Bools, Floats, Ints

TextureSlot: TypeAlias = Literal[
    "base_color", "normal", "roughness", "metallic", "metallic_roughness", "occlusion", "emissive", "opacity"
]
AlphaMode: TypeAlias = Literal["opaque", "mask", "blend"]
Wrap: TypeAlias = Literal["repeat", "clamp", "mirror"]
Space: TypeAlias = Literal["LPS", "RAS"]

NORMALS_ATTRIBUTE = "normals"
"""(N, 3) as a cloud's file gives them."""
PIXEL_ATTRIBUTES = ("pixel_row", "pixel_column")
"""(N, 1) each: where a vertex lies in its depth image, from the top left."""


@dataclass(frozen=True)
class Texture:
    """An image, still encoded, so that passing it on loses nothing."""

    name: str
    """A bare file name with its extension."""
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Material:
    """glTF's metallic-roughness model: each quantity is its factor, which is linear, times its map."""

    name: str
    base_color: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0)
    """RGBA factor, 0 to 1."""
    textures: dict[TextureSlot, Texture] = field(default_factory=dict)
    metallic: float | None = None
    """None is 1 under a map and 0 without one."""
    roughness: float = 1.0
    emissive: tuple[float, ...] | None = None
    """RGB, which may exceed 1. None is white under a map and black without one."""
    normal_scale: float = 1.0
    occlusion_strength: float = 1.0
    alpha_mode: AlphaMode | None = None
    """None blends if the alpha factor is below 1 or there is an opacity map."""
    alpha_cutoff: float = 0.5
    double_sided: bool = True
    """Scans are open and not always wound one way, so backs show unless a file says otherwise."""
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    """Along u and v."""
    unlit: bool = False
    """Whether its colour is shown as it is, as that of a photogrammetry scan or a cartoon holds its own shading."""
    may_hold_heights: bool = False
    """Whether its normal map was named as a bump map, which in MTL and FBX may be of either kind."""
    left_out: tuple[str, ...] = ()
    """The maps that its file names but that have no place here, each with its role."""

    @property
    def metallic_factor(self) -> float:
        has_map = "metallic" in self.textures or "metallic_roughness" in self.textures
        return float(has_map) if self.metallic is None else self.metallic

    @property
    def emissive_factor(self) -> tuple[float, ...]:
        return self.emissive or (float("emissive" in self.textures),) * 3

    @property
    def transparency(self) -> AlphaMode:
        return self.alpha_mode or ("blend" if self.base_color[3] < 1 or "opacity" in self.textures else "opaque")


class Polygons(NamedTuple):
    """The P polygons, of C corners in all, that a mesh's faces were cut from, in the order of those faces."""

    sizes: Ints
    """(P,) the corners of each; at least 3."""
    corners: Ints
    """(F, 3) which of the C corners each corner of a face is."""

    @property
    def of_faces(self) -> Ints:
        """(F,) the polygon of each face."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes - 2)

    @property
    def first_faces(self) -> Ints:
        """(P,)"""
        return np.cumsum(self.sizes - 2) - (self.sizes - 2)

    def outlines(self, values: Floats) -> Floats:
        """(F, 3, ...) to (C, ...). Where faces disagree about a corner, one of them decides."""
        if len(self.sizes) == len(values) and (self.corners[:, 1:] > self.corners[:, :2]).all():
            return values.reshape(-1, *values.shape[2:])
        result = np.empty((self.sizes.sum(), *values.shape[2:]), values.dtype)
        result[self.corners] = values
        return result

    def are_cut(self, values: Floats) -> Bools:
        """(P,) whether the faces of each polygon disagree about the (F, 3, ...) values at its corners."""
        differs = (self.outlines(values)[self.corners] != values).reshape(len(values), -1).any(axis=1)
        return np.logical_or.reduceat(differs, self.first_faces)

    def taken_apart(self, is_chosen: Bools) -> "Polygons":
        """With each face of the (P,) chosen polygons as a polygon of its own."""
        if not is_chosen.any():
            return self
        sizes = np.where(is_chosen, 3, self.sizes).repeat(np.where(is_chosen, self.sizes - 2, 1))
        places = self._places()
        places[is_chosen[self.of_faces]] = np.arange(3)
        return _polygons(sizes, places)

    def of_kept(self, is_kept: Bools) -> "Polygons":
        """Of the (F,) kept faces. What is left of a polygon becomes triangles."""
        apart = self.taken_apart(~np.logical_and.reduceat(is_kept, self.first_faces))
        return _polygons(apart.sizes[is_kept[apart.first_faces]], apart._places()[is_kept])

    def flipped(self) -> "Polygons":
        """Of the same faces with their corners in reverse. Each keeps its first corner, and so its fan."""
        return _polygons(self.sizes, -self._places()[:, ::-1] % self.sizes[self.of_faces, None])

    def _places(self) -> Ints:
        """(F, 3) which corner of its own polygon each corner of a face is."""
        return self.corners - (np.cumsum(self.sizes) - self.sizes).repeat(self.sizes - 2)[:, None]


def _polygons(sizes: Ints, places: Ints) -> Polygons:
    return Polygons(sizes, places + (np.cumsum(sizes) - sizes).repeat(sizes - 2)[:, None])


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
    """Material and texture files that the mesh names but that were not found, or lie where it may not read."""
    side_files: tuple[Path, ...] = ()
    """Those that were read."""
    cut_from: Polygons | None = field(default=None, repr=False)
    """None if the file has only triangles. Use `polygons`."""
    scale: float | None = None
    """The square root of the whole shape's area, in the file's units, if that was stated: a part's own is smaller."""
    is_cloud: bool = False
    """Whether the file gives only points, as a depth image does too. The faces are then meshcorr's, on some of them."""
    space: Space | None = None
    """What 3D Slicer's mark says that the coordinates are in."""
    objects: tuple[str, ...] = ()
    """The distinct names of the file's objects: OBJ's objects or groups, glTF's and FBX's nodes, STL's solids."""
    face_objects: Ints | None = None
    """(F,) index into `objects`, -1 for none."""
    objects_are_groups: bool = False
    """Whether they are OBJ's groups, which other programs open as one object."""
    non_finite: Ints = field(default_factory=lambda: np.empty(0, np.int64), repr=False)
    """The rows that were given no finite position. No face uses them, and they hold the position of another vertex."""
    outside_files: dict[str, Path] = field(default_factory=dict, repr=False)
    """Where those `missing_files` lie that were not read because they are outside the mesh's folders."""

    @cached_property
    def polygons(self) -> Polygons:
        """The file's polygons; the faces themselves if it has none, or if they were changed since."""
        cut_from = self.cut_from
        if cut_from and cut_from.corners.shape == self.faces.shape and not cut_from.are_cut(self.faces).any():
            return cut_from
        return Polygons(np.full(len(self.faces), 3), np.arange(self.faces.size).reshape(-1, 3))

    @cached_property
    def fingerprint(self) -> str:
        """Identifies the geometry and its numbering. A cloud's faces are left out, as a release may change them."""
        digest = hashlib.sha256(np.ascontiguousarray(self.vertices, "<f8").tobytes())
        if not self.is_cloud:
            digest.update(np.ascontiguousarray(self.faces, "<i8").tobytes())
        return digest.hexdigest()[:32]

    def renumbered(self, order: Ints) -> "Mesh":
        """The same mesh, whose vertex i is this one's vertex `order[i]`."""
        colors = None if self.colors is None else self.colors[order]
        attributes = {name: values[order] for name, values in self.attributes.items()}
        numbers = np.argsort(order)
        moved = replace(self, vertices=self.vertices[order], colors=colors, attributes=attributes)
        return replace(moved, faces=numbers[self.faces], non_finite=np.sort(numbers[self.non_finite]))

    def with_faces(self, is_kept: Bools) -> "Mesh":
        """Only the (F,) kept faces, with their UVs, materials, objects and polygons, on all of the vertices."""
        kept = {
            name: values[is_kept]
            for name in ("faces", "corner_uvs", "face_materials", "face_objects")
            if (values := getattr(self, name)) is not None
        }
        return replace(self, **kept, cut_from=self.cut_from and self.polygons.of_kept(is_kept))

    def flipped(self) -> "Mesh":
        """With every face and polygon wound the other way, as a mirror image needs to face outward."""
        uvs = None if self.corner_uvs is None else self.corner_uvs[:, ::-1]
        cut_from = self.cut_from and self.polygons.flipped()
        return replace(self, faces=self.faces[:, ::-1], corner_uvs=uvs, cut_from=cut_from)
