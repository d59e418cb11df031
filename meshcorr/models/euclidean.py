"""The baselines that intrinsic networks are measured against: ordinary convolutions on pixels and on voxels."""

import itertools
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from meshcorr.core.settings import ShapeSettings
from meshcorr.core.shape import Shape
from meshcorr.models.grids import Grid, depth_image, occupancy, surrounding_cells
from meshcorr.models.labeler import Labeler
from meshcorr.models.published import PublishedLabeler
from meshcorr.models.tensors import PatchTensors, ShapeTensors, sent

GRID_SETTINGS = ShapeSettings(shot_radius=1e-3, shot_bins=2, patch_size=4)
"""The cheapest there are, as these networks use neither descriptors nor patches."""

_CHANNELS = (32, 64, 128)
_EMBEDDING = 256


class _Kernel(NamedTuple):
    side: int
    dilation: int = 1
    stride: int = 1


class _GridConvolution(nn.Module):
    """From (..., C) to (..., C'), padded with zeros.

    Its filters are one matrix, as in `PatchConvolution`, so that the optimizer treats the two alike.
    """

    def __init__(self, axes: int, kernel: _Kernel, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self._axes, self._kernel = axes, kernel
        self.mix = nn.Linear(kernel.side**axes * in_channels, out_channels, bias=False)

    def forward(self, grid: Tensor) -> Tensor:
        side, dilation, stride = self._kernel
        filters = self.mix.weight.unflatten(1, (*[side] * self._axes, -1)).movedim(-1, 1)
        convolve = functional.conv2d if self._axes == 2 else functional.conv3d
        result = convolve(grid[None].movedim(-1, 1), filters, None, stride, side // 2 * dilation, dilation)
        return result.movedim(1, -1).squeeze(0)


class _SurfaceNorm(nn.Module):
    """Standardises each channel of a grid by its values at the vertices, so that empty space does not count."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.ones(channels)), nn.Parameter(torch.zeros(channels))

    def forward(self, grid: Tensor, cells: Tensor) -> Tensor:
        values = grid.flatten(0, -2).index_select(0, cells).to(self.weight)
        mean = values.mean(dim=0)
        gain = self.weight * ((values - mean).square().mean(dim=0) + 1e-5).rsqrt()
        return torch.addcmul((self.bias - mean * gain).to(grid), grid, gain.to(grid))


class GridLabeler(Labeler):
    """CONV32, CONV64, CONV128, read at each vertex, then LIN256 and LIN(labels), all as in `PublishedLabeler`."""

    dropout, weight_decay = PublishedLabeler.dropout, PublishedLabeler.weight_decay
    is_replayable = False  # each shape has a grid of its own size
    axes: int
    in_channels: int
    kernels: tuple[_Kernel, ...]

    def __init__(self, label_count: int) -> None:
        super().__init__()
        widths = itertools.pairwise((self.in_channels, *_CHANNELS))
        self.convolutions = nn.ModuleList(
            _GridConvolution(self.axes, kernel, *pair) for kernel, pair in zip(self.kernels, widths, strict=True)
        )
        self.grid_norms = nn.ModuleList(map(_SurfaceNorm, _CHANNELS[:-1]))
        self.norms = nn.ModuleList(
            nn.BatchNorm1d(channels, track_running_stats=False) for channels in (_CHANNELS[-1], _EMBEDDING)
        )
        self.embed = nn.Linear(_CHANNELS[-1], _EMBEDDING)
        self.head = nn.Linear(_EMBEDDING, label_count)

    def grid(self, shape: Shape) -> Grid:
        raise NotImplementedError

    def inputs(self, shape: Shape, device: torch.device, dtype: torch.dtype = torch.float32) -> ShapeTensors:
        """The extras are the grid, each vertex's cell after each convolution but the last, and how to read that one."""
        values, places = self.grid(shape)
        sides, nearest = values.shape[:-1], []
        for kernel in self.kernels:
            if kernel.stride > 1:
                places, sides = places / kernel.stride, tuple(side // kernel.stride for side in sides)
            nearest.append(np.ravel_multi_index(tuple(np.rint(places).astype(np.int64).T), sides))
        extras = tuple(sent(array, device) for array in (values, *nearest[:-1], *surrounding_cells(places, sides)))
        nothing = torch.empty((len(places), 0), device=device)
        return ShapeTensors(nothing, PatchTensors(nothing, nothing, nothing), extras=extras)

    def forward(self, shape: ShapeTensors, rows: Tensor | None = None) -> Tensor:
        grid, *nearest, cells, shares = shape.extras
        for convolution, norm, own in zip(self.convolutions, self.grid_norms, nearest, strict=False):
            grid = norm(convolution(grid), own).relu()
        if rows is not None:
            cells, shares = cells[rows], shares[rows]
        around = self.convolutions[-1](grid).flatten(0, -2).index_select(0, cells.flatten()).unflatten(0, cells.shape)
        features = self.norms[0]((around * shares[..., None]).sum(dim=1)).relu()
        return self.norms[1](self.embed(features)).relu()


class DepthLabeler(GridLabeler):
    """Sees 26 pixels to each side of a vertex, which on a standing adult is 0.2 square roots of the area."""

    axes, in_channels, learning_rate = 2, 4, 1.6e-2
    kernels = (_Kernel(5), _Kernel(5, dilation=3), _Kernel(5, dilation=9))

    def grid(self, shape: Shape) -> Grid:
        return depth_image(shape.surface, shape.mesh.name)


class VoxelLabeler(GridLabeler):
    """Sees 10 voxels to each side of a vertex, which is 0.2 square roots of the area."""

    axes, in_channels, learning_rate = 3, 1, 8e-3
    kernels = (_Kernel(5), _Kernel(5, stride=2), _Kernel(3, dilation=3))

    def grid(self, shape: Shape) -> Grid:
        return occupancy(shape.surface, shape.mesh.name)


GRID_LABELERS: dict[str, type[GridLabeler]] = {"depth-cnn": DepthLabeler, "voxel-cnn": VoxelLabeler}
