"""Placing the pieces that lie apart from a fitted surface: debris gets no place at all."""

from dataclasses import replace

import numpy as np

from meshcorr.core.maps import Placement
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.surface import Surface, area_vectors
from meshcorr.geometry.closest_points import TURN_COST, ClosestPoints
from meshcorr.geometry.topology import face_pieces, main_pieces

_FLOATING = 0.03  # in square roots of the area: 4 cm on a person
_MOST_DEBRIS = 0.25  # of the area, in one piece


def with_loose_pieces_settled(placement: Placement, reference: Surface) -> Placement:
    """A piece that is mostly well outside the fit is UNMATCHED. Other bits, such as eyes, go to its nearest point."""
    surface, fitted = placement.surface, placement.fitted
    if fitted is None or not (of_faces := face_pieces(surface.faces)).any():
        return placement
    pieces, is_bit = np.empty(len(surface.vertices), np.int64), np.empty(len(surface.vertices), bool)
    pieces[surface.faces] = of_faces[:, None]
    is_bit[surface.faces] = ~main_pieces(surface.faces, surface.face_areas)[:, None]
    areas = np.bincount(pieces, surface.vertex_areas)
    rows = np.flatnonzero((areas < min(areas.max(), _MOST_DEBRIS * surface.area))[pieces])
    if not len(rows):
        return placement
    search, places = ClosestPoints(fitted, reference.faces), surface.vertices[rows]
    nearest, gaps = search.find(places)
    outward = area_vectors(fitted, reference.faces[nearest.faces])
    is_outside = np.einsum("pi,pi->p", places - nearest.interpolate(reference.faces, fitted), outward) > 0
    floating = np.bincount(pieces[rows], surface.vertex_areas[rows] * (is_outside & (gaps > _FLOATING)), len(areas))
    is_debris = (floating > areas / 2)[pieces]

    faces, barycentric = (field.copy() for field in placement.points)
    faces[is_bit], barycentric[is_bit] = search.find(surface.vertices[is_bit], surface.normals[is_bit], TURN_COST)[0]
    faces[is_debris] = UNMATCHED
    return replace(placement, points=FacePoints(faces, barycentric), confidence=placement.confidence * ~is_debris)
