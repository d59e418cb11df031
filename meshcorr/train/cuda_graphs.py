"""Updates on a GPU, recorded once as CUDA graphs and then replayed.

One shape's kernels are so small that launching them takes several times longer than running them, and running them
leaves most of the card idle. So each shape of a batch is replayed on a stream of its own, beside the others.
"""

import gc
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.utils._pytree import tree_leaves, tree_map_only

from meshcorr.train.optimizers import Optimizer
from meshcorr.train.stepping import Inputs

_MOST_RECORDINGS = 128  # for each stream; further sizes are launched as usual


class _Replayer:
    """Runs a function that writes its results to fixed tensors, with a recording for each size of its inputs."""

    def __init__(self, work: Callable[..., None]) -> None:
        self.stream, self._work, self._pool = torch.cuda.Stream(), work, torch.cuda.graph_pool_handle()
        self._calls = Counter[Any]()
        self._recordings: dict[Any, tuple[torch.cuda.CUDAGraph, list[Tensor]]] = {}

    def start(self, inputs: Inputs) -> None:
        """After the work that is queued on the current stream, which must wait for this one before reading results."""
        self.stream.wait_stream(torch.cuda.current_stream())
        given = _tensors(inputs)
        sizes = tuple(tensor.shape for tensor in given)
        with torch.cuda.stream(self.stream):
            self._calls[sizes] += 1
            # The first call makes the libraries' plans and the optimizer's state, which a recording must not.
            if self._calls[sizes] == 2 and len(self._recordings) < _MOST_RECORDINGS:
                self._recordings[sizes] = self._record(tree_map_only(Tensor, torch.clone, inputs))
            if sizes not in self._recordings:
                self._work(*inputs)
                return
            graph, slots = self._recordings[sizes]
            for slot, tensor in zip(slots, given, strict=True):
                slot.copy_(tensor)
            graph.replay()

    def _record(self, slots: Inputs) -> tuple[torch.cuda.CUDAGraph, list[Tensor]]:
        graph = torch.cuda.CUDAGraph()
        gc.disable()  # collecting an earlier training's recordings now would spoil this one
        graph.capture_begin(self._pool)
        try:
            self._work(*slots)
        finally:
            graph.capture_end()
            gc.enable()
        return graph, _tensors(slots)


def _tensors(inputs: Inputs) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(inputs) if isinstance(leaf, Tensor)]


class CudaGraphStepper:
    """Does what `Stepper` does."""

    def __init__(self, network: nn.Module, loss: Callable[..., Tensor], optimizer: Optimizer, batch_size: int) -> None:
        self._loss, self._optimizer, self._parameters = loss, optimizer, list(network.parameters())
        self._weights = parameters_to_vector(self._parameters).detach()
        vector_to_parameters(self._weights, self._parameters)
        # A row for each example and one for their mean: the gradient, and then the loss.
        self._results = self._weights.new_zeros((batch_size, len(self._weights) + 1))
        self._mean = torch.zeros_like(self._results[0])
        gradients = self._mean[:-1].split([parameter.numel() for parameter in self._parameters])
        for parameter, gradient in zip(self._parameters, gradients, strict=True):
            parameter.grad = gradient.view_as(parameter)
        self._undone = self._weights.new_zeros(())
        self._lanes = [_Replayer(self._differentiating_into(row)) for row in self._results]
        self._updater = _Replayer(self._update)

    def step(self, batch: Sequence[Inputs], rate: float) -> Tensor:
        current = torch.cuda.current_stream()
        self._undone.fill_(1 - rate)
        for lane, inputs in zip(self._lanes, batch, strict=True):
            lane.start(inputs)
        for lane in self._lanes:
            current.wait_stream(lane.stream)
        self._updater.start(())
        current.wait_stream(self._updater.stream)
        return self._mean[-1].clone()

    def _differentiating_into(self, row: Tensor) -> Callable[..., None]:
        def differentiate(*inputs: Inputs) -> None:
            loss = self._loss(*inputs)
            gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
            torch.cat([part.flatten() for part in (*gradients, loss.detach())], out=row)

        return differentiate

    def _update(self) -> None:
        """A recording fixes the learning rate, so it takes the full step and then undoes a share of it."""
        torch.mean(self._results, dim=0, out=self._mean)
        before = self._weights.clone()
        self._optimizer.step(1.0)
        self._weights.lerp_(before, self._undone)
