import itertools

import numpy as np
import pytest
import torch

from meshcorr.core.settings import diffusion_settings
from meshcorr.formats.stored.model_file import read_model
from meshcorr.geometry.cleaning import clean
from meshcorr.models.diffusion_layers import diffused
from meshcorr.models.inference import build_labeler, new_labeler, soft_labels
from meshcorr.models.predictor import predictor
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


def random_operator():
    log_times, partners = torch.linspace(-8, -2, CHANNELS), torch.rand(2 * CHANNELS, CHANNELS) - 0.5
    return lambda *inputs: diffused(*inputs, log_times, partners).unflatten(1, (3, -1)), log_times, partners


def test_the_operator_equals_a_loop_over_its_equation():
    count, size = 7, 4
    spectrum = SpectrumTensors(
        20 * torch.rand(size), torch.randn(count, size), 5 * torch.randn(2 * count, size), torch.rand(count) / count
    )
    (operator, log_times, partners), features = random_operator(), torch.randn(count, CHANNELS)
    values, vectors, gradients, masses = (field.numpy() for field in spectrum)
    times, (dotted, crossed) = log_times.exp().numpy(), partners.chunk(2)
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
    mesh, (operator, _, partners) = blob(), random_operator()
    features, (other, order) = torch.tensor(mesh.vertices).float(), shuffled(moved(mesh))
    expected, mirror = operator(features, tensors(mesh).spectrum), tensors(mirrored(mesh)).spectrum
    torch.testing.assert_close(operator(features[order], tensors(other).spectrum), expected[order], atol=1e-3, rtol=0)
    assert (operator(features, mirror) - expected)[:, 2].abs().mean() > 0.01
    partners[CHANNELS:] *= -1
    torch.testing.assert_close(operator(features, mirror), expected, atol=1e-3, rtol=0)


def test_the_network_ignores_placement_and_numbering_and_tells_left_from_right():
    mesh, labeler = blob(count=1200), new_labeler("diffusion", diffusion_settings().descriptor_size, 5)
    (other, order), shape = shuffled(moved(mesh)), tensors(mesh)
    expected, rows = labeler(shape), torch.tensor([5, 2, 5])
    assert (labeler(tensors(other)) - expected[order]).abs().mean() < 1e-3
    assert (labeler(tensors(mirrored(mesh))) - expected).abs().mean() > 1e-2
    torch.testing.assert_close(labeler(shape, rows), expected[rows])


def test_numpy_gives_the_labels_that_torch_does(diffusion_model, monkeypatch):
    monkeypatch.setattr("meshcorr.models.precision.compute_dtype", lambda device: torch.float32)
    model, cpu = read_model(diffusion_model), torch.device("cpu")
    reference, shape = clean(model.reference), make_shape(blob(count=900), model.settings)
    labeler = build_labeler(model, reference, cpu)
    expected, found = soft_labels(labeler, labeler.inputs(shape, cpu)), predictor(model, reference, "cpu")(shape)
    assert (found.labels[:, 0] == expected.labels[:, 0]).mean() > 0.99
    np.testing.assert_allclose(found.probabilities, expected.probabilities, atol=1e-4)
    logits = labeler(labeler.inputs(shape, cpu)) @ labeler.head.weight.T + labeler.head.bias
    np.testing.assert_allclose(found.probabilities, logits.softmax(dim=1).topk(32).values, atol=1e-2)
