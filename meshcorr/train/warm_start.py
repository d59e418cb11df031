"""Starting from a trained model's weights."""

from dataclasses import replace

import numpy as np
import torch

from meshcorr.core.arrays import Floats
from meshcorr.core.model import Model
from meshcorr.core.settings import DIFFUSION_SIZES
from meshcorr.core.shape import Shape
from meshcorr.core.surface import Surface
from meshcorr.models.inference import build_labeler, soft_labels
from meshcorr.models.labeler import SmoothHead


@torch.no_grad()
def head_weights(initial: Model, its_reference: Surface, model: Model, reference: Shape) -> dict[str, Floats]:
    """A head for the `reference` of the untrained `model`, to go on the layers of `initial`.

    Each new label starts with the class vector of the old labels that `initial` gives it, so that the network is
    useful from the first step if it knows the kind of shape.
    """
    cpu = torch.device("cpu")
    old, head = build_labeler(initial, its_reference, cpu), build_labeler(model, reference.surface, cpu).head
    soft = soft_labels(old, old.inputs(reference, cpu))
    shares = soft.probabilities / soft.probabilities.sum(axis=1, keepdims=True)
    classes = torch.from_numpy(np.einsum("vk,vkc->vc", shares, old.head.weight.detach().numpy()[soft.labels]))
    biases = old.head.bias.numpy()
    if isinstance(head, SmoothHead):
        head.coefficients.copy_(torch.linalg.lstsq(head.basis.float(), classes, rcond=1e-3, driver="gelsd").solution)
        # Its biases start as the logarithms of the labels' areas; only what was learnt beyond those carries over.
        biases = biases - np.log(its_reference.vertex_areas)
    else:
        head.weight.copy_(classes)
    head.bias.add_(torch.from_numpy((shares * biases[soft.labels]).sum(axis=1)))
    return {f"head.{key}": value.numpy() for key, value in head.state_dict().items()}


def narrowed(model: Model, arch: str) -> Model:
    """As an `arch` with a smaller embedding, of the directions in which the class vectors differ most."""
    keys = ("head.basis", "head.coefficients", "embed.weight", "embed.bias")
    basis, coefficients, weight, bias = (model.weights[key].astype(np.float32) for key in keys)
    kept = np.linalg.svd((basis - basis.mean(axis=0)) @ coefficients, full_matrices=False)[2][
        : DIFFUSION_SIZES[arch][2]
    ]
    changed = dict(zip(keys[1:], (coefficients @ kept.T, kept @ weight, kept @ bias), strict=True))
    return replace(model, arch=arch, weights=model.weights | changed)


def widened(weights: dict[str, Floats], inputs: int) -> dict[str, Floats]:
    """With room in the first layer for further descriptors, which it ignores at first."""
    key = next(key for key in ("widen.weight", "reduce.weight") if key in weights)
    return weights | {key: np.pad(weights[key], ((0, 0), (0, inputs - weights[key].shape[1])))}
