"""How much of its whole a surface is: a part's own area does not give its scale."""

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats
from meshcorr.core.surface import Surface, gaps_between
from meshcorr.geometry.topology import boundary_vertices, counted_edges, half_edges, label_components, undirected_edges

_WHOLE = 0.95
_LEAST_GUESS = 0.25
_SHARES = (0.03, 1.5)
_WHOLE_IF_OPEN, _WHOLE_IF_CLOSED = 0.85, 0.7  # builds differ in how their area is spread
_SAMPLES = 1500
_REACH = 0.03  # of the samples: far enough to drown the labels' jitter, and near enough that limbs hardly bend
_ALIKE_COSINE = 0.3
_COVERED_WITHIN, _COVERING = 0.04, 0.9  # the rest may be a tail that it lacks

WIDE_OPENING = 0.02
"""Of the area: what a cut through a trunk leaves, and more than a hole in a scan."""


def guessed_share(surface: Surface) -> float:
    """Before anything is known of the shape. Normals cancel on a closed surface, and add up on a single view."""
    share = 1 - np.linalg.norm(surface.face_vectors.sum(axis=0)) / surface.area
    return 1.0 if share > _WHOLE else max(float(share), _LEAST_GUESS)


def widest_opening(surface: Surface) -> float:
    """The most area that one boundary encloses, seen from any side, over the surface's own area; 0 if it is closed."""
    _, edge_of_half, face_counts = undirected_edges(surface.faces)
    boundary = half_edges(surface.faces)[face_counts[edge_of_half] == 1]
    loops = label_components(boundary, len(surface.vertices))[boundary[:, 0]]
    origins = np.zeros_like(
        surface.vertices
    )  # one on each boundary, as those that end at a branching edge do not close
    origins[loops] = surface.vertices[boundary[:, 0]]
    fans = np.cross(*(surface.vertices[ends] - origins[loops] for ends in boundary.T)) / 2
    return float(np.linalg.norm([np.bincount(loops, axis) for axis in fans.T], axis=0).max(initial=0) / surface.area)


def boundary_length(surface: Surface) -> float:
    edges, face_counts = counted_edges(surface.faces)
    return float(gaps_between(surface.vertices, *edges[face_counts == 1].T).sum())


def is_cut_from(surface: Surface, whole: Surface) -> bool:
    """Whether it has a wide opening that `whole` has nothing like, as a single view or a cut scan has."""
    opening = widest_opening(surface)
    return opening > WIDE_OPENING and opening > WIDE_OPENING + 2 * widest_opening(whole)


def is_all_of(surface: Surface, images: Floats, whole: Surface) -> bool:
    """Whether it has no wide opening, and its (P, 3) `images` reach all over `whole`.

    Stretch cannot tell this of unusual proportions: most of a large-headed cartoon shrinks onto the reference's head.
    """
    is_covered = np.isfinite(KDTree(images).query(whole.vertices, distance_upper_bound=_COVERED_WITHIN)[0])
    return widest_opening(surface) < WIDE_OPENING and bool(whole.vertex_areas @ is_covered > _COVERING * whole.area)


def labelled_share(surface: Surface, images: Floats, trust: Floats) -> float:
    """From the median stretch of the vertices' (V, 3) `images` on a whole shape of area 1, with (V,) weights."""
    weights = surface.vertex_areas * trust
    # Evenly by weight, with no random choice.
    samples = np.unique(np.searchsorted(np.cumsum(weights), (np.arange(_SAMPLES) + 0.5) / _SAMPLES * weights.sum()))
    if len(samples) < 1 / _REACH:
        return surface.area
    places, normals, images = surface.vertices[samples], surface.normals[samples], images[samples]
    reach = int(_REACH * len(samples)) + 1
    gaps, neighbors = KDTree(places).query(places, range(reach // 2 + 1, reach + 1))
    # Across a limb, or from one limb to the next, distance depends on the build and the pose.
    is_alike = (np.einsum("si,ski->sk", normals, normals[neighbors]) > _ALIKE_COSINE) & (gaps > 0)
    if not is_alike.any():
        return surface.area
    stretches = np.linalg.norm(images[neighbors] - images[:, None], axis=2)[is_alike] / gaps[is_alike]
    share = float(np.clip(surface.area * np.median(stretches) ** 2, *_SHARES))
    is_whole = surface.is_whole and share > (
        _WHOLE_IF_OPEN if boundary_vertices(surface.faces).any() else _WHOLE_IF_CLOSED
    )
    return 1.0 if is_whole else share
