import itertools

import numpy as np
import pytest
import torch

from meshcorr.core.settings import diffusion_settings
from meshcorr.models.diffusion import DiffusionOperator
from meshcorr.models.inference import new_labeler
from meshcorr.models.tensors import SpectrumTensors, to_tensors
from meshcorr.preprocess.shapes import make_shape
from tests.shapes import blob, mirrored, moved, shuffled

CHANNELS = 3


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def tensors(mesh):
    return to_tensors(make_shape(mesh, diffusion_settings()), torch.device("cpu"))


def test_the_operator_equals_a_loop_over_its_equation():
    count, size = 7, 4
    spectrum = SpectrumTensors(
        20 * torch.rand(size), torch.randn(count, size), 5 * torch.randn(2 * count, size), torch.rand(count) / count
    )
    operator, features = DiffusionOperator(CHANNELS), torch.randn(count, CHANNELS)
    values, vectors, gradients, masses = (field.numpy() for field in spectrum)
    times, (dotted, crossed) = operator.log_times.exp().numpy(), operator.partners.weight.chunk(2)
    heat, slopes, products = np.zeros((count, CHANNELS)), np.zeros((count, CHANNELS, 2)), np.zeros((count, CHANNELS))
    for c, e in itertools.product(range(CHANNELS), range(size)):
        amount = np.exp(-times[c] * values[e]) * np.sum(masses * features[:, c].numpy() * vectors[:, e])
        heat[:, c] += amount * vectors[:, e]
        slopes[:, c] += amount * np.sqrt(times[c] + 0.001) * gradients[:, e].reshape(2, count).T
    for x, c, d in itertools.product(range(count), range(CHANNELS), range(CHANNELS)):
        own, other = slopes[x, c], slopes[x, d]
        products[x, c] += float(dotted[c, d]) * (own @ other) + float(crossed[c, d]) * np.linalg.det([other, own])
    assert np.abs(products).max() > 0.01
    expected = np.stack([features.numpy(), heat, np.tanh(products)], axis=1)
    np.testing.assert_allclose(operator(features, spectrum), expected, atol=1e-5)


def test_the_operator_ignores_a_rotation_and_a_mirror_reverses_its_cross_products():
    mesh, operator = blob(), DiffusionOperator(CHANNELS)
    features, (other, order) = torch.tensor(mesh.vertices).float(), shuffled(moved(mesh))
    expected, mirror = operator(features, tensors(mesh).spectrum), tensors(mirrored(mesh)).spectrum
    torch.testing.assert_close(operator(features[order], tensors(other).spectrum), expected[order], atol=1e-3, rtol=0)
    assert (operator(features, mirror) - expected)[:, 2].abs().mean() > 0.01
    operator.partners.weight[CHANNELS:] *= -1
    torch.testing.assert_close(operator(features, mirror), expected, atol=1e-3, rtol=0)


def test_the_network_ignores_placement_and_numbering_and_tells_left_from_right():
    mesh, labeler = blob(count=1200), new_labeler("diffusion", diffusion_settings().descriptor_size, 5)
    (other, order), shape = shuffled(moved(mesh)), tensors(mesh)
    expected, rows = labeler(shape), torch.tensor([5, 2, 5])
    assert (labeler(tensors(other)) - expected[order]).abs().mean() < 1e-3
    assert (labeler(tensors(mirrored(mesh))) - expected).abs().mean() > 1e-2
    torch.testing.assert_close(labeler(shape, rows), expected[rows])
