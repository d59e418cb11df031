"""Placing the pieces that lie apart from a fitted surface: debris gets no place at all.

Lengths are in units of the square root of the whole's area.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.maps import Placement
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.surface import Surface, area_vectors
from meshcorr.geometry.closest_points import TURN_COST, ClosestPoints
from meshcorr.geometry.pieces import loose_vertices, vertex_pieces
from meshcorr.geometry.topology import edge_graph, rim_vertices

_FLOATING = 0.03  # 4 cm on a person
_MOST_DEBRIS = 0.25  # of the area, in one piece
_SURE = 0.2  # a mean confidence
_SURE_IF_CLOSED = 0.5  # no view has cut off such a piece, and a plain lump can get labels that agree
_LEAST_LIMB = 0.05  # how far an unseen place must be from all seen ones for its position to be in doubt
_SWING = 1.2  # how far it may then be from the fit, in multiples of that distance


def with_loose_pieces_settled(placement: Placement, reference: Surface) -> Placement:
    """Bits that the network did not see, such as eyes, take the fit's nearest point.

    A piece that is mostly well outside the fit is UNMATCHED, unless its labels are sure, or it was cut off from
    something and lies where a missing limb could reach.
    """
    surface, fitted = placement.surface, placement.fitted
    if fitted is None or not (pieces := vertex_pieces(surface.faces)).any():
        return placement
    is_bit = loose_vertices(surface.faces, surface.face_areas)
    areas = np.bincount(pieces, surface.vertex_areas)

    def piece_means(values: Floats | Bools) -> Floats:
        return (np.bincount(pieces, surface.vertex_areas * values) / areas)[pieces]

    is_lesser = (areas < min(areas.max(), _MOST_DEBRIS * surface.area))[pieces]
    search, is_away = ClosestPoints(fitted, reference.faces), is_lesser.copy()
    nearest, gaps = search.find(surface.vertices[is_lesser])
    offsets = surface.vertices[is_lesser] - nearest.interpolate(reference.faces, fitted)
    is_outside = np.einsum("pi,pi->p", offsets, area_vectors(fitted, reference.faces[nearest.faces])) > 0
    is_away[is_lesser] = is_outside & (gaps > _FLOATING)
    is_open = piece_means(rim_vertices(surface.faces)) > 0
    is_unsure = piece_means(placement.confidence) < np.where(is_open, _SURE, _SURE_IF_CLOSED)
    floats = (piece_means(is_away) > 0.5) & (is_bit | is_unsure)

    faces, barycentric = (field.copy() for field in placement.points)
    faces[is_bit], barycentric[is_bit] = search.find(surface.vertices[is_bit], surface.normals[is_bit], TURN_COST)[0]
    faces[floats] = UNMATCHED
    if (is_severed := floats & is_open).any():
        labels, is_in_reach = np.full(len(faces), UNMATCHED), np.zeros(len(faces), bool)
        seen = np.unique(reference.faces[faces[~floats & ~is_bit]])
        places = surface.vertices[is_severed]
        labels[is_severed], is_in_reach[is_severed] = _on_missing_limbs(places, seen, fitted, reference)
        rows = piece_means(is_in_reach) > 0.5
        faces[rows], barycentric[rows] = FacePoints.at_vertices(reference.faces, labels[rows])
    return replace(placement, points=FacePoints(faces, barycentric), confidence=placement.confidence * ~floats)


def _on_missing_limbs(places: Floats, seen: Ints, fitted: Floats, reference: Surface) -> tuple[Ints, Bools]:
    """(P,) the unseen vertex that could most easily swing to each of (P, 3) `places`, and if it could."""
    slack = dijkstra(edge_graph(reference.vertices, reference.faces), indices=seen, min_only=True)
    free = np.flatnonzero((slack > _LEAST_LIMB) & np.isfinite(slack))
    if not len(free):
        return np.full(len(places), UNMATCHED), np.zeros(len(places), bool)
    # The nearest in four dimensions has the least squared distance less squared reach.
    reaches = _SWING * slack[free]
    candidates = np.column_stack([fitted[free], np.sqrt(reaches.max() ** 2 - reaches**2)])
    gaps, best = KDTree(candidates).query(np.pad(places, ((0, 0), (0, 1))))
    return free[best], gaps < reaches.max()
