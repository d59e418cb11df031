"""Vertices without a position. Surfaces from CT often have a few, where smoothing or decimation divided by zero."""

from dataclasses import replace

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.mesh import Mesh

_LARGEST_COORDINATE = 1e60  # squared areas must not overflow
_FEW = 0.01  # of the vertices


def non_finite_rows(vertices: Floats, base: int = 0) -> Ints:
    """Those of (N, 3) `vertices`. Refuses many, and absurd coordinates, naming a vertex as counted from `base`."""
    if -_LARGEST_COORDINATE < vertices.min(initial=0) <= vertices.max(initial=0) < _LARGEST_COORDINATE:
        return np.empty(0, np.int64)

    def refusal(is_wrong: Floats, fault: str, others: str = "") -> MeshcorrError:
        vertex, axis = np.argwhere(is_wrong)[0]
        return MeshcorrError(
            f"vertex {vertex + base} (counting from {base}) has {fault} coordinate, "
            f"{'xyz'[axis]} = {vertices[vertex, axis]}{others}; repair it or export the mesh again"
        )

    is_finite = np.isfinite(vertices)
    if (is_absurd := is_finite & (np.abs(vertices) >= _LARGEST_COORDINATE)).any():
        raise refusal(is_absurd, "an absurdly large")
    rows = np.flatnonzero(~is_finite.all(axis=1))
    if len(rows) > _FEW * len(vertices):
        raise refusal(~is_finite, "a non-finite", f", and {len(rows)} of {len(vertices)} are too many to leave out")
    return rows


def without_non_finite(mesh: Mesh, rows: Ints) -> Mesh:
    """With the polygons at the `non_finite_rows` dropped, and those rows given a position that does no harm."""
    if not len(rows):
        return mesh
    polygons = mesh.polygons
    is_lost = np.logical_or.reduceat(np.isin(mesh.faces, rows).any(axis=1), polygons.first_faces)
    if is_lost.all():
        raise MeshcorrError("every face has a vertex with a non-finite coordinate; export the mesh again")
    lost = "" if mesh.is_cloud else f", with {is_lost.sum()} of its faces"
    warn(f"{mesh.name}: has non-finite coordinates at {len(rows)} of its vertices, which are left out{lost}")
    mesh, vertices = mesh.with_faces(~is_lost[polygons.of_faces]), mesh.vertices.copy()
    vertices[rows] = vertices[mesh.faces[0, 0]]
    return replace(mesh, vertices=vertices, non_finite=np.union1d(mesh.non_finite, rows))
