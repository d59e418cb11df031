"""From a network's probabilities to points between the reference's vertices."""

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.maps import SoftMap
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.surface import Surface

_MODE_RADIUS = 0.05  # in square roots of the area: labels farther from the likeliest are another guess, not its blur
_TOLERANCE = 0.04


def likeliest_positions(soft: SoftMap, reference: Surface) -> tuple[Floats, Floats]:
    """(V, 3) the mean of the labels around the likeliest one, and (V,) their probability together."""
    positions = reference.vertices[soft.labels]
    weights = soft.probabilities * (
        np.square(positions - positions[:, :1]).sum(axis=2) < (_MODE_RADIUS * reference.coarseness) ** 2
    )
    totals = weights.sum(axis=1)
    return np.einsum("vk,vki->vi", weights / totals[:, None], positions), totals


def support(soft: SoftMap, reference: Surface, points: FacePoints) -> Floats:
    """(V,) confidences, from how far the labels lead one to expect the truth to be from each point's vertex."""
    chosen = reference.vertices[points.nearest_vertices(reference.faces, reference.vertices)]
    distances = np.linalg.norm(reference.vertices[soft.labels] - chosen[:, None], axis=2)
    # Squared, because training leaves the probabilities broader than the errors are.
    expected = np.average(distances, axis=1, weights=np.square(soft.probabilities, dtype=np.float64))
    return confidence_at(expected, reference) * (points.faces != UNMATCHED)


def confidence_at(errors: Floats, surface: Surface) -> Floats:
    """1 for no expected error on `surface`, falling to 0. Errors add where confidences are multiplied."""
    return np.exp(-errors / (_TOLERANCE * surface.coarseness))
