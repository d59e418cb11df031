"""Patch operators (Monti et al. 2017): D_j(x)f = sum over y in N(x) of w_j(u(x, y)) f(y).

The methods on surfaces differ only in their weights w_j of the polar pseudo-coordinates u = (rho, theta), where rho is
a share of the patch's radius. The operators on graphs are in `graph_operators`.
"""

import math

import torch
from torch import Tensor, nn

from meshcorr.models.gaussians import exponential, monet_weights, patch_sums, polar_gaussians
from meshcorr.models.tensors import PatchTensors, SpectrumTensors


class PatchOperator(nn.Module):
    """Takes (V, C) features, and the patches of R vertices or a spectrum, to (R, J, C)."""

    kernel_count: int
    rotations: int = 1
    """If above 1, kernel j is ray j % rotations of its ring, and a filter is tried at each turn of the rays."""


class WeightedOperator(PatchOperator):
    """One whose weights are functions of the pseudo-coordinates."""

    def weights(self, patches: PatchTensors) -> Tensor:
        """(R, K, J) w_j of each neighbour."""
        raise NotImplementedError

    def forward(self, features: Tensor, patches: PatchTensors) -> Tensor:
        return patch_sums(features, patches, self.weights)


class MoNetOperator(WeightedOperator):
    """Learned Gaussians: w_j = exp(-(rho - rho_j)^2 / 2 s_j^2 - chord(theta - theta_j)^2 / 2 t_j^2).

    The chord, 2 sin(angle / 2), makes the kernel periodic. A patch's centre has no angle and takes the mean of the
    squared chord over all angles. With `by_area`, neighbours count by their share of the patch's area, so that the
    sum is an integral and does not depend on how finely the patch is meshed.
    """

    def __init__(self, rings: int = 2, rays: int = 8, *, by_area: bool = False) -> None:
        super().__init__()
        self.kernel_count, self._by_area = rings * rays, by_area
        means, widths = _polar_grid(rings, rays)
        self.means = nn.Parameter(means)
        self.log_widths = nn.Parameter(widths.log())

    def weights(self, patches: PatchTensors) -> Tensor:
        return monet_weights(patches, self.means, self.log_widths, by_area=self._by_area)


class GCNNOperator(WeightedOperator):
    """Fixed Gaussians on a polar grid, weighted by area and normalised to sum to 1 (Masci et al. 2015)."""

    means: Tensor
    widths: Tensor

    def __init__(self, rings: int = 3, rays: int = 6) -> None:
        super().__init__()
        self.kernel_count, self.rotations = rings * rays, rays
        means, widths = _polar_grid(rings, rays)
        self.register_buffer("means", means)
        self.register_buffer("widths", widths)

    def weights(self, patches: PatchTensors) -> Tensor:
        return _normalised(polar_gaussians(patches, self.means, self.widths, patches.weights))


class ACNNOperator(WeightedOperator):
    """Anisotropic heat kernels on the curvature frame, weighted by area and normalised (Boscaini et al. 2016).

    w_j = exp(-p^T R_j diag(anisotropy, 1) R_j^T p / 2 s_j^2) of the tangent position p, where R_j turns by one of
    `angles` angles in [0, pi) and s_j is one of the `scales`.
    """

    precisions: Tensor

    def __init__(self, angles: int = 8, scales: tuple[float, ...] = (0.3, 1.5), anisotropy: float = 20) -> None:
        super().__init__()
        self.kernel_count = angles * len(scales)
        scale, angle = torch.cartesian_prod(torch.tensor(scales), torch.arange(angles) * math.pi / angles).T
        cos, sin = angle.cos(), angle.sin()
        quadratic = [anisotropy * cos**2 + sin**2, 2 * (anisotropy - 1) * cos * sin, anisotropy * sin**2 + cos**2]
        self.register_buffer("precisions", torch.stack(quadratic) / scale**2)  # (3, J) factors of xx, xy and yy

    def weights(self, patches: PatchTensors) -> Tensor:
        rho, theta = patches.coordinates.unbind(-1)
        x, y = rho * theta.cos(), rho * theta.sin()
        return _normalised(exponential([x * x, x * y, y * y], -self.precisions / 2, patches.weights))


class GridOperator(WeightedOperator):
    """The convolution of images: u is the offset of a pixel, and w_j = delta(u - u_j) on a `size` by `size` square.

    The u_j go row by row, as the entries of a filter of `conv2d` do. An even square reaches further down and right.
    """

    offsets: Tensor

    def __init__(self, size: int = 3) -> None:
        super().__init__()
        self.kernel_count = size**2
        steps = torch.arange(size) - (size - 1) // 2
        self.register_buffer("offsets", torch.cartesian_prod(steps, steps))

    def patches(self, height: int, width: int) -> PatchTensors:
        """Of an image whose pixels are numbered row by row. Beyond its border it is zero."""
        rows, columns = (torch.arange(size, device=self.offsets.device) for size in (height, width))
        row, column = (torch.cartesian_prod(rows, columns)[:, None] + self.offsets).unbind(-1)
        is_inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        offsets = self.offsets.float().expand(height * width, -1, -1)
        return PatchTensors((row * width + column) * is_inside, offsets, is_inside.float())

    def weights(self, patches: PatchTensors) -> Tensor:
        return (patches.coordinates[:, :, None] == self.offsets).all(dim=-1) * patches.weights[..., None]


class SpectralOperator(PatchOperator):
    """The spectral CNN (Bruna et al. 2014): D_j f = <f, phi_j> phi_j on the Laplacian's first eigenvectors.

    A filter is then Phi diag(g) Phi^T. It is tied to one shape, as the j-th eigenvector of another may be any other.
    """

    def __init__(self, eigenvectors: int) -> None:
        super().__init__()
        self.kernel_count = eigenvectors

    def forward(self, features: Tensor, spectrum: SpectrumTensors) -> Tensor:
        vectors = spectrum.vectors[:, : self.kernel_count]
        return vectors[:, :, None] * (vectors.T @ (features * spectrum.masses[:, None]))


def _polar_grid(rings: int, rays: int) -> tuple[Tensor, Tensor]:
    """(J, 2) centres and (J, 2) widths of kernels that tile the unit disc, ring by ring."""
    means = torch.cartesian_prod((torch.arange(rings) + 0.5) / rings, torch.arange(rays) * 2 * math.pi / rays)
    return means, torch.tensor([0.5 / rings, math.pi / rays]).repeat(rings * rays, 1)


def _normalised(weights: Tensor) -> Tensor:
    return weights / weights.sum(dim=1, keepdim=True)
