"""Patch operators on graphs, whose pseudo-coordinates come from the degrees d of a node x and its neighbour y.

A is the matrix of the edges' weights and D that of the degrees. The operators that reach several hops repeat one hop,
as the patches of several hops may hold the whole graph.
"""

import torch
from torch import Tensor, nn

from meshcorr.core.errors import MeshcorrError
from meshcorr.models.gaussians import weighted_sums
from meshcorr.models.graph_tensors import GraphTensors, graph_tensors
from meshcorr.models.operators import PatchOperator
from meshcorr.models.tensors import PatchTensors


class GraphOperator(PatchOperator):
    """Takes (V, C) features and a graph to (V, J, C)."""

    has_loops: bool
    """Whether a node is in its own patch."""
    hops: int = 1
    """How far it reaches."""

    def patches(self, edge_index: Tensor, node_count: int, edge_weight: Tensor | None = None) -> GraphTensors:
        """From (2, M) sources and targets. An undirected graph has each edge in both directions."""
        return graph_tensors(edge_index, node_count, edge_weight, loops=self.has_loops)

    def weights(self, patches: PatchTensors) -> Tensor:
        """(R, K, J) w_j of each neighbour, or (R, K, 1) those of the hop that is repeated."""
        raise NotImplementedError

    def forward(self, features: Tensor, graph: GraphTensors) -> Tensor:
        return _sums(features, graph, self._weights_for(features, graph))

    def summed(self, features: Tensor, graph: GraphTensors) -> Tensor:
        """(V, C) the sum over j of D_j f_j, from (V, J, C) features f_j."""
        # A node's J sets of features act as J neighbours under one kernel.
        kernels = torch.arange(self.kernel_count, device=features.device)
        neighbors = (graph.patches.neighbors[..., None] * self.kernel_count + kernels).flatten(1)
        weights = self._weights_for(features, graph).flatten(1)[..., None]
        return graph.summed_by_node(weighted_sums(features.flatten(0, 1), neighbors, weights))[:, 0]

    def _weights_for(self, features: Tensor, graph: GraphTensors) -> Tensor:
        if graph.has_loops not in (None, self.has_loops):
            raise MeshcorrError(f"the graph was made for another operator; use {type(self).__name__}'s own `patches`")
        with torch.autocast(features.device.type, enabled=False):
            return self.weights(graph.patches).to(features.dtype)


class GCNOperator(GraphOperator):
    """Kipf and Welling 2017: u = (d_x, d_y) and w = (d_x d_y)^-1/2, which is D^-1/2 (A + I) D^-1/2."""

    kernel_count, has_loops = 1, True

    def weights(self, patches: PatchTensors) -> Tensor:
        return _symmetrically_normalised(patches)


class _PolynomialOperator(GraphOperator):
    """D_j = p_j(H) for the matrix H of one hop, where p_0 = 1, p_1 = H and p_j+1 = a H p_j - b p_j-1."""

    has_loops = False
    recurrence: tuple[int, int]
    """a and b."""

    def __init__(self, hops: int = 3) -> None:
        super().__init__()
        self.kernel_count, self.hops = hops + 1, hops

    def forward(self, features: Tensor, graph: GraphTensors) -> Tensor:
        weights, (a, b), terms = self._weights_for(features, graph), self.recurrence, [features]
        for order in range(self.hops):
            moved = _sums(terms[-1], graph, weights)[:, 0]
            terms.append(a * moved - b * terms[-2] if order else moved)
        return torch.stack(terms, dim=1)

    def summed(self, features: Tensor, graph: GraphTensors) -> Tensor:
        """By Clenshaw's recurrence, which takes one hop for each order."""
        weights, (a, b) = self._weights_for(features, graph), self.recurrence
        *lower, total = features.unbind(1)
        previous = torch.zeros_like(total)
        for order in reversed(range(self.hops)):
            moved = _sums(total, graph, weights)[:, 0]
            total, previous = lower[order] + (a if order else 1) * moved - b * previous, total
        return total


class DCNNOperator(_PolynomialOperator):
    """Atwood and Towsley 2016: u_j is the probability that a walk from x is at y after j hops, and w_j = u_j.

    That is (D^-1 A)^j, for j from 0 to `hops`.
    """

    recurrence = 1, 0

    def weights(self, patches: PatchTensors) -> Tensor:
        return patches.weights[..., None] * _inverse_roots(patches.coordinates[..., :1]).square()


class ChebNetOperator(_PolynomialOperator):
    """Defferrard et al. 2016: the Chebyshev polynomials T_j(L - I), for j from 0 to `hops`.

    L = I - D^-1/2 A D^-1/2 is the normalised Laplacian, whose eigenvalues lie between 0 and 2.
    """

    recurrence = 2, 1

    def weights(self, patches: PatchTensors) -> Tensor:
        return -_symmetrically_normalised(patches)


class GraphMoNetOperator(GraphOperator):
    """Monti et al. 2017: learned Gaussians w_j of u = tanh(B (d_x^-1/2, d_y^-1/2) + b), with B and b learned too.

    The edges count as in D^-1/2 (A + I) D^-1/2, so that a hub's sums are of the size of any other node's.
    """

    has_loops = True

    def __init__(self, kernels: int = 3, dimensions: int = 2) -> None:
        super().__init__()
        self.kernel_count = kernels
        self.embed = nn.Linear(2, dimensions)
        self.means = nn.Parameter(torch.rand(kernels, dimensions) - 0.5)
        self.log_widths = nn.Parameter(torch.zeros(kernels, dimensions))

    def weights(self, patches: PatchTensors) -> Tensor:
        u = self.embed(_inverse_roots(patches.coordinates).to(self.means)).tanh()
        precisions = (-2 * self.log_widths).exp()
        factors = torch.cat([-precisions / 2, precisions * self.means], dim=1)
        exponents = torch.cat([u * u, u], dim=-1) @ factors.T - (precisions * self.means**2).sum(dim=1) / 2
        return exponents.exp() * _symmetrically_normalised(patches)


def _sums(features: Tensor, graph: GraphTensors, weights: Tensor) -> Tensor:
    return graph.summed_by_node(weighted_sums(features, graph.patches.neighbors, weights))


def _inverse_roots(degrees: Tensor) -> Tensor:
    """0 for a node without edges."""
    return degrees.masked_fill(degrees <= 0, torch.inf).rsqrt()


def _symmetrically_normalised(patches: PatchTensors) -> Tensor:
    """(R, K, 1) the entries of D^-1/2 A D^-1/2."""
    own, other = _inverse_roots(patches.coordinates).unbind(-1)
    return (patches.weights * own * other)[..., None]
