"""Points on triangles."""

from typing import Any, NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.batching import in_batches

UNMATCHED = -1


class FacePoints(NamedTuple):
    """Points on a triangle mesh, which the methods are told by its (F, 3) `triangles`.

    They may also be torch tensors, and have more axes, for the methods that take no `triangles`.
    """

    faces: Any
    """(P,) or UNMATCHED for no point."""
    barycentric: Any
    """(P, 3) the weights of the face's corners."""

    @classmethod
    def at_vertices(cls, triangles: Ints, vertices: Ints) -> "FacePoints":
        """From (P,) vertices, each of which is UNMATCHED or a corner of some triangle."""
        a_corner = np.zeros(triangles.max() + 1, np.int64)
        a_corner[triangles.ravel()] = np.arange(triangles.size)
        faces, corners = np.divmod(a_corner[vertices], 3)
        return cls(np.where(vertices == UNMATCHED, UNMATCHED, faces), np.eye(3)[corners])

    def at(self, rows: Any) -> "FacePoints":
        return FacePoints(self.faces[rows], self.barycentric[rows])

    def put(self, rows: Any, points: "FacePoints") -> None:
        self.faces[rows], self.barycentric[rows] = points

    def mix(self, corner_values: Any) -> Any:
        """(P, C) from (F, 3, C) values at the corners, which may differ across a seam."""
        parts = self.barycentric[..., None] * corner_values[self.faces]
        return parts[..., 0, :] + parts[..., 1, :] + parts[..., 2, :]  # several times sooner than so short a sum

    def at_nearest_corner(self, corner_values: Any) -> Any:
        """(P,) from (F, 3) values that cannot be averaged."""
        return corner_values[self.faces, self.barycentric.argmax(-1)]

    def interpolate(self, triangles: Ints, values: Floats) -> Floats:
        """(P, C) from (V, C) values at the vertices; meaningless where there is no point."""
        triangles, values = np.ascontiguousarray(triangles), np.ascontiguousarray(values)  # as `take` needs them

        def of_points(faces: Ints, weights: Floats) -> Floats:
            return np.einsum("pc,pci->pi", weights, values.take(triangles.take(faces, axis=0), axis=0))

        return in_batches(of_points, *self)

    def nearest_vertices(self, triangles: Ints, positions: Floats) -> Ints:
        """(P,) the nearest corner of each point's face, or UNMATCHED."""
        triangles, positions = np.ascontiguousarray(triangles), np.ascontiguousarray(positions)

        def of_points(faces: Ints, places: Floats) -> Ints:
            corners = triangles.take(faces, axis=0)
            gaps = np.square(positions.take(corners, axis=0) - places[:, None]).sum(axis=2)
            return np.where(faces == UNMATCHED, UNMATCHED, corners[np.arange(len(corners)), gaps.argmin(axis=1)])

        return in_batches(of_points, self.faces, self.interpolate(triangles, positions))
