"""From the placement of a proxy to that of the surface that it stands for."""

from dataclasses import replace

import numpy as np

from meshcorr.core.maps import Pins, TemplateMap
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.surface import Surface
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.coherence import stays_near
from meshcorr.geometry.proxy import THIN_PART_TURN_COST, nearest_on_proxy
from meshcorr.refine.composition import sound_faces

_OFF_THE_PROXY = 0.02  # in square roots of the area: debris this far away is mapped with little confidence


def lift(placement: TemplateMap, surface: Surface, reference: Surface) -> TemplateMap:
    proxy = placement.surface
    if proxy is surface:
        return placement
    search = ClosestPoints(proxy.vertices, proxy.faces)
    on_proxy, gaps = search.find(surface.into(proxy, surface.vertices), surface.normals, THIN_PART_TURN_COST)
    nearest = on_proxy.nearest_vertices(proxy.faces, proxy.vertices)
    # Between corners that lie far apart on the reference there is only air.
    is_sound = sound_faces(placement, reference)[on_proxy.faces, None]
    laid_out = placement.points.interpolate(reference.faces, np.hstack([reference.vertices, reference.normals]))
    lifted = np.where(is_sound, on_proxy.interpolate(proxy.faces, laid_out), laid_out[nearest])
    # Where parts touch, the closest point may be on the wrong one. A path along the surface never is.
    anchors, distances = nearest_on_proxy(surface, proxy)
    moves = np.linalg.norm((lifted - laid_out[anchors])[:, :3], axis=1)
    strays = ~stays_near(distances / reference.coarseness, moves / reference.coarseness)
    lifted[strays], nearest[strays] = laid_out[anchors[strays]], anchors[strays]
    positions, normals = np.hsplit(lifted, 2)
    points, _ = ClosestPoints(reference.vertices, reference.faces).find(positions, normals, THIN_PART_TURN_COST)
    faces = np.where(placement.points.faces[nearest] == UNMATCHED, UNMATCHED, points.faces)
    confidence = on_proxy.interpolate(proxy.faces, placement.confidence[:, None])[:, 0] * (faces != UNMATCHED)
    return replace(
        placement,
        surface=surface,
        points=FacePoints(faces, points.barycentric),
        confidence=confidence * np.exp(-np.square(gaps / _OFF_THE_PROXY)),
        fitted=None if placement.fitted is None else proxy.into(surface, placement.fitted),
    )


def placed_on_proxy(surface: Surface, proxy: Surface) -> TemplateMap:
    """With its own proxy as the reference."""
    count = len(proxy.vertices)
    points = FacePoints.at_vertices(proxy.faces, np.arange(count))
    return lift(TemplateMap(proxy, points, np.ones(count), proxy.vertices), surface, proxy)


def pins_on(proxy: Surface, surface: Surface, pins: Pins | None) -> Pins | None:
    """The pins of `surface`, moved to the nearest vertices of its proxy."""
    if pins is None or proxy is surface:
        return pins
    search, places = ClosestPoints(proxy.vertices, proxy.faces), surface.into(proxy, surface.vertices[pins.vertices])
    points, _ = search.find(places, surface.normals[pins.vertices], THIN_PART_TURN_COST)
    return pins._replace(vertices=points.nearest_vertices(proxy.faces, proxy.vertices))
