"""The cleaned working copy of a mesh."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.batching import in_batches

TUNED_VERTEX_COUNT = 5000
"""The resolution that lengths throughout are chosen for."""


@dataclass(frozen=True, eq=False)
class Surface:
    """A mesh welded at its seams, without empty faces or unused vertices, facing outward, centred and scaled.

    Lengths on it are in units of the square root of the whole shape's area. Its own area is 1 unless it is known to be
    a part.
    """

    vertices: Floats
    """(V, 3) float64."""
    faces: Ints
    """(F, 3) int64."""
    from_file: Ints
    """(N,) the surface vertex that stands for each vertex of the file; the nearest one for an unused vertex."""
    to_file: Ints
    """(V,) the first vertex of the file at each surface vertex."""
    file_faces: Ints
    """(F,) the file's number for each face, whose corners are in the same or the opposite order."""
    center: Floats
    """(3,) in the file's units, so that a file position is `center + scale * vertex`."""
    scale: float

    @property
    def coarseness(self) -> float:
        """How many times longer its edges are than those of TUNED_VERTEX_COUNT vertices on the whole; at least 1."""
        return max(1.0, (TUNED_VERTEX_COUNT * self.area / len(self.vertices)) ** 0.5)

    @cached_property
    def area(self) -> float:
        """Its share of the whole shape; exactly 1 if its own area gave its scale."""
        return round(float(self.face_areas.sum()), 9)

    @property
    def is_whole(self) -> bool:
        """Whether it is taken to be the whole shape, as it is unless a scale was stated or found for it."""
        return self.area == 1

    def with_area(self, area: float) -> "Surface":
        """Taken to be that share of the whole."""
        factor = (area / self.area) ** 0.5
        return self if factor == 1 else replace(self, vertices=factor * self.vertices, scale=self.scale / factor)

    @cached_property
    def face_vectors(self) -> Floats:
        """(F, 3) outward normal times area."""
        return area_vectors(self.vertices, self.faces)

    @cached_property
    def face_areas(self) -> Floats:
        """(F,)"""
        return np.linalg.norm(self.face_vectors, axis=1)

    @cached_property
    def vertex_areas(self) -> Floats:
        """(V,) a third of the area of the faces around each vertex; sums to `area`."""
        return self.sum_at_vertices(self.face_areas[:, None] / 3)[:, 0]

    @cached_property
    def normals(self) -> Floats:
        """(V, 3) unit, area-weighted."""
        sums = self.sum_at_vertices(self.face_vectors)
        # Faces back to back cancel; any one of them then gives the direction.
        a_face = np.empty(len(sums), np.int64)
        a_face[self.faces] = np.arange(len(self.faces))[:, None]
        cancelled = np.linalg.norm(sums, axis=1) < 1e-9 * self.vertex_areas
        sums[cancelled] = self.face_vectors[a_face[cancelled]]
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    @cached_property
    def hat_gradients(self) -> Floats:
        """(F, 3, 3) the gradient of each corner's hat function on its face, times the face's area."""

        def of_faces(faces: Ints, vectors: Floats, areas: Floats) -> Floats:
            corners, normals = self.vertices.take(faces, axis=0), vectors / areas[:, None]
            return np.cross(normals[:, None], np.roll(corners, 1, axis=1) - np.roll(corners, -1, axis=1)) / 2

        return in_batches(of_faces, self.faces, self.face_vectors, self.face_areas)

    def in_file(self, positions: Floats) -> Floats:
        """(..., 3) `positions` from this surface's frame to the file's frame and units."""
        return self.center + self.scale * positions

    def from_file_frame(self, positions: Floats) -> Floats:
        """The way back from `in_file`."""
        return (positions - self.center) / self.scale

    def into(self, other: "Surface", positions: Floats) -> Floats:
        """(P, 3) `positions` from this surface's frame to that of another that stands for the same file."""
        return (self.center - other.center + self.scale * positions) / other.scale

    def sum_at_vertices(self, face_values: Floats) -> Floats:
        """(F, C) to (V, C): each vertex gets the sum over the faces around it."""
        corners = self.faces.ravel()
        return np.stack([np.bincount(corners, column.repeat(3), len(self.vertices)) for column in face_values.T], 1)


def unit_vectors(vectors: Floats) -> Floats:
    """(..., 3); zero stays zero."""
    return vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + 1e-300)


def area_vectors(vertices: Floats, faces: Ints) -> Floats:
    """(F, 3) each triangle's right-handed normal times its area."""

    def of_faces(faces: Ints) -> Floats:
        first, second, third = vertices.take(faces.T, axis=0)
        return np.cross(second - first, third - first) / 2

    vertices = np.ascontiguousarray(vertices)  # or `take` would copy them for every batch
    return in_batches(of_faces, faces)


def side_lengths(vertices: Floats, faces: Ints) -> Floats:
    """(F, 3) from each corner to the next."""

    def of_faces(faces: Ints) -> Floats:
        corners = vertices.take(faces.T, axis=0)
        return np.linalg.norm(np.roll(corners, -1, axis=0) - corners, axis=2).T

    vertices = np.ascontiguousarray(vertices)
    return in_batches(of_faces, faces)


def gaps_between(vertices: Floats, firsts: Ints, seconds: Ints) -> Floats:
    """(pairs,) straight distances."""

    def of_pairs(firsts: Ints, seconds: Ints) -> Floats:
        return np.linalg.norm(vertices.take(firsts, axis=0) - vertices.take(seconds, axis=0), axis=1)

    vertices = np.ascontiguousarray(vertices)
    return in_batches(of_pairs, firsts, seconds)
