import pytest
import torch
from torch.nn import functional

from meshcorr.models import loss
from meshcorr.models.loss import head_cross_entropy


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.03)])
@pytest.mark.parametrize("logits_at_once", [1, 100, 10**6])
@pytest.mark.parametrize("true_labels", [1, 3])
def test_value_and_gradients_equal_torchs(true_labels, logits_at_once, dtype, tolerance, monkeypatch):
    monkeypatch.setattr(loss, "_CPU_CHUNK", logits_at_once)
    torch.manual_seed(0)
    inputs = embeddings, weight, bias = [torch.randn(size, requires_grad=True) for size in ((23, 8), (17, 8), (17,))]
    labels, shares = torch.randint(17, (23, true_labels)), torch.randn(23, true_labels).softmax(dim=1)
    labels[0] = 4  # a row may name one label several times
    truth = labels[:, 0] if true_labels == 1 else (functional.one_hot(labels, 17) * shares[..., None]).sum(dim=1)
    found = 3 * head_cross_entropy(embeddings.to(dtype), weight, bias, labels, shares)
    expected = 3 * functional.cross_entropy(functional.linear(*inputs), truth)
    torch.testing.assert_close(found, expected, rtol=tolerance, atol=0)
    gradients = [torch.autograd.grad(value, inputs) for value in (found, expected)]
    torch.testing.assert_close(*gradients, rtol=0, atol=tolerance)


def test_a_shape_without_a_labelled_vertex_teaches_nothing():
    inputs = [torch.ones(size, requires_grad=True) for size in ((0, 8), (17, 8), (17,))]
    value = head_cross_entropy(*inputs, torch.zeros(0, 3, dtype=torch.int64), torch.zeros(0, 3))
    assert value == 0 and not any(gradient.any() for gradient in torch.autograd.grad(value, inputs))
