"""Closest points on a surface that may be only a part of its shape."""

from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Bools, Floats
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import Surface
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.topology import boundary_vertices


class Contacts(NamedTuple):
    """Where each of P points meets a surface, and whether it truly has a place there."""

    positions: Floats
    """(P, 3)"""
    gaps: Floats
    """(P,)"""
    is_over: Bools
    """(P,) False for a point that lies beyond the boundary or behind the surface, so that its own place is missing."""
    points: FacePoints


class ContactSearch:
    """Finds closest points for a fit, telling those that only reach a part's boundary from the rest."""

    def __init__(self, surface: Surface, tags: Floats | None = None, *, may_be_part: bool = True) -> None:
        self.surface, self._search = surface, ClosestPoints(surface.vertices, surface.faces, tags)
        self._on_boundary = boundary_vertices(surface.faces)[:, None] if may_be_part else np.zeros((0, 1), bool)
        self.faces = surface.faces
        self.is_part = may_be_part and (not surface.is_whole or bool(self._on_boundary.any()))

    def find(self, places: Floats, normals: Floats, turn_cost: float, tags: Floats | None = None) -> Contacts:
        """For (P, 3) places with (P, 3) unit normals; the rest is as in `ClosestPoints.find`."""
        surface, (points, gaps) = self.surface, self._search.find(places, normals, turn_cost, tags)
        is_over = np.ones(len(places), bool)
        if self.is_part:
            is_over = ~self.is_at_boundary(points)
            is_over &= np.einsum("pi,pi->p", normals, surface.face_vectors[points.faces]) > 0
        return Contacts(points.interpolate(surface.faces, surface.vertices), gaps, is_over, points)

    def is_at_boundary(self, points: FacePoints) -> Bools:
        """(P,). A coarse face may have every corner on the boundary, and its inside is still not."""
        corners = points.interpolate(self.faces, self._on_boundary)[:, 0]
        return (corners >= 0.999) & (points.barycentric.min(axis=1) <= 0)
