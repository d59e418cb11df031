"""The largest eigenpairs of a positive definite operator, by block Lanczos with full reorthogonalisation.

ARPACK takes one vector at a time and holds the GIL. Blocks turn the work into matrix products, which other threads
can run beside.
"""

from collections.abc import Callable

import numpy as np

from meshcorr.core.arrays import Floats

_BLOCK = 4
_MOST_PASSES = 4
_FIRST_CHECK, _CHECK_EVERY = 2.5, 0.25  # basis vectors for each wanted one
_TOLERANCE = 1e-4  # of a residual, over its eigenvalue
_MOST_VECTORS = 8  # for each wanted one; beyond that, what is left to converge is a cluster of nearly equal values


def largest_eigenpairs(apply: Callable[[Floats], Floats], size: int, count: int) -> tuple[Floats, Floats]:
    """(count,) falling values and (size, count) float32 vectors. `apply` multiplies (size, B) columns."""
    room = min(size, _MOST_VECTORS * count + 16 * _BLOCK) // _BLOCK * _BLOCK
    basis, projected = np.empty((room, size), np.float32), np.zeros((room, room))
    block, _ = _orthonormal(np.random.default_rng(0).standard_normal((_BLOCK, size), np.float32))
    due = _FIRST_CHECK * count
    for stop in range(_BLOCK, room + 1, _BLOCK):
        newest, known = slice(stop - _BLOCK, stop), basis[:stop]
        basis[newest], block = block, np.asarray(apply(block.T).T, np.float32)
        # Nearly all of the new block lies along the last two, and what rounding leaves is then taken out of it.
        recent = slice(max(0, stop - 2 * _BLOCK), stop)
        projected[newest, recent] = shares = block @ basis[recent].T
        block, coupling = _orthonormal(block - shares @ basis[recent])
        for _ in range(_MOST_PASSES):
            block, left = _orthonormal(block - (block @ known.T) @ known)
            if np.abs(left.diagonal()).min() > 0.5:  # else it was itself only rounding, and needs another pass
                break
        if stop >= due or stop == room:
            values, mixes = (part[..., : -count - 1 : -1] for part in np.linalg.eigh(projected[:stop, :stop]))
            if (np.linalg.norm(coupling @ mixes[newest], axis=0) < _TOLERANCE * values).all():
                break
            due = stop + _CHECK_EVERY * count
    return values, known.T @ mixes.astype(np.float32)


def _orthonormal(rows: Floats) -> tuple[Floats, Floats]:
    """(B, size) rows that span the same space, and the (B, B) triangle whose columns rebuild the old ones from them."""
    columns, triangle = np.linalg.qr(rows.T)
    return np.ascontiguousarray(columns.T), triangle
