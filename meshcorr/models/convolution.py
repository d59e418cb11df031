"""Convolution on patches."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from meshcorr.models.operators import PatchOperator
from meshcorr.models.tensors import PatchTensors, SpectrumTensors

_ROWS_AT_ONCE = 2**15  # bounds the memory that labelling a large mesh takes


class PatchConvolution(nn.Module):
    """(f * g)(x) = sum over j of g_j D_j(x)f, from (V, C) to (R, C').

    Where the operator has rotations, the result is the maximum over all turns of the filter g.
    """

    def __init__(self, operator: PatchOperator, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.operator = operator
        self.mix = nn.Linear(operator.kernel_count * in_channels, out_channels)

    def forward(self, features: Tensor, patches: PatchTensors | SpectrumTensors) -> Tensor:
        if isinstance(patches, SpectrumTensors) or len(patches.neighbors) <= _ROWS_AT_ONCE:
            return self._convolve(features, patches)
        parts = zip(*(field.split(_ROWS_AT_ONCE) for field in patches), strict=True)
        return torch.cat([self._convolve(features, PatchTensors(*part)) for part in parts])

    def _convolve(self, features: Tensor, patches: PatchTensors | SpectrumTensors) -> Tensor:
        sampled = self.operator(features, patches).flatten(1)
        rotations = self.operator.rotations
        if rotations == 1:
            return self.mix(sampled)
        filters = self.mix.weight.unflatten(1, (-1, rotations, features.shape[1]))
        turned = torch.cat([filters.roll(turn, dims=2) for turn in range(rotations)]).flatten(1)
        responses = functional.linear(sampled, turned).unflatten(1, (rotations, -1))
        return responses.max(dim=1).values + self.mix.bias
