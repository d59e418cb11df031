"""Choosing the points of a cloud that become vertices. P counts points."""

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import KDTree

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.geometry.clouds.neighborhoods import NEIGHBORS, Neighborhoods, fit_planes

MOST_VERTICES = 30_000
_FEWEST_VERTICES = 2000  # noise is not averaged away at the cost of the shape
_PACKING = 0.6  # points to a squared radius of area, once no more fit
_CLOSEST = 0.25  # mean spacings
_SMOOTH = 0.23  # of `Neighborhoods.roughness`
_COARSER = 1.3
_HEIGHT_COST = 8.0  # of a squared offset along the normal, beside that in any direction
_LONELY = 1.7  # times the spacing of a point's neighbours
_SPARSE, _FAR = 3.0, 12.0  # times the cloud's median spacing
_THICK = 0.45
_DIRECTION = np.array([0.5377397, 0.6180339, 0.5734623])  # along no row of a lattice


def distinct_points(points: Floats, most: int) -> Ints:
    """The first of each set of equal points, or a random `most` of those, in an order that is not the file's."""
    offsets = points - np.median(points, axis=0) if len(points) else points
    rows = np.unique((offsets * _DIRECTION).sum(axis=1), return_index=True)[1]
    return np.random.default_rng(0).permutation(rows)[:most]


def inliers(points: Floats) -> tuple[Bools, float]:
    """(P,) which points are not outliers, and the area that those cover.

    Being sparse is not enough to be one, as density may vary: a sparse part of the surface is still flat.
    """
    around = Neighborhoods(points)
    spacings, usual = around.spacings, np.median(around.spacings)
    is_kept = (spacings < _LONELY * np.median(spacings[around.neighbors], axis=1)) & (spacings < _FAR * usual)
    sparse = np.flatnonzero(spacings > _SPARSE * usual)
    thickness = np.zeros(len(points))
    thickness[sparse] = fit_planes(points[around.neighbors[sparse]] - points[sparse, None])[1]
    is_thick = thickness > _THICK
    is_astray = is_thick | ~is_kept
    is_kept[sparse[is_astray[around.neighbors[sparse]].mean(axis=1) > 0.6]] = False
    return is_kept, float(np.square(spacings[is_kept]).sum())


def thinned(points: Floats, area: float) -> tuple[Ints, Floats]:
    """(V,) points that are farther apart than the noise is thick, and (V, 3) the mean of those that each stands for."""
    is_dense = len(points) > MOST_VERTICES
    radius = np.sqrt(_PACKING * area / MOST_VERTICES) if is_dense else _CLOSEST * np.sqrt(area / len(points))
    owners, means = _clusters(points, radius)
    while len(means) > _COARSER**2 * _FEWEST_VERTICES and Neighborhoods(means).roughness > _SMOOTH:
        radius *= _COARSER
        owners, means = _clusters(points, radius)
    # Of each cluster, the point that noise has moved least off the surface.
    offsets, sizes = points - means[owners], np.bincount(owners)
    costs = np.square(offsets).sum(axis=1)
    if len(means) > NEIGHBORS:
        costs += _HEIGHT_COST * np.square((offsets * Neighborhoods(means).planes[0][owners]).sum(axis=1))
    return np.lexsort([costs, owners])[np.cumsum(sizes) - sizes], means


def _clusters(points: Floats, radius: float) -> tuple[Ints, Floats]:
    """Around seeds that are `radius` apart: the (P,) cluster of each point, and the (V, 3) mean of each cluster."""
    owners = KDTree(points[_spread_out(points, radius)]).query(points)[1]
    return owners, np.stack([np.bincount(owners, axis) for axis in points.T], axis=1) / np.bincount(owners)[:, None]


def _spread_out(points: Floats, radius: float) -> Ints:
    """Each point in turn, unless an earlier one within `radius` was taken."""
    # One candidate to a small cell bounds the number of pairs, however dense the cloud is in places.
    cells = np.floor(points / (radius / 2)).astype(np.int64)
    candidates = np.sort(np.unique((cells[:, 0] << 42) + (cells[:, 1] << 21) + cells[:, 2], return_index=True)[1])
    earlier, later = KDTree(points[candidates]).query_pairs(radius, output_type="ndarray").T
    close = coo_array((np.ones(len(later), bool), (earlier, later)), shape=(len(candidates),) * 2).tocsr()
    is_taken, starts = np.ones(len(candidates), bool), close.indptr.tolist()
    for row in np.flatnonzero(np.diff(close.indptr)).tolist():
        if is_taken[row]:
            is_taken[close.indices[starts[row] : starts[row + 1]]] = False
    return candidates[is_taken]
