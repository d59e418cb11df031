"""Placing the components that lie apart from a fitted surface: debris gets no place at all.

Lengths are in units of the square root of the whole's area.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.maps import TemplateMap
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.priors import Priors
from meshcorr.core.surface import Surface, area_vectors
from meshcorr.geometry.closest_points import TURN_COST, ClosestPoints
from meshcorr.geometry.components import small_component_vertices, vertex_components
from meshcorr.geometry.topology import boundary_vertices, edge_graph

_MOST_DEBRIS = 0.25  # of the area, in one component
_TOUCHING = 0.01
_SURE = 0.2  # a mean confidence
_SURE_IF_CLOSED = 0.5  # no view has cut off such a component, and a plain lump can get labels that agree


def with_small_components_settled(placement: TemplateMap, reference: Surface, priors: Priors) -> TemplateMap:
    """Small components that the network did not see, such as eyes, take the fit's nearest point.

    A component that is mostly well outside the fit is UNMATCHED, unless its labels are sure, it touches the rest, or
    it was cut off from something and lies where a missing limb could reach.
    """
    surface, fitted = placement.surface, placement.fitted
    if fitted is None or not (components := vertex_components(surface.faces)).any():
        return placement
    is_small = small_component_vertices(surface.faces, surface.face_areas)
    areas = np.bincount(components, surface.vertex_areas)

    def component_means(values: Floats | Bools) -> Floats:
        return (np.bincount(components, surface.vertex_areas * values) / areas)[components]

    is_lesser = (areas < min(areas.max(), _MOST_DEBRIS * surface.area))[components]
    search, is_away = ClosestPoints(fitted, reference.faces), is_lesser.copy()
    nearest, gaps = search.find(surface.vertices[is_lesser])
    offsets = surface.vertices[is_lesser] - nearest.interpolate(reference.faces, fitted)
    is_outside = np.einsum("pi,pi->p", offsets, area_vectors(fitted, reference.faces[nearest.faces])) > 0
    is_away[is_lesser] = is_outside & (gaps > priors.debris_gap)
    is_open = component_means(boundary_vertices(surface.faces)) > 0
    is_unsure = component_means(placement.confidence) < np.where(is_open, _SURE, _SURE_IF_CLOSED)
    floats = (component_means(is_away) > 0.5) & (is_small | is_unsure)
    while floats.any() and not floats.all():  # a prop or a lock of hair is held by something that has a place
        held = ClosestPoints(surface.vertices, surface.faces[~floats[surface.faces[:, 0]]])
        touches = components[floats][held.find(surface.vertices[floats])[1] < _TOUCHING]
        if not len(touches):
            break
        floats &= ~np.isin(components, touches)

    faces, barycentric = (field.copy() for field in placement.points)
    faces[is_small], barycentric[is_small] = search.find(
        surface.vertices[is_small], surface.normals[is_small], TURN_COST
    )[0]
    faces[floats] = UNMATCHED
    if (is_severed := floats & is_open).any():
        labels, is_in_reach = np.full(len(faces), UNMATCHED), np.zeros(len(faces), bool)
        seen = np.unique(reference.faces[faces[~floats & ~is_small]])
        places = surface.vertices[is_severed]
        labels[is_severed], is_in_reach[is_severed] = _on_missing_limbs(places, seen, fitted, reference, priors)
        rows = component_means(is_in_reach) > 0.5
        faces[rows], barycentric[rows] = FacePoints.at_vertices(reference.faces, labels[rows])
    return replace(placement, points=FacePoints(faces, barycentric), confidence=placement.confidence * ~floats)


def _on_missing_limbs(
    places: Floats, seen: Ints, fitted: Floats, reference: Surface, priors: Priors
) -> tuple[Ints, Bools]:
    """(P,) the unseen vertex that could most easily swing to each of (P, 3) `places`, and if it could."""
    slack = dijkstra(edge_graph(reference.vertices, reference.faces), indices=seen, min_only=True)
    free = np.flatnonzero((slack > priors.least_limb) & np.isfinite(slack))
    if not len(free):
        return np.full(len(places), UNMATCHED), np.zeros(len(places), bool)
    # The nearest in four dimensions has the least squared distance less squared reach.
    reaches = priors.limb_swing * slack[free]
    candidates = np.column_stack([fitted[free], np.sqrt(reaches.max() ** 2 - reaches**2)])
    gaps, best = KDTree(candidates).query(np.pad(places, ((0, 0), (0, 1))))
    return free[best], gaps < reaches.max()
