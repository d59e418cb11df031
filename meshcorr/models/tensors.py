"""A shape as a network sees it."""

from typing import NamedTuple

import torch
from torch import Tensor

from meshcorr.core.shape import Shape

_SIZE_STEP = 256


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
    values: Tensor
    """(E,)"""
    vectors: Tensor
    """(V, E)"""
    gradients: Tensor
    """(2V, E)"""
    masses: Tensor
    """(V,)"""


class ShapeTensors(NamedTuple):
    descriptors: Tensor
    """(V, C)."""
    patches: PatchTensors
    spectrum: SpectrumTensors | None = None


def to_tensors(shape: Shape, device: torch.device, dtype: torch.dtype = torch.float32) -> ShapeTensors:
    """`dtype` is that of the eigenvectors, which are most of the memory."""
    patches, spectrum = shape.patches, shape.spectrum
    return ShapeTensors(
        torch.as_tensor(shape.descriptors, device=device),
        PatchTensors(
            torch.as_tensor(patches.neighbors, device=device).long(),
            torch.as_tensor(patches.coordinates, device=device),
            torch.as_tensor(patches.weights, device=device),
        ),
        None
        if spectrum is None
        else SpectrumTensors(
            torch.as_tensor(spectrum.values, device=device),
            torch.as_tensor(spectrum.vectors, dtype=dtype, device=device),
            torch.as_tensor(spectrum.gradients, dtype=dtype, device=device),
            torch.as_tensor(spectrum.masses, device=device),
        ),
    )


def padded(shape: ShapeTensors) -> ShapeTensors:
    """With vertices of no area added up to a round number, which leaves a diffusion network's other rows as they were.

    Torch compiles its CPU matrix products anew for each size, and keeps only the latest thousand.
    """
    if shape.spectrum is None:
        return shape
    extra = -len(shape.descriptors) % _SIZE_STEP

    def longer(rows: Tensor) -> Tensor:
        return torch.cat([rows, rows.new_zeros((extra, *rows.shape[1:]))])

    values, vectors, gradients, masses = shape.spectrum
    spectrum = SpectrumTensors(
        values, longer(vectors), torch.cat(list(map(longer, gradients.chunk(2)))), longer(masses)
    )
    return ShapeTensors(longer(shape.descriptors), PatchTensors(*map(longer, shape.patches)), spectrum)
