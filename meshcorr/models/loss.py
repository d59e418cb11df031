"""Cross-entropy of a wide linear head, without ever holding all its logits."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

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
        channels, full_precision = weight.shape[1], weight.dtype
        # The bias rides along as a channel, which saves two passes over the logits. Kernels like multiples of 8.
        padding = 8 - channels % 8
        embeddings = functional.pad(embeddings, (0, padding), value=1.0)
        weight = functional.pad(torch.column_stack([weight, bias]).to(embeddings), (0, padding - 1))
        to_embeddings, to_weight = torch.empty_like(embeddings), torch.zeros_like(weight, dtype=full_precision)
        loss = to_weight.new_zeros(())
        for start in range(0, count, chunk):
            rows = slice(start, start + chunk)
            to_logits = (embeddings[rows] @ weight.T).softmax(dim=1)
            loss -= (shares[rows] * to_logits.gather(1, labels[rows]).to(loss).clamp(min=1e-30).log()).sum()
            if embeddings.is_cpu:  # where scatter_add_ first copies all half-precision logits to float32
                within = torch.arange(len(to_logits), device=labels.device)[:, None]
                to_logits.index_put_((within, labels[rows]), -shares[rows].to(to_logits), accumulate=True)
            else:
                to_logits.scatter_add_(1, labels[rows], -shares[rows].to(to_logits))
            to_embeddings[rows] = to_logits @ weight
            to_weight += to_logits.T @ embeddings[rows]
        context.save_for_backward(to_embeddings[:, :channels], to_weight[:, :channels], to_weight[:, channels])
        return loss / max(count, 1)  # a variant may miss all of a few landmarks

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        scale = outer[0] / max(len(context.saved_tensors[0]), 1)
        return *(gradient * scale for gradient in context.saved_tensors), None, None
