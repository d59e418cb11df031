"""Filtered look-ups in one image."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, interpolate

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.mesh import Wrap

_OUTSIDE_WEIGHT = 1e-3  # of texels between the charts; not zero, so that every average is defined


class Sampler:
    """Bilinear where a sample covers about a texel or less, and trilinear in a pyramid where it covers more.

    The pyramid averages only texels that the mesh uses, so that what lies between charts does not bleed into them.
    """

    def __init__(
        self,
        pixels: Ints,
        values: Floats,
        wrap: tuple[Wrap, Wrap],
        coverage: Callable[[int, int], Tensor],
        device: torch.device,
    ) -> None:
        """`pixels` is (height, width, C) uint8, and `values` (256, C) says what each byte of each channel means.

        `coverage(width, height)` gives the (height, width) texels in use.
        """
        height, width, channels = pixels.shape
        self._wrap, self._coverage, self._has_pyramid = wrap, coverage, False
        self._sizes = [(height, width)]
        while max(self._sizes[-1]) > 1:
            self._sizes.append(((self._sizes[-1][0] + 1) // 2, (self._sizes[-1][1] + 1) // 2))
        self._starts = np.cumsum([0, *(rows * columns for rows, columns in self._sizes)]).tolist()
        levels = [[*size, start] for size, start in zip(self._sizes, self._starts, strict=False)]
        self._levels = torch.tensor(levels, dtype=torch.int32, device=device).T.contiguous()

        # Half precision keeps an 8192 by 8192 image within a gigabyte. The last channel is the weight.
        table = np.empty((self._starts[-1], channels + 1), np.float16)
        for channel in range(channels):
            table[: height * width, channel] = values[:, channel].astype(np.float16)[pixels[..., channel]].ravel()
        table[: height * width, -1] = 1
        self._table = torch.as_tensor(table, device=device)

    def __call__(self, uvs: Tensor, uv_areas: Tensor) -> Tensor:
        """(C, P) the means around (2, P) UVs, over squares of the (P,) areas in UV space."""
        octaves = (uv_areas * self._starts[1]).clamp(min=1).log2() / 2
        # Up to 1.4 texels across, bilinear filtering is wide enough, and the pyramid would only blur.
        levels = torch.minimum(octaves, 2 * octaves - 1).clamp(0, len(self._sizes) - 1)
        lower = levels.int()
        blended = (levels > lower).nonzero()[:, 0]
        is_coarse = bool(lower.any())
        if (is_coarse or len(blended)) and not self._has_pyramid:
            self._build_pyramid()
        sums = self._bilinear(uvs, lower if is_coarse else lower[:1])
        if len(blended):
            upper = self._bilinear(uvs.index_select(1, blended), lower.index_select(0, blended) + 1)
            shares = (levels - lower).index_select(0, blended)
            sums.index_copy_(1, blended, sums.index_select(1, blended).lerp_(upper, shares))
        return sums[:-1] / sums[-1]

    def _bilinear(self, uvs: Tensor, levels: Tensor) -> Tensor:
        """(C + 1, P) at (P,) levels, or at one for all."""
        heights, widths, starts = self._levels.index_select(1, levels)
        left, right, across = _texels_around(uvs[0], widths, self._wrap[0])
        top, bottom, down = _texels_around(1 - uvs[1], heights, self._wrap[1])
        top, bottom, both = starts + top * widths, starts + bottom * widths, across * down
        texels = torch.stack([top + left, top + right, bottom + left, bottom + right], dim=1)
        weights = torch.stack([1 - across - down + both, across - both, down - both, both], dim=1).half()
        sums = embedding_bag(texels, self._table, per_sample_weights=weights, mode="sum")
        return sums.T.to(torch.float32, memory_format=torch.contiguous_format)

    def _build_pyramid(self) -> None:
        height, width = self._sizes[0]
        weights = self._coverage(width, height).float().clamp_(min=_OUTSIDE_WEIGHT)
        for channel in self._table.T:
            level = channel[: height * width].float().view(1, 1, height, width).mul_(weights)
            for size, start in zip(self._sizes[1:], self._starts[1:], strict=False):
                level = interpolate(level, size, mode="bilinear")  # at half the size, the mean of four texels
                channel[start : start + level.numel()] = level.flatten()
        self._has_pyramid = True


def _texels_around(coordinates: Tensor, counts: Tensor, wrap: Wrap) -> tuple[Tensor, Tensor, Tensor]:
    """The texel before and the one after each coordinate, and the share of the way between them."""
    if wrap == "mirror":
        coordinates = 1 - (coordinates % 2 - 1).abs()
    coordinates = coordinates - coordinates.floor() if wrap == "repeat" else coordinates.clamp(0, 1)
    places = coordinates * counts - 0.5
    floors = places.floor()
    before = floors.int()
    after = before + 1
    if wrap == "repeat":
        return before + counts * (before < 0), after * (after < counts), places - floors
    return before.clamp(min=0), torch.minimum(after, counts - 1), places - floors
