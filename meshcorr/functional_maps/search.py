"""From many first guesses to the map that deserves a fit: each round refines the best on more samples."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.maps import SoftMap
from meshcorr.core.shape import Spectrum
from meshcorr.core.surface import Surface
from meshcorr.functional_maps.rigid import rigid_alignments, stretched, transformed
from meshcorr.functional_maps.samples import Sampler, Samples
from meshcorr.functional_maps.starts import MOST_TIPS, Tips, by_signs, by_tips, squared_distances
from meshcorr.functional_maps.zoomout import FunctionalMaps, Matches, functional_maps, matching_costs, zoom_out
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.topology import edge_graph


class _Round(NamedTuple):
    candidates: int
    samples: int
    sizes: tuple[int, ...]
    """Numbers of eigenfunctions."""


EIGENFUNCTIONS = 128
_FIRST_SIZE = 6
_ROUNDS = (_Round(64, 320, (7, 9, 12, 16, 20)), _Round(12, 448, (24, 30, 38, 48)), _Round(4, 900, (62, 80, 100, 128)))
_SEEDED_SIZES = (16, 20, 26, 33, 40, 50, 62, 80, 100, 128)
_RIVAL = 1.3  # times the least cost: a dearer candidate is dropped
_FIRST_ROUND_SAY = 0.5
_SAME_MAP = 0.25
_RIGID_GUESSES = 4
_PIN_WEIGHT, _PIN_REACH = 2.0, 0.12
_LABELS, _LABEL_SOFTNESS = 6, 0.3
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class SearchShape:
    surface: Surface
    spectrum: Spectrum
    descriptors: Floats
    """(V, C) as in `Samples`."""

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler(self.surface, self.spectrum, self.descriptors, _ROUNDS[-1].samples)

    @cached_property
    def coarse(self) -> Samples:
        return self.sampler.draw(_ROUNDS[0].samples)

    @cached_property
    def tips(self) -> Tips:
        rows = self.coarse.vertices
        tips, distances = [int(self.distances_from(rows[:1])[0, rows].argmax())], []
        while True:
            distances.append(self.distances_from(rows[tips[-1:]])[0, rows])
            if len(tips) == min(MOST_TIPS, len(rows)):
                return Tips(np.array(tips), np.stack(distances))
            tips.append(int(np.min(distances, axis=0).argmax()))

    @cached_property
    def closest(self) -> ClosestPoints:
        return ClosestPoints(self.surface.vertices, self.surface.faces)

    def distances_from(self, vertices: Ints) -> Floats:
        """(P, V) along edges; between components, a little more than any within one."""
        distances = dijkstra(self._edges, indices=vertices).astype(np.float32)
        return np.minimum(distances, 1.1 * distances[np.isfinite(distances)].max())

    @cached_property
    def _edges(self) -> csr_array:
        return edge_graph(self.surface.vertices, self.surface.faces)


class Search:
    def __init__(self, source: SearchShape, target: SearchShape, pins: Ints | None = None) -> None:
        """`pins` are (P, 2) vertices of the source and of the target that correspond."""
        self._source, self._target = source, target
        self._pin_distances = None
        if pins is not None:
            self._pin_distances = source.distances_from(pins[:, 0]).T, target.distances_from(pins[:, 1]).T
        spread = source.sampler.draw(_ROUNDS[1].samples).vertices
        transforms, gaps = rigid_alignments(source.surface, target.surface, target.closest, spread, pins)
        self._transforms = transforms[_distinct(transforms.reshape(-1, 12), gaps, _RIGID_GUESSES, np.inf)]
        self.rigid_gap = float(gaps[0])
        """The mean distance between the shapes at their best rigid alignment."""

    def rigidly_aligned(self) -> tuple[Floats, Floats]:
        """The source's (V, 3) vertices and normals at that alignment, with its proportions adjusted."""
        source, target = self._source, self._target
        spread = source.sampler.draw(_ROUNDS[-1].samples).vertices
        transform = stretched(source.surface, target.surface, target.closest, spread, self._transforms[:1])
        vertices, normals = transformed(source.surface, transform, slice(None))
        return vertices[0], normals[0]

    def best_map(self) -> FunctionalMaps:
        """The one that costs least in all rounds together: coarse rounds see a twisted limb better than fine ones."""
        maps = self._first_maps()
        costs = np.zeros(len(maps.of_target))
        limit = min(len(shape.surface.vertices) for shape in (self._source, self._target)) // 2
        for position, (candidates, count, sizes) in enumerate(_ROUNDS):
            if position:
                kept = _distinct(maps.signatures, costs, candidates, _RIVAL)
                maps, costs = maps.at(kept), costs[kept]
            samples = self._pinned(self._source.sampler.draw(count), self._target.sampler.draw(count))
            maps, latest = zoom_out(*samples, maps, [max(min(size, limit), _FIRST_SIZE) for size in sizes])
            costs = costs + latest * (_FIRST_ROUND_SAY if position == 0 else 1)
        return maps.at(costs.argsort()[:1])

    def soft_map(self, one: FunctionalMaps) -> SoftMap:
        """The likeliest few of the target's samples for every vertex of the source."""
        source, target = self._pinned(self._source.sampler.everywhere(), self._target.sampler.draw(_ROUNDS[-1].samples))
        return _soft_map(source, target, one)

    def _first_maps(self) -> FunctionalMaps:
        one, other = self._source, self._target
        source, target = self._pinned(one.coarse, other.coarse)
        aligned, _ = transformed(one.surface, self._transforms, source.vertices)
        guesses = [
            by_signs(source, target),
            by_tips(source, target, one.tips, other.tips),
            squared_distances(aligned, other.surface.vertices[target.vertices]),
        ]
        if self._pin_distances:
            own, its = self._pin_distances
            guesses.append(squared_distances(own[source.vertices], its[target.vertices])[None])
        costs = np.concatenate([2 * guess / (guess.mean() + 1e-20) for guess in guesses])
        costs += squared_distances(source.descriptors, target.descriptors)
        matches = Matches(
            target.functions[:, :_FIRST_SIZE][costs.argmin(axis=2)],
            source.functions[:, :_FIRST_SIZE][costs.argmin(axis=1)],
        )
        return functional_maps(source, target, matches, _FIRST_SIZE)

    def _pinned(self, source: Samples, target: Samples) -> tuple[Samples, Samples]:
        """With nearness to each pin as a further descriptor."""
        if not self._pin_distances:
            return source, target

        def extended(samples: Samples, distances: Floats) -> Samples:
            nearness = _PIN_WEIGHT * np.exp(-distances[samples.vertices] / _PIN_REACH)
            # Where pins crowd, they share their say.
            nearness /= np.sqrt(np.square(nearness / _PIN_WEIGHT).sum(axis=1).max().clip(1))
            return samples._replace(descriptors=np.hstack([samples.descriptors, nearness]))

        return extended(source, self._pin_distances[0]), extended(target, self._pin_distances[1])


def refined_from(source: SearchShape, target: SearchShape, seeds: int, least_size: int) -> SoftMap:
    """ZoomOut from one first map: to the nearest in the last `seeds` descriptors.

    The fewer eigenfunctions it starts from, the more of that map it may overturn.
    """
    own, other = (shape.sampler.draw(_ROUNDS[-1].samples) for shape in (source, target))
    costs = squared_distances(own.descriptors[:, -seeds:], other.descriptors[:, -seeds:])
    matches = Matches(other.functions[costs.argmin(axis=1)][None], own.functions[costs.argmin(axis=0)][None])
    limit = min(len(own.vertices), len(other.vertices)) // 2
    first, *sizes = (max(min(size, limit), _FIRST_SIZE) for size in _SEEDED_SIZES if size >= least_size)
    maps, _ = zoom_out(own, other, functional_maps(own, other, matches, first), sizes)
    return _soft_map(source.sampler.everywhere(), other, maps)


def _soft_map(source: Samples, target: Samples, one: FunctionalMaps) -> SoftMap:
    count, parts = min(_LABELS, len(target.vertices)), []
    for start in range(0, len(source.vertices), _ROWS_AT_ONCE):
        costs = matching_costs(source.at(slice(start, start + _ROWS_AT_ONCE)), target, one)[0]
        best = np.argpartition(costs, count - 1, axis=1)[:, :count]
        parts.append((best, np.take_along_axis(costs, best, axis=1)))
    best, costs = map(np.concatenate, zip(*parts, strict=True))
    order = costs.argsort(axis=1)
    best, costs = np.take_along_axis(best, order, axis=1), np.take_along_axis(costs, order, axis=1)
    weights = np.exp((costs[:, :1] - costs) / _LABEL_SOFTNESS) * target.areas[best]
    return SoftMap(target.vertices[best], weights / weights.sum(axis=1, keepdims=True))


def _distinct(signatures: Floats, costs: Floats, most: int, within: float) -> Ints:
    """The cheapest few whose (B, C) signatures differ, as long as they cost at most `within` times the least."""
    kept: list[int] = []
    for row in np.argsort(costs):
        is_new = all(np.abs(signatures[row] - signatures[other]).max() > _SAME_MAP for other in kept)
        if not kept or (is_new and len(kept) < most and costs[row] - 0.01 <= within * max(costs.min(), 1e-9)):
            kept.append(row)
    return np.array(kept)
