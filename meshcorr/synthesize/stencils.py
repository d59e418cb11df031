"""Changes to a closed surface that are linear in its vertices.

Each is returned as a stencil: a sparse matrix whose rows sum to 1, with new vertices = stencil @ old vertices. One
stencil serves every body on the same triangles, which keeps their correspondence exact.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array, vstack
from scipy.sparse.linalg import splu

from meshcorr.core.arrays import Bools, Ints
from meshcorr.geometry.topology import neighbor_means, undirected_edges


def loop_subdivision(faces: Ints) -> tuple[csr_array, Ints]:
    """One round of Loop's scheme with Warren's weights: the (V + E, V) stencil and the (4F, 3) faces."""
    valences = np.bincount(faces.ravel())
    pull = np.where(valences == 3, 9 / 16, 3 / 8)
    moved = diags_array(1 - pull) + diags_array(pull) @ neighbor_means(faces)

    # Each of an edge's two half-edges brings its own tail and the corner across from it.
    _, edge_of_half, _ = undirected_edges(faces)
    corners = np.concatenate([faces.ravel(), faces[:, [2, 0, 1]].ravel()])
    inserted = csr_array((np.repeat([3 / 8, 1 / 8], faces.size), (np.tile(edge_of_half, 2), corners)))

    a, b, c = faces.T
    ab, bc, ca = (len(valences) + edge_of_half.reshape(-1, 3)).T
    quarters = np.array([[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]])
    return vstack([moved, inserted], format="csr"), quarters.transpose(0, 2, 1).reshape(-1, 3)


def membrane(faces: Ints, loose: Bools) -> csr_array:
    """(V, V) stencil that draws the (V,) `loose` vertices taut between the others, like a drum skin over a hollow."""
    mean = neighbor_means(faces)
    fixed = diags_array((~loose).astype(float), format="csr")
    pulls = mean[loose] @ fixed
    boundary = np.unique(pulls.nonzero()[1])
    shares = splu((eye_array(loose.sum()) - mean[loose][:, loose]).tocsc()).solve(pulls[:, boundary].toarray())
    identity = eye_array(len(loose), format="csr")
    return fixed + identity[loose].T @ csr_array(shares) @ identity[boundary]
