"""Coarse-to-fine refinement of many functional maps at once.

This is ZoomOut (Melzi et al. 2019) in both directions, with soft matches that roughly keep area (Pai et al. 2021), and
with descriptors and orientation in the cost of matching two points.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.functional_maps.samples import Samples

_ORIENTATION = 1.2
_SOFTNESS = 0.17
_LOWEST_EXPONENT = -30


class FunctionalMaps(NamedTuple):
    """B candidates. Column j holds one shape's j-th eigenfunction in terms of the other's first K."""

    of_target: Floats
    """(B, K, K)"""
    of_source: Floats
    """(B, K, K)"""

    def at(self, rows: Ints) -> "FunctionalMaps":
        return FunctionalMaps(self.of_target[rows], self.of_source[rows])

    @property
    def signatures(self) -> Floats:
        """(B, 144) at most: enough to tell the candidates apart."""
        return self.of_target[:, :12, :12].reshape(len(self.of_target), -1)


class Matches(NamedTuple):
    """B candidates, as each shape's eigenfunctions seen at the other's samples."""

    at_source: Floats
    """(B, N, K)"""
    at_target: Floats
    """(B, M, K)"""


def functional_maps(source: Samples, target: Samples, matches: Matches, size: int) -> FunctionalMaps:
    """(B, size, size) each way, by weighted least squares."""

    def fitted(samples: Samples, seen: Floats) -> Floats:
        functions = samples.functions[:, :size]
        weighted = functions.T * samples.areas
        gram = weighted @ functions + np.float32(1e-3) * np.eye(size, dtype=np.float32)
        return np.linalg.inv(gram) @ weighted @ seen[:, :, :size]

    return FunctionalMaps(fitted(source, matches.at_source), fitted(target, matches.at_target))


def matching_costs(source: Samples, target: Samples, maps: FunctionalMaps) -> Floats:
    """(B, N, M) of taking each source point to each target point; about 0 for a perfect match."""
    count, size = maps.of_target.shape[:2]
    own, other = source.functions[:, :size] / size**0.5, target.functions[:, :size] / size**0.5

    def joined(*parts: Floats) -> Floats:
        return np.concatenate([np.broadcast_to(part, (count, *part.shape[-2:])) for part in parts], axis=2)

    def squared(*parts: Floats) -> Floats:
        return reduce(np.add, (np.vecdot(part, part)[..., None] for part in parts))

    # The squared distances in both shapes' bases and between descriptors, as one matrix product.
    forward, backward = own @ maps.of_target, other @ maps.of_source
    left = joined(forward + own @ maps.of_source.mT, source.descriptors, squared(forward, own, source.descriptors))
    right = joined(-2 * other, -2 * target.descriptors, np.ones_like(other[:, :1]))
    costs = left @ right.mT
    costs += squared(backward, other, target.descriptors).mT + np.float32(_ORIENTATION)

    # The eigenfunctions embed both surfaces in one space, where matched tangent planes must agree, with their sense.
    scales = (source.values[:size] + target.values[:size] + source.values[1] + 1) ** -0.5
    first, second = _orthonormal(*(source.gradients[:, None, :, :size] @ (maps.of_target * scales)))
    third, fourth = (axis.T for axis in _orthonormal(*(target.gradients[:, :, :size] * scales)))
    first *= _ORIENTATION
    costs -= (first @ third) * (second @ fourth)
    costs += (first @ fourth) * (second @ third)
    return costs


def zoom_out(
    source: Samples, target: Samples, maps: FunctionalMaps, sizes: Sequence[int]
) -> tuple[FunctionalMaps, Floats]:
    """The maps grown through each of `sizes`, and the (B,) mean cost of the last matches."""
    for size in sizes:
        costs = matching_costs(source, target, maps)
        kernel = costs - costs.min(axis=2, keepdims=True)
        kernel -= kernel.min(axis=1, keepdims=True)
        kernel *= -1 / _SOFTNESS
        np.exp(np.maximum(kernel, _LOWEST_EXPONENT, out=kernel), out=kernel)
        # One round of Sinkhorn's balancing: more would force areas to agree, which in other poses they do not.
        rows = source.areas[:, None] / (kernel @ target.areas[:, None])
        columns = target.areas[:, None] / (kernel.mT @ rows)
        row_sums = kernel @ columns
        at_source = kernel @ (columns * target.functions[:, :size]) / row_sums
        at_target = kernel.mT @ (rows * source.functions[:, :size]) * (columns / target.areas[:, None])
        maps = functional_maps(source, target, Matches(at_source, at_target), size)
    return maps, (source.areas @ ((kernel * costs) @ columns / row_sums))[:, 0]


def _orthonormal(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Of the same planes, in the same sense, along the last axis."""
    first = first / (np.linalg.norm(first, axis=-1, keepdims=True) + 1e-20)
    second = second - first * np.vecdot(first, second)[..., None]
    return first, second / (np.linalg.norm(second, axis=-1, keepdims=True) + 1e-20)
