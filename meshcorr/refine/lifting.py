"""From the placement of a proxy to that of the surface that it stands for."""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import dijkstra

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.maps import Pins, Placement
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.surface import Surface
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.coherence import stays_near
from meshcorr.geometry.topology import edge_graph
from meshcorr.refine.composition import sound_faces

_TURN_COST = 0.005  # picks the right side of a thin part, yet leaves a rough scan's normals little say
_OFF_THE_PROXY = 0.02  # in square roots of the area: debris this far away is mapped with little confidence


def lift(placement: Placement, surface: Surface, reference: Surface) -> Placement:
    proxy = placement.surface
    if proxy is surface:
        return placement
    search = ClosestPoints(proxy.vertices, proxy.faces)
    on_proxy, gaps = search.find(surface.into(proxy, surface.vertices), surface.normals, _TURN_COST)
    nearest = on_proxy.nearest_vertices(proxy.faces, proxy.vertices)
    # Between corners that lie far apart on the reference there is only air.
    is_sound = sound_faces(placement, reference)[on_proxy.faces, None]
    laid_out = placement.points.interpolate(reference.faces, np.hstack([reference.vertices, reference.normals]))
    lifted = np.where(is_sound, on_proxy.interpolate(proxy.faces, laid_out), laid_out[nearest])
    # Where parts touch, the closest point may be on the wrong one. A path along the surface never is.
    anchors, distances = _along_the_surface(surface, proxy)
    moves = np.linalg.norm((lifted - laid_out[anchors])[:, :3], axis=1)
    strays = ~stays_near(distances / reference.coarseness, moves / reference.coarseness)
    lifted[strays], nearest[strays] = laid_out[anchors[strays]], anchors[strays]
    positions, normals = np.hsplit(lifted, 2)
    points, _ = ClosestPoints(reference.vertices, reference.faces).find(positions, normals, _TURN_COST)
    faces = np.where(placement.points.faces[nearest] == UNMATCHED, UNMATCHED, points.faces)
    confidence = on_proxy.interpolate(proxy.faces, placement.confidence[:, None])[:, 0] * (faces != UNMATCHED)
    return replace(
        placement,
        surface=surface,
        points=FacePoints(faces, points.barycentric),
        confidence=confidence * np.exp(-np.square(gaps / _OFF_THE_PROXY)),
        fitted=None if placement.fitted is None else proxy.into(surface, placement.fitted),
    )


def _along_the_surface(surface: Surface, proxy: Surface) -> tuple[Ints, Floats]:
    """For each of the surface's vertices, the (V,) nearest vertex of the proxy and the (V,) distance along edges."""
    places = proxy.into(surface, proxy.vertices)
    points, _ = ClosestPoints(surface.vertices, surface.faces).find(places, proxy.normals, _TURN_COST)
    seeds = points.nearest_vertices(surface.faces, surface.vertices)
    offsets = np.linalg.norm(surface.vertices[seeds] - places, axis=1)
    order = np.argsort(offsets)
    seeds, first = np.unique(seeds[order], return_index=True)
    distances, _, sources = dijkstra(
        edge_graph(surface.vertices, surface.faces), indices=seeds, return_predecessors=True, min_only=True
    )
    anchors = order[first][np.searchsorted(seeds, sources)]
    return anchors, distances + offsets[anchors]


def pins_on(proxy: Surface, surface: Surface, pins: Pins | None) -> Pins | None:
    """The pins of `surface`, moved to the nearest vertices of its proxy."""
    if pins is None or proxy is surface:
        return pins
    search, places = ClosestPoints(proxy.vertices, proxy.faces), surface.into(proxy, surface.vertices[pins.vertices])
    points, _ = search.find(places, surface.normals[pins.vertices], _TURN_COST)
    return pins._replace(vertices=points.nearest_vertices(proxy.faces, proxy.vertices))
