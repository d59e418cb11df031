"""A shape as a network sees it."""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.shape import Shape

_CPU_SIZE_STEP, _GPU_SIZE_STEP = 256, 1024


class PatchTensors(NamedTuple):
    """The fields of `Patches`, for R of a shape's vertices."""

    neighbors: Tensor
    """(R, K) int64."""
    coordinates: Tensor
    """(R, K, D)."""
    weights: Tensor
    """(R, K); 0 marks padding."""

    def at(self, rows: Tensor | None) -> "PatchTensors":
        return self if rows is None else PatchTensors(*(field[rows] for field in self))


class SpectrumTensors(NamedTuple):
    """The E eigenpairs of a shape's Laplacian that features are diffused with, on a device."""

    values: Tensor
    """(E,)"""
    vectors: Tensor
    """(V, E)"""
    gradients: Tensor
    """(2V, E)"""
    masses: Tensor
    """(V,)"""


class ShapeTensors(NamedTuple):
    """Everything that a labeler reads of one shape, on a device."""

    descriptors: Tensor
    """(V, C)."""
    patches: PatchTensors
    spectrum: SpectrumTensors | None = None
    extras: tuple[Tensor, ...] = ()
    """Whatever else one kind of network takes."""


def sent(array: Floats | Ints, device: torch.device) -> Tensor:
    """On the device, without waiting for the work that is queued there."""
    tensor = torch.as_tensor(array, device="cpu")
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def to_tensors(shape: Shape, device: torch.device, dtype: torch.dtype = torch.float32) -> ShapeTensors:
    """`dtype` is that of the eigenvectors, which are most of the memory."""
    patches, spectrum, send = shape.patches, shape.spectrum, partial(sent, device=device)
    return ShapeTensors(
        send(shape.descriptors),
        PatchTensors(send(patches.neighbors).long(), send(patches.coordinates), send(patches.weights)),
        None
        if spectrum is None
        else SpectrumTensors(
            send(spectrum.values),
            send(spectrum.vectors).to(dtype),
            send(spectrum.gradients).to(dtype),
            send(spectrum.masses),
        ),
    )


def padded(shape: ShapeTensors) -> ShapeTensors:
    """With vertices of no area added up to a round number, which leaves a diffusion network's other rows as they were.

    Torch compiles its CPU matrix products anew for each size, and keeps only the latest thousand. A GPU records
    its training step anew for each size.
    """
    if shape.spectrum is None:
        return shape
    extra = -len(shape.descriptors) % (_CPU_SIZE_STEP if shape.descriptors.is_cpu else _GPU_SIZE_STEP)

    def longer(rows: Tensor) -> Tensor:
        return torch.cat([rows, rows.new_zeros((extra, *rows.shape[1:]))])

    values, vectors, gradients, masses = shape.spectrum
    spectrum = SpectrumTensors(
        values, longer(vectors), torch.cat(list(map(longer, gradients.chunk(2)))), longer(masses)
    )
    # Each is its own neighbour, as a GPU would queue all their gradients for one vertex.
    own = torch.arange(len(masses), len(masses) + extra, device=masses.device)[:, None]
    neighbors, *others = shape.patches
    patches = PatchTensors(torch.cat([neighbors, own.expand(-1, neighbors.shape[1])]), *map(longer, others))
    return ShapeTensors(longer(shape.descriptors), patches, spectrum)
