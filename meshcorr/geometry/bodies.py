"""The separate shapes in one mesh, each with whatever components it wears or holds."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.surface import Surface
from meshcorr.geometry.components import face_components
from meshcorr.geometry.planes import Samples
from meshcorr.geometry.topology import label_components, rim_vertices

_LARGE = 0.3  # of the largest's area: a child beside an adult
_SAMPLES = 4000
_TOUCHING = 0.02  # square roots of the area
_JOINED = 0.025  # of the smaller component: more than two people holding hands, and less than legs on a trunk
_FITTED = 0.15  # of a component's boundary
_CLOSED = 0.04


class Body(NamedTuple):
    """Components that lie on or in each other."""

    surface: Surface
    faces: Bools
    """(F,)"""

    @property
    def share(self) -> float:
        """Of the surface's area."""
        return float(self.surface.face_areas @ self.faces / self.surface.area)

    @property
    def is_closed(self) -> bool:
        """Or nearly so. A single view is not."""
        return bool(np.linalg.norm(self.faces @ self.surface.face_vectors) < _CLOSED * self.share * self.surface.area)

    @property
    def plumpness(self) -> float:
        """Its volume at an area of 1, which pose hardly changes."""
        surface = self.surface
        corners, areas = surface.vertices[surface.faces[self.faces, 0]], surface.face_areas[self.faces]
        volume = np.vecdot(corners - np.average(corners, 0, areas), surface.face_vectors[self.faces]).sum() / 3
        return float(abs(volume) / areas.sum() ** 1.5)


def large_bodies(surface: Surface) -> list[Body]:
    """The largest first."""
    groups = face_components(surface.faces)
    areas = np.bincount(groups, surface.face_areas)
    if areas.max() * (1 + _LARGE) < areas.sum():
        groups = _joined(surface, groups)[groups]
        areas = np.bincount(groups, surface.face_areas)
    return [Body(surface, groups == group) for group in np.argsort(-areas)[: (areas > _LARGE * areas.max()).sum()]]


def _joined(surface: Surface, components: Ints) -> Ints:
    """(components,) the group of each, given (F,) `components`: those that overlap, and those that close an opening."""
    samples, count = Samples.of(surface, _SAMPLES), int(components.max()) + 1
    owners, tree = components[samples.faces], KDTree(samples.points)

    def links(points: Floats, own: Ints, least: float) -> Ints:
        pairs = KDTree(points).sparse_distance_matrix(tree, _TOUCHING * surface.area**0.5, output_type="ndarray")
        rows, touched = np.divmod(np.unique(pairs["i"] * count + owners[pairs["j"]]), count)
        keys, contacts = np.unique(own[rows] * count + touched, return_counts=True)
        found = np.column_stack(np.divmod(keys, count))
        return found[contacts > least * np.bincount(own)[found[:, 0]]]

    of_vertices, rim = np.zeros(len(surface.vertices), np.int64), rim_vertices(surface.faces)
    of_vertices[surface.faces], rim = components[:, None], rim[:: len(rim) // _SAMPLES + 1]
    both = links(samples.points, owners, _JOINED), links(surface.vertices[rim], of_vertices[rim], _FITTED)
    return label_components(np.concatenate(both), count)
