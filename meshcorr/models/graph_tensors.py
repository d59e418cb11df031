"""A graph's edges as padded patches, whatever its degrees."""

from typing import NamedTuple

import torch
from torch import Tensor

from meshcorr.core.errors import MeshcorrError
from meshcorr.models.tensors import PatchTensors

_WIDTHS = (2, 4, 6, 7, 8, 12, 16, 32, 64)
_ROW_COST = 4  # a further row takes about as long as this many neighbours


class GraphTensors(NamedTuple):
    """The patches of a graph's V nodes.

    A node with more than K neighbours goes on in further rows, so memory follows the number of edges and not the
    greatest degree.
    """

    patches: PatchTensors
    """V + X rows. The coordinates are the degrees of the node and of its neighbour, and the weights the edges'."""
    owners: Tensor
    """(X,) int64 the node that each further row belongs to."""
    has_loops: bool | None = None
    """Whether each node is in its own patch, if that is known."""

    @property
    def node_count(self) -> int:
        return len(self.patches.neighbors) - len(self.owners)

    def summed_by_node(self, rows: Tensor) -> Tensor:
        """(V, ...) the sum of each node's (V + X, ...) rows."""
        if not len(self.owners):
            return rows
        exact = rows.to(torch.promote_types(rows.dtype, torch.float32))  # a half-precision sum stops growing
        first, further = exact.split([self.node_count, len(self.owners)])
        return first.index_add(0, self.owners, further).to(rows)

    def around(self, nodes: Tensor, hops: int) -> tuple["GraphTensors", Tensor]:
        """The part within `hops` edges of `nodes`, with its degrees as they are in the whole; and its nodes, rising."""
        neighbors, coordinates, weights = self.patches
        owners = torch.cat([torch.arange(self.node_count, device=nodes.device), self.owners])
        reached = torch.zeros(self.node_count, dtype=torch.bool, device=nodes.device).index_fill_(0, nodes, True)
        for _ in range(hops):
            reached[neighbors[reached[owners]]] = True
        rows, numbers = reached[owners], (reached.cumsum(0) - 1).clamp(min=0)
        part = PatchTensors(numbers[neighbors], coordinates, weights * reached[neighbors]).at(rows)
        return self._replace(patches=part, owners=numbers[self.owners[reached[self.owners]]]), reached.nonzero()[:, 0]


def graph_tensors(edge_index: Tensor, count: int, edge_weight: Tensor | None = None, *, loops: bool) -> GraphTensors:
    """From (2, M) sources and targets, as in PyTorch Geometric: the patch of a target holds its sources.

    The loops that are given are left out. With `loops`, every node gets one of weight 1, which counts in its degree.
    """
    _check(edge_index, count, edge_weight)
    nodes = torch.arange(count, device=edge_index.device)
    weights = torch.ones(edge_index.shape[1], device=nodes.device) if edge_weight is None else edge_weight
    weights = weights if weights.dtype == torch.float64 else weights.float()
    is_link = edge_index[0] != edge_index[1]
    edges, weights = edge_index[:, is_link].long(), weights[is_link]
    if loops:
        edges, weights = torch.cat([nodes.expand(2, -1), edges], dim=1), torch.cat([weights.new_ones(count), weights])
    targets, order = edges[1].sort(stable=True)
    sources, weights, sizes = edges[0, order], weights[order], targets.bincount(minlength=count)

    def further_rows(width: int) -> Tensor:
        return (sizes - 1).clamp(min=0) // width

    width = min(_WIDTHS, key=lambda width: (count + int(further_rows(width).sum())) * (width + _ROW_COST))
    further = further_rows(width)
    owners = nodes.repeat_interleave(further)
    places = torch.arange(len(targets), device=nodes.device) - (sizes.cumsum(0) - sizes)[targets]
    rows = torch.where(places < width, targets, count + (further.cumsum(0) - further)[targets] + places // width - 1)
    centres = torch.cat([nodes, owners])[:, None].expand(-1, width)
    neighbors = centres.index_put((rows, places % width), sources)
    degrees = weights.new_zeros(count).index_add(0, targets, weights)
    padded = weights.new_zeros(centres.shape).index_put((rows, places % width), weights)
    coordinates = torch.stack([degrees[centres], degrees[neighbors]], dim=2)
    return GraphTensors(PatchTensors(neighbors, coordinates, padded), owners, loops)


def _check(edge_index: Tensor, count: int, edge_weight: Tensor | None) -> None:
    if edge_index.ndim != 2 or len(edge_index) != 2 or edge_index.dtype not in (torch.int32, torch.int64):
        raise MeshcorrError(
            f"edge_index is {tuple(edge_index.shape)} {edge_index.dtype}; expected (2, M) integers: sources, targets"
        )
    if ((edge_index < 0) | (edge_index >= count)).any():
        raise MeshcorrError(
            f"edge_index runs from {edge_index.min()} to {edge_index.max()}; the features are of nodes 0 to {count - 1}"
        )
    if edge_weight is not None and not (
        edge_weight.shape == edge_index.shape[1:] and (edge_weight.isfinite() & (edge_weight >= 0)).all()
    ):
        raise MeshcorrError(f"edge_weight must be {edge_index.shape[1]} finite numbers, none of them negative")
