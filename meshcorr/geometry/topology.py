"""The edges of triangles, and graphs made of them. Nothing here is compiled, so `info` of a mesh needs no numba."""

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array
from scipy.sparse.csgraph import connected_components

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.surface import gaps_between


def half_edges(faces: Ints) -> Ints:
    """(3F, 2) tail and head; row 3f + c leaves corner c of face f."""
    return faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


def undirected_edges(faces: Ints) -> tuple[Ints, Ints, Ints]:
    """The (E, 2) edges, the (3F,) edge of each half-edge, and the (E,) number of faces at each edge."""
    keys, stride = _edge_keys(faces)
    keys, edge_of_half, face_counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.stack(np.divmod(keys, stride), axis=1), edge_of_half, face_counts


def counted_edges(faces: Ints) -> tuple[Ints, Ints]:
    """`undirected_edges` without the edge of each half-edge, which takes most of its time."""
    keys, stride = _edge_keys(faces)
    keys, face_counts = np.unique(keys, return_counts=True)
    return np.stack(np.divmod(keys, stride), axis=1), face_counts


def _edge_keys(faces: Ints) -> tuple[Ints, int]:
    """(3F,) each half-edge's lower end times the stride plus its higher end, and that stride."""
    heads, stride = np.roll(faces, -1, axis=1), int(faces.max(initial=0)) + 1
    return (np.minimum(faces, heads) * np.int64(stride) + np.maximum(faces, heads)).ravel(), stride


def without_unused(faces: Ints) -> tuple[Ints, Ints]:
    """The rising (V,) vertices that `faces` use, and the (F, 3) faces numbered among those."""
    is_used = np.bincount(faces.ravel()) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[faces]


def label_components(links: Ints, count: int) -> Ints:
    """(count,) the connected component of each node, given (links, 2) pairs of nodes."""
    # In the types that scipy would convert them to.
    graph = coo_array((np.ones(len(links)), tuple(links.T.astype(np.int32))), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def agreeing_signs(links: Ints, are_opposed: Bools, count: int) -> tuple[Floats, Ints]:
    """(count,) -1 for the nodes to turn over so that all agree with the first of their component, and those components.

    `links` are (links, 2) pairs of nodes, which agree as they are unless they `are_opposed`.
    """
    # Node n is n as it is, and node count + n is n turned over.
    joins = np.stack([links[:, 0], links[:, 1] + count * are_opposed], axis=1)
    sides = label_components(np.concatenate([joins, (joins + count) % (2 * count)]), 2 * count).reshape(2, count)
    return np.where(sides[0] <= sides[1], 1.0, -1.0), np.unique(sides.min(axis=0), return_inverse=True)[1]


def boundary_vertices(faces: Ints) -> Bools:
    """(V,) which vertices are on an edge that has one face."""
    edges, face_counts = counted_edges(faces)
    return np.bincount(edges[face_counts == 1].ravel(), minlength=int(faces.max()) + 1) > 0


def rim_vertices(faces: Ints) -> Ints:
    """The `boundary_vertices` of faces that are wound alike, with no sorting: elsewhere each edge also comes back."""
    balance = (np.roll(faces, 1, axis=1) - np.roll(faces, -1, axis=1)).ravel()
    return np.flatnonzero(np.bincount(faces.ravel(), balance))


def edge_graph(vertices: Floats, faces: Ints) -> csr_array:
    """(V, V) the length of each edge, both ways."""
    tails, heads = counted_edges(faces)[0].T
    edges = csr_array((gaps_between(vertices, tails, heads), (tails, heads)), shape=(len(vertices),) * 2)
    return edges + edges.T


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


def sparse_rows(columns: Ints, values: Floats, column_count: int) -> csr_array:
    """The (rows, column_count) float32 matrix with the (rows, C) `values` at `columns`."""
    rows, width = values.shape
    entries = (values.astype(np.float32).ravel(), columns[:, :width].astype(np.int32).ravel())
    return csr_array((*entries, np.arange(rows + 1, dtype=np.int32) * width), shape=(rows, column_count))
