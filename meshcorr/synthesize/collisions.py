"""How far a closed surface passes into itself."""

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.jit import jit


def buried(vertices: Floats, faces: Ints) -> Bools:
    """(V,) which vertices lie inside another part of the surface."""
    order = np.argsort(vertices[:, 0])
    return _windings(vertices, faces, order, vertices[order, 0]) > 0


def deepest_overlap(vertices: Floats, faces: Ints) -> float:
    """The greatest distance from a buried vertex to one that is not."""
    is_buried = buried(vertices, faces)
    return float(KDTree(vertices[~is_buried]).query(vertices[is_buried])[0].max(initial=0))


@jit()
def _windings(vertices: Floats, faces: Ints, order: Ints, sorted_x: Floats) -> Ints:
    """(V,) how often the solid covers the emptier side of each vertex, from the faces that a line along Z meets."""
    above, below = np.zeros(len(vertices), np.int64), np.zeros(len(vertices), np.int64)
    for face in faces:
        (ax, ay, az), (bx, by, bz), (cx, cy, cz) = vertices[face[0]], vertices[face[1]], vertices[face[2]]
        for vertex in order[np.searchsorted(sorted_x, min(ax, bx, cx)) : np.searchsorted(sorted_x, max(ax, bx, cx))]:
            x, y, z = vertices[vertex, 0], vertices[vertex, 1], vertices[vertex, 2]
            a = (bx - x) * (cy - y) - (by - y) * (cx - x)
            b = (cx - x) * (ay - y) - (cy - y) * (ax - x)
            c = (ax - x) * (by - y) - (ay - y) * (bx - x)
            if a * b > 0 and a * c > 0:  # never at the face's own corners
                facing = 1 if a > 0 else -1
                if (a * az + b * bz + c * cz) / (a + b + c) > z:
                    above[vertex] += facing
                else:
                    below[vertex] -= facing
    return np.minimum(above, below)
