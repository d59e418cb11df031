"""One shape at any number of triangles, for measuring how time and memory grow."""

import numpy as np

from meshcorr.core.mesh import Mesh
from meshcorr.geometry.topology import undirected_edges
from meshcorr.geometry.welding import weld_seams

SIZES = (5_000, 50_000, 500_000, 2_000_000)


def resampled(mesh: Mesh, triangles: int) -> Mesh:
    """The mesh's geometry alone, on about so many triangles: thinned, and then quartered as often as it takes."""
    used, faces = np.unique(weld_seams(mesh.vertices, mesh.faces)[mesh.faces], return_inverse=True)
    vertices, faces, rounds = mesh.vertices[used], faces.reshape(-1, 3), 0
    while len(faces) * 4**rounds < triangles:
        rounds += 1
    vertices, faces = _thinned(vertices, faces, triangles / 4**rounds)
    for _ in range(rounds):
        vertices, faces = _quartered(vertices, faces)
    return Mesh(vertices, faces, mesh.name)


def _thinned(vertices, faces, triangles):
    import pyvista

    thinned = pyvista.PolyData.from_regular_faces(vertices, faces).decimate(1 - triangles / len(faces))
    return np.array(thinned.points, np.float64), np.array(thinned.regular_faces, np.int64)


def _quartered(vertices, faces):
    edges, edge_of_half, _ = undirected_edges(faces)
    corners = np.hstack([faces, len(vertices) + edge_of_half.reshape(-1, 3)])
    quarters = corners[:, [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]].reshape(-1, 3)
    return np.concatenate([vertices, vertices[edges].mean(axis=1)]), quarters
