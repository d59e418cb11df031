"""The labeler for any triangulation: heat diffusion for reach, and MoNet patches of one radius for detail."""

import math

import torch
from torch import Tensor, nn

from meshcorr.models.diffusion_layers import embeddings, has_patches
from meshcorr.models.labeler import Labeler, SmoothHead
from meshcorr.models.operators import MoNetOperator
from meshcorr.models.tensors import ShapeTensors

_PATCH_CHANNELS = 16
_HEAD_EIGENVECTORS = 256


class DiffusionLabeler(Labeler):
    """The parameters of `diffusion_layers`, under the names that model files store them by."""

    head: SmoothHead
    learning_rate, weight_decay = 1.5e-2, 0.1

    def __init__(self, descriptor_size: int, label_count: int, channels: int, blocks: int, embedding: int) -> None:
        super().__init__()
        self.widen = nn.Linear(descriptor_size, channels)
        self.blocks = nn.ModuleList(_block(channels, depth) for depth in range(blocks))
        self.norm = nn.LayerNorm(channels)
        self.embed = nn.Linear(channels, embedding)
        self.head = SmoothHead(embedding, label_count, _HEAD_EIGENVECTORS)

    def forward(self, shape: ShapeTensors, rows: Tensor | None = None) -> Tensor:
        return embeddings(dict(self.named_parameters()), len(self.blocks), shape, rows)


def _block(channels: int, depth: int) -> nn.Module:
    heat = nn.Module()
    heat.log_times = nn.Parameter(torch.linspace(math.log(2e-4), math.log(0.1), channels))
    heat.partners = nn.Linear(channels, 2 * channels, bias=False)
    layers = {"norm": nn.LayerNorm(channels), "diffusion": _mixed(heat, 3 * channels, channels)}
    if has_patches(depth):
        kernels = MoNetOperator(rays=6, by_area=True)
        layers["narrow"] = nn.Linear(channels, _PATCH_CHANNELS)
        layers["local"] = _mixed(kernels, kernels.kernel_count * _PATCH_CHANNELS, channels)
    return nn.ModuleDict(layers | {"out": nn.Linear(channels, channels)})


def _mixed(operator: nn.Module, outputs: int, channels: int) -> nn.Module:
    return nn.ModuleDict({"operator": operator, "mix": nn.Linear(outputs, channels)})
