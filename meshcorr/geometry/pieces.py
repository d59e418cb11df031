"""The connected pieces of a mesh, and which of them are only loose bits."""

import numpy as np

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.jit import jit

LOOSE_BIT = 0.02
"""A piece with less than this share of the largest one's area is debris."""


def vertex_pieces(faces: Ints) -> Ints:
    """(V,) the connected piece of each vertex, as `label_components` of the edges gives it, only sooner."""
    pieces = np.arange(int(faces.max(initial=0)) + 1)
    _join_corners(np.require(faces, np.int64, ["C", "W"]), pieces)
    return pieces


@jit()
def _join_corners(faces: Ints, parents: Ints) -> None:
    """Union-find in which a parent comes before its children, so that one more pass turns parents into pieces."""
    for face in range(len(faces)):
        for corner in range(1, 3):
            first, other = _root(parents, faces[face, 0]), _root(parents, faces[face, corner])
            parents[max(first, other)] = min(first, other)
    count = 0
    for vertex in range(len(parents)):
        if parents[vertex] == vertex:
            parents[vertex], count = count, count + 1
        else:
            parents[vertex] = parents[parents[vertex]]


@jit()
def _root(parents: Ints, vertex: int) -> int:
    while parents[vertex] != vertex:
        parents[vertex] = parents[parents[vertex]]
        vertex = parents[vertex]
    return vertex


def face_pieces(faces: Ints) -> Ints:
    """(F,) the connected piece of each face."""
    return vertex_pieces(faces)[faces[:, 0]]


def main_pieces(faces: Ints, areas: Floats) -> Bools:
    """(F,) which faces are not on a loose bit, given (F,) `areas` as shares of the whole shape's.

    The less there is of the whole, the smaller the pieces that count: a single view may cut off a hand.
    """
    pieces = face_pieces(faces)
    piece_areas = np.bincount(pieces, areas)
    return piece_areas[pieces] >= LOOSE_BIT * piece_areas.max(initial=0) * min(1, areas.sum())


def loose_vertices(faces: Ints, areas: Floats) -> Bools:
    """(V,) which vertices are on none of the `main_pieces`."""
    return np.bincount(faces[main_pieces(faces, areas)].ravel(), minlength=int(faces.max()) + 1) == 0
