"""Going back from the reference to a surface that was placed on it."""

import numpy as np

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.maps import TemplateMap
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.surface import Surface, side_lengths
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.coherence import stays_near
from meshcorr.geometry.components import main_components, small_component_vertices
from meshcorr.geometry.topology import boundary_vertices
from meshcorr.refine.soft_points import confidence_at

_ROUNDING = 1e-6
_OVERLAP = 0.003  # square roots of the area
_REACH = 0.015  # square roots of the area, 2 cm on a person: about the error of two placements


def sound_faces(placement: TemplateMap, reference: Surface) -> Bools:
    """(F,) which faces of the placed surface have their corners together on the reference."""
    surface, laid_out = placement.surface, placement.points.interpolate(reference.faces, reference.vertices)
    sides = (side_lengths(at, surface.faces) / reference.coarseness for at in (surface.vertices, laid_out))
    return (stays_near(*sides) & (placement.points.faces != UNMATCHED)[surface.faces]).all(axis=1)


class InverseMap:
    """Lays the surface's triangles out on the reference, and searches them there for closest points."""

    def __init__(self, placement: TemplateMap, reference: Surface, *, anywhere: bool = False) -> None:
        """Points that a surface with a boundary, or a part, does not reach are UNMATCHED, unless `anywhere`."""
        self._placement, self._reference = placement, reference
        surface = placement.surface
        is_partial = not anywhere and (not surface.is_whole or boundary_vertices(surface.faces).any())
        self._reach = _REACH * max(reference.coarseness, surface.coarseness) if is_partial else np.inf
        laid_out = placement.points.interpolate(reference.faces, reference.vertices)
        # A triangle with one wrong corner would reach across the reference and catch points that are not its own.
        is_sound = sound_faces(placement, reference)
        is_sound |= not is_sound.any()
        is_main = main_components(surface.faces, surface.face_areas)
        layers = [faces for faces in map(np.flatnonzero, (is_sound & is_main, is_sound & ~is_main)) if len(faces)]
        self._layers = [(faces, ClosestPoints(laid_out, surface.faces[faces])) for faces in layers]

    def locate(self, points: FacePoints, are_small: Bools | bool = False) -> tuple[FacePoints, Floats]:
        """(P,) points on the reference as points on the surface, and (P,) the placement's confidence there.

        Small components, such as eyes, are laid out over the skin. Only points that `are_small` prefer them.
        """
        places = points.interpolate(self._reference.faces, self._reference.vertices)
        (found, gaps), *others = (_closest(places, *layer) for layer in self._layers)
        for on_small, small_gaps in others:
            rows = small_gaps + np.where(are_small, -_OVERLAP, _OVERLAP) < gaps
            found.faces[rows], found.barycentric[rows], gaps[rows] = *on_small.at(rows), small_gaps[rows]
        # A vertex that maps onto a vertex stays exactly on it.
        weights = np.where(found.barycentric < _ROUNDING, 0, found.barycentric)
        faces = np.where((points.faces == UNMATCHED) | (gaps > self._reach), UNMATCHED, found.faces)
        located = FacePoints(faces, weights / weights.sum(axis=1, keepdims=True))
        confidence = located.interpolate(self._placement.surface.faces, self._placement.confidence[:, None])[:, 0]
        return located, confidence * (faces != UNMATCHED)

    def compose(self, source: TemplateMap) -> tuple[FacePoints, Floats]:
        """The map from `source` to the surface, and its confidence."""
        points, confidence = self.locate(
            source.points, small_component_vertices(source.surface.faces, source.surface.face_areas)
        )
        surface = self._placement.surface
        nearest = surface.vertices[points.nearest_vertices(surface.faces, surface.vertices)]
        rounding = np.linalg.norm(points.interpolate(surface.faces, surface.vertices) - nearest, axis=1)
        return points, confidence * source.confidence * confidence_at(rounding, surface)


def _closest(places: Floats, faces: Ints, search: ClosestPoints) -> tuple[FacePoints, Floats]:
    """On those of the surface's `faces` that `search` holds, and the (P,) gaps."""
    found, gaps = search.find(places)
    return found._replace(faces=faces[found.faces]), gaps


def laid_on(placement: TemplateMap, reference: Surface) -> Floats:
    """(L, 3) the reference's vertices on the placed surface."""
    if placement.fitted is not None:
        return placement.fitted
    corners = FacePoints.at_vertices(reference.faces, np.arange(len(reference.vertices)))
    points, _ = InverseMap(placement, reference, anywhere=True).locate(corners)
    return points.interpolate(placement.surface.faces, placement.surface.vertices)
