"""Least squares in which points are free to slide along the planes that they are pulled onto."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from meshcorr.core.arrays import Floats


class Pulls(NamedTuple):
    """P points, each a linear function of the (U, 3) unknowns, and where they should be."""

    basis: csr_array
    """(P, U)"""
    targets: Floats
    """(P, 3)"""
    weights: Floats
    """(P,) of the whole squared miss, in units of area."""
    planes: Floats
    """(P, 3) a normal times the square root of the further weight of the miss along it."""

    @classmethod
    def to_points(cls, basis: csr_array, targets: Floats, weights: Floats) -> "Pulls":
        return cls(basis, targets, weights, np.zeros_like(targets))


def solve(
    pulls: Sequence[Pulls],
    stiffness: csr_array,
    forces: Floats,
    start: Floats,
    precondition: Callable[[Floats], Floats],
    steps: int,
) -> Floats:
    """Lower the misses plus tr(X^T `stiffness` X - 2 X^T `forces`) by conjugate gradients, from (U, 3) X = `start`.

    The planes couple the three coordinates, which makes factorising 27 times as dear. So `precondition` inverts a like
    problem without them.
    """
    basis = vstack([one.basis for one in pulls], "csr")
    targets, weights, planes = (np.concatenate(parts) for parts in list(zip(*pulls, strict=True))[1:])

    def gathered(misses: Floats) -> Floats:
        return basis.T @ (weights[:, None] * misses + planes * np.einsum("pi,pi->p", planes, misses)[:, None])

    unknowns = start.copy()
    residual = gathered(targets - basis @ unknowns) + forces - stiffness @ unknowns
    direction, last = np.zeros_like(start), np.inf
    for _ in range(steps):
        smoothed = precondition(residual)
        if not (size := np.vdot(residual, smoothed)) > 0:
            break
        direction, last = smoothed + size / last * direction, size
        response = gathered(basis @ direction) + stiffness @ direction
        length = size / np.vdot(direction, response)
        unknowns += length * direction
        residual -= length * response
    return unknowns
