"""The operations that numpy and torch spell differently, for equations that are to run on both.

Loading torch takes longer than matching two meshes does, so a CPU labels with numpy where it can.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""Of numpy or of torch."""

_LAYER_NORM_FLOOR = 1e-5  # torch's


class Operations(NamedTuple):
    """One library's spelling of each operation, so that an equation is written once."""

    common: Any
    """The library itself, for the functions that both spell alike."""
    cast: Callable[[Array, Array], Array]
    """The first, in the type of the second."""
    rows: Callable[[Array, Array], Array]
    """(R, C) of a (V, C) array, at (R,) indices."""
    along_rows: Callable[[Array, Array], Array]
    """(R, K) of an (R, L) array, at (R, K) columns."""
    linear: Callable[..., Array]
    """Of (R, C) features, a (C', C) weight and perhaps a (C',) bias."""
    plus_product: Callable[[Array, Array, Array], Array]
    """The first plus the matrix product of the others."""
    layer_norm: Callable[[Array, Array, Array], Array]
    """Of (R, C) features, with a (C,) weight and bias."""
    relu: Callable[[Array], Array]
    floored_exp: Callable[[Array, float], Array]
    """Of exponents that are raised to a floor, which gradients ignore. It overwrites them."""
    largest: Callable[[Array, int], Array]
    """(R, K) the columns of the K largest in each row, in no order."""
    full_precision: Callable[[Array], AbstractContextManager[Any]]
    """Suspends mixed precision on the array's device."""


def operations_for(array: Array) -> Operations:
    return _NUMPY if isinstance(array, np.ndarray) else _torch()


def _linear(features: Array, weight: Array, bias: Array = None) -> Array:
    return features @ weight.T if bias is None else _plus_product(bias, features, weight.T)


def _plus_product(term: Array, left: Array, right: Array) -> Array:
    product = left @ right
    product += term
    return product


def _layer_norm(features: Array, weight: Array, bias: Array) -> Array:
    centered = features - features.mean(axis=1, keepdims=True)
    variances = np.vecdot(centered, centered) / features.shape[1]
    centered *= (variances[:, None] + _LAYER_NORM_FLOOR) ** -0.5
    centered *= weight
    centered += bias
    return centered


_NUMPY = Operations(
    np,
    lambda array, like: array.astype(like.dtype, copy=False),
    lambda array, rows: array.take(rows, axis=0),
    lambda array, columns: array.take(columns + array.shape[1] * np.arange(len(array))[:, None]),
    _linear,
    _plus_product,
    _layer_norm,
    lambda array: np.maximum(array, 0),
    lambda exponents, floor: np.exp(np.maximum(exponents, floor, out=exponents), out=exponents),
    lambda array, count: np.argpartition(array, -count)[:, -count:],
    lambda array: nullcontext(),
)


@cache
def _torch() -> Operations:
    import torch
    from torch.nn import functional

    def floored_exp(exponents: Array, floor: float) -> Array:
        exponents.detach().clamp_(min=floor)
        return exponents.exp_()

    return Operations(
        torch,
        lambda array, like: array.to(like.dtype),
        lambda array, rows: array.index_select(0, rows),
        lambda array, columns: array.gather(1, columns),
        functional.linear,
        torch.addmm,
        lambda features, weight, bias: functional.layer_norm(features, weight.shape, weight, bias),
        torch.relu,
        floored_exp,
        lambda array, count: array.topk(count, sorted=False).indices,
        lambda array: torch.autocast(array.device.type, enabled=False),
    )
