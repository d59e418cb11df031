"""Convolution on patches."""

from typing import TypeAlias

import torch
from torch import Tensor, nn
from torch.nn import functional

from meshcorr.core.errors import MeshcorrError
from meshcorr.models.graph_operators import GraphOperator
from meshcorr.models.graph_tensors import GraphTensors
from meshcorr.models.operators import PatchOperator
from meshcorr.models.tensors import PatchTensors, SpectrumTensors

Domain: TypeAlias = PatchTensors | SpectrumTensors | GraphTensors

_ROWS_AT_ONCE = 2**15  # bounds the memory that labelling a large mesh takes


class PatchConvolution(nn.Module):
    """(f * g)(x) = sum over j of g_j D_j(x)f, from (V, C) to (R, C').

    Where the operator has rotations, the result is the maximum over all turns of the filter g. A batch of signals
    on the same patches is (V, B, C), and shares the kernels' weights.
    """

    def __init__(self, operator: PatchOperator, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.operator = operator
        self.mix = nn.Linear(operator.kernel_count * in_channels, out_channels)

    def forward(self, features: Tensor, patches: Domain) -> Tensor:
        if not isinstance(patches, PatchTensors) or len(patches.neighbors) <= _ROWS_AT_ONCE:
            return self._convolve(features, patches)
        parts = zip(*(field.split(_ROWS_AT_ONCE) for field in patches), strict=True)
        return torch.cat([self._convolve(features, PatchTensors(*part)) for part in parts])

    def _convolve(self, features: Tensor, patches: Domain) -> Tensor:
        sampled = self.operator(features.flatten(1), patches)
        sampled = sampled.unflatten(2, features.shape[1:]).movedim(1, -2).flatten(-2)
        rotations = self.operator.rotations
        if rotations == 1:
            return self.mix(sampled)
        filters = self.mix.weight.unflatten(1, (-1, rotations, features.shape[-1]))
        turned = torch.cat([filters.roll(turn, dims=2) for turn in range(rotations)]).flatten(1)
        responses = functional.linear(sampled, turned).unflatten(-1, (rotations, -1))
        return responses.max(dim=-2).values + self.mix.bias


class GraphConvolution(PatchConvolution):
    """A `PatchConvolution` that is called as the layers of PyTorch Geometric are. The features may be sparse."""

    operator: GraphOperator

    def forward(self, features: Tensor, edge_index: Tensor | GraphTensors, edge_weight: Tensor | None = None) -> Tensor:  # type: ignore[override]
        """In place of (2, M) edges it takes what `operator.patches` made of them, which saves making that again."""
        graph = edge_index
        if isinstance(graph, Tensor):
            graph = self.operator.patches(graph, len(features), edge_weight)
        elif edge_weight is not None:
            raise MeshcorrError("edge_weight goes with edge_index; give it to `patches` when you make the graph")
        elif graph.node_count != len(features):
            raise MeshcorrError(f"the graph has {graph.node_count} nodes, and the features {len(features)} rows")
        filters = self.mix.weight.unflatten(1, (self.operator.kernel_count, -1)).permute(2, 1, 0)  # (C, J, C')
        if features.ndim > 2 or (features.layout == torch.strided and filters[0].numel() >= len(filters)):
            return super().forward(features, graph)
        # The operator is linear, so many channels can be mixed down to few before they are gathered.
        mixed = (features @ filters.flatten(1)).unflatten(1, filters.shape[1:])
        return self.operator.summed(mixed, graph) + self.mix.bias
