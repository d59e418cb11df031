"""The solid that a skeleton's bones make together: distances to them, and its surface."""

from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.jit import jit
from meshcorr.geometry.components import face_components
from meshcorr.geometry.topology import without_unused
from meshcorr.synthesize.figures.bones import Bone, ends

_LENGTH, _DEPTHS, _WIDTHS, _CAPS, _BULGE, _BOX, _BLEND, _WALL, _CUT, _ROLE = 0, 1, 3, 5, 7, 8, 9, 10, 11, 12
_CARVING, _HIDDEN = 1, 2
_THINNEST = 0.8  # cells, as a radius: anything thinner falls apart on the grid
_ROUGH_CELLS = 56  # along the longest side, to find the area


class Places(NamedTuple):
    """Where V points are, as each of B bones sees them."""

    distances: Floats
    """(V, B) from the bone's surface, roughly; negative inside."""
    coordinates: Floats
    """(V, B, 4) the share of the bone's length, and the unit direction from there if the bone were round."""
    radii: Floats
    """(V, B) the bone's lesser radius there."""


class Solid:
    """The smooth union of `bones`, of which none is thinner than a grid of that `cell` can hold."""

    def __init__(self, bones: list[Bone], cell: float = 0.0) -> None:
        self.bones, self._cell = bones, cell
        self._starts, self._axes = np.array([bone.start for bone in bones]), np.array([bone.axes for bone in bones])
        self._sizes = np.array([_sizes_of(bone, _THINNEST * cell) for bone in bones])

    @classmethod
    def resolved(cls, bones: list[Bone], cell: float) -> tuple["Solid", float]:
        """With a `cell` given in square roots of the area, and that square root."""
        low, high = cls(bones)._bounds()
        rough = float((high.max(axis=0) - low.min(axis=0)).max()) / _ROUGH_CELLS
        is_inside = cls(bones, 0.6 * rough)._sampled(rough)[0] < 0
        # A surface crosses one and a half edges of the grid for each cell's worth of its area.
        scale = rough * (sum(np.diff(is_inside, axis=axis).sum() for axis in range(3)) / 1.5) ** 0.5
        return cls(bones, cell * scale), scale

    def surface(self) -> tuple[Floats, Ints]:
        """Vertices and faces of its largest closed surface."""
        from skimage.measure import marching_cubes

        grid, corner = self._sampled(self._cell)
        # Values near 0 would give triangles so small that cleaning drops them.
        np.copysign(np.maximum(np.abs(grid), 0.02 * self._cell), grid, out=grid)
        vertices, faces, _, _ = marching_cubes(grid, 0)
        components = face_components(faces)
        used, faces = without_unused(faces[components == np.bincount(components).argmax()].astype(np.int64))
        return corner + self._cell * vertices[used].astype(np.float64), faces

    def places(self, points: Floats) -> Places:
        size = len(points), len(self.bones)
        places = Places(np.empty(size), np.empty((*size, 4)), np.empty(size))
        _locate(np.ascontiguousarray(points), self._starts, self._axes, self._sizes, *places)
        return places

    def at(self, numbers: Ints, coordinates: Floats) -> tuple[Floats, Floats]:
        """The (P, 3) points on the round surfaces of (P,) bones at (P, 4) `coordinates`, and (P, 3) normals there."""
        sizes, axes, share, direction = self._sizes[numbers], self._axes[numbers], coordinates[:, 0], coordinates[:, 1:]
        swell = 1 + 4 * sizes[:, _BULGE] * share * (1 - share)
        radii = np.column_stack(
            [np.where(direction[:, 0] < 0, sizes[:, _CAPS], sizes[:, _CAPS + 1])]
            + [swell * ((1 - share) * sizes[:, key] + share * sizes[:, key + 1]) for key in (_DEPTHS, _WIDTHS)]
        )
        local, normals = direction * radii, np.einsum("pk,pki->pi", direction / radii, axes)
        local[:, 0] += share * sizes[:, _LENGTH]
        return self._starts[numbers] + np.einsum("pk,pki->pi", local, axes), normals / np.linalg.norm(
            normals, axis=1, keepdims=True
        )

    def _bounds(self) -> tuple[Floats, Floats]:
        """(B, 3) lowest and highest corners of the bones."""
        sizes = self._sizes
        radii = np.column_stack([sizes[:, key : key + 2].max(axis=1) for key in (_CAPS, _DEPTHS, _WIDTHS)])
        radii[:, 1:] *= 1 + sizes[:, _BULGE, None].clip(0)
        spans = np.abs(self._axes) * radii[:, :, None]
        reach = np.where(sizes[:, _BOX, None] > 0, spans.sum(axis=1), np.linalg.norm(spans, axis=1))
        tips = self._starts + sizes[:, _LENGTH, None] * self._axes[:, 0]
        return np.minimum(self._starts, tips) - reach, np.maximum(self._starts, tips) + reach

    def _sampled(self, cell: float) -> tuple[Floats, Floats]:
        """A grid of distances, which are right near the surface, and the (3,) place of its first node."""
        (low, high), blends = self._bounds(), self._sizes[:, _BLEND, None]
        margins = 4 * blends + 2 * cell
        corner = (low - blends).min(axis=0) - 3 * cell
        shape = np.ceil(((high + blends).max(axis=0) - corner) / cell).astype(np.int64) + 4
        first, last = (
            np.ceil((bound - corner) / cell).astype(np.int64).clip(1, shape - 1)
            for bound in (low - margins, high + margins)
        )
        grid = np.full(shape, margins.max(), np.float32)
        _fill(grid, corner, cell, first, last, self._starts, self._axes, self._sizes)
        return grid, corner


def _sizes_of(bone: Bone, thinnest: float) -> Floats:
    radii = np.array(ends(bone.radii))
    spans = np.maximum([radii, radii * ends(bone.wide), radii * ends(bone.caps)], max(thinnest, 1e-6))
    wall = bone.wall and max(bone.wall, 2.2 * thinnest)
    role = _HIDDEN if bone.hidden else _CARVING * bone.carves
    length = np.linalg.norm(bone.end - bone.start)
    return np.array([length, *spans.ravel(), bone.bulge, bone.box, bone.blend, wall, min(bone.cut, 1e9), role])


@jit()
def _measure(
    x: float, y: float, z: float, bone: int, starts: Floats, axes: Floats, sizes: Floats
) -> tuple[float, float, float, float, float, float]:
    """The distance, the share of the length, the offset in radii along the bone's three axes, and the lesser radius."""
    x, y, z = x - starts[bone, 0], y - starts[bone, 1], z - starts[bone, 2]
    along = x * axes[bone, 0, 0] + y * axes[bone, 0, 1] + z * axes[bone, 0, 2]
    deep = x * axes[bone, 1, 0] + y * axes[bone, 1, 1] + z * axes[bone, 1, 2]
    aside = x * axes[bone, 2, 0] + y * axes[bone, 2, 1] + z * axes[bone, 2, 2]
    length = sizes[bone, _LENGTH]
    share = min(max(along / length, 0.0), 1.0)
    swell = 1 + 4 * sizes[bone, _BULGE] * share * (1 - share)
    depth = swell * ((1 - share) * sizes[bone, _DEPTHS] + share * sizes[bone, _DEPTHS + 1])
    width = swell * ((1 - share) * sizes[bone, _WIDTHS] + share * sizes[bone, _WIDTHS + 1])
    cap = sizes[bone, _CAPS] if along < 0 else sizes[bone, _CAPS + 1]
    u, v, w = (along - share * length) / cap, deep / depth, aside / width
    reach = np.sqrt(u * u + v * v + w * w) + 1e-12
    # The level's excess over its gradient is the distance to first order.
    slope = (np.sqrt((u / cap) ** 2 + (v / depth) ** 2 + (w / width) ** 2) + 1e-12 / depth) / reach
    box = sizes[bone, _BOX]
    distance = ((1 - box) * reach + box * max(abs(u), abs(v), abs(w)) - 1) / slope
    if sizes[bone, _WALL] > 0:
        distance = max(distance, -distance - sizes[bone, _WALL], along - length)
    return max(distance, deep - sizes[bone, _CUT] * depth), share, u / reach, v / reach, w / reach, min(depth, width)


@jit()
def _fill(
    grid: Floats, corner: Floats, cell: float, first: Ints, last: Ints, starts: Floats, axes: Floats, sizes: Floats
) -> None:
    """Each bone visits only its own box, and in it strides over what is too far away to matter."""
    for bone in range(len(starts)):
        if sizes[bone, _ROLE] == _HIDDEN:
            continue
        sign, blend = -1.0 if sizes[bone, _ROLE] == _CARVING else 1.0, 4 * sizes[bone, _BLEND] + 1e-9
        for i in range(first[bone, 0], last[bone, 0]):
            for j in range(first[bone, 1], last[bone, 1]):
                k, x, y = first[bone, 2], corner[0] + i * cell, corner[1] + j * cell
                while k < last[bone, 2]:
                    distance = _measure(x, y, corner[2] + k * cell, bone, starts, axes, sizes)[0]
                    before = sign * grid[i, j, k]
                    overlap = max(blend - abs(before - distance), 0.0)
                    grid[i, j, k] = sign * (min(before, distance) - overlap * overlap / (4 * blend))
                    k += max(1, int(0.5 * (distance - blend) / cell) - 1)


@jit()
def _locate(
    points: Floats, starts: Floats, axes: Floats, sizes: Floats, distances: Floats, coordinates: Floats, radii: Floats
) -> None:
    for point in range(len(points)):
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        for bone in range(len(starts)):
            distances[point, bone], share, u, v, w, radii[point, bone] = _measure(x, y, z, bone, starts, axes, sizes)
            coordinates[point, bone, 0], coordinates[point, bone, 1] = share, u
            coordinates[point, bone, 2], coordinates[point, bone, 3] = v, w
