"""Which way the surface faces at each point of a cloud. P counts points."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.geometry.clouds.neighborhoods import NEIGHBORS, Neighborhoods
from meshcorr.geometry.topology import agreeing_signs

_PLAUSIBLE = 0.8  # median cosine between the file's normals and those of the planes
_STRAY_CONFLICTS = 0.012  # share of the weight of all links: true normals conflict too, where parts touch
_ONE_SIDED = 0.4  # length of the mean normal: 0 if closed, 0.5 on a hemisphere, more in a view of one
_ONE_VIEW = 0.85  # share of the normals that have the mean's side


def outward_normals(around: Neighborhoods, given: Floats | None) -> Floats:
    """(P, 3) unit normals. Of those `given`, directions count if they fit the points, and signs if they agree."""
    normals, thickness = around.planes
    trust = np.square(1 - thickness) + 1e-3
    has_own = np.zeros(len(normals), bool) if given is None else _are_usable(given, normals)
    if given is not None:
        normals = normals.copy()
        normals[has_own], trust[has_own] = given[has_own] / np.linalg.norm(given[has_own], axis=1, keepdims=True), 1
    links = _agreements(around, normals, trust)
    signs, components = _consistent_signs(links)
    if has_own.any():
        # Normals that were all turned towards one viewpoint agree nearly everywhere, but not as well as they could.
        own = links[has_own][:, has_own].tocoo()
        turned = own.data * signs[has_own][own.row] * signs[has_own][own.col]
        if -own.data.clip(max=0).sum() < -2 * turned.clip(max=0).sum() + _STRAY_CONFLICTS * np.abs(own.data).sum():
            return _following(links, normals, has_own)
    return _facing_out(around, normals * signs[:, None], components, trust)


def _are_usable(given: Floats, fitted: Floats) -> Bools:
    """(P,) which of the `given` normals have a direction; none, if on the whole they are not those of these points."""
    lengths = np.linalg.norm(given, axis=1)
    has_own = np.isfinite(lengths) & (lengths > 0)
    cosines = np.abs((given[has_own] * fitted[has_own]).sum(axis=1)) / lengths[has_own]
    return has_own & bool(has_own.any() and np.median(cosines) > _PLAUSIBLE)


def _agreements(around: Neighborhoods, normals: Floats, trust: Floats) -> csr_array:
    """(P, P) symmetric: positive where two neighbours' normals are on one side of the surface, and negative if not.

    One normal is mirrored in the plane between the two points (Xie et al. 2003), which is exact on a sphere. So the
    two sides of a finger, or of a narrow gap, rightly get opposite normals.
    """
    steps = (around.points[around.neighbors] - around.points[:, None]) / around.distances[..., None]
    others = normals[around.neighbors]
    rise, other_rise = np.einsum("pi,pki->pk", normals, steps), np.einsum("pki,pki->pk", others, steps)
    cosines = np.einsum("pi,pki->pk", normals, others) - 2 * rise * other_rise
    # Across a step in depth the two sheets face the same way, so links that leave the surface count for little.
    along = 0.02 + (1 - np.maximum(rise**2, other_rise**2)) ** 3
    nearness = np.exp(-0.25 * np.square(around.distances / around.spacings[around.neighbors]))
    weights = cosines**3 * along * nearness * trust[:, None] * trust[around.neighbors]
    count = len(normals)
    links = coo_array((weights.ravel(), (np.arange(count).repeat(NEIGHBORS), around.neighbors.ravel())), (count, count))
    return (links + links.T).tocsr()


def _consistent_signs(links: csr_array) -> tuple[Floats, Ints]:
    """The (P,) signs that make linked points agree, and the (P,) connected component of each.

    Groups join their most decided neighbour, round by round. All the links between two groups vote, where in a
    spanning tree one bad link would turn a whole limb inside out.
    """
    signs, groups = np.ones(links.shape[0]), np.arange(links.shape[0])
    between = links.tocoo()
    while between.nnz and between.data.any():
        count, strengths = between.shape[0], np.abs(between.data)
        order = np.lexsort([-strengths, between.row])
        best = order[np.diff(between.row[order], prepend=-1) > 0]
        best = best[strengths[best] >= np.median(strengths[best])]  # the doubtful wait for more votes
        joins = np.stack([between.row[best], between.col[best]], axis=1)
        turns, merged = agreeing_signs(joins, between.data[best] < 0, count)
        signs, groups = signs * turns[groups], merged[groups]
        apart = merged[between.row] != merged[between.col]
        rows, columns = between.row[apart], between.col[apart]
        votes = between.data[apart] * turns[rows] * turns[columns]
        between = coo_array((votes, (merged[rows], merged[columns])), (merged.max() + 1,) * 2).tocsr().tocoo()
    return signs, groups


def _following(links: csr_array, normals: Floats, is_known: Bools) -> Floats:
    """The normals, with those whose sign is not known turned to agree with the nearest known ones."""
    signs = is_known * 1.0
    while (reached := (signs == 0) & ((votes := links @ signs) != 0)).any():
        signs[reached] = np.sign(votes[reached])
    return np.where(signs[:, None] < 0, -normals, normals)


def _facing_out(around: Neighborhoods, normals: Floats, components: Ints, trust: Floats) -> Floats:
    """Closed components face away from what they enclose. A single view faces the side on which it mostly bulges."""
    points, areas = around.points, np.square(around.spacings)
    steps = points[around.neighbors] - points[:, None]
    bulges = trust * np.einsum("pki,pki->p", normals[around.neighbors] - normals[:, None], steps) * around.spacings
    component_areas = np.bincount(components, areas)

    def means(values: Floats) -> Floats:
        return np.stack([np.bincount(components, areas * axis) for axis in values.T], axis=1) / component_areas[:, None]

    facings = means(normals)
    is_open = np.linalg.norm(facings, axis=1) > _ONE_SIDED
    volumes = np.bincount(components, areas * ((points - means(points)[components]) * normals).sum(axis=1))
    signs = np.where(np.where(is_open, np.bincount(components, bulges), volumes) < 0, -1.0, 1.0)
    if is_open[largest := component_areas.argmax()]:
        aligned = np.where(facings @ facings[largest] < 0, -1.0, 1.0)
        view = (aligned * component_areas) @ facings
        if np.mean(aligned[components] * (normals @ view) > 0) > _ONE_VIEW:
            signs = aligned if aligned[components] @ bulges >= 0 else -aligned
    return normals * signs[components, None]
