"""From a network's probabilities to points between the reference's vertices."""

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.maps import SoftMap
from meshcorr.core.surface import Surface

_MODE_RADIUS = 0.05  # in square roots of the area: labels farther from the likeliest are another guess, not its blur
_TOLERANCE = 0.015


def likeliest_positions(soft: SoftMap, reference: Surface) -> tuple[Floats, Floats]:
    """(V, 3) the mean of the labels around the likeliest one, and (V,) their probability together."""
    positions = reference.vertices[soft.labels]
    weights = soft.probabilities * (
        np.square(positions - positions[:, :1]).sum(axis=2) < (_MODE_RADIUS * reference.coarseness) ** 2
    )
    totals = weights.sum(axis=1)
    return np.einsum("vk,vki->vi", weights / totals[:, None], positions), totals


def support(soft: SoftMap, reference: Surface, positions: Floats) -> Floats:
    """(V,) the probability that the network gives to the surroundings of (V, 3) `positions` on the reference."""
    squared = np.square(reference.vertices[soft.labels] - positions[:, None]).sum(axis=2)
    return (
        (soft.probabilities * np.exp(-squared / (2 * (_TOLERANCE * reference.coarseness) ** 2))).sum(axis=1).clip(0, 1)
    )
