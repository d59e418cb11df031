"""Knowing a moved, rescaled or renumbered copy of a mesh, which needs no matching and allows no error."""

import itertools
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.maps import TemplateMap
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import Surface
from meshcorr.core.verdict import FitQuality, Verdict
from meshcorr.geometry.closest_points import TURN_COST, ClosestPoints
from meshcorr.geometry.similarity import best_similarity
from meshcorr.matching.fit.registration import Registration

_ROUNDING = 2e-4  # of the root mean square radius: what exporters lose
_MOST_TRIES = 200
_PROBES = 32


def copied_vertices(surface: Surface, original: Surface) -> Ints | None:
    """(V,) the original of each vertex, if a rotation, a scale and a shift take one set onto the other."""
    if len(surface.vertices) != len(original.vertices):
        return None
    points, others = _standard(surface.vertices), _standard(original.vertices)
    radii, other_radii = np.linalg.norm(points, axis=1), np.linalg.norm(others, axis=1)
    if np.abs(np.sort(radii) - np.sort(other_radii)).max() > _ROUNDING:
        return None
    if np.abs(best_similarity(points, others)(points) - others).max() < _ROUNDING:
        return np.arange(len(points))  # of a symmetric shape's maps, the one that its numbering names
    # Two vertices settle a rotation. The outermost have the fewest others at their distance from the middle.
    first = radii.argmax()
    second = np.linalg.norm(np.cross(points, points[first]), axis=1).argmax()
    span, tree = np.linalg.norm(points[first] - points[second]), KDTree(others)
    candidates = (
        (one, other)
        for one in np.flatnonzero(np.abs(other_radii - radii[first]) < _ROUNDING)
        for others_alike in [np.flatnonzero(np.abs(other_radii - radii[second]) < _ROUNDING)]
        for other in others_alike[
            np.abs(np.linalg.norm(others[others_alike] - others[one], axis=1) - span) < 2 * _ROUNDING
        ]
    )
    probes = points[:: len(points) // _PROBES + 1]
    for pair in itertools.islice(candidates, _MOST_TRIES):
        turn = best_similarity(_frame(points[[first, second]]), _frame(others[list(pair)]))
        if tree.query(turn(probes))[0].max() < 5 * _ROUNDING:
            turn = best_similarity(probes, others[tree.query(turn(probes))[1]])
            # Where vertices of two components coincide, their normals tell them apart.
            own = np.hstack([turn(points), _ROUNDING / 4 * surface.normals @ turn.linear])
            gaps, nearest = KDTree(np.hstack([others, _ROUNDING / 4 * original.normals])).query(own)
            if gaps.max() < 2 * _ROUNDING:
                return nearest
    return None


def _standard(vertices: Floats) -> Floats:
    """By the vertices alone, as another program may cut the same polygons into other triangles."""
    centered = vertices - vertices.mean(axis=0)
    return centered / np.sqrt(np.square(centered).sum(axis=1).mean())


def _frame(two: Floats) -> Floats:
    return np.vstack([np.zeros(3), two, np.cross(*two)])


def copy_map(surface: Surface, original: Surface, vertices: Ints, name: str) -> TemplateMap:
    """With the original itself as the reference."""
    on_copy = best_similarity(original.vertices[vertices], surface.vertices)(original.vertices)
    on_copy[vertices] = surface.vertices
    verdict = Verdict(name, "copy", "good", FitQuality(1.0, 1.0, 0.0, 0.0))
    return TemplateMap(
        surface, FacePoints.at_vertices(original.faces, vertices), np.ones(len(vertices)), on_copy, verdict
    )


def copy_registration(copy: TemplateMap, original: Surface) -> Registration:
    assert copy.fitted is not None
    surface, laid = copy.surface, replace(original, vertices=copy.fitted)

    def on_source(points: FacePoints) -> tuple[FacePoints, Floats]:
        places, normals = (points.interpolate(laid.faces, values) for values in (laid.vertices, laid.normals))
        return ClosestPoints(surface.vertices, surface.faces).find(places, normals, TURN_COST / 1e4)[0], np.ones(
            len(points.faces)
        )

    is_present = np.ones(len(laid.vertices), bool)
    return Registration(original, surface, laid.vertices, is_present, lambda: (copy.points, copy.confidence), on_source)
