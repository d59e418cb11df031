"""The anny body model (NAVER, Apache-2.0, on MakeHuman's CC0 assets), in metres with Y up, facing +Z."""

import numpy as np
import torch

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.synthesize.builds import NEUTRAL_BUILD, Build
from meshcorr.synthesize.poses import Pose
from meshcorr.synthesize.rig import bone_rotations

_FROM_ANNY = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
"""anny has Z up and faces -Y."""


class BodyModel:
    """Bodies on anny's `notoes` topology: one closed surface. The first one ever made fills anny's cache, slowly."""

    def __init__(self) -> None:
        try:
            import anny
        except ImportError as error:
            raise MeshcorrError("making bodies needs anny, which is missing; install meshcorr[bodies]") from error
        self._anny = anny.Anny(topology="notoes", skinning_method="lbs", local_changes="default", phenotypes="all")
        self._anny.float()  # reading the blend shapes is most of the time that a body takes
        self.faces: Ints = self._anny.faces.numpy()
        """(F, 3)."""
        self._reference_joints = self._evaluate(NEUTRAL_BUILD, None)[1]

    def shape(self, build: Build, pose: Pose, *, keep_volume: bool = False) -> tuple[Floats, dict[str, Floats]]:
        """The (V, 3) vertices and each bone's (3,) joint, with the pelvis above the origin and the floor at Y = 0.

        Bent joints lose volume under linear skinning; `keep_volume` takes dual quaternions, under which they bulge.
        """
        self._anny.set_skinning_method("dqs" if keep_volume else "lbs")
        bones = self._anny.bone_labels
        transforms = np.tile(np.eye(4), (1, len(bones), 1, 1))
        for bone, rotation in bone_rotations(pose, self._reference_joints).items():
            transforms[0, bones.index(bone), :3, :3] = _FROM_ANNY.T @ rotation.as_matrix() @ _FROM_ANNY
        return self._evaluate(build, torch.from_numpy(transforms).float())

    def influence(self, *prefixes: str) -> Floats:
        """(V,) skinning weight, 0 to 1, of the bones whose names start with one of `prefixes`."""
        chosen = np.array([bone.startswith(prefixes) for bone in self._anny.bone_labels])
        return (self._anny.vertex_bone_weights.numpy() * chosen[self._anny.vertex_bone_indices.numpy()]).sum(axis=1)

    def _evaluate(self, build: Build, transforms: torch.Tensor | None) -> tuple[Floats, dict[str, Floats]]:
        output = self._anny(
            pose_parameters=transforms, phenotype_kwargs=build.phenotype, local_changes_kwargs=build.local_changes
        )
        vertices = output["vertices"][0].double().numpy() @ _FROM_ANNY.T
        joints = output["bone_poses"][0, :, :3, 3].numpy() @ _FROM_ANNY.T
        floor = np.array([0, vertices[:, 1].min(), 0])
        return vertices - floor, dict(zip(self._anny.bone_labels, joints - floor, strict=True))
