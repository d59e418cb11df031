"""A left hand and forearm with a skeleton, in several builds.

Lengths are in centimetres from the wrist, with Y towards the fingers, X towards the thumb and the palm facing -Z.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.surface import unit_vectors
from meshcorr.geometry.topology import without_unused
from meshcorr.synthesize.builds import NEUTRAL_BUILD, Build, sample_build
from meshcorr.synthesize.poses import Arm, Pose
from meshcorr.synthesize.solids import closing_faces
from meshcorr.synthesize.stencils import loop_subdivision

FOREARM, WRIST = 0, 1
DIGITS = np.array([[2, 3, 4], [6, 7, 8], [10, 11, 12], [14, 15, 16], [18, 19, 20]])
"""(5, 3) the bones of the thumb and of each finger, from the root."""
METACARPALS = DIGITS[1:, 0] - 1
PARENTS = np.array([WRIST if bone in METACARPALS else max(bone - 1, 0) for bone in range(21)])
_ANNY_BONES = ["lowerarm", "wrist", "finger1-1", "finger1-2", "finger1-3"] + [
    name for digit in range(2, 6) for name in (f"metacarpal{digit - 1}", *(f"finger{digit}-{k}" for k in (1, 2, 3)))
]
_BUILDS = 48
_HAND_CHANGES = ("hand-fingers-length", "hand-fingers-diameter", "hand-fingers-distance", "lowerarm-fat")
_LENGTH, _FOREARM = 10.0, 22.0  # from the wrist to the middle knuckle, and to the end of what is kept


class Skeleton(NamedTuple):
    starts: Floats
    """(21, 3) each bone's joint."""
    ends: Floats
    """(21, 3)."""

    @property
    def directions(self) -> Floats:
        """(21, 3) unit."""
        return unit_vectors(self.ends - self.starts)

    def linked(self, linear: Floats) -> Floats:
        """(21, 3, 4) affine maps with these (21, 3, 3) linear parts, under which each bone stays on its parent."""
        maps = np.tile(np.eye(3, 4), (21, 1, 1))
        for bone, parent in enumerate(PARENTS):
            joint = maps[parent] @ np.append(self.starts[bone], 1)
            maps[bone] = np.column_stack([linear[bone], joint - linear[bone] @ self.starts[bone]])
        return maps

    def moved(self, maps: Floats) -> "Skeleton":
        return Skeleton(*(np.einsum("bij,bj->bi", maps[..., :3], points) + maps[..., 3] for points in self))


@dataclass(frozen=True, eq=False)
class HandRig:
    """Closed surfaces on the same triangles. The first build is the neutral one."""

    vertices: Floats
    """(builds, V, 3)."""
    faces: Ints
    """(F, 3)."""
    bones: Floats
    """(builds, 2, 21, 3) the starts and ends of a `Skeleton`."""
    weights: Floats
    """(V, 21) for skinning."""


def anny_hands() -> HandRig:
    from meshcorr.synthesize.body_model import BodyModel  # loads torch

    model, rng, pose = BodyModel(), np.random.default_rng(0), Pose(arms=(Arm(elbow=0), Arm()))
    shapes = [model.shape(build, pose) for build in (NEUTRAL_BUILD, *(_build(rng) for _ in range(_BUILDS - 1)))]
    subdivision, faces = loop_subdivision(model.faces)
    weights = subdivision @ np.column_stack([model.influence(name) for name in _ANNY_BONES])
    vertices, joints = map(np.array, zip(*(_from_wrist(subdivision @ body, at) for body, at in shapes), strict=True))

    is_arm = (weights.sum(axis=1) > 0.05) & (subdivision @ shapes[0][0][:, 0] > 0) & (vertices[0, :, 1] > -_FOREARM)
    used, faces = without_unused(faces[is_arm[faces].all(axis=1)])
    fan = closing_faces(faces, len(used))
    vertices = np.hstack([vertices[:, used], vertices[:, used[fan[:, 0]]].mean(axis=1, keepdims=True)])
    weights = np.vstack([weights[used] / weights[used].sum(axis=1, keepdims=True), np.eye(21)[FOREARM]])

    ends = np.roll(joints, -1, axis=1)
    ends[:, FOREARM], ends[:, WRIST] = (0, -_FOREARM, 0), joints[:, DIGITS[2, 0]]
    for bone in DIGITS[:, 2]:
        reach = np.linalg.norm(vertices[0] - joints[0, bone], axis=1) * (weights[:, bone] > 0.9)
        ends[:, bone] = vertices[:, reach > 0.9 * reach.max()].mean(axis=1)
    return HandRig(vertices, np.vstack([faces, fan]), np.stack([joints, ends], axis=1), weights)


def _build(rng: np.random.Generator) -> Build:
    build = sample_build(rng)
    changes = {f"l-{name}-incr": rng.uniform(-1, 1) for name in _HAND_CHANGES}
    return replace(build, local_changes=build.local_changes | changes)


def _from_wrist(vertices: Floats, joints: dict[str, Floats]) -> tuple[Floats, Floats]:
    """The (V, 3) vertices and (21, 3) joints in the hand's own frame and size."""
    wrist = joints["wrist.L"]
    along = unit_vectors(wrist - joints["lowerarm01.L"])
    back = unit_vectors(np.cross(joints["finger2-1.L"] - joints["finger5-1.L"], along))
    frame = np.stack([np.cross(along, back), along, back]) * _LENGTH / np.linalg.norm(joints["finger3-1.L"] - wrist)
    starts = np.array([wrist, *(joints[f"{name}.L"] for name in _ANNY_BONES[1:])])
    return (vertices - wrist) @ frame.T, (starts - wrist) @ frame.T
