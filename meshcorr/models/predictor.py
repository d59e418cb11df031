"""A model as a function from shapes to their labels, on the library that gets there sooner."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.maps import SoftMap
from meshcorr.core.model import Model
from meshcorr.core.settings import DIFFUSION_SIZES
from meshcorr.core.shape import Shape
from meshcorr.core.surface import Surface
from meshcorr.models.diffusion_layers import embeddings
from meshcorr.models.errors import unfit_weights
from meshcorr.models.label_cells import LabelCells
from meshcorr.models.likeliest import likeliest_labels

_MANY_LABELS = 2000


def predictor(model: Model, reference: Surface, device: str) -> Callable[[Shape], SoftMap]:
    """`device` is `cpu` or `cuda`."""
    if device == "cpu" and model.arch in DIFFUSION_SIZES:
        return _with_numpy(model, reference)
    import torch

    from meshcorr.models.inference import build_labeler, soft_labels
    from meshcorr.models.precision import compute_dtype

    labeler = build_labeler(model, reference, where := torch.device(device))
    return lambda shape: soft_labels(labeler, labeler.inputs(shape, where, compute_dtype(where)))


def _with_numpy(model: Model, reference: Surface) -> Callable[[Shape], SoftMap]:
    parameters = {key: array.astype(np.float32, copy=False) for key, array in model.weights.items()}

    @cache
    def head() -> Callable[[Floats], tuple[Ints, Floats]]:
        count, bias = len(reference.vertices), parameters["head.bias"]
        weight = (parameters["head.basis"] @ parameters["head.coefficients"]).reshape(count, -1)
        if count < _MANY_LABELS:
            return partial(likeliest_labels, weight=weight, bias=bias)
        return LabelCells(weight, bias.reshape(count), reference.vertices).likeliest

    def predict(shape: Shape) -> SoftMap:
        try:
            return SoftMap(*head()(embeddings(parameters, DIFFUSION_SIZES[model.arch][1], shape)))
        except (KeyError, IndexError, ValueError) as error:
            raise unfit_weights(model) from error

    return predict
