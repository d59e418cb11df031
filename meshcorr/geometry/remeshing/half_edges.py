"""A triangle mesh that compiled loops can edit, whose vertices know where they are on the surface it was made from.

Half-edge 3f + c leaves corner c of face f. Vertex 0 is OUTSIDE: a face joins it to each boundary edge, so that every
half-edge has a twin and the edits need no boundary cases. A deleted face has OUTSIDE at all its corners.
"""

from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.jit import jit
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import Surface
from meshcorr.geometry.twins import after, before, twin_half_edges
from meshcorr.geometry.vectors import set_row
from meshcorr.geometry.walking import Fans, Foot

OUTSIDE = 0
DELETED = -1


class EditableMesh(NamedTuple):
    """The arrays that splits, flips and collapses change in place."""

    tails: Ints
    """(3F,) the vertex that each half-edge leaves."""
    twins: Ints
    """(3F,) the half-edge that runs the other way."""
    leaving: Ints
    """(V,) one half-edge that leaves each vertex, or DELETED."""
    points: Floats
    """(V, 3)."""
    anchors: Ints
    """(V,) the face of the original surface under each vertex."""
    barycentric: Floats
    """(V, 3) on that face."""


def editable(surface: Surface) -> EditableMesh:
    """The surface, with its face numbers, cut open wherever it is not an oriented manifold."""
    corners = surface.faces.ravel()
    pairs = twin_half_edges(surface.faces)
    left, right = pairs.compress(np.not_equal(*corners[pairs]), axis=1)
    inner = np.full(len(corners), DELETED)
    inner[left], inner[right] = right, left
    fans = np.full(len(corners), OUTSIDE)
    leaving = np.zeros(_number_fans(inner, fans) + 1, np.int64)
    leaving[fans] = np.arange(len(corners))

    boundary = np.flatnonzero(inner == DELETED)
    starts, ends = fans[boundary], fans[boundary - boundary % 3 + (boundary + 1) % 3]
    tails = np.concatenate([fans, np.stack([ends, starts, np.full_like(boundary, OUTSIDE)], axis=1).ravel()])
    lids = len(corners) + 3 * np.arange(len(boundary))
    from_outside = np.empty_like(leaving)
    from_outside[ends] = lids + 2
    twins = np.pad(inner, (0, 3 * len(boundary)))
    for halves, others in ((boundary, lids), (lids + 1, from_outside[starts])):
        twins[halves], twins[others] = others, halves
    points = np.asarray(surface.vertices[corners[leaving]], np.float64)
    return EditableMesh(tails, twins, leaving, points, leaving // 3, np.eye(3)[leaving % 3])


@jit()
def _number_fans(twins: Ints, fans: Ints) -> int:
    """Give one number, from 1, to the half-edges that leave a vertex through joined faces, and count those fans."""
    count = 0
    for first in range(len(twins)):
        if fans[first] != OUTSIDE:
            continue
        count += 1
        fans[first], half = count, first
        while twins[half] != DELETED and fans[after(twins[half])] == OUTSIDE:
            half = after(twins[half])
            fans[half] = count
        half = twins[before(first)]
        while half != DELETED and fans[half] == OUTSIDE:  # the other way, if a boundary was in the way
            fans[half], half = count, twins[before(half)]
    return count


def fans_of(mesh: EditableMesh) -> Fans:
    """For walks on it, which pass over the two faces that close a boundary at each of its vertices."""
    turned = np.roll(np.arange(len(mesh.twins)).reshape(-1, 3), -1, axis=1).ravel()[mesh.twins]
    is_lid, following = (mesh.tails.reshape(-1, 3) == OUTSIDE).any(axis=1).repeat(3), turned.copy()
    for _ in range(2):
        following[is_lid[following]] = turned[following[is_lid[following]]]
    return Fans(mesh.tails, following, mesh.points)


@jit()
def is_surface(tails: Ints, face: int) -> bool:
    return min(tails[3 * face], tails[3 * face + 1], tails[3 * face + 2]) != OUTSIDE


@jit()
def place(mesh: EditableMesh, vertex: int, foot: Foot) -> None:
    mesh.anchors[vertex] = foot[1]
    set_row(mesh.barycentric, vertex, foot[2])
    set_row(mesh.points, vertex, foot[3])


def resized(mesh: EditableMesh, change: int) -> EditableMesh:
    """A copy with blank rows for `change` more splits, or without the rows of that many if it is negative."""
    rows = [6 * change] * 2 + [change] * 4
    blanks = [np.zeros((max(0, n), *array.shape[1:]), array.dtype) for array, n in zip(mesh, rows, strict=True)]
    return EditableMesh(
        *(np.concatenate([a[: len(a) + n], blank]) for a, n, blank in zip(mesh, rows, blanks, strict=True))
    )


def finished(mesh: EditableMesh) -> tuple[Floats, Ints, FacePoints]:
    """The vertices and faces that remain, and the vertices as points on the original surface."""
    kept = mesh.leaving != DELETED
    kept[OUTSIDE] = False
    faces = mesh.tails.reshape(-1, 3)
    faces = (np.cumsum(kept) - 1)[faces[(faces != OUTSIDE).all(axis=1)]]
    return mesh.points[kept], faces, FacePoints(mesh.anchors[kept], mesh.barycentric[kept])


@jit()
def _list_edges(tails: Ints, edges: Ints) -> int:
    """Write one half of each edge of the surface to `edges`, and count them."""
    count = 0
    for half in range(len(tails)):
        if OUTSIDE < tails[half] < tails[after(half)]:
            edges[count] = half
            count += 1
    return count


def edges_of(mesh: EditableMesh) -> Ints:
    """(E,) one half of each edge of the surface."""
    edges = np.empty(len(mesh.tails) // 2, np.int64)
    return edges[: _list_edges(mesh.tails, edges)]


@jit()
def links_to(tails: Ints, twins: Ints, first: int, vertex: int) -> int:
    """How many edges join the tail of half-edge `first` to `vertex`."""
    half, count = first, 0
    while True:
        count += tails[twins[half]] == vertex
        half = after(twins[half])
        if half == first:
            return count


@jit()
def collapse_keeps_topology(tails: Ints, twins: Ints, edge: int) -> bool:
    """Whether the edge's ends share only the two neighbours across its faces, on more than a tetrahedron."""
    half, shared, degree = edge, 0, 0
    while True:
        shared += links_to(tails, twins, twins[edge], tails[twins[half]])
        degree += 1
        half = after(twins[half])
        if half == edge:
            break
    across = twins[before(twins[after(edge)])]
    return shared == 2 and not (degree == 3 and across // 3 == twins[before(edge)] // 3)


@jit()
def _join(twins: Ints, half: int, other: int) -> None:
    twins[half], twins[other] = other, half


@jit()
def flip(tails: Ints, twins: Ints, leaving: Ints, ab: int) -> None:
    """Faces abc and bad become dca and cdb."""
    ba = twins[ab]
    bc, ca, ad, db = after(ab), before(ab), after(ba), before(ba)
    a, b, c, d = tails[ab], tails[ba], tails[ca], tails[db]
    cb, ac, da, bd = twins[bc], twins[ca], twins[ad], twins[db]
    tails[ab], tails[bc], tails[ca], tails[ba], tails[ad], tails[db] = d, c, a, c, d, b
    _join(twins, bc, ac)
    _join(twins, ca, da)
    _join(twins, ad, bd)
    _join(twins, db, cb)
    leaving[a], leaving[b], leaving[c], leaving[d] = ca, db, bc, ad


@jit()
def split(tails: Ints, twins: Ints, leaving: Ints, edge: int, middle: int, blank: int) -> None:
    """Put vertex `middle` on the edge, using the six half-edges from `blank` on for the two new faces."""
    twin = twins[edge]
    for half, new in ((edge, blank), (twin, blank + 3)):
        moved = after(half)
        tails[new], tails[new + 1], tails[new + 2] = middle, tails[moved], tails[before(half)]
        leaving[tails[moved]], tails[moved] = new + 1, middle
        _join(twins, new + 1, twins[moved])
        _join(twins, new + 2, moved)
    _join(twins, edge, blank + 3)
    _join(twins, twin, blank)
    leaving[middle] = blank


@jit()
def collapse(tails: Ints, twins: Ints, leaving: Ints, edge: int) -> None:
    """Merge the edge's head into its tail."""
    twin = twins[edge]
    kept, gone = tails[edge], tails[twin]
    half = twin
    while tails[half] == gone:
        tails[half] = kept
        half = after(twins[half])
    for half in (edge, twin):
        inward, outward = twins[after(half)], twins[before(half)]
        _join(twins, inward, outward)
        leaving[tails[inward]], leaving[kept] = inward, outward
        tails[half] = tails[after(half)] = tails[before(half)] = OUTSIDE
    leaving[gone] = DELETED
