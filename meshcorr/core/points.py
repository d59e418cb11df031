"""Points on triangles."""

from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints

UNMATCHED = -1


class FacePoints(NamedTuple):
    """Points on a triangle mesh, which the methods are told by its (F, 3) `triangles`."""

    faces: Ints
    """(P,) or UNMATCHED for no point."""
    barycentric: Floats
    """(P, 3) the weights of the face's corners."""

    @classmethod
    def at_vertices(cls, triangles: Ints, vertices: Ints) -> "FacePoints":
        """From (P,) vertices, each of which is UNMATCHED or a corner of some triangle."""
        a_corner = np.zeros(triangles.max() + 1, np.int64)
        a_corner[triangles.ravel()] = np.arange(triangles.size)
        faces, corners = np.divmod(a_corner[vertices], 3)
        return cls(np.where(vertices == UNMATCHED, UNMATCHED, faces), np.eye(3)[corners])

    def at(self, rows: Ints) -> "FacePoints":
        return FacePoints(self.faces[rows], self.barycentric[rows])

    def interpolate(self, triangles: Ints, values: Floats) -> Floats:
        """(P, C) from (V, C) values at the vertices; meaningless where there is no point."""
        return np.einsum("pc,pci->pi", self.barycentric, values[triangles[self.faces]])

    def nearest_vertices(self, triangles: Ints, positions: Floats) -> Ints:
        """(P,) the nearest corner of each point's face, or UNMATCHED."""
        corners = triangles[self.faces]
        gaps = np.square(positions[corners] - self.interpolate(triangles, positions)[:, None]).sum(axis=2)
        return np.where(self.faces == UNMATCHED, UNMATCHED, corners[np.arange(len(corners)), gaps.argmin(axis=1)])
