"""First guesses at a map, most of them wrong. Each is a (B, N, M) cost of matching two shapes' samples."""

import itertools

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.pairwise.samples import Samples

_SIGNED_FUNCTIONS = 4
_TIPS, _SPARE_TIPS, _TIP_GUESSES = 5, 3, 16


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


def by_tips(source: Samples, target: Samples, distances: Floats, target_distances: Floats) -> Floats:
    """Pair the shapes' extremities in the ways that best keep their distances, given as (N, N) and (M, M)."""
    own, other = _tips(distances, _TIPS), _tips(target_distances, _TIPS + _SPARE_TIPS)
    pairings = np.array(list(itertools.permutations(other, len(own))))
    stretches = target_distances[pairings[:, :, None], pairings[:, None]] - distances[np.ix_(own, own)]
    unlikeness = squared_distances(source.descriptors[own], target.descriptors)[np.arange(len(own)), pairings]
    best = np.argsort(np.abs(stretches).mean(axis=(1, 2)) + 0.05 * unlikeness.mean(axis=1))[:_TIP_GUESSES]
    return squared_distances(distances[own].T, target_distances[pairings[best]].mT)


def _tips(distances: Floats, count: int) -> list[int]:
    tips = [int(distances.sum(axis=1).argmax())]
    while len(tips) < min(count, len(distances)):
        tips.append(int(distances[tips].min(axis=0).argmax()))
    return tips
