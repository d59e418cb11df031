"""The passes that make triangles small and even: splitting, flipping and relaxing.

`spacing` is the (V,) edge length wanted at each vertex.
"""

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.jit import jit
from meshcorr.geometry.remeshing.half_edges import DELETED, OUTSIDE, EditableMesh, flip, links_to, place, split
from meshcorr.geometry.twins import after, before
from meshcorr.geometry.vectors import Vector, cross, dot, minus, moved, row, unit
from meshcorr.geometry.walking import Fans, walk, walk_from_either

_FLIP_DEPTH = 0.2  # of the spacing: the most that a flip may move the surface
_STIFFNESS = 6.0  # how much more a move across the faces' planes is resisted than one along them
_LEAST_COSINE = 0.3  # between the normals of a face before and after an edit


@jit()
def relative_lengths(tails: Ints, points: Floats, spacing: Floats, edges: Ints, lengths: Floats) -> None:
    """Write the length of each of the edges, in spacings."""
    for index in range(len(edges)):
        a, b = tails[edges[index]], tails[after(edges[index])]
        along = minus(row(points, b), row(points, a))
        lengths[index] = 2 * np.sqrt(dot(along, along)) / (spacing[a] + spacing[b])


@jit()
def split_edges(mesh: EditableMesh, original: Fans, edges: Ints, shares: Floats) -> int:
    """Split each edge at its share of the way, into the mesh's last len(edges) blank rows; count the splits.

    An edge that an earlier split has renumbered is left for the next pass.
    """
    tails, twins, leaving, points, anchors, _ = mesh
    first_vertex, first_half = len(points) - len(edges), len(tails) - 6 * len(edges)
    count = 0
    for index in range(len(edges)):
        edge = edges[index]
        a, b = tails[edge], tails[after(edge)]
        if max(a, b) < first_vertex:
            goal = moved(row(points, a), shares[index], minus(row(points, b), row(points, a)))
            place(mesh, first_vertex + count, walk_from_either(original, anchors[a], anchors[b], goal))
            split(tails, twins, leaving, edge, first_vertex + count, first_half + 6 * count)
            count += 1
    return count


@jit()
def flip_edges(mesh: EditableMesh, spacing: Floats) -> None:
    """Flip each edge whose opposite angles sum to more than pi, unless that folds or dents the surface."""
    tails, twins, leaving, points, _, _ = mesh
    for edge in range(len(tails)):
        tail, head = tails[edge], tails[after(edge)]
        if not OUTSIDE < tail < head:
            continue
        left, right = tails[before(edge)], tails[before(twins[edge])]
        if min(left, right) == OUTSIDE or left == right:
            continue
        a, b, c, d = row(points, tail), row(points, head), row(points, left), row(points, right)
        ca, cb, da, db = minus(a, c), minus(b, c), minus(a, d), minus(b, d)
        abc, bad = cross(ca, cb), cross(db, da)
        if dot(ca, cb) * np.sqrt(dot(bad, bad)) + dot(da, db) * np.sqrt(dot(abc, abc)) >= 0:
            continue
        normal = unit(cross(minus(b, a), minus(c, d)))
        if (
            abs(dot(normal, ca)) < _FLIP_DEPTH * spacing[tail]
            and min(dot(normal, unit(cross(da, ca))), dot(normal, unit(cross(cb, db)))) > _LEAST_COSINE
            and not links_to(tails, twins, before(edge), right)
        ):
            flip(tails, twins, leaving, edge)


@jit()
def folds(tails: Ints, twins: Ints, points: Floats, first: int, position: Vector, ignored: int) -> bool:
    """Whether moving the tail of `first` to `position` turns one of its faces over, bar those at vertex `ignored`."""
    old, half = row(points, tails[first]), first
    while True:
        b, c = tails[after(half)], tails[before(half)]
        if min(b, c) != OUTSIDE and b != ignored and c != ignored:
            far_side = minus(row(points, c), row(points, b))
            was, becomes = cross(far_side, minus(old, row(points, b))), cross(far_side, minus(position, row(points, b)))
            if dot(was, was) > 0 and dot(was, becomes) <= _LEAST_COSINE * np.sqrt(
                dot(was, was) * dot(becomes, becomes)
            ):
                return True
        half = after(twins[half])
        if half == first:
            return False


@jit()
def relax(mesh: EditableMesh, original: Fans, spacing: Floats) -> None:
    """Slide each inner vertex towards the centre of its faces, held back on ridges and tips so that they stay."""
    tails, twins, leaving, points, anchors, _ = mesh
    for vertex in range(OUTSIDE + 1, len(points)):
        first = half = leaving[vertex]
        if first == DELETED or links_to(tails, twins, first, OUTSIDE):
            continue
        here = row(points, vertex)
        pull = normal = x = y = z = (0.0, 0.0, 0.0)  # x, y and z are the rows of the matrix that resists the pull
        total = 0.0
        while True:
            b, c = tails[after(half)], tails[before(half)]
            to_b, to_c = minus(row(points, b), here), minus(row(points, c), here)
            doubled_area = cross(to_b, to_c)
            facing = unit(doubled_area)
            weight = dot(facing, doubled_area) / (spacing[vertex] + spacing[b] + spacing[c]) ** 2
            pull, normal = moved(moved(pull, weight / 2, to_b), weight / 2, to_c), moved(normal, weight, facing)
            held = moved((0.0, 0.0, 0.0), _STIFFNESS * weight, facing)
            x, y, z = moved(x, facing[0], held), moved(y, facing[1], held), moved(z, facing[2], held)
            total += weight
            half = after(twins[half])
            if half == first:
                break
        normal = unit(normal)
        pull = moved(pull, -dot(pull, normal), normal)
        x, y, z = (x[0] + total, x[1], x[2]), (y[0], y[1] + total, y[2]), (z[0], z[1], z[2] + total)
        determinant = dot(x, cross(y, z))
        if determinant > 0:
            step = dot(pull, cross(y, z)), dot(pull, cross(z, x)), dot(pull, cross(x, y))
            foot = walk(original, anchors[vertex], moved(here, 1 / determinant, step))
            if not folds(tails, twins, points, first, foot[3], vertex):
                place(mesh, vertex, foot)
