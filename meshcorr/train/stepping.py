"""One update of a network from a batch of examples."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from meshcorr.train.optimizers import Optimizer
from meshcorr.train.process_group import ProcessGroup

Inputs: TypeAlias = Any
"""Tensors, perhaps in nested tuples."""


class _Loss(nn.Module):
    """DistributedDataParallel has to see every use of the parameters, and the head is used in the loss."""

    def __init__(self, network: nn.Module, loss: Callable[..., Tensor]) -> None:
        super().__init__()
        self.network, self.forward = network, loss


class Stepper:
    """Takes one training step, sharing the gradients with any other processes."""

    def __init__(self, network: nn.Module, loss: Callable[..., Tensor], optimizer: Optimizer, batch_size: int) -> None:
        """`batch_size` counts this process's examples."""
        self._network, self._optimizer, self._batch_size = network, optimizer, batch_size
        self._shared = None
        if ProcessGroup.current().size > 1:
            self._shared = DistributedDataParallel(_Loss(network, loss))
        self._loss = self._shared or loss

    def step(self, batch: Sequence[Inputs], rate: float) -> Tensor:
        """The batch's mean loss before the update. `rate` is a share of the peak learning rate."""
        losses = []
        for place, inputs in enumerate(batch, 1):
            with self._shared.no_sync() if self._shared and place < len(batch) else nullcontext():
                loss = self._loss(*inputs) / self._batch_size
                loss.backward()
            losses.append(loss.detach())
        self._optimizer.step(rate)
        self._network.zero_grad()
        return torch.stack(losses).sum()
