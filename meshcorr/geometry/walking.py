"""Sliding points from face to face for as long as that brings them nearer to their goals. P counts points.

Unlike a search for the closest point of the whole mesh, a walk cannot jump to a sheet that merely lies nearby.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.jit import jit
from meshcorr.core.points import FacePoints
from meshcorr.core.threads import in_threads
from meshcorr.geometry.closest_points import closest_on_triangle
from meshcorr.geometry.vectors import Vector, moved, row, set_row

Foot: TypeAlias = tuple[float, int, Vector, Vector]
"""Where a walk ends: squared distance to the goal, face, barycentric weights, position."""

_NEGLIGIBLE = 1e-9  # as a weight, and as a length on a mesh of about unit size


class Fans(NamedTuple):
    """The faces around each vertex, which are all that a walk can reach from it. Corner 3f + c is of face f."""

    vertices: Ints
    """(3F,) of each corner."""
    following: Ints
    """(3F,) the next corner at the same vertex, in a cycle."""
    points: Floats
    """(V, 3)"""
    least_gain: float = 0.0
    """Of squared distance, for which a point changes its face."""

    @classmethod
    def of(cls, faces: Ints, triangles: Floats) -> "Fans":
        """From (F, 3) vertices at (F, 3, 3) positions. A seam is a wall if its two sides have different vertices."""
        vertices, points = faces.ravel().astype(np.int64), np.zeros((faces.max() + 1, 3))
        order, following = np.argsort(vertices, kind="stable"), np.empty_like(vertices)
        firsts = np.flatnonzero(np.diff(vertices[order], prepend=-1))
        following[order] = np.roll(order, -1)
        following[order[np.roll(firsts, -1) - 1]] = order[firsts]
        points[faces] = triangles
        return cls(vertices, following, points, _NEGLIGIBLE**2)

    def walk(self, starts: Ints, goals: Floats) -> FacePoints:
        """Where points come to rest on their way from (P,) faces to (P, 3) goals."""
        faces, goals = np.array(starts, np.int64), np.array(goals, np.float64, order="C")
        weights = np.empty_like(goals)
        in_threads(lambda start, stop: _walk_each(self, faces, goals, weights, start, stop), len(faces))
        weights[weights < _NEGLIGIBLE] = 0  # rounding must not give the faces around a vertex different values at it
        return FacePoints(faces, weights / weights.sum(axis=1, keepdims=True))


@jit()
def _corners_of(fans: Fans, face: int) -> tuple[Vector, Vector, Vector]:
    vertices, points = fans.vertices, fans.points
    return row(points, vertices[3 * face]), row(points, vertices[3 * face + 1]), row(points, vertices[3 * face + 2])


@jit()
def walk(fans: Fans, face: int, goal: Vector) -> Foot:
    """Descend from `face` until no face around the nearest corner comes closer to `goal`."""
    a, b, c = _corners_of(fans, face)
    best, weights = closest_on_triangle(goal, a, b, c)
    searched = -1
    while best > fans.least_gain:
        first = 3 * face + (0 if weights[0] >= max(weights[1], weights[2]) else 1 if weights[1] >= weights[2] else 2)
        if fans.vertices[first] == searched:
            break
        searched, corner = fans.vertices[first], fans.following[first]
        while corner != first:
            a, b, c = _corners_of(fans, corner // 3)
            squared, other_weights = closest_on_triangle(goal, a, b, c)
            if squared < best * (1 - 1e-12) - fans.least_gain:  # rounding must not lead in a circle
                best, weights, face = squared, other_weights, corner // 3
            corner = fans.following[corner]
    a, b, c = _corners_of(fans, face)
    return best, face, weights, moved(moved(moved((0.0, 0.0, 0.0), weights[0], a), weights[1], b), weights[2], c)


@jit()
def walk_from_either(fans: Fans, face: int, other_face: int, goal: Vector) -> Foot:
    one, other = walk(fans, face, goal), walk(fans, other_face, goal)
    return one if one[0] <= other[0] else other


@jit()
def _walk_each(fans: Fans, faces: Ints, goals: Floats, weights: Floats, start: int, stop: int) -> None:
    for point in range(start, stop):
        _, faces[point], found, _ = walk(fans, faces[point], row(goals, point))
        set_row(weights, point, found)
