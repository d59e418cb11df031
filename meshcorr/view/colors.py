"""Colours for positions, errors and confidences."""

import numpy as np
from matplotlib import colormaps

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.surface import Surface
from meshcorr.geometry.topology import neighbor_means
from meshcorr.view.scene import UNKNOWN, Legend

ERROR = Legend("Geodesic error, % of the diameter", "hot_r", 7.5)
CONFIDENCE = Legend("Confidence", "viridis", 1.0)

_FILLED_RINGS = 2


def position_colors(places: Floats, vertices: Floats) -> Floats:
    """(P, 3) colours of (P, 3) `places`, which may be NaN, on a mesh with the (N, 3) `vertices`.

    Red, green and blue rise along x, y and z, faster where more of the mesh lies, so that no range of them is idle.
    """
    shares = np.linspace(0, 1, 9)
    # The even steps keep the knots rising where many vertices lie in one plane.
    knots = 0.7 * np.quantile(vertices, shares, axis=0) + 0.3 * np.linspace(vertices.min(0), vertices.max(0) + 1e-3, 9)
    colors = np.stack([np.interp(places[:, axis], knots[:, axis], shares) for axis in range(3)], axis=1)
    return np.where(np.isnan(places), UNKNOWN, 0.12 + 0.88 * colors)


def scale_colors(values: Floats, legend: Legend) -> Floats:
    """(N, 3) colours of (N,) `values`, which may be NaN."""
    colors = colormaps[legend.colormap](np.clip(values.astype(np.float64) / legend.top, 0, 1))[:, :3]
    return np.where(np.isnan(values)[:, None], UNKNOWN, colors)


def error_colors(surface: Surface, vertices: Ints, errors: Floats) -> Floats:
    """(N, 3) from (pairs,) `errors`, as shares of the diameter, at (pairs,) `vertices` of the surface.

    Truth files repeat some vertices, which get their mean, and skip others, which get that of their neighbours.
    """
    count, spread = len(surface.vertices), neighbor_means(surface.faces)
    sums, weights = np.bincount(vertices, errors, count), np.bincount(vertices, minlength=count).astype(np.float64)
    for _ in range(_FILLED_RINGS):
        is_known = weights > 0
        sums, weights = np.where(is_known, sums, spread @ sums), np.where(is_known, weights, spread @ weights)
    means = np.divide(sums, weights, out=np.full(count, np.nan), where=weights > 0)
    return scale_colors(100 * means, ERROR)[surface.from_file]
