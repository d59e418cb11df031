"""Sparse Gaussian kernels of geodesic distance, and their products."""

import warnings

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from meshcorr.core.arrays import Floats, Ints
from meshcorr.geometry.geodesics import Discs
from meshcorr.geometry.topology import neighbor_means

_SIGMAS_IN_A_DISC = 2.0
_OWN_VOTE = 0.5  # at full weight a wrong label holds on to its vertex


def gaussian_weights(discs: Discs, size: int) -> Floats:
    """(V, size) exp(-d^2 / 2 sigma^2) over each vertex's `size` nearest; sigma follows the local vertex spacing."""
    return np.exp(-0.5 * np.square(_SIGMAS_IN_A_DISC * discs.distances[:, :size] / discs.radii(size)[:, None]))


def ring_kernel(faces: Ints, rings: int) -> csr_array:
    """(V, V) 1 at a vertex and its direct neighbours; with two `rings`, a third at the next ring."""
    means = neighbor_means(faces)
    own_ring = (means + eye_array(means.shape[0]) > 0).astype(np.float32)
    if rings == 1:
        return own_ring
    second = (own_ring @ own_ring > 0).astype(np.float32)
    return (2 * own_ring + second) / 3


def comparable(kernel: csr_array) -> csr_array:
    """With less weight on the diagonal, and rows of unit length.

    An entry of K_X P K_Y^T is then the cosine between two neighbourhoods, which is 1 for the true match.
    """
    kernel = kernel - diags_array((1 - _OWN_VOTE) * kernel.diagonal())
    return diags_array(1 / np.sqrt(kernel.power(2).sum(axis=1))) @ kernel


def sparse_product(left: csr_array, right: csr_array, device: str) -> csr_array:
    # On a CPU scipy is faster than torch, whose CSR product also needs a build with MKL.
    return left @ right if device == "cpu" else torch_sparse_product(left, right, device)


def torch_sparse_product(left: csr_array, right: csr_array, device: str) -> csr_array:
    import torch

    with warnings.catch_warnings(), torch.sparse.check_sparse_tensor_invariants(False):
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")  # nothing that a user can act on
        factors = [
            torch.sparse_coo_tensor(
                torch.as_tensor(np.stack(one.coords), device=device),
                one.data.astype(np.float32),
                one.shape,
                device=device,
            ).coalesce()
            for one in (left.tocoo(), right.tocoo())
        ]
        product = torch.sparse.mm(*factors).coalesce().cpu()
    return csr_array((product.values().numpy(), tuple(product.indices().numpy())), shape=product.shape)
