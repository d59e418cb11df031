"""How animals stand, run, sit and lie. Which way is down does not matter, so a stance is only its joints' angles."""

import numpy as np

from meshcorr.synthesize.figures.bones import Skeleton
from meshcorr.synthesize.figures.dice import Dice
from meshcorr.synthesize.figures.posing import Pose

# Degrees backwards at each of a leg's four joints, from the top.
_LEGS = {
    "straight": ((0, 0, 0, 0), (0, 0, 0, 0)),
    "reaching": ((-24, -14, 4, 0), (-22, -8, -8, 0)),
    "pushing": ((18, 10, 8, 20), (24, 0, 6, 25)),
    "lifted": ((-10, -35, 75, 30), (-22, 30, -38, 35)),
    "stretched": ((-42, -36, 5, 10), (48, 2, 22, 45)),
    "gathered": ((28, 0, 45, 30), (-42, 8, -28, 20)),
    "pawing": ((-32, -58, 100, 30), (40, 12, -18, 0)),
    "resting": ((12, -98, 0, 35), (-48, 82, -118, 55)),
    "folded": ((5, -70, 150, 20), (-52, 92, -128, 40)),
    "sitting": ((26, 12, 0, -10), (-36, 92, -105, 55)),
}
_STANCES = {
    "standing": (26, "straight", "straight", 0),
    "walking": (32, None, None, 0),
    "leaping": (7, "stretched", "stretched", -6),
    "galloping": (7, "gathered", "gathered", 14),
    "landing": (3, "reaching", "pushing", 4),
    "rearing": (6, "pawing", "pawing", 0),
    "crouching": (4, "lifted", "lifted", 10),
    "lying": (6, "resting", "resting", 6),
    "kneeling": (3, "folded", "folded", 6),
    "sitting": (6, "sitting", "sitting", 16),
}
"""How often, what the forelegs and the hind legs do, and the degrees by which the back is arched."""
_STEPS = {"straight": 3, "reaching": 3, "pushing": 3, "lifted": 2, "stretched": 0.5, "gathered": 0.5}
_TAILS = {"level": 3, "hanging": 4, "raised": 2, "curled": 1.5}


def stance(dice: Dice, body: Skeleton) -> Pose:
    name = dice.pick({name: row[0] for name, row in _STANCES.items()})
    _, *legs, arch = _STANCES[name]
    pose, strength = dict[str, tuple[float, float, float]](), dice.between(0.7, 1.1)
    for pair, leg in enumerate(("fore", "hind")):
        for side in "LR":
            angles = _LEGS[(not dice.chance(0.08) and legs[pair]) or dice.pick(_STEPS)][pair]
            share = strength * dice.factor(0.1) * (1 if legs[pair] else dice.between(0.4, 1.1))
            pose |= {f"{leg}{joint}.{side}": (share * angle, 0, 0) for joint, angle in enumerate(angles)}
    curl = dice.offset(16) if dice.chance(0.4 if name in ("lying", "kneeling", "sitting") else 0.08) else 0
    bow = arch * dice.between(0.3, 1.6)
    pose |= {"pelvis": (-bow, -curl, 0), "chest": (0.6 * bow, curl, 0)}

    rise = np.degrees(np.arcsin(body["neck1"].axes[0, 1]))
    nod = (rise + dice.between(15, 50)) if dice.chance(0.12) else dice.offset(8)  # grazing
    nod += dice.between(0, 25) if name in ("sitting", "rearing") else 0
    turn = curl + (dice.offset(16) if dice.chance(0.3) else 0)
    pose |= {f"neck{joint}": (share * nod, turn, 0) for joint, share in enumerate((0.55, 0.3, 0.15))}
    pose["skull"] = (-0.35 * nod if name != "sitting" else 15, turn, 0)
    return pose | _tail(dice, body)


def _tail(dice: Dice, body: Skeleton) -> dict[str, tuple[float, float, float]]:
    if "tail0" not in body or body["tail1"].axes[0, 1] < -0.4:
        return {}
    style, aside = dice.pick(_TAILS), dice.offset(14) if dice.chance(0.3) else 0
    lifts = {
        "level": (0, 0, 0, 0, 0),
        "hanging": (-dice.between(20, 50), -dice.between(15, 32), *[dice.between(-8, 22) * n / 2 for n in range(3)]),
        "raised": (dice.between(20, 70), *[dice.between(-22, 15)] * 4),
        "curled": (dice.between(-30, 55), *[dice.between(15, 42)] * 4),
    }[style]
    return {f"tail{joint}": (lift, aside, 0) for joint, lift in enumerate(lifts)}
