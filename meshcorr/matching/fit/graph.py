"""A deformation graph (Sumner, Schmid and Pauly 2007): K nodes, each with an affine map of the space around it."""

import numpy as np
from scipy.sparse import bsr_array, csr_array
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats
from meshcorr.core.batching import in_batches
from meshcorr.geometry.deformation import nearest_rotations

_BLENDED_NODES = 6


class DeformationGraph:
    """Points move with the nodes that are nearest to them in an embedding, which keeps apart what may move apart.

    The unknowns are (4K, 3): each node's position, and then its linear map times the nodes' spacing. The first three
    axes of the embedding are the position at rest.
    """

    def __init__(self, nodes: Floats) -> None:
        """`nodes` are (K, E) places in the embedding."""
        self._nodes, self._tree, self._spacing = nodes[:, :3], KDTree(nodes), len(nodes) ** -0.5

    def blend(self, embedded: Floats) -> csr_array:
        """(P, K) weights for (P, E) points. They sum to 1, and change continuously from point to point."""
        gaps, nearest = self._tree.query(embedded, _BLENDED_NODES + 1)
        weights = np.square(1 - np.square(gaps[:, :-1] / (gaps[:, -1:] + 1e-12))) + 1e-9
        weights /= weights.sum(axis=1, keepdims=True)
        starts = np.arange(len(weights) + 1, dtype=np.int32) * _BLENDED_NODES
        columns = nearest[:, :-1].astype(np.int32).ravel()
        return csr_array((weights.ravel(), columns, starts), shape=(len(weights), len(self._nodes)))

    def basis(self, points: Floats, blend: csr_array) -> csr_array:
        """(P, 4K) from the unknowns to where the (P, 3) points go."""
        values = blend.data[:, None] * self._arms(points, blend)
        columns = 4 * blend.indices[:, None] + np.arange(4, dtype=np.int32)
        return csr_array((values.ravel(), columns.ravel(), 4 * blend.indptr), shape=(len(points), 4 * len(self._nodes)))

    def moved(self, embedded: Floats, unknowns: Floats) -> Floats:
        """(P, 3) from (P, E), for any number of points."""
        return in_batches(lambda some: self.basis(some[:, :3], self.blend(some)) @ unknowns, embedded)

    def moments(self, points: Floats, blend: csr_array) -> bsr_array:
        """(4K, 4K) what basis^T basis would be if each node moved its share of every point alone."""
        arms, count = self._arms(points, blend), len(self._nodes)
        gather = csr_array((blend.data, blend.indices, np.arange(len(arms) + 1)), shape=(len(arms), count))
        blocks = (gather.T @ (arms[:, :, None] * arms[:, None]).reshape(-1, 16)).reshape(-1, 4, 4)
        return bsr_array((blocks, np.arange(count), np.arange(count + 1)))

    def fitted(self, points: Floats, partners: Floats, blend: csr_array) -> Floats:
        """The unknowns with which each node by itself takes its points rigidly to their (P, 3) partners."""
        sums = (self.basis(points, blend).T @ np.column_stack([np.ones(len(points)), partners])).reshape(-1, 4, 4)
        arms, ends = sums[:, 1:, 0] / sums[:, 0, :1], sums[:, 0, 1:] / sums[:, 0, :1]
        rotations = nearest_rotations(sums[:, 1:, 1:] - sums[:, 1:, :1] * ends[:, None])
        return self.unknowns(ends - self._spacing * np.einsum("ki,kij->kj", arms, rotations), rotations)

    def linear_maps(self, unknowns: Floats, blend: csr_array) -> Floats:
        """(P, 3, 3) to multiply row vectors by, at each point of `blend`."""
        return (blend @ unknowns.reshape(-1, 12)[:, 3:]).reshape(-1, 3, 3) / self._spacing

    def unknowns(self, positions: Floats, linear_maps: Floats) -> Floats:
        return np.concatenate([positions[:, None], self._spacing * linear_maps], axis=1).reshape(-1, 3)

    def unsheared(self, unknowns: Floats, swelling: float) -> Floats:
        """With each linear map replaced by its rotation, times the share `swelling` of its change of size."""
        linear = unknowns.reshape(-1, 4, 3)[:, 1:] / self._spacing
        rotations = nearest_rotations(linear)
        sizes = np.einsum("kij,kij->k", rotations, linear) / 3
        return self.unknowns(
            unknowns[::4], rotations * (sizes.mean() + swelling * (sizes - sizes.mean()))[:, None, None]
        )

    def _arms(self, points: Floats, blend: csr_array) -> Floats:
        """(entries of `blend`, 4) 1, and the way from the node to the point."""
        arms = np.ones((len(blend.data), 4))
        arms[:, 1:] = (points.repeat(_BLENDED_NODES, axis=0) - self._nodes.take(blend.indices, axis=0)) / self._spacing
        return arms
