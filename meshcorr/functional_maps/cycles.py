"""Agreement between the routes from one shape to a reference. Any two such routes make a cycle."""

import numpy as np

from meshcorr.core.arrays import Floats

_AGREEING = 0.035  # in square roots of the area


def consensus(estimates: Floats) -> Floats:
    """(V, 3) the mean of the largest group among (routes, V, 3) positions, where it holds most of the routes.

    Positions are NaN where they are unknown, in the result too.
    """
    is_close = np.stack([np.square(estimates - one).sum(axis=2) < _AGREEING**2 for one in estimates])
    group = is_close[is_close.sum(axis=1).argmax(axis=0), :, np.arange(estimates.shape[1])].T
    sizes, known = group.sum(axis=0), np.isfinite(estimates[:, :, 0]).sum(axis=0)
    means = np.where(group[:, :, None], estimates, 0).sum(axis=0) / sizes.clip(1)[:, None]
    return np.where(((sizes >= 2) & (2 * sizes >= known))[:, None], means, np.nan)
