"""What every labeling network is: a vertex in, a probability for each vertex of the reference out."""

import torch
from torch import Tensor, nn

from meshcorr.core.shape import Shape, Spectrum
from meshcorr.models.network import Network
from meshcorr.models.tensors import ShapeTensors, to_tensors


class Labeler(Network):
    """A network that labels each vertex of a shape with a vertex of the reference."""

    head: "nn.Linear | SmoothHead"
    """Its (L, C) weight and (L,) bias turn an embedding into logits."""
    dropout: float = 0.0
    """Of the embedding, in training."""
    is_replayable: bool = True
    """Whether `forward` never waits for the device, so that a GPU can record it."""

    def inputs(self, shape: Shape, device: torch.device, dtype: torch.dtype = torch.float32) -> ShapeTensors:
        """What `forward` takes."""
        return to_tensors(shape, device, dtype)

    def forward(self, shape: ShapeTensors, rows: Tensor | None = None) -> Tensor:
        """(R, C) embeddings of the vertices `rows`, or of all."""
        raise NotImplementedError


class SmoothHead(nn.Module):
    """A linear head whose class vectors are smooth functions on the reference, so that neighbours share what is learnt.

    They are combinations of the reference's eigenvectors, the higher ones damped.
    """

    basis: Tensor

    def __init__(self, channels: int, label_count: int, eigenvectors: int) -> None:
        super().__init__()
        self.register_buffer("basis", torch.zeros(label_count, eigenvectors, dtype=torch.float16))  # most of a file
        self.coefficients = nn.Parameter(0.01 * torch.randn(eigenvectors, channels))
        self.bias = nn.Parameter(torch.zeros(label_count))

    @torch.no_grad()
    def set_reference(self, spectrum: Spectrum) -> None:
        """Needed once, before training: eigenvectors are not unique, so they are stored with the weights."""
        self.basis.copy_(torch.from_numpy(spectrum.vectors / (4 * (1 + spectrum.values / 100) ** 0.5)))
        self.bias.copy_(torch.from_numpy(spectrum.masses).clamp(min=1e-8).log())

    @property
    def weight(self) -> Tensor:
        return self.basis.to(self.coefficients) @ self.coefficients
