"""The labeler for any triangulation: heat diffusion for reach, and MoNet patches of one radius for detail."""

import math

import torch
from torch import Tensor, nn

from meshcorr.models.convolution import PatchConvolution
from meshcorr.models.labeler import Labeler, SmoothHead
from meshcorr.models.operators import MoNetOperator, PatchOperator
from meshcorr.models.tensors import ShapeTensors, SpectrumTensors

_PATCH_CHANNELS = 16
_EMBEDDING = 128
_HEAD_EIGENVECTORS = 256


class DiffusionOperator(PatchOperator):
    """Takes (V, C) to (V, 3, C): the features f, the diffused features h, and products of the gradients of h.

    h_c = sum over e of exp(-t_c lambda_e) <f_c, phi_e> phi_e, with a learned time t_c for each channel. With g_c the
    gradient of h_c times sqrt(t_c + 0.001), the third is tanh of the sum over d of A_cd g_c . g_d + B_cd g_d x g_c
    (after Sharp et al. 2022). The cross product changes sign in a mirror, which tells left from right in any pose.
    """

    kernel_count = 3

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.log_times = nn.Parameter(torch.linspace(math.log(2e-4), math.log(0.1), channels))
        self.partners = nn.Linear(channels, 2 * channels, bias=False)  # A above B

    def forward(self, features: Tensor, spectrum: SpectrumTensors) -> Tensor:
        times = self.log_times.exp()
        coefficients = spectrum.vectors.T @ (features * spectrum.masses[:, None].to(features))
        coefficients = coefficients * torch.exp(-spectrum.values[:, None] * times)
        # Channels are mixed in the spectrum, which has far fewer rows than the mesh.
        scaled = coefficients * (times + 1e-3).sqrt()
        dotted, crossed = self.partners(scaled).chunk(2, dim=1)
        first, second = spectrum.gradients.chunk(2)
        products = (first @ scaled) * torch.addmm(first @ dotted, second, -crossed)
        products = products + (second @ scaled) * torch.addmm(second @ dotted, first, crossed)
        return torch.cat([features, spectrum.vectors @ coefficients, products.tanh()], dim=1).unflatten(1, (3, -1))


class _Block(nn.Module):
    def __init__(self, channels: int, with_patches: bool) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        self.diffusion = PatchConvolution(DiffusionOperator(channels), channels, channels)
        self.narrow = nn.Linear(channels, _PATCH_CHANNELS) if with_patches else None
        self.local = (
            PatchConvolution(MoNetOperator(rays=6, by_area=True), _PATCH_CHANNELS, channels) if with_patches else None
        )
        self.out = nn.Linear(channels, channels)

    def forward(self, features: Tensor, shape: ShapeTensors) -> Tensor:
        normalised = self.norm(features)
        mixed = self.diffusion(normalised, shape.spectrum)
        if self.narrow and self.local:
            mixed = mixed + self.local(self.narrow(normalised), shape.patches)
        return features + self.out(mixed.relu())


class DiffusionLabeler(Labeler):
    head: SmoothHead
    learning_rate, weight_decay = 1.5e-2, 0.1

    def __init__(self, descriptor_size: int, label_count: int, channels: int, blocks: int) -> None:
        super().__init__()
        self.widen = nn.Linear(descriptor_size, channels)
        self.blocks = nn.ModuleList(_Block(channels, with_patches=depth % 2 == 0) for depth in range(blocks))
        self.norm = nn.LayerNorm(channels)
        self.embed = nn.Linear(channels, _EMBEDDING)
        self.head = SmoothHead(_EMBEDDING, label_count, _HEAD_EIGENVECTORS)

    def forward(self, shape: ShapeTensors, rows: Tensor | None = None) -> Tensor:
        features = self.widen(shape.descriptors.float())
        for block in self.blocks:
            features = block(features, shape)
        return self.embed(self.norm(features if rows is None else features.index_select(0, rows)))
