"""First guesses at a map, most of them wrong. Each is a (B, N, M) cost of matching two shapes' samples."""

import itertools
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.functional_maps.samples import Samples

_SIGNED_FUNCTIONS = 4
MOST_TIPS = 8
_PAIRED_TIPS, _TIP_GUESSES = 6, 32


class Tips(NamedTuple):
    """Extremities, each the farthest from those before."""

    samples: Ints
    """(T,)"""
    distances: Floats
    """(T, N) to every sample."""


def squared_distances(points: Floats, others: Floats) -> Floats:
    """(..., N, M) between (..., N, C) and (..., M, C)."""
    return (
        np.square(points).sum(axis=-1)[..., None]
        + np.square(others).sum(axis=-1)[..., None, :]
        - 2 * points @ others.mT
    )


def by_signs(source: Samples, target: Samples) -> Floats:
    """Isometric shapes have the same lowest eigenfunctions, up to their signs."""
    lowest = slice(1, 1 + _SIGNED_FUNCTIONS)
    signs = np.array(list(itertools.product((1, -1), repeat=_SIGNED_FUNCTIONS)), np.float32)
    return squared_distances(source.functions[:, lowest] * signs[:, None], target.functions[:, lowest])


def by_tips(source: Samples, target: Samples, tips: Tips, target_tips: Tips) -> Floats:
    """Pair the shapes' extremities in the ways that best keep their distances."""
    own, distances = tips.samples[:_PAIRED_TIPS], tips.distances[:_PAIRED_TIPS]
    pairings = np.array(list(itertools.permutations(range(len(target_tips.samples)), len(own))))
    partners = target_tips.samples[pairings]
    stretches = target_tips.distances[pairings[:, :, None], partners[:, None]] - distances[:, own]
    unlikeness = squared_distances(source.descriptors[own], target.descriptors)[np.arange(len(own)), partners]
    best = np.argsort(np.abs(stretches).mean(axis=(1, 2)) + 0.02 * unlikeness.mean(axis=1))[:_TIP_GUESSES]
    return squared_distances(distances.T, target_tips.distances[pairings[best]].mT)
