"""Each patch operator against a plain loop over its equation."""

import itertools
import math

import numpy as np
import pytest
import torch

from meshcorr.core.settings import ShapeSettings
from meshcorr.models import convolution
from meshcorr.models.convolution import PatchConvolution
from meshcorr.models.operators import ACNNOperator, GCNNOperator, MoNetOperator
from meshcorr.models.tensors import PatchTensors, to_tensors
from meshcorr.preprocess.shapes import make_shape
from tests.shapes import blob

ROWS, SIZE, CHANNELS = 7, 6, 3
OPERATORS = [MoNetOperator, GCNNOperator, ACNNOperator]


@pytest.fixture
def patches():
    """Random patches with their centre first; the last two neighbours of one are padding."""
    torch.manual_seed(0)
    coordinates = torch.stack([torch.rand(ROWS, SIZE), (2 * torch.rand(ROWS, SIZE) - 1) * math.pi], dim=2)
    weights = torch.rand(ROWS, SIZE) + 0.1
    coordinates[:, 0] = coordinates[2, -2:] = weights[2, -2:] = 0
    return PatchTensors(torch.randint(ROWS, (ROWS, SIZE)), coordinates, weights / weights.sum(dim=1, keepdim=True))


@pytest.fixture
def features(patches):
    return torch.randn(ROWS, CHANNELS)


def looped(kernels, features, patches, *, by_area):
    """(R, J, C) D_j(x)f = sum over y of w_j(rho, theta) f(y)."""
    result = np.zeros((ROWS, len(kernels), CHANNELS))
    for x, (j, kernel) in itertools.product(range(ROWS), enumerate(kernels)):
        total = 0
        for y, (rho, theta), area in zip(*(field[x].tolist() for field in patches), strict=True):
            if area > 0:
                weight = kernel(rho, theta) * (area if by_area else 1)
                result[x, j] += weight * features[y].numpy()
                total += weight
        result[x, j] /= total if by_area else 1
    return result


def polar_gaussian(mean, widths):
    def kernel(rho, theta):
        squared_chord = (2 * math.sin((theta - mean[1]) / 2)) ** 2 if rho > 0 else 2
        return math.exp(-((rho - mean[0]) ** 2) / (2 * widths[0] ** 2) - squared_chord / (2 * widths[1] ** 2))

    return kernel


def polar_grid(rings, rays, turn=0):
    return [
        polar_gaussian(((ring + 0.5) / rings, 2 * math.pi * (ray + turn) / rays), (0.5 / rings, math.pi / rays))
        for ring in range(rings)
        for ray in range(rays)
    ]


def heat_kernel(scale, angle, anisotropy):
    def kernel(rho, theta):
        along, across = rho * math.cos(theta - angle), rho * math.sin(theta - angle)
        return math.exp(-(anisotropy * along**2 + across**2) / (2 * scale**2))

    return kernel


def turned(patches, angle):
    return patches._replace(coordinates=patches.coordinates + torch.tensor([0, angle]))


@torch.no_grad()
def test_monet(features, patches):
    layer = PatchConvolution(MoNetOperator(2, 3), CHANNELS, 4)
    means, log_widths = (
        part.add_(0.3 * torch.randn(6, 2)) for part in (layer.operator.means, layer.operator.log_widths)
    )
    kernels = list(map(polar_gaussian, means.tolist(), log_widths.exp().tolist()))
    sampled = looped(kernels, features, patches, by_area=False)
    np.testing.assert_allclose(layer.operator(features, patches), sampled, atol=1e-4)
    mixed = np.einsum("ojc,xjc->xo", layer.mix.weight.numpy().reshape(4, 6, CHANNELS), sampled) + layer.mix.bias.numpy()
    np.testing.assert_allclose(layer(features, patches), mixed, atol=1e-4)


def test_monet_gradients_reach_its_means_and_widths(features, patches):
    operator = MoNetOperator(2, 2).double()
    inputs = features.double(), patches._replace(coordinates=patches.coordinates.double())

    def apply(means, log_widths):
        return torch.func.functional_call(operator, {"means": means, "log_widths": log_widths}, inputs)

    assert torch.autograd.gradcheck(apply, (operator.means, operator.log_widths), fast_mode=True)


@torch.no_grad()
def test_gcnn_takes_the_maximum_over_turns_of_its_filter(features, patches):
    layer = PatchConvolution(GCNNOperator(2, 5), CHANNELS, 4)
    sampled = [looped(polar_grid(2, 5, turn), features, patches, by_area=True) for turn in range(5)]
    np.testing.assert_allclose(layer.operator(features, patches), sampled[0], atol=1e-4)
    responses = np.einsum("ojc,txjc->txo", layer.mix.weight.numpy().reshape(4, 10, CHANNELS), sampled)
    expected = responses.max(axis=0) + layer.mix.bias.numpy()
    np.testing.assert_allclose(layer(features, patches), expected, atol=1e-4)
    np.testing.assert_allclose(layer(features, turned(patches, 2 * 2 * math.pi / 5)), expected, atol=1e-4)


def test_acnn_which_ignores_the_sign_of_the_frame(features, patches):
    operator = ACNNOperator(angles=3, scales=(0.4, 1.0), anisotropy=9)
    kernels = [heat_kernel(scale, math.pi * turn / 3, 9) for scale in (0.4, 1.0) for turn in range(3)]
    expected = looped(kernels, features, patches, by_area=True)
    np.testing.assert_allclose(operator(features, patches), expected, atol=1e-4)
    np.testing.assert_allclose(operator(features, turned(patches, math.pi)), expected, atol=1e-4)


@pytest.mark.parametrize("kind", OPERATORS)
def test_theta_is_periodic(kind, patches):
    weights = kind().weights(patches)
    torch.testing.assert_close(kind().weights(turned(patches, 2 * math.pi)), weights, atol=1e-4, rtol=0)
    assert not torch.allclose(kind().weights(turned(patches, 1)), weights, atol=0.05)


@pytest.mark.parametrize("kind", OPERATORS)
def test_default_patches_fill_the_default_kernels(kind):
    patches = to_tensors(make_shape(blob(), ShapeSettings()), torch.device("cpu")).patches
    assert (patches.weights > 0).all()
    weights = kind().weights(patches).detach()
    assert weights.shape[1] >= weights.shape[2]
    effective_vertices = weights.sum(dim=1) ** 2 / weights.square().sum(dim=1)
    assert effective_vertices.median(dim=0).values.min() > 1.2  # no kernel merely copies one vertex
    assert effective_vertices.median() > 2


def test_a_large_mesh_is_convolved_in_parts(features, patches, monkeypatch):
    layer = PatchConvolution(GCNNOperator(), CHANNELS, 4)
    whole = layer(features, patches)
    monkeypatch.setattr(convolution, "_ROWS_AT_ONCE", 3)
    torch.testing.assert_close(layer(features, patches), whole)


@pytest.mark.parametrize("kind", OPERATORS)
def test_a_batch_of_signals_shares_the_patches(kind, patches):
    layer, signals = PatchConvolution(kind(), CHANNELS, 4), torch.randn(ROWS, 5, CHANNELS)
    expected = torch.stack([layer(signal, patches) for signal in signals.unbind(1)], dim=1)
    torch.testing.assert_close(layer(signals, patches), expected)
