"""From anatomical angles to rotations of the bones of anny's rig.

The axes are the body's own in the rig's reference pose: X to its left, Y up, Z forwards. Each rotation is about the
bone's joint and is carried along by the bone's parents. Limbs are worked out on the left and mirrored to the right.
"""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from meshcorr.core.arrays import Floats
from meshcorr.synthesize.poses import Arm, Bend, Leg, Pose

LEFT, UP, FORWARD = np.eye(3)
SPINE = ("spine05", "spine04", "spine03", "spine02", "spine01")
NECK = ("neck01", "neck02", "neck03", "head")


def bone_rotations(pose: Pose, joints: Mapping[str, Floats]) -> dict[str, Rotation]:
    """The rotation of each bone that moves, given each bone's (3,) joint position in the reference pose."""
    rotations = {"root": _about(LEFT, pose.lean)} | _bend(pose.spine, SPINE) | _bend(pose.neck, NECK)
    for side, arm, leg in zip("LR", pose.arms, pose.legs, strict=True):
        for bone, rotation in (_arm(arm, joints) | _hand(arm, joints) | _leg(leg, pose.lean)).items():
            mirrored = Rotation.from_rotvec(rotation.as_rotvec() * (1, -1, -1))
            rotations[f"{bone}.{side}"] = rotation if side == "L" else mirrored
    return rotations


def _about(axis: Floats, degrees: float) -> Rotation:
    return Rotation.from_rotvec(degrees * axis / np.linalg.norm(axis), degrees=True)


def _degrees_between(first: Floats, second: Floats) -> float:
    return float(np.degrees(np.arctan2(np.linalg.norm(np.cross(first, second)), first @ second)))


def _bend(bend: Bend, bones: tuple[str, ...]) -> dict[str, Rotation]:
    share = Rotation.from_rotvec(np.array([bend.forward, bend.twist, bend.sideways]) / len(bones), degrees=True)
    return dict.fromkeys(bones, share)


def _arm(arm: Arm, joints: Mapping[str, Floats]) -> dict[str, Rotation]:
    upper = joints["lowerarm01.L"] - joints["upperarm01.L"]
    lower = joints["wrist.L"] - joints["lowerarm01.L"]
    aim = (_about(UP, -arm.heading) * _about(FORWARD, arm.elevation)).apply(-UP)
    swing = Rotation.align_vectors(aim, upper)[0]
    # The shoulder girdle takes a part of the lift, and twists are spread over two bones, as skin spreads them.
    lift = 0.15 * (arm.elevation - _degrees_between(upper, -UP)) + arm.shrug / 2
    shrug = _about(UP, -arm.hunch / 2) * _about(FORWARD, lift)
    half_twist = _about(upper, -arm.twist / 2)
    return {
        "clavicle": shrug,
        "shoulder01": shrug,
        "upperarm01": (shrug * shrug).inv() * swing * half_twist,
        "upperarm02": half_twist,
        "lowerarm01": _about(np.cross(upper, lower), arm.elbow - _degrees_between(upper, lower))
        * _about(lower, arm.pronation / 2),
        "lowerarm02": _about(lower, arm.pronation / 2),
    }


def _hand(arm: Arm, joints: Mapping[str, Floats]) -> dict[str, Rotation]:
    along = joints["finger3-1.L"] - joints["wrist.L"]
    palm = np.cross(along, joints["finger2-1.L"] - joints["finger5-1.L"])
    rotations = {"wrist": _about(np.cross(along, palm), arm.wrist) * _about(palm, arm.deviation)}
    for finger in range(2, 6):
        hinge = np.cross(joints[f"finger{finger}-2.L"] - joints[f"finger{finger}-1.L"], palm)
        for joint, share in enumerate((1.0, 1.2, 0.7), start=1):
            rotations[f"finger{finger}-{joint}"] = _about(hinge, share * arm.curl)
        rotations[f"finger{finger}-1"] *= _about(palm, (3.3 - finger) * arm.fan)
    # The thumb closes less, and towards the little finger.
    hinge = np.cross(joints["finger1-3.L"] - joints["finger1-2.L"], joints["finger5-1.L"] - joints["finger1-2.L"])
    rotations["finger1-1"] = _about(palm, 2 * arm.fan)
    return rotations | dict.fromkeys(("finger1-2", "finger1-3"), _about(hinge, 0.5 * arm.curl))


def _leg(leg: Leg, lean: float) -> dict[str, Rotation]:
    return {
        "upperleg01": _about(LEFT, -lean)
        * _about(UP, leg.turn)
        * _about(FORWARD, leg.spread)
        * _about(LEFT, -leg.swing)
        * _about(UP, leg.twist / 2),
        "upperleg02": _about(UP, leg.twist / 2),
        "lowerleg01": _about(LEFT, leg.knee),
        "foot": _about(LEFT, -leg.ankle) * _about(FORWARD, -leg.roll),
    }
