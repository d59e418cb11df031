"""Cutting polygons and strips into triangles."""

from bisect import bisect_left
from collections import deque
from itertools import combinations

import mapbox_earcut
import numpy as np

from meshcorr.core.arrays import Floats, Ints

_FLAT = 1e-5  # a triangle's height over its longest side, below which its corners count as in line
_QUAD_OTHER_DIAGONAL = np.array([[0, 1, 3], [1, 2, 3]])
_BATCH_CORNERS = 2**14  # so that the working arrays stay in the processor's cache

_Triangle = tuple[int, ...]


def ranges(starts: Ints, sizes: Ints, step: int = 1) -> Ints:
    """(sum of sizes,) the runs `start, start + step, ...`, one after another."""
    return np.repeat(starts - step * (np.cumsum(sizes) - sizes), sizes) + step * np.arange(sizes.sum())


def triangulate(vertices: Floats, corners: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Cut each polygon of n corners into n - 2 triangles that cover it exactly, in its order and winding.

    `corners` holds the vertices of all polygons in a row, and `sizes` each polygon's length. Returns (F, 3) positions
    in `corners`, and the (F,) polygon of each triangle. A fan from the first corner is used wherever it is right, so
    that two poses of one polygon mesh get the same triangles.
    """
    counts = np.maximum(sizes - 2, 0)
    first_corners, first_triangles = np.cumsum(sizes) - sizes, np.cumsum(counts) - counts
    triangles = np.empty((counts.sum(), 3), np.int64)
    for size in np.flatnonzero(np.bincount(sizes[sizes >= 3])):
        of_size = np.flatnonzero(sizes == size)
        for chosen in np.array_split(of_size, min(len(of_size), 1 + len(of_size) * int(size) // _BATCH_CORNERS)):
            starts = first_corners[chosen, None]
            cuts = _cut(vertices.take(corners[starts + np.arange(size)], axis=0))
            triangles[first_triangles[chosen, None] + np.arange(size - 2)] = starts[:, :, None] + cuts
    return triangles, np.repeat(np.arange(len(sizes)), counts)


def unstrip(corners: Ints, sizes: Ints) -> Ints:
    """(F, 3) the vertices of the triangles in strips, given like polygons, less those that only join two strips."""
    counts = np.maximum(sizes - 2, 0)
    triangles = corners[ranges(np.cumsum(sizes) - sizes, counts)[:, None] + np.arange(3)]
    is_odd = ranges(np.zeros_like(counts), counts) % 2 == 1
    triangles[is_odd] = triangles[is_odd][:, [1, 0, 2]]
    return triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]


def _cut(outlines: Floats) -> Ints:
    """(P, n, 3) corner positions to (P, n - 2, 3) corner numbers."""
    count, size = outlines.shape[:2]
    fan = np.stack([np.zeros(size - 2, np.int64), np.arange(1, size - 1), np.arange(2, size)], axis=1)
    cuts = np.tile(fan, (count, 1, 1))
    if size == 3:
        return cuts
    outlines = outlines - outlines[:, :1]
    normals = np.cross(outlines[:, 1:-1], outlines[:, 2:]).sum(axis=1)
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    normals /= np.where(lengths > 0, lengths, 1)
    worst = _plumpness(outlines[:, fan], normals[:, None]).min(axis=1)
    wrong = np.flatnonzero((worst < _FLAT) & (lengths[:, 0] > 0))
    if size == 4:
        other = _plumpness(outlines[wrong][:, _QUAD_OTHER_DIAGONAL], normals[wrong, None]).min(axis=1)
        cuts[wrong[other > worst[wrong] + _FLAT]] = _QUAD_OTHER_DIAGONAL
    else:
        for polygon in wrong:
            cuts[polygon] = _clip_ears(outlines[polygon], normals[polygon])
    return cuts


def _plumpness(triangles: Floats, normals: Floats) -> Floats:
    """Height over longest side of (..., 3, 3) triangles seen along unit normals; negative when seen from behind."""
    sides = triangles[..., [1, 2, 0], :] - triangles
    doubled_areas = np.einsum("...i,...i->...", np.cross(sides[..., 0, :], sides[..., 1, :]), normals)
    return doubled_areas / np.maximum(np.einsum("...i,...i->...", sides, sides).max(axis=-1), np.finfo(float).tiny)


def _clip_ears(outline: Floats, normal: Floats) -> list[_Triangle]:
    # Corners in rising order have the polygon's winding, whichever way the projection turned it.
    projected = np.ascontiguousarray(np.delete(outline, np.abs(normal).argmax(), axis=1))
    ears = mapbox_earcut.triangulate_float64(projected, np.array([len(outline)], np.uint32)).reshape(-1, 3)
    return sorted(_flip_flat(_complete(np.sort(ears, axis=1).tolist(), len(outline)), outline, normal))


def _complete(ears: list[list[int]], size: int) -> list[_Triangle]:
    """Add flat triangles at the straight corners that earcut skips: neighbouring faces share those corners."""
    reach = [{corner + 1} for corner in range(size)]
    for low, middle, high in ears:
        reach[low] |= {middle, high}
        reach[middle].add(high)
    in_order = [sorted(corners) for corners in reach]
    triangles: list[_Triangle] = []
    spans = [(0, size - 1)]
    while spans:
        low, high = spans.pop()
        if high - low > 1:
            middle = in_order[low][bisect_left(in_order[low], high) - 1]
            triangles.append((low, middle, high))
            spans += [(low, middle), (middle, high)]
    return triangles


def _flip_flat(triangles: list[_Triangle], outline: Floats, normal: Floats) -> list[_Triangle]:
    """Trade each flat triangle and its neighbour for two with an area, as dropping it later would leave a slit."""
    points = outline[triangles]
    is_flat = np.abs(_plumpness(points, normal)) < _FLAT
    tips = np.linalg.norm(points[:, [1, 2, 0]] - points[:, [2, 0, 1]], axis=2).argmax(axis=1)
    sound_at: dict[tuple[int, ...], set[_Triangle]] = {}
    flat_at: dict[tuple[int, ...], list[tuple[_Triangle, int]]] = {}  # by the side opposite the tip
    for triangle, chosen, tip in zip(triangles, is_flat, tips, strict=True):
        if chosen:
            flat_at.setdefault(triangle[:tip] + triangle[tip + 1 :], []).append((triangle, triangle[tip]))
        else:
            for side in combinations(triangle, 2):
                sound_at.setdefault(side, set()).add(triangle)
    waiting = deque(flat_at)
    while waiting:
        base = waiting.popleft()
        if flat_at.get(base) and sound_at.get(base):
            neighbour, (_, tip) = min(sound_at[base]), flat_at[base].pop()
            for side in combinations(neighbour, 2):
                sound_at[side].remove(neighbour)
            for triangle in (tuple(sorted({*neighbour, tip} - {end})) for end in base):
                for side in combinations(triangle, 2):
                    sound_at.setdefault(side, set()).add(triangle)
                    waiting.append(side)
    return [*set().union(*sound_at.values()), *(triangle for flat in flat_at.values() for triangle, _ in flat)]
