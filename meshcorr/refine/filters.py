"""The intrinsic Bayesian filter (Vestner et al. 2016) and the product manifold filter (Vestner et al. 2017).

Both treat a map p from X to Y as noisy, let the neighbours of x vote on where x belongs, choose the best target for
each x, and repeat. Where the two samplings allow a bijection, the choice is one linear assignment.
"""

from functools import cached_property

import numpy as np
import torch
from scipy.spatial import KDTree
from torch.nn import functional

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.maps import SoftMap
from meshcorr.core.points import UNMATCHED
from meshcorr.core.progress import Progress, silent, tracked
from meshcorr.geometry.geodesics import Discs, Geodesics
from meshcorr.geometry.topology import same_degrees
from meshcorr.refine.assignment import assign, largest_in_rows
from meshcorr.refine.kernels import gaussian_weights, sparse_product, sparse_rows

# The vertices under the kernel in each round, coarse to fine. Without a bijection to hold it apart, a map shrinks a
# little with every round.
_BIJECTIVE_ROUNDS = {"pmf": (32, 32, 32, 32, 32, 16, 16, 16), "bayes": (16,) * 6}
_FREE_ROUNDS = {"pmf": (32, 16), "bayes": (32, 16)}
_WIDEST_KERNEL = 32
_ONE_RING = 8
_OWN_VOTE = 0.5  # at full weight a wrong label holds on to its vertex
_SOFT_LABELS = 8
_CANDIDATES = 24
_SKIP_COST = 1.0  # as bad as a target without a single vote, or a ring farther off than the best
_CHUNK = 2**22  # entries of a product at a time
_NEARLY_ALL = 0.97


class MapFilter:
    """Refines maps onto one target, whose distances it computes once."""

    def __init__(self, target: Geodesics, device: torch.device) -> None:
        self._target, self._device = target, device
        self._count = len(target.surface.vertices)

    def refine(self, source: Geodesics, noisy: SoftMap, method: str, progress: Progress = silent) -> Ints:
        """(V,) the target vertex of each source vertex; UNMATCHED only where nothing nearby was matched."""
        discs = source.nearest(_WIDEST_KERNEL)
        noisy = SoftMap(noisy.labels[:, :_SOFT_LABELS], noisy.probabilities[:, :_SOFT_LABELS])
        one_to_one = self._allows_bijection(source, noisy)
        wishes = np.full(len(noisy.labels), UNMATCHED)
        for size in tracked((_BIJECTIVE_ROUNDS if one_to_one else _FREE_ROUNDS)[method], "Filtering", progress):
            neighbors, weights = discs.neighbors[:, :size], gaussian_weights(discs, size)
            if not one_to_one:
                weights *= source.surface.vertex_areas[neighbors]
            if method == "pmf":
                candidates, costs = self._kernel_density(neighbors, weights, noisy, one_to_one)
            else:
                candidates, costs = self._bayes_risk(neighbors, weights, noisy)
            # Where the assignment left out a whole region, nobody votes in the next round: the last wish stands.
            wishes = np.where(np.isfinite(costs[:, 0]), candidates[:, 0], wishes)
            labels = assign(candidates, costs, _SKIP_COST, self._count) if one_to_one else wishes
            noisy = SoftMap.certain(labels)
        return self._completed(labels, wishes) if one_to_one else labels

    def _allows_bijection(self, source: Geodesics, noisy: SoftMap) -> bool:
        """Whether the meshes have the same triangulation, or the map already shows that they share their samples.

        Equal vertex counts are not enough: forcing a bijection between two remeshings drags every region to wherever
        there are vertices to spare.
        """
        if len(noisy.labels) != self._count:
            return False
        hit = np.unique(noisy.labels[noisy.probabilities[:, 0] > 0, 0])
        return same_degrees(source.surface.faces, self._target.surface.faces) or len(hit) > _NEARLY_ALL * self._count

    def _kernel_density(self, neighbors: Ints, weights: Floats, noisy: SoftMap, alike: bool) -> tuple[Ints, Floats]:
        """The (V, C) largest entries of K_X P K_Y^T, as candidates and costs."""
        count, size = self._count, neighbors.shape[1]
        if alike:
            # With rows of unit length an entry is the cosine between two neighbourhoods: 1 for the true match.
            weights = _compared(weights)
            spread = sparse_rows(self._discs.neighbors, _compared(gaussian_weights(self._discs, size)), count).T.tocsr()
        else:
            spread = sparse_rows(self._discs.neighbors, gaussian_weights(self._discs, _WIDEST_KERNEL), count)
        votes = sparse_product(sparse_rows(noisy.labels, noisy.probabilities, count), spread, self._device)
        kernel, rows = sparse_rows(neighbors, weights, len(neighbors)), 8 * _CHUNK // _WIDEST_KERNEL**2
        densities = (sparse_product(kernel[at : at + rows], votes, self._device) for at in range(0, len(weights), rows))
        best = [
            largest_in_rows(part.indptr, part.indices, part.data, _CANDIDATES if alike else 1) for part in densities
        ]
        candidates, values = map(np.concatenate, zip(*best, strict=True))
        return candidates, np.where(values > 0, 1 - values, np.float32(np.inf))

    def _bayes_risk(self, neighbors: Ints, weights: Floats, noisy: SoftMap) -> tuple[Ints, Floats]:
        """The (V, C) targets y of least expected distance, the sum over x' of K_X(x, x') d_Y(p(x'), y)."""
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
    def _distances(self) -> torch.Tensor:
        distances = torch.as_tensor(self._target.all_pairs(), device=self._device)
        return distances.clamp_(max=2 * self._target.diameter)  # separate pieces are far, not infinitely far


def _compared(weights: Floats) -> Floats:
    """(V, K) weights with less on the centre, scaled to unit length."""
    weights = np.column_stack([_OWN_VOTE * weights[:, 0], weights[:, 1:]])
    return weights / np.linalg.norm(weights, axis=1, keepdims=True)
