"""How triangles join: edges, and connected pieces."""

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array
from scipy.sparse.csgraph import connected_components

from meshcorr.core.arrays import Ints


def half_edges(faces: Ints) -> Ints:
    """(3F, 2) tail and head; row 3f + c leaves corner c of face f."""
    return faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


def undirected_edges(faces: Ints) -> tuple[Ints, Ints, Ints]:
    """The (E, 2) edges, the (3F,) edge of each half-edge, and the (E,) number of faces at each edge."""
    tails, heads = half_edges(faces).T
    stride = int(faces.max(initial=0)) + 1
    keys = np.minimum(tails, heads) * stride + np.maximum(tails, heads)
    keys, edge_of_half, face_counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.stack(np.divmod(keys, stride), axis=1), edge_of_half, face_counts


def twin_half_edges(faces: Ints) -> Ints:
    """(2, edges) the two half-edges of each edge that has exactly two faces."""
    _, edge_of_half, face_counts = undirected_edges(faces)
    shared = np.flatnonzero(face_counts[edge_of_half] == 2)
    return shared[np.argsort(edge_of_half[shared], kind="stable")].reshape(-1, 2).T


def label_components(links: Ints, count: int) -> Ints:
    """(count,) the connected piece of each node, given (links, 2) pairs of nodes."""
    graph = coo_array((np.ones(len(links), bool), (links[:, 0], links[:, 1])), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def same_degrees(faces: Ints, other_faces: Ints) -> bool:
    """Whether each vertex degree is equally common on both: the sign of one triangulation under any numbering."""
    return np.array_equal(np.bincount(np.bincount(faces.ravel())), np.bincount(np.bincount(other_faces.ravel())))


def neighbor_means(faces: Ints) -> csr_array:
    """(V, V) the matrix that gives each vertex the mean of the vertices around it."""
    tails, heads = half_edges(faces).T
    count = int(faces.max()) + 1
    links = coo_array((np.ones(len(tails)), (tails, heads)), shape=(count, count)).tocsr()
    links = links + links.T
    return diags_array(1 / np.maximum(links.sum(axis=1), 1)) @ links
