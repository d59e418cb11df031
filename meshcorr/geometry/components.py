"""The connected components of a mesh, and which of them are only small components."""

import numpy as np

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.jit import jit

SMALL_COMPONENT = 0.02
"""A component with less than this share of the largest one's area is debris."""


def vertex_components(faces: Ints) -> Ints:
    """(V,) the connected component of each vertex, as `label_components` of the edges gives it, only sooner."""
    components = np.arange(int(faces.max(initial=0)) + 1)
    _join_corners(np.require(faces, np.int64, ["C", "W"]), components)
    return components


@jit()
def _join_corners(faces: Ints, parents: Ints) -> None:
    """Union-find in which a parent comes before its children, so that one more pass turns parents into components."""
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


def face_components(faces: Ints) -> Ints:
    """(F,) the connected component of each face."""
    return vertex_components(faces)[faces[:, 0]]


def main_components(faces: Ints, areas: Floats) -> Bools:
    """(F,) which faces are not on a small component, given (F,) `areas` as shares of the whole shape's.

    The less there is of the whole, the smaller the components that count: a single view may cut off a hand.
    """
    components = face_components(faces)
    component_areas = np.bincount(components, areas)
    return component_areas[components] >= SMALL_COMPONENT * component_areas.max(initial=0) * min(1, areas.sum())


def small_component_vertices(faces: Ints, areas: Floats) -> Bools:
    """(V,) which vertices are on none of the `main_components`."""
    return np.bincount(faces[main_components(faces, areas)].ravel(), minlength=int(faces.max()) + 1) == 0
