"""Cross-entropy of a wide linear head, without ever holding all its logits."""

from typing import Any

import torch
from torch import Tensor

_CPU_CHUNK = 2**21  # logits at a time: they stay in cache between their three uses
_GPU_CHUNK = 2**27


def head_cross_entropy(embeddings: Tensor, weight: Tensor, bias: Tensor, labels: Tensor, shares: Tensor) -> Tensor:
    """The mean cross-entropy of `linear(embeddings, weight, bias)`, in the precision of the (R, C) embeddings.

    The truth of each row is the (R, T) `shares` of its (R, T) `labels`.
    """
    return _HeadCrossEntropy.apply(embeddings, weight, bias, labels, shares)


class _HeadCrossEntropy(torch.autograd.Function):
    """The gradient at the logits is the softmax less the truth, so it is found in the same pass as the loss."""

    @staticmethod
    def forward(
        context: Any, embeddings: Tensor, weight: Tensor, bias: Tensor, labels: Tensor, shares: Tensor
    ) -> Tensor:
        count = len(embeddings)
        chunk = max(1, (_CPU_CHUNK if embeddings.is_cpu else _GPU_CHUNK) // len(weight))
        to_embeddings, to_weight, to_bias = map(torch.zeros_like, (embeddings, weight, bias))
        loss = weight.new_zeros(())
        weight, bias = weight.to(embeddings), bias.to(embeddings)
        for start in range(0, count, chunk):
            rows = slice(start, start + chunk)
            to_logits = torch.addmm(bias, embeddings[rows], weight.T).softmax(dim=1)
            loss -= (shares[rows] * to_logits.gather(1, labels[rows]).to(loss).clamp(min=1e-30).log()).sum()
            to_logits.scatter_add_(1, labels[rows], -shares[rows].to(to_logits))
            to_embeddings[rows] = to_logits @ weight
            to_weight += to_logits.T @ embeddings[rows]
            to_bias += to_logits.sum(dim=0)
        context.save_for_backward(to_embeddings, to_weight, to_bias)
        return loss / max(count, 1)  # a variant may miss all of a few landmarks

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        scale = outer[0] / max(len(context.saved_tensors[0]), 1)
        return *(gradient * scale for gradient in context.saved_tensors), None, None
