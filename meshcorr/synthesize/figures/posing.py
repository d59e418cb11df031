"""Linear blend skinning of a figure."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from scipy.spatial.transform import Rotation

from meshcorr.core.arrays import Floats
from meshcorr.synthesize.figures.bones import MIRROR, Bone, Point

Pose: TypeAlias = Mapping[str, Point]
"""For some bones by name, degrees to turn about Z, then X, then Y, as the axes are at rest.

A right bone's are given as for the left one. About X, a positive turn lowers what points forward and swings back what
hangs; about Z, it raises what points to the left; about Y, it takes that backwards.
"""


def posed(vertices: Floats, weights: Floats, bones: list[Bone], pose: Pose, wobble: Floats) -> Floats:
    """(V, 3) from (V, B) `weights`. (B, 3) `wobble` times each bone's swing is added to the pose."""
    angles = np.array([pose.get(bone.name, (0, 0, 0)) for bone in bones]) + wobble * [bone.swing for bone in bones]
    angles[[bone.is_fixed for bone in bones]] = 0
    angles[[bone.name.endswith(".R") for bone in bones]] *= -MIRROR
    turns = Rotation.from_euler("zxy", angles[:, [2, 0, 1]], degrees=True).as_matrix()
    moves: dict[str | None, Floats] = {None: np.eye(4)}
    for bone, turn in zip(bones, turns, strict=True):
        move = np.eye(4)
        move[:3, :3], move[:3, 3] = turn, bone.start - turn @ bone.start
        moves[bone.name] = moves[bone.parent] @ move
    blended = (weights @ np.array([moves[bone.name][:3].ravel() for bone in bones])).reshape(-1, 3, 4)
    return np.einsum("vij,vj->vi", blended[:, :, :3], vertices) + blended[:, :, 3]
