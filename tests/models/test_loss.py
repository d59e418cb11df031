import pytest
import torch
from torch.nn import functional

from meshcorr.models import loss
from meshcorr.models.loss import head_cross_entropy


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.03)])
@pytest.mark.parametrize("logits_at_once", [1, 100, 10**6])
def test_value_and_gradients_equal_torchs(logits_at_once, dtype, tolerance, monkeypatch):
    monkeypatch.setattr(loss, "_CPU_CHUNK", logits_at_once)
    torch.manual_seed(0)
    inputs = embeddings, weight, bias = [torch.randn(size, requires_grad=True) for size in ((23, 8), (17, 8), (17,))]
    labels = torch.randint(17, (23,))
    found = 3 * head_cross_entropy(embeddings.to(dtype), weight, bias, labels)
    expected = 3 * functional.cross_entropy(functional.linear(*inputs), labels)
    torch.testing.assert_close(found, expected, rtol=tolerance, atol=0)
    gradients = [torch.autograd.grad(value, inputs) for value in (found, expected)]
    torch.testing.assert_close(*gradients, rtol=0, atol=tolerance)
