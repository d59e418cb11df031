"""What every reader returns, and the checks that make a `Mesh` of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import NORMALS_ATTRIBUTE, Material, Mesh, Polygons, Space
from meshcorr.core.vertex_data import full_brightness
from meshcorr.formats.meshes import limits
from meshcorr.formats.meshes.non_finite import non_finite_rows, without_non_finite
from meshcorr.geometry.polygons import triangulate


@dataclass(frozen=True, eq=False)
class PolygonMesh:
    """A file's contents, not yet checked. P polygons have C corners in all."""

    vertices: Floats
    """(N, 3)"""
    corners: Ints
    """(C,) the vertices of all polygons in a row, counted from `index_base`; of any number type."""
    sizes: Ints | None = None
    """(P,) the corners of each polygon, of any integer type; None if all are triangles."""
    index_base: int = 0
    corner_uvs: Floats | None = None
    """(C, 2), NaN where there is none."""
    vertex_uvs: Floats | None = None
    """(N, 2), used when there are no `corner_uvs`."""
    materials: tuple[Material, ...] = ()
    polygon_materials: Ints | None = None
    """(P,) index into `materials`, -1 for none."""
    colors: Floats | None = None
    """(N, 3) or (N, 4) sRGB and alpha, 0 to 1."""
    attributes: dict[str, Floats] = field(default_factory=dict)
    """(N, C) by name."""
    side_files: tuple[Path, ...] = ()
    is_cloud: bool = False
    """Whether the file is known to give only points. They are triangulated, unless the reader has done that."""
    normals: Floats | None = None
    """(N, 3) of a cloud."""
    space: Space | None = None
    object_runs: Sequence[tuple[str, int]] = ()
    """A name, empty for none, and a count for each run of polygons. Runs of one name are one object."""
    objects_are_groups: bool = False

    def to_mesh(self, name: str) -> Mesh:
        limits.VERTICES.check(len(self.vertices))
        if self.is_cloud and not len(self.corners):
            return self._triangulated().to_mesh(name)
        sizes = self._polygon_sizes()
        if not len(self.corners) or (sizes is not None and sizes.max() < 3):
            raise MeshcorrError(
                f"has no faces (vertices: {len(self.vertices)}); give a surface, or the points alone as PLY or XYZ"
            )
        vertices = np.require(self.vertices, np.float64, ["C_CONTIGUOUS", "OWNDATA"])
        non_finite = non_finite_rows(vertices, self.index_base)
        corners = checked_indices(self.corners, len(vertices), self.index_base, "vertices")
        uvs = self.corner_uvs
        if uvs is None and self.vertex_uvs is not None:
            uvs = self.vertex_uvs.astype(np.float64).take(corners, axis=0)
        face_materials = self.polygon_materials if self.materials else None
        objects, face_objects = self._objects()
        cut_from = None
        if sizes is not None:
            triangles, polygons = triangulate(vertices, corners, sizes)
            is_kept = sizes >= 3
            kept_corners = np.cumsum(is_kept.repeat(sizes)) - 1
            cut_from = Polygons(sizes[is_kept], kept_corners[triangles])
            corners = corners[triangles]
            uvs = None if uvs is None else uvs.take(triangles, axis=0)
            face_materials = None if face_materials is None else face_materials[polygons]
            face_objects = None if face_objects is None else face_objects[polygons]
        mesh = Mesh(
            vertices,
            corners.reshape(-1, 3),
            name,
            corner_uvs=None if uvs is None else _whole_face_uvs(uvs),
            materials=self.materials,
            face_materials=face_materials,
            colors=None if self.colors is None else _rgba(self.colors),
            attributes=self.attributes,
            side_files=self.side_files,
            cut_from=cut_from,
            is_cloud=self.is_cloud,
            space=self.space,
            objects=objects,
            face_objects=face_objects,
            objects_are_groups=self.objects_are_groups,
        )
        return without_non_finite(mesh, non_finite)

    def _objects(self) -> tuple[tuple[str, ...], Ints | None]:
        """The names of those that have polygons, and the (P,) place of each polygon's among them."""
        names = tuple(dict.fromkeys(name for name, count in self.object_runs if name and count))
        if not names:
            return (), None
        places = {name: place for place, name in enumerate(names)}
        of_runs, counts = zip(*((places.get(name, -1), count) for name, count in self.object_runs), strict=True)
        return names, np.repeat(of_runs, counts)

    def _polygon_sizes(self) -> Ints | None:
        """(P,) int64, or None if all are triangles. Refuses too many triangles before any is made."""
        if self.sizes is None or (self.sizes == 3).all():
            limits.TRIANGLES.check(len(self.corners) // 3)
            return None
        sizes = self.sizes.astype(np.int64)
        limits.POLYGON_CORNERS.check(int(sizes.max()))
        limits.TRIANGLES.check(int(np.maximum(sizes - 2, 0).sum()))
        return sizes

    def _triangulated(self) -> "PolygonMesh":
        from meshcorr.formats.meshes.cloud import cloud_faces  # it loads much of scipy

        normals = None if self.normals is None else self.normals.astype(np.float64)
        corners = cloud_faces(np.ascontiguousarray(self.vertices, np.float64), normals).ravel()
        attributes = self.attributes | ({} if normals is None else {NORMALS_ATTRIBUTE: normals})
        return replace(self, corners=corners, sizes=None, materials=(), polygon_materials=None, attributes=attributes)


def checked_indices(indices: Ints, count: int, base: int, items: str) -> Ints:
    """`indices`, which count from `base`, as int64 from 0."""
    check_indices(indices, count, base, items)
    return (
        np.subtract(indices, base, dtype=np.int64, casting="unsafe")
        if base
        else np.require(indices, np.int64, ["C", "W"])
    )


def check_indices(indices: Ints, count: int, base: int, items: str) -> None:
    if indices.dtype == np.int64 and not base and indices.view(np.uint64).max(initial=0) < count:
        return  # in one pass, as negative numbers are then the largest
    if indices.dtype.kind == "f" and (is_fraction := indices != np.floor(indices)).any():
        raise MeshcorrError(f"a face has the index {indices[is_fraction][0]}; expected a whole number")
    for extreme in (indices.max(), indices.min()) if indices.size else ():
        if not base <= extreme < count + base:
            raise MeshcorrError(
                f"index out of range: a face uses {extreme:.0f}, but there are {count} {items}, numbered from {base}"
            )


def truncated(detail: str) -> MeshcorrError:
    return MeshcorrError(f"the file is truncated: {detail}; copy or export it again")


def unit_colors(colors: Floats) -> Floats:
    """Colours from 0 to 1, for formats that allow both that range and 0 to 255 without saying which."""
    return colors / full_brightness(colors)


def _whole_face_uvs(uvs: Floats) -> Floats | None:
    uvs = np.require(uvs, np.float64, ["C", "W"]).reshape(-1, 3, 2)
    if np.isfinite(uvs).all():
        return uvs
    is_bare = ~np.isfinite(uvs).all(axis=(1, 2))
    uvs[is_bare] = np.nan
    return None if is_bare.all() else uvs


def _rgba(colors: Floats) -> Floats:
    rgba = np.ones((len(colors), 4), np.float32)
    rgba[:, : colors.shape[1]] = np.nan_to_num(colors).clip(0, 1)
    return rgba
