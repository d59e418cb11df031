"""What a training step learns from."""

from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.maps import GroundTruth
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.shape import Shape
from meshcorr.core.surface import Surface
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.topology import neighbor_means

_FILLED_RINGS = 2


class Example(NamedTuple):
    """A shape, and for P of its vertices a true distribution over T vertices of the reference's surface."""

    shape: Shape
    rows: Ints
    """(P,)"""
    labels: Ints
    """(P, T)"""
    shares: Floats
    """(P, T) float32; each row sums to 1."""

    @classmethod
    def exact(cls, shape: Shape, truth: GroundTruth) -> "Example":
        return cls(shape, truth.source, truth.target[:, None], np.ones((len(truth.source), 1), np.float32))


class LabelledShape(NamedTuple):
    """A training shape, before any variant is made of it."""

    surface: Surface
    truth: GroundTruth
    features: Floats
    """(V, C) the mesh's own attributes, standardised."""


class CarriedTruth:
    """The truth of one surface, for any point on it, so that its remeshings can be labelled."""

    def __init__(self, surface: Surface, truth: GroundTruth, reference: Surface) -> None:
        self._faces, self._reference = surface.faces, reference
        # Positions on the reference, and a last column that is 0 where they are unknown.
        sums = np.zeros((len(surface.vertices), 4))
        np.add.at(sums, truth.source, np.column_stack([reference.vertices[truth.target], np.ones(len(truth.target))]))
        average = neighbor_means(surface.faces)
        for _ in range(_FILLED_RINGS):  # truth files skip vertices
            sums = _normalised(sums)
            sums = np.where(sums[:, 3:] > 0, sums, average @ sums)
        self._positions = _normalised(sums)

    def at_vertices(self) -> tuple[FacePoints, Floats]:
        """(V,) points on the reference, and (V,) 1 where they are known and 0 elsewhere."""
        return self._on_reference(self._positions), self._positions[:, 3]

    def example(self, shape: Shape, origins: FacePoints, random: np.random.Generator) -> Example:
        """`origins` are the (V,) places of the shape's vertices on the surface.

        Debris has none. It gets random labels, which teach the network to be unsure of it.
        """
        positions, is_debris = origins.interpolate(self._faces, self._positions), origins.faces == UNMATCHED
        positions[is_debris] = np.insert(random.choice(self._reference.vertices, is_debris.sum()), 3, 1, axis=1)
        rows = np.flatnonzero(positions[:, 3] > 0.999)
        points = self._on_reference(positions[rows])
        return Example(shape, rows, self._reference.faces[points.faces], points.barycentric.astype(np.float32))

    def _on_reference(self, positions: Floats) -> FacePoints:
        return ClosestPoints(self._reference.vertices, self._reference.faces).find(positions[:, :3])[0]


def _normalised(sums: Floats) -> Floats:
    return sums / np.maximum(sums[:, 3:], 1e-30)
