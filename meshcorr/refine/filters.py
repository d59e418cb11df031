"""The intrinsic Bayesian filter (Vestner et al. 2016) and the product manifold filter (Vestner et al. 2017).

Both treat a map p from X to Y as noisy, let the neighbours of x vote on where x belongs, choose the best target for
each x, and repeat. Where the two samplings allow a bijection, the choice is one linear assignment.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.maps import SoftMap
from meshcorr.core.points import UNMATCHED
from meshcorr.core.progress import Progress, silent, tracked
from meshcorr.geometry.geodesics import Discs, Geodesics
from meshcorr.geometry.topology import same_degrees, sparse_rows
from meshcorr.refine.assignment import assign, largest_in_rows
from meshcorr.refine.kernels import comparable, gaussian_weights, ring_kernel, sparse_product

if TYPE_CHECKING:
    import torch

# The vertices under the kernel in each round, coarse to fine. Without a bijection to hold it apart, a map shrinks a
# little with every round.
_BIJECTIVE_ROUNDS = {"pmf": (32, 32, 32, 32, 32, 16, 16), "bayes": (16,) * 6}
_FREE_ROUNDS = {"pmf": (32, 16), "bayes": (32, 16)}
_RING_ROUNDS = (2, 2, 2, 1, 2, 1, 1)
_WIDEST_KERNEL = 32
_ONE_RING = 8
_SOFT_LABELS = 8
_CANDIDATES = 24
_SKIP_COST = 1.0  # as bad as a target without a single vote, or a ring farther off than the best
_CHUNK = 2**22  # entries of a product at a time
_NEARLY_ALL = 0.97
_WHOLE = 0.9  # of the other side's area: with less, it is a part of that, and no bijection can be right

_Round: TypeAlias = Callable[[SoftMap], tuple[Ints, Floats]]
"""From the map so far to (V, C) candidates and their costs."""


class MapFilter:
    """Refines maps onto one target, whose distances it computes once."""

    def __init__(self, target: Geodesics, device: str) -> None:
        self._target, self._device = target, device
        self._count = len(target.surface.vertices)

    def refine(self, source: Geodesics, noisy: SoftMap, method: str, progress: Progress = silent) -> Ints:
        """(V,) the target vertex of each source vertex; UNMATCHED only where nothing nearby was matched."""
        noisy = SoftMap(noisy.labels[:, :_SOFT_LABELS], noisy.probabilities[:, :_SOFT_LABELS])
        areas = source.surface.area, self._target.surface.area
        are_alike = len(noisy.labels) == self._count and min(areas) > _WHOLE * max(areas)
        same_triangles = are_alike and same_degrees(source.surface.faces, self._target.surface.faces)
        one_to_one = same_triangles or (are_alike and self._is_nearly_onto(noisy))
        discs = source.nearest(_WIDEST_KERNEL)
        sizes = (_BIJECTIVE_ROUNDS if one_to_one else _FREE_ROUNDS)[method]
        rounds: list[_Round] = [
            partial(self._geodesic_round, source, discs, size, method, one_to_one) for size in sizes
        ]
        if method == "pmf" and same_triangles:
            by_rings = {rings: self._ring_round(source, rings) for rings in set(_RING_ROUNDS)}
            rounds += [by_rings[rings] for rings in _RING_ROUNDS]

        wishes = np.full(len(noisy.labels), UNMATCHED)
        for vote in tracked(rounds, "Filtering", progress):
            candidates, costs = vote(noisy)
            # Where the assignment left out a whole region, nobody votes in the next round: the last wish stands.
            wishes = np.where(np.isfinite(costs[:, 0]), candidates[:, 0], wishes)
            labels = assign(candidates, costs, _SKIP_COST, self._count) if one_to_one else wishes
            noisy = SoftMap.certain(labels)
        return self._completed(labels, wishes) if one_to_one else labels

    def _is_nearly_onto(self, noisy: SoftMap) -> bool:
        """Whether the map itself shows that the meshes share their samples.

        Equal vertex counts do not: forcing a bijection between two remeshings drags every region to wherever there are
        vertices to spare.
        """
        return len(np.unique(noisy.labels[noisy.probabilities[:, 0] > 0, 0])) > _NEARLY_ALL * self._count

    def _geodesic_round(
        self, source: Geodesics, discs: Discs, size: int, method: str, one_to_one: bool, noisy: SoftMap
    ) -> tuple[Ints, Floats]:
        """(V, C) candidates and their costs, from the votes of each vertex's `size` nearest."""
        neighbors, weights = discs.neighbors[:, :size], gaussian_weights(discs, size)
        if not one_to_one:
            weights *= source.surface.vertex_areas[neighbors]
        if method == "bayes":
            return self._bayes_risk(neighbors, weights, noisy)
        kernel = sparse_rows(neighbors, weights, len(neighbors))
        target_size = size if one_to_one else _WIDEST_KERNEL
        target_kernel = sparse_rows(self._discs.neighbors, gaussian_weights(self._discs, target_size), self._count)
        if one_to_one:
            return self._density(comparable(kernel), comparable(target_kernel).T.tocsr(), noisy, _CANDIDATES)
        return self._density(kernel, target_kernel, noisy, 1)

    def _ring_round(self, source: Geodesics, rings: int) -> _Round:
        """The same with distance counted in edges, which a pose does not change even where it crumples the surface."""
        kernel, target_kernel = (comparable(ring_kernel(side.surface.faces, rings)) for side in (source, self._target))
        return partial(self._density, kernel, target_kernel.T.tocsr(), count=_CANDIDATES)

    def _density(self, kernel: csr_array, spread: csr_array, noisy: SoftMap, count: int) -> tuple[Ints, Floats]:
        """The (V, count) largest entries of `kernel` P `spread`, or K_X P K_Y^T, as candidates and costs."""
        device, rows = self._device, 8 * _CHUNK // _WIDEST_KERNEL**2
        votes = sparse_product(sparse_rows(noisy.labels, noisy.probabilities, self._count), spread, device)
        parts = (sparse_product(kernel[at : at + rows], votes, device) for at in range(0, kernel.shape[0], rows))
        best = [largest_in_rows(part.indptr, part.indices, part.data, count) for part in parts]
        candidates, values = map(np.concatenate, zip(*best, strict=True))
        return candidates, np.where(values > 0, 1 - values, np.float32(np.inf))

    def _bayes_risk(self, neighbors: Ints, weights: Floats, noisy: SoftMap) -> tuple[Ints, Floats]:
        """The (V, C) targets y of least expected distance, the sum over x' of K_X(x, x') d_Y(p(x'), y)."""
        import torch  # pmf on a CPU does without
        from torch.nn import functional

        weights = weights * noisy.probabilities[neighbors, 0]
        totals = weights.sum(axis=1, keepdims=True)
        observed = torch.as_tensor(noisy.labels[neighbors, 0], device=self._device)
        shares = torch.as_tensor(weights / np.maximum(totals, 1e-30), dtype=torch.float32, device=self._device)
        rows = max(1, _CHUNK // self._count)
        best = [
            functional.embedding_bag(labels, self._distances, mode="sum", per_sample_weights=share).topk(
                min(_CANDIDATES, self._count), largest=False
            )
            for labels, share in zip(observed.split(rows), shares.split(rows), strict=True)
        ]
        risks, candidates = (torch.cat(parts).cpu().numpy() for parts in zip(*best, strict=True))
        # In units of the vertex spacing at the best target, so that finely and coarsely meshed regions count alike.
        costs = (risks - risks[:, :1]) / self._discs.radii(_ONE_RING)[candidates[:, :1]]
        return candidates, np.where(totals > 0, costs, np.float32(np.inf))

    def _completed(self, labels: Ints, wishes: Ints) -> Ints:
        """Give the rows that the assignment left out the unused targets, as near as can be to their `wishes`."""
        labels, vertices = labels.copy(), self._target.surface.vertices
        while len(rows := np.flatnonzero((labels == UNMATCHED) & (wishes != UNMATCHED))):
            unused = np.setdiff1d(np.arange(self._count), labels)
            gaps, nearest = KDTree(vertices[unused]).query(vertices[wishes[rows]], range(1, min(len(unused), 64) + 1))
            picks = assign(np.ascontiguousarray(nearest), gaps.astype(np.float32), 2 * gaps.max() + 1, len(unused))
            labels[rows] = np.where(picks == UNMATCHED, UNMATCHED, unused[picks])
        return labels

    @cached_property
    def _discs(self) -> Discs:
        return self._target.nearest(_WIDEST_KERNEL)

    @cached_property
    def _distances(self) -> "torch.Tensor":
        import torch

        distances = torch.as_tensor(self._target.all_pairs(), device=self._device)
        return distances.clamp_(max=2 * self._target.diameter)  # separate components are far, not infinitely far
