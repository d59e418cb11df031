"""Moving points over the original surface from face to neighbouring face, so that none jumps to a part nearby."""

from typing import TypeAlias

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.jit import jit
from meshcorr.geometry.closest_points import closest_on_triangle
from meshcorr.geometry.remeshing.half_edges import OUTSIDE, EditableMesh
from meshcorr.geometry.twins import after
from meshcorr.geometry.vectors import Vector, moved, row, set_row

Foot: TypeAlias = tuple[float, int, Vector, Vector]
"""A point of the original surface: squared distance to the goal, face, barycentric weights, position."""


@jit()
def corners_of(tails: Ints, points: Floats, face: int) -> tuple[Vector, Vector, Vector]:
    return row(points, tails[3 * face]), row(points, tails[3 * face + 1]), row(points, tails[3 * face + 2])


@jit()
def is_surface(tails: Ints, face: int) -> bool:
    return min(tails[3 * face], tails[3 * face + 1], tails[3 * face + 2]) != OUTSIDE


@jit()
def walk(original: EditableMesh, face: int, goal: Vector) -> Foot:
    """Descend from `face` until no face around the nearest corner comes closer to `goal`."""
    tails, twins, points = original.tails, original.twins, original.points
    a, b, c = corners_of(tails, points, face)
    best, weights = closest_on_triangle(goal, a, b, c)
    searched = OUTSIDE
    while True:
        corner = 0 if weights[0] >= max(weights[1], weights[2]) else 1 if weights[1] >= weights[2] else 2
        first = 3 * face + corner
        if tails[first] == searched:
            break
        searched, half = tails[first], after(twins[first])
        while half != first:
            if is_surface(tails, half // 3):
                a, b, c = corners_of(tails, points, half // 3)
                squared, other_weights = closest_on_triangle(goal, a, b, c)
                if squared < best * (1 - 1e-12):  # rounding must not lead in a circle
                    best, weights, face = squared, other_weights, half // 3
            half = after(twins[half])
    a, b, c = corners_of(tails, points, face)
    return best, face, weights, moved(moved(moved((0.0, 0.0, 0.0), weights[0], a), weights[1], b), weights[2], c)


@jit()
def walk_from_either(original: EditableMesh, face: int, other_face: int, goal: Vector) -> Foot:
    one, other = walk(original, face, goal), walk(original, other_face, goal)
    return one if one[0] <= other[0] else other


@jit()
def place(mesh: EditableMesh, vertex: int, foot: Foot) -> None:
    mesh.anchors[vertex] = foot[1]
    set_row(mesh.barycentric, vertex, foot[2])
    set_row(mesh.points, vertex, foot[3])
