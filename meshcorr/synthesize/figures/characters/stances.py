"""How two-legged figures are posed: most often not at all, as they are modelled in a T or an A."""

from typing import TypeAlias

import numpy as np

from meshcorr.synthesize.figures.bones import Skeleton
from meshcorr.synthesize.figures.dice import Dice
from meshcorr.synthesize.figures.posing import Pose

_Turns: TypeAlias = dict[str, tuple[float, float, float]]

_STANCES = {"modelled": 42, "standing": 18, "striding": 14, "acting": 14, "sitting": 7, "crouching": 5}


def stance(dice: Dice, body: Skeleton) -> Pose:
    is_toy = "thumb.L" not in body and body["thigh.L"].axes[0, 0] > 0.17  # no thumbs, and legs wide apart
    name = dice.pick(_STANCES | ({"sitting": 45} if is_toy else {}))
    drop = -np.degrees(np.arcsin(body["arm.L"].axes[0, 1]))
    if name == "modelled":
        lift, elbow = (drop - dice.between(30, 62), dice.between(0, 25)) if dice.chance(0.3) else (0, 0)
        return {
            f"{bone}.{side}": turn
            for side in "LR"
            for bone, turn in (("arm", (0, 0, lift)), ("forearm", (0, -elbow, 0)))
        }

    vigour = 0.3 if name == "standing" else 1.0
    lean = {"crouching": dice.between(5, 35), "acting": dice.offset(14)}.get(name, dice.offset(5))
    twist, tilt = vigour * dice.offset(12), vigour * dice.offset(7)
    pose: _Turns = {"chest": (0.6 * lean, twist, tilt), "pelvis": (-0.6 * lean, -twist, -tilt)}
    pose |= {bone: (dice.offset(7), dice.offset(13), dice.offset(4)) for bone in ("neck", "head")}
    stride = dice.between(-42, 42)
    arm, leg = _arm(dice, name, drop), _leg(dice, name)
    for side, sign in (("L", 1), ("R", -1)):
        if sign < 0 and not dice.chance(0.15 if name == "acting" else 0.55):
            arm, leg = _arm(dice, name, drop), _leg(dice, name)
        turns = arm | leg
        if is_toy:  # its limbs turn at the body alone
            turns = {bone: turn for bone, turn in turns.items() if bone in ("arm", "thigh")}
        if name == "striding":
            turns["arm"] = (-sign * stride, 0, arm["arm"][2])
            turns["thigh"] = (sign * stride - 8, 0, 0)
        pose |= {f"{bone}.{side}": turn for bone, turn in turns.items()}
    return pose


def _arm(dice: Dice, name: str, drop: float) -> _Turns:
    """`drop` is how many degrees below level it is at rest."""
    if name in ("standing", "striding") and dice.chance(0.8):
        lift, swing, ahead = -dice.between(55, 84), dice.offset(10), 0.0
        elbow = dice.between(0, 30) if dice.chance(0.65) else dice.between(30, 110)
    else:
        lift, swing, ahead = (
            dice.between(-80, 20 if dice.chance(0.7) else 70),
            dice.between(-75, 25),
            dice.between(-65, 15),
        )
        elbow = dice.between(0, 125)
    shrug = 0.2 * max(lift, -25)
    return {
        "collar": (0, 0.15 * ahead, shrug),
        "arm": (swing, 0.85 * ahead, lift + drop - shrug),
        "forearm": (0, -elbow, 0),
        "palm": (dice.offset(25), dice.offset(8), dice.offset(14)),
    }


def _leg(dice: Dice, name: str) -> _Turns:
    forward, out, knee = {
        "standing": (dice.offset(6), dice.between(-4, 6), dice.between(0, 14)),
        "striding": (0, 0, 95 * dice.between(0, 1) ** 2),
        "acting": (dice.between(-25, 60), dice.between(-3, 32), 100 * dice.between(0, 1) ** 2),
        "sitting": (dice.between(60, 95), dice.between(-3, 22), dice.between(0, 105)),
        "crouching": (dice.between(10, 105), dice.between(0, 25), dice.between(70, 130)),
    }[name]
    # A leg that is raised ahead spreads about Y, and one that hangs about Z.
    raised = np.sin(np.radians(max(forward, 0)))
    return {
        "thigh": (-forward, out * raised, out * (1 - raised)),
        "shin": (knee, 0, 0),
        "foot": (dice.offset(10), 0, 0),
    }
