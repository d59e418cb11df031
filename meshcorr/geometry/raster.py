"""Which triangle covers each texel of a repeating image. Texels are numbered row by row from the top left."""

from collections.abc import Iterator

import torch
from torch import Tensor

_AT_ONCE = 1 << 17
_STEPS = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))  # the nearest neighbours claim first


def in_texels(uvs: Tensor, width: int, height: int) -> Tensor:
    """(..., 2) UVs as column and row, which are whole numbers at the centres of texels."""
    return torch.stack([uvs[..., 0] * width, (1 - uvs[..., 1]) * height], dim=-1) - 0.5


def rasterize(triangles: Tensor, width: int, height: int) -> tuple[Tensor, float]:
    """The (height, width) int32 triangle on each texel or -1, and the share of their area that others hide.

    `triangles` are (F, 3, 2), in texels. One that covers no texel's centre takes the nearest texel, if that is free.
    """
    owners = torch.full((height * width,), -1, dtype=torch.int32, device=triangles.device)
    ordered = triangles.gather(1, triangles[..., 1].argsort(dim=1)[..., None].expand(-1, -1, 2))
    tops, bottoms = ordered[:, 0, 1].ceil().long(), ordered[:, 2, 1].ceil().long()
    drawn = 0
    for faces, down in _runs(bottoms - tops):
        rows, (top, middle, bottom) = tops[faces] + down, ordered[faces].unbind(1)
        is_upper = (rows < middle[:, 1])[:, None]
        short = _crossing(torch.where(is_upper, top, middle), torch.where(is_upper, middle, bottom), rows)
        long = _crossing(top, bottom, rows)
        lefts, row_starts, faces = torch.minimum(short, long), rows % height * width, faces.int()
        for spans, along in _runs((short - long).abs()):
            texels = row_starts.index_select(0, spans) + (lefts.index_select(0, spans) + along) % width
            owners.scatter_reduce_(0, texels, faces.index_select(0, spans), "amax")
            drawn += len(texels)
    hidden = 1 - int((owners >= 0).count_nonzero()) / drawn if drawn else 0.0

    columns, rows = triangles.mean(1).round().long().T
    texels = rows % height * width + columns % width
    free = (owners[texels] < 0).nonzero()[:, 0]
    owners.scatter_reduce_(0, texels[free], free.int(), "amax")
    return owners.view(height, width), hidden


def rings_around(is_covered: Tensor, count: int) -> Iterator[tuple[Tensor, Tensor]]:
    """Up to `count` rings of free texels around the (height, width) covered ones, each with an inner neighbour."""
    height, width = is_covered.shape
    is_inner = is_covered
    for axis in (0, 1):
        is_inner = is_inner & is_inner.roll(1, axis) & is_inner.roll(-1, axis)
    ring, is_free = (is_covered & ~is_inner).flatten().nonzero()[:, 0], ~is_covered.flatten()
    for _ in range(count):
        rows, columns = ring // width, ring % width
        texels, parents = [], []
        for down, right in _STEPS:
            beside = (rows + down) % height * width + (columns + right) % width
            new = is_free[beside].nonzero()[:, 0]
            texels.append(beside[new])
            parents.append(ring[new])
            is_free[texels[-1]] = False
        ring = torch.cat(texels)
        yield ring, torch.cat(parents)


def _crossing(upper: Tensor, lower: Tensor, rows: Tensor) -> Tensor:
    """The first column right of an edge. Both its triangles get the same answer, so they neither overlap nor part."""
    slopes = (lower[:, 0] - upper[:, 0]) / (lower[:, 1] - upper[:, 1])
    return (upper[:, 0] + (rows - upper[:, 1]) * slopes).ceil().long()


def _runs(sizes: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """For every item of runs of these sizes, its run and its place in that run, in batches of bounded size."""
    first = 0
    for batch in sizes.split((sizes.cumsum(0) // _AT_ONCE).unique_consecutive(return_counts=True)[1].tolist() or [0]):
        runs = torch.repeat_interleave(batch)
        starts = (batch.cumsum(0) - batch).index_select(0, runs)
        yield first + runs, torch.arange(len(runs), device=sizes.device) - starts
        first += len(batch)
