"""Geodesic distances and polar coordinates on a surface, in units of the square root of its area."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.jit import jit
from meshcorr.core.points import UNMATCHED
from meshcorr.core.surface import Surface, gaps_between
from meshcorr.core.threads import in_threads
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.components import vertex_components
from meshcorr.geometry.march import LANES, Front, Steps, bending_shares, clear, lay_out_steps, march, new_front
from meshcorr.geometry.polygons import ranges
from meshcorr.geometry.proxy import THIN_PART_TURN_COST, nearest_on_proxy, remeshed
from meshcorr.geometry.sampling import farthest_points

MAX_ALL_PAIRS_VERTICES = 30_000
"""All pairs of this many vertices take 1.8 GB as float16."""
MOST_MARCHED_VERTICES = 20_000
"""On a finer surface, distances between given pairs are measured with the help of a coarser copy."""

_NO_FRAMES = np.empty((0, 2, 3))
_COPY_VERTICES = 10_000
_MARCHED_DISC = 1000  # vertices
_SHORT, _USUAL_DETOUR = 0.1, 1.3
_SPREAD_SOURCES = 32


class Discs(NamedTuple):
    """Each vertex's geodesic neighbours, nearest first, so that column 0 is the vertex itself.

    A disc with too few vertices is padded with the vertex itself at an infinite distance.
    """

    neighbors: Ints
    """(V, K) int32."""
    distances: Floats
    """(V, K) float32."""
    angles: Floats
    """(V, K) float32 radians from the first axis of the frame towards the second; zero if no frames were given."""

    def radii(self, count: int) -> Floats:
        """(V,) the distance to the farthest of the first `count` neighbours."""
        return np.nan_to_num(self.distances[:, :count], posinf=0).max(axis=1)


class Geodesics:
    """Answers distance queries on one surface. Vertices on different components are infinitely far apart."""

    def __init__(self, surface: Surface, stored: Floats | None = None, *, edges_only: bool = False) -> None:
        """`stored` is the (V, V) result of an earlier `all_pairs`, to answer from.

        With `edges_only`, paths keep to the edges, as in Dijkstra's algorithm, and are about 6% longer.
        """
        self.surface = surface
        self._stored = stored
        self._count = len(surface.vertices)
        self._edges_only = edges_only

    @cached_property
    def _steps(self) -> Steps:
        return lay_out_steps(self.surface.vertices, self.surface.faces, edges_only=self._edges_only)

    @cached_property
    def _bending(self) -> Floats:
        return bending_shares(self._steps)

    @cached_property
    def _components(self) -> Ints:
        return vertex_components(self.surface.faces)

    def from_sources(self, sources: Ints, dtype: type = np.float32) -> Floats:
        """(sources, V) distances."""
        distances: Floats = np.empty((len(sources), self._count), dtype)

        def keep(rows: Ints, front: Front, reached: Ints) -> None:
            distances[rows] = front.distances[:, : len(rows)].astype(dtype, copy=False).T

        self._march(sources, np.inf, keep)
        return distances

    def all_pairs(self, dtype: type = np.float32) -> Floats:
        """(V, V) distances; row v is measured from vertex v."""
        if self._stored is not None:
            return self._stored.astype(dtype)
        if self._count > MAX_ALL_PAIRS_VERTICES:
            raise MeshcorrError(
                f"distances between all pairs of {self._count} vertices are past the limit of {MAX_ALL_PAIRS_VERTICES}"
            )
        return self.from_sources(np.arange(self._count), dtype)

    def between(self, firsts: Ints, seconds: Ints) -> Floats:
        """(pairs,) distances, without making a matrix."""
        chords = self.chords(firsts, seconds)
        distances = self._measured(firsts, seconds, chords) if self._stored is None else self._stored[firsts, seconds]
        return np.maximum(distances, chords, dtype=np.float32)  # a march can fall a little short

    def _measured(self, firsts: Ints, seconds: Ints, chords: Floats) -> Floats:
        distances = np.full(len(firsts), np.inf, np.float32)
        is_joined = self._components[firsts] == self._components[seconds]
        # A march costs as much as the area that it covers, and most errors of a map are short.
        reach = np.sqrt(_MARCHED_DISC * self.surface.area / (np.pi * self._count)) if self.is_fine else _SHORT
        for limits in (_USUAL_DETOUR * chords, np.full(len(chords), _USUAL_DETOUR * reach)):
            near = np.flatnonzero(is_joined & np.isinf(distances) & (chords < reach))
            distances[near] = self._marched_between(firsts[near], seconds[near], limits[near])
        rest = np.flatnonzero(is_joined & np.isinf(distances))
        if len(rest) and self._coarse:
            copy, nearest = self._coarse
            ends = nearest[firsts[rest]], nearest[seconds[rest]]
            # The straight line, plus what the way round adds to it on the copy.
            distances[rest] = chords[rest] + np.maximum(copy.between(*ends) - copy.chords(*ends), 0)
            rest = rest[np.isinf(distances[rest])]  # the copy comes apart where parts only touch
        distances[rest] = self._marched_between(firsts[rest], seconds[rest], distances[rest])
        return distances

    def chords(self, firsts: Ints, seconds: Ints) -> Floats:
        """(pairs,) straight distances, than which no path is shorter."""
        return gaps_between(self.surface.vertices, firsts, seconds)

    @property
    def is_fine(self) -> bool:
        """Whether long distances are taken from a coarser copy. One along edges cannot be, as a copy has others."""
        return self._count > MOST_MARCHED_VERTICES and self._stored is None and not self._edges_only

    def _marched_between(self, firsts: Ints, seconds: Ints, limits: Floats) -> Floats:
        """A distance past its pair's limit comes out infinite."""
        distances = np.zeros(len(firsts), np.float32)
        if not len(apart := np.flatnonzero(firsts != seconds)):
            return distances
        apart = apart[np.argsort(firsts[apart])]
        sources, starts = np.unique(firsts[apart], return_index=True)
        counts = np.diff(starts, append=len(apart))

        def keep(rows: Ints, front: Front, reached: Ints) -> None:
            pairs, lanes = apart[ranges(starts[rows], counts[rows])], np.arange(len(rows)).repeat(counts[rows])
            distances[pairs] = front.distances[seconds[pairs], lanes]

        # A path's last triangle needs the distances at its other corners, which may be a side farther off.
        reaches = limits[apart] + self._longest_sides[seconds[apart]]
        self._march(sources, np.maximum.reduceat(reaches, starts), keep)
        return np.where(distances <= limits, distances, np.float32(np.inf))

    @cached_property
    def _longest_sides(self) -> Floats:
        """(V,) of the triangles' sides that meet at each vertex."""
        return np.maximum.reduceat(self._steps.layout[:, 3], self._steps.starts[:-1])

    @cached_property
    def _coarse(self) -> "tuple[Geodesics, Ints] | None":
        """A copy in the same units and its (V,) nearest vertices, if marching from every vertex would take too long."""
        if not self.is_fine:
            return None
        proxy = remeshed(self.surface, _COPY_VERTICES)
        if len(proxy.vertices) > MOST_MARCHED_VERTICES:  # its handles and holes cannot do with fewer
            return None
        copy = replace(proxy, vertices=proxy.into(self.surface, proxy.vertices))
        return Geodesics(copy), nearest_on_proxy(self.surface, proxy)[0]

    def errors(self, given: Ints, true: Ints) -> Floats:
        """(pairs,) distances between vertices, where UNMATCHED, or one on another component, scores the diameter."""
        return self._scored(given, self.between(true, np.where(given == UNMATCHED, true, given)))

    def least_errors(self, given: Ints, true: Ints) -> Floats:
        """(pairs,) lower bounds on `errors`, which take no march."""
        return self._scored(
            given, np.where(self._components[given] == self._components[true], self.chords(true, given), np.inf)
        )

    def _scored(self, given: Ints, distances: Floats) -> Floats:
        is_lost = (given == UNMATCHED) | np.isinf(distances)
        return np.where(is_lost, np.float32(self.diameter), distances) if is_lost.any() else distances

    @cached_property
    def diameter(self) -> float:
        """The longest distance within any one component."""
        return self._longest_path[1]

    @cached_property
    def _longest_path(self) -> tuple[int, float]:
        """Its first vertex and its length, found by sweeping from spread-out vertices to the farthest."""
        if self._coarse:
            copy = self._coarse[0]
            gaps = np.linalg.norm(self.surface.vertices - copy.surface.vertices[copy._longest_path[0]], axis=1)
            ends, sweeps = gaps.argmin(keepdims=True), 2
        else:
            ends, sweeps = farthest_points(self.surface.vertices, _SPREAD_SOURCES)[0], 3
        for _ in range(sweeps):
            sources, distances = ends, np.nan_to_num(self.from_sources(ends), posinf=0)
            ends = np.unique(distances.argmax(axis=1))
        return int(sources[distances.max(axis=1).argmax()]), float(distances.max())

    def remoteness(self) -> Floats:
        """(V,) mean squared distance to the rest of the surface: least at the middle of a body, greatest at its tips.

        Between components it is the straight distance, so that it still rises along a limb that a view has cut off.
        """
        if self._coarse:
            copy = self._coarse[0]
            search = ClosestPoints(copy.surface.vertices, copy.surface.faces)
            points, _ = search.find(self.surface.vertices, self.surface.normals, THIN_PART_TURN_COST)
            return points.interpolate(copy.surface.faces, copy.remoteness()[:, None])[:, 0]
        sources, nearest = farthest_points(self.surface.vertices, _SPREAD_SOURCES)
        areas = np.bincount(nearest, self.surface.vertex_areas, len(sources))
        distances, vertices = self.from_sources(sources), self.surface.vertices
        for row, source in zip(distances, sources, strict=True):
            apart = np.isinf(row)
            row[apart] = np.linalg.norm(vertices[apart] - vertices[source], axis=1)
        return np.einsum("s,sv->v", areas, distances**2)

    def nearest(self, count: int, frames: Floats = _NO_FRAMES) -> Discs:
        """The `count` nearest vertices of every vertex. `frames` are (V, 2, 3) unit tangent axes."""
        discs = self._empty_discs(count)
        vertices, components = self.surface.vertices, self._components
        wanted = np.minimum(np.bincount(components)[components], count)
        # No path is shorter than the straight line, so start a little beyond that and widen the discs that fall short.
        radii = 1.3 * KDTree(vertices).query(vertices, [min(count, self._count)], workers=-1)[0][:, 0] + 1e-6
        short = np.arange(self._count)
        while len(short):
            self._fill_discs(discs, short, radii[short], frames, spread=False)
            short = short[np.isinf(discs.distances[short, wanted[short] - 1])]
            radii[short] *= 2
        return discs

    def within(self, radius: float, count: int, frames: Floats = _NO_FRAMES) -> Discs:
        """The vertices within `radius` of every vertex; where there are more than `count`, an even sample of them."""
        discs = self._empty_discs(count)
        self._fill_discs(discs, np.arange(self._count), radius, frames, spread=True)
        return discs

    def _empty_discs(self, count: int) -> Discs:
        neighbors = np.arange(self._count, dtype=np.int32)[:, None].repeat(count, axis=1)
        return Discs(neighbors, np.full(neighbors.shape, np.inf, np.float32), np.zeros(neighbors.shape, np.float32))

    def _fill_discs(self, discs: Discs, sources: Ints, radii: Floats | float, frames: Floats, *, spread: bool) -> None:
        def keep(rows: Ints, front: Front, reached: Ints) -> None:
            _collect_discs(front, reached, sources[rows], spread, discs)

        self._march(sources, radii, keep, frames, follows_bends=False)  # which within a patch adds error

    def _march(
        self,
        sources: Ints,
        radii: Floats | float,
        keep: Callable[[Ints, Front, Ints], None],
        frames: Floats = _NO_FRAMES,
        follows_bends: bool = True,
    ) -> None:
        """March from all `sources`, calling `keep(rows of sources, front, vertices reached)` for each bundle."""
        sources = np.asarray(sources, np.int64)
        bending = self._bending if follows_bends else np.zeros(self._count, np.float32)
        reaches = np.broadcast_to(radii, sources.shape)
        steps, bundles = self._steps, _bundles(self.surface.vertices[sources].T.copy(), np.arange(len(sources)))

        def work(start: int, stop: int) -> None:
            front = new_front(self._count, with_directions=len(frames) > 0)
            for rows in bundles[start:stop]:
                # The march runs as many lanes as there are limits, and half a bundle is still whole vectors.
                limits = np.zeros(LANES // 2 if 2 * len(rows) <= LANES and not len(frames) else LANES, np.float32)
                limits[: len(rows)] = reaches[rows]
                count = march(steps, front, sources[rows], limits, bending, self.surface.vertices, frames)
                keep(rows, front, front.reached[:count])
                clear(front, count)

        in_threads(work, len(bundles))


def _bundles(axes: Floats, rows: Ints) -> list[Ints]:
    """Split the (P,) `rows`, which lie at the (3, P) `axes`, into compact groups that fill the lanes."""
    if len(rows) <= LANES:
        return [rows]
    order = np.argsort(axes[np.ptp(axes, axis=1).argmax()])
    axes, rows, half = axes.take(order, axis=1), rows[order], -(-len(rows) // (2 * LANES)) * LANES
    return _bundles(axes[:, :half], rows[:half]) + _bundles(axes[:, half:], rows[half:])


@jit()
def _collect_discs(front: Front, reached: Ints, sources: Ints, spread: bool, discs: Discs) -> None:
    size = discs.neighbors.shape[1]
    members, lengths = np.empty(len(reached), np.int64), np.empty(len(reached), np.float32)
    for lane, source in enumerate(sources):
        found = 0
        for vertex in reached:
            members[found], lengths[found] = vertex, front.distances[vertex, lane]
            found += lengths[found] < np.inf
        order = np.argsort(lengths[:found])
        for column in range(min(size, found)):
            # Equal steps through the order of distance take each ring of the disc in proportion to its vertices.
            pick = order[column * (found - 1) // (size - 1) if spread and found > size else column]
            discs.neighbors[source, column] = members[pick]
            discs.distances[source, column] = lengths[pick]
            if len(front.directions):
                direction = front.directions[members[pick], lane]
                discs.angles[source, column] = np.arctan2(direction.imag, direction.real)
