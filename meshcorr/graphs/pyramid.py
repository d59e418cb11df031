"""Points in the plane as graphs, and the coarser graphs that they are pooled to.

Every image of a batch has the same number of nodes and of neighbours, and the batch is one graph of B V nodes. All of
it is made on the device, at sizes that do not depend on the data.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from meshcorr.models.graph_tensors import GraphTensors
from meshcorr.models.tensors import PatchTensors

_NEIGHBORS = 9  # with the node itself; on a grid, a square of 3 by 3
_POOLED = 4
_RADIUS = 3.0  # of a patch, in spacings of the nodes
_LEAST_SIDE = 4


class Level(NamedTuple):
    """One resolution of a batch of graphs, and how it is pooled to the next."""

    patches: PatchTensors
    """(B V, K) the nearest nodes, at polar coordinates about each."""
    members: Tensor | None
    """(B V', 4) the nodes that each one of the next level is pooled from; None if they stay as they are."""


def pooled_counts(nodes: int, depth: int) -> list[int]:
    """The nodes of an image after each of `depth` convolutions: about a quarter each time, down to 16."""
    counts, side = [], math.isqrt(nodes - 1) + 1
    for _ in range(depth):
        side = max(_LEAST_SIDE, -(-side // 2))
        counts.append(side**2)
    return counts


def pixel_centres(side: int, device: torch.device) -> Tensor:
    """(side^2, 2) x and y from -1 to 1, row by row."""
    steps = (torch.arange(side, device=device) + 0.5) * 2 / side - 1
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=2).flatten(0, 1)


def pyramid(positions: Tensor, depth: int) -> list[Level]:
    """From (B, V, 2) positions between -1 and 1.

    A pooled node takes the four nodes nearest to a point of a square grid and lies at their barycentre. On pixels that
    is the usual pooling of 2 by 2.
    """
    levels = []
    for pooled_count in pooled_counts(positions.shape[1], depth):
        count = positions.shape[1]
        neighbors, around = _nearest(positions, positions, _NEIGHBORS)
        x, y = (around - positions[:, :, None]).unbind(-1)
        polar = torch.stack([torch.hypot(x, y) * (count**0.5 / (2 * _RADIUS)), torch.atan2(y, x)], dim=-1)
        polar = polar.flatten(0, 1)
        patches = PatchTensors(_numbered_through(neighbors, count), polar, torch.ones_like(polar[..., 0]))
        members = None
        if pooled_count != count:
            members, around = _nearest(pixel_centres(math.isqrt(pooled_count), x.device)[None], positions, _POOLED)
            members, positions = _numbered_through(members, count), around.mean(dim=2)
        levels.append(Level(patches, members))
    return levels


def weighted_graph(patches: PatchTensors) -> GraphTensors:
    """Edges weighted by a Gaussian of their length. A Laplacian is symmetric, so both ends must have the other."""
    rho = patches.coordinates[..., 0]
    reach = 0.999 * rho.amax(dim=1)  # short of the farthest, which may tie with nodes that the patch lacks
    is_edge = (rho > 0) & (rho < torch.minimum(reach[:, None], reach[patches.neighbors]))
    weights = torch.exp(-(_RADIUS * rho).square() / 2) * is_edge
    degrees = weights.sum(dim=1)
    coordinates = torch.stack([degrees[:, None].expand_as(rho), degrees[patches.neighbors]], dim=2)
    return GraphTensors(PatchTensors(patches.neighbors, coordinates, weights), patches.neighbors.new_zeros(0))


def max_pooled(features: Tensor, members: Tensor | None) -> Tensor:
    if members is None:
        return features
    return features.index_select(0, members.flatten()).unflatten(0, members.shape).amax(dim=1)


def _nearest(points: Tensor, positions: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The (B, P, count) numbers and (B, P, count, 2) places of the `positions` nearest to each of the `points`."""
    squares = positions.square().sum(dim=2)[:, None]
    # The squared distance, less a term that is the same along each row.
    distances = torch.baddbmm(squares, points.expand(len(positions), -1, -1), positions.mT, alpha=-2)
    numbers = distances.topk(count, largest=False, sorted=False).indices
    places = positions.gather(1, numbers.flatten(1)[..., None].expand(-1, -1, 2))
    return numbers, places.unflatten(1, numbers.shape[1:])


def _numbered_through(numbers: Tensor, count: int) -> Tensor:
    return (numbers + count * torch.arange(len(numbers), device=numbers.device)[:, None, None]).flatten(0, 1)
