"""Finding where a surface passes through itself."""

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats, Ints
from meshcorr.geometry.topology import undirected_edges
from meshcorr.synthesize.stencils import adjacency

CREASE_EDGES = 5
"""Skinning folds the skin into itself inside a bent joint. Crossings within this many edges are such creases."""


def crossings(vertices: Floats, faces: Ints) -> Ints:
    """(crossings, 5) for each edge that pierces a face: the edge's two vertices, then the face's three."""
    edges = undirected_edges(faces)[0]
    ends, corners = vertices[edges], vertices[faces]
    centres = corners.mean(axis=1)
    reach = np.linalg.norm(corners - centres[:, None], axis=2).max(axis=1)
    half_lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) / 2
    near = KDTree(ends.mean(axis=1)).sparse_distance_matrix(
        KDTree(centres), reach.max() + half_lengths.max(), output_type="ndarray"
    )
    near = near[near["v"] <= half_lengths[near["i"]] + reach[near["j"]]]
    edges, faces = edges[near["i"]], faces[near["j"]]
    apart = (edges[:, :, None] != faces[:, None, :]).all(axis=(1, 2))
    edges, faces = edges[apart], faces[apart]

    # With the edge's tail as origin: its head lies beyond the face's plane, and inside the cone through the face.
    head, a, b, c = (vertices[index] - vertices[edges[:, 0]] for index in (edges[:, 1], *faces.T))
    volume = np.vecdot(a, np.cross(b, c))
    shares = np.sign(volume) * np.array([np.vecdot(head, np.cross(p, q)) for p, q in ((b, c), (c, a), (a, b))])
    pierces = (shares > 0).all(axis=0) & (shares.sum(axis=0) > np.abs(volume))
    return np.hstack([edges, faces])[pierces]


def parts_collide(vertices: Floats, faces: Ints) -> bool:
    """Whether parts of a closed surface that are far apart along it pass through each other."""
    crossed = crossings(vertices, faces)
    sources, rows = np.unique(crossed[:, 0], return_inverse=True)
    steps = dijkstra(adjacency(faces), indices=sources, limit=CREASE_EDGES)
    return bool(np.isinf(steps[rows, crossed[:, 2]]).any())
