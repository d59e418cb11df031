"""A network's patch kernels as polar plots (after Monti et al. 2017)."""

import io
import math

import numpy as np
import torch
from matplotlib import colormaps
from matplotlib.figure import Figure

from meshcorr.core.arrays import Floats
from meshcorr.models.labeler import Labeler
from meshcorr.models.operators import WeightedOperator
from meshcorr.models.tensors import PatchTensors

RHO, THETA = np.linspace(1e-4, 1, 61), np.linspace(0, 2 * np.pi, 181)
_DPI = 100
_COLUMNS = 4


@torch.no_grad()
def kernel_values(labeler: Labeler) -> list[Floats]:
    """For each layer that has kernels, their (J, RHO, THETA) values, with each kernel's height on the disc as 1."""
    coordinates = torch.cartesian_prod(torch.from_numpy(RHO), torch.from_numpy(THETA)).float()[None]
    # The operators themselves are asked, on one patch whose neighbours are the grid.
    disc = PatchTensors(torch.zeros(coordinates.shape[:2]).long(), coordinates, torch.ones(coordinates.shape[:2]))
    layers = [module.weights(disc)[0].T for module in labeler.modules() if isinstance(module, WeightedOperator)]
    return [(one / one.amax(dim=1, keepdim=True)).unflatten(1, (len(RHO), len(THETA))).numpy() for one in layers]


def draw_kernels(layers: list[Floats], title: str, figure_format: str, size: tuple[int, int] | None = None) -> bytes:
    """A polar plot for each layer, in which each kernel is outlined where it falls to half its height."""
    rows, columns = math.ceil(len(layers) / _COLUMNS), min(len(layers), _COLUMNS)
    width, height = size or (420 * columns, 450 * rows + 30)
    figure = Figure(figsize=(width / _DPI, height / _DPI), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for number, kernels in enumerate(layers, 1):
        axes = figure.add_subplot(rows, columns, number, projection="polar")
        for kernel, color in zip(kernels, colormaps["turbo"](np.linspace(0.05, 0.95, len(kernels))), strict=True):
            axes.contourf(THETA, RHO, kernel, levels=[0.5, 1.01], colors=[color], alpha=0.15)
            if kernel.min() < 0.5:
                axes.contour(THETA, RHO, kernel, levels=[0.5], colors=[color], linewidths=1.3)
        axes.set_title(f"Layer {number}", pad=12)
        axes.set(ylim=(0, 1), yticks=[0.5, 1])
        axes.grid(alpha=0.3)
    picture = io.BytesIO()
    figure.savefig(picture, format=figure_format, dpi=_DPI)
    return picture.getvalue()
