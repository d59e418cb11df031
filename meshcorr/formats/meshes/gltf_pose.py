"""glTF's rest pose: a mesh under its default morph weights, and then under its skin or else its node."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes.gltf_document import Document
from meshcorr.formats.meshes.gltf_scene import Block, Scene


class RestPose:
    """Places the blocks of one scene, which may share skins."""

    def __init__(self, document: Document, scene: Scene) -> None:
        self._document, self._scene = document, scene
        self.joint_matrices = cache(self._joint_matrices)

    def positions(self, block: Block) -> tuple[Floats, bool]:
        """(N, 3) in world space, and whether they were mirrored on the way."""
        positions = self._per_vertex(block, block.positions, 3).astype(np.float64)
        for weight, target in zip(block.morph_weights, block.primitives[0].get("targets", ()), strict=False):
            if weight and target.get("POSITION", -1) >= 0 and self._document.has_data(target["POSITION"]):
                positions += weight * self._per_vertex(block, target["POSITION"], 3)
        if block.skin is not None and block.accessor("JOINTS_0") is not None:
            return self._skinned(block, positions, self.joint_matrices(block.skin))
        if np.array_equal(block.matrix, np.eye(4)):
            return positions, False
        return positions @ block.matrix[:3, :3].T + block.matrix[:3, 3], np.linalg.det(block.matrix[:3, :3]) < 0

    def influences(self, block: Block) -> tuple[Ints, Floats]:
        """(N, K) places among the skin's joints, and their (N, K) weights, which sum to 1."""
        joints, weights = (np.hstack(list(self._sets(block, kind))) for kind in ("JOINTS", "WEIGHTS"))
        weights = weights.astype(np.float64)
        weights[~weights.any(axis=1), 0] = 1  # or the vertex would fall to the origin
        return np.where(weights != 0, joints, 0).astype(np.int64), weights / weights.sum(axis=1, keepdims=True)

    def _joint_matrices(self, index: int) -> Floats:
        """(joints, 3, 4) from the mesh's coordinates into world space."""
        skin = self._document.item("skins", index)
        matrices = np.array([self._scene.world_matrix(joint) for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            inverses = self._document.array(skin["inverseBindMatrices"])[: len(matrices)]
            matrices = matrices @ inverses.reshape(len(matrices), 4, 4).transpose(0, 2, 1)
        return matrices[:, :3]

    def _skinned(self, block: Block, positions: Floats, matrices: Floats) -> tuple[Floats, bool]:
        joints, weights = self.influences(block)
        if not 0 <= joints.min(initial=0) <= joints.max(initial=0) < len(matrices):
            raise MeshcorrError(f"index out of range: a vertex uses joint {joints.max()} of a skin of {len(matrices)}")
        homogeneous, posed = np.column_stack([positions, np.ones(len(positions))]), np.zeros_like(positions)
        for joint, weight in zip(joints.T, weights.T, strict=True):
            posed += weight[:, None] * np.einsum("nij,nj->ni", matrices[joint], homogeneous)
        return posed, (np.sign(np.linalg.det(matrices[:, :, :3]))[joints] * weights).sum() < 0

    def _sets(self, block: Block, kind: str) -> Iterator[Floats]:
        number = 0
        while (accessor := block.accessor(f"{kind}_{number}")) is not None:
            yield self._per_vertex(block, accessor, 4)
            number += 1

    def _per_vertex(self, block: Block, accessor: int, width: int) -> Floats:
        values, shape = self._document.array(accessor), (self._document.count(block.positions), width)
        if values.shape != shape:
            raise ValueError(
                f"accessor {accessor} has {len(values)} x {values.shape[1]} numbers, not {shape[0]} x {width}"
            )
        self._document.spend(values.size)
        return values
