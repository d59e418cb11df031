"""Poses of a hand, as a rotation of each bone of its `Skeleton`. Angles are in degrees."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from meshcorr.core.arrays import Floats
from meshcorr.core.surface import unit_vectors
from meshcorr.synthesize.hand_rig import DIGITS, METACARPALS, WRIST, Skeleton

_X, _Y, _Z = np.eye(3)
_BENDS = np.array([(0, 2, 2), (-8, -2, -3), (15, 20, 10), (35, 45, 25), (5, 85, 55), (70, 8, 5), (78, 98, 55)])
"""A finger's three joints when it is straight, strained, relaxed, grasping, hooked, level and clenched."""
_COMMONNESS = np.array([0.3, 0.07, 0.2, 0.14, 0.06, 0.09, 0.14])
_STRAIGHT, _CLENCHED = 0, 6
_FAN = np.array([1.0, 0.1, -0.7, -1.7])
_TRIES = 8
_CLEARANCE = 1.25  # centimetres between the bones of two digits: flesh gives way a little


def possible_pose(skeleton: Skeleton, stretches: Floats, rng: np.random.Generator) -> Floats:
    """(21, 3, 4) maps of the bones, with their (21, 3, 3) `stretches`, under which no digit passes through another."""
    bends, tried = _bends(rng), []
    for _ in range(_TRIES):
        maps = skeleton.linked(_turns(skeleton, bends, rng) @ stretches)
        if (gap := _least_gap(skeleton.moved(maps))) > _CLEARANCE:
            return maps
        tried.append((gap, maps))
    return max(tried, key=lambda one: one[0])[1]


def _bends(rng: np.random.Generator) -> Floats:
    """(4, 3) with the fingers alike, making a sign, or each on its own."""
    style, states = rng.random(), rng.choice(len(_BENDS), 4, p=_COMMONNESS)
    if style < 0.5:
        states[:] = states[0]
    elif style < 0.82:
        states = np.where(rng.random(4) < (0.7, 0.5, 0.3, 0.4), _STRAIGHT, rng.choice([3, 5, _CLENCHED, _CLENCHED]))
    bends = _BENDS[states] * rng.uniform(0.8, 1.1)
    return bends + rng.normal(0, rng.uniform(0.5, 1.5), (4, 3)) * (3 + 0.08 * np.abs(bends))


def _turns(skeleton: Skeleton, bends: Floats, rng: np.random.Generator) -> Floats:
    directions, turns = skeleton.directions, np.tile(np.eye(3), (21, 1, 1))
    fan, cupping = rng.uniform(-3.5, 2) if rng.random() < 0.3 else rng.uniform(2, 20), rng.uniform(-2, 9)
    for finger, (bones, angles) in enumerate(zip(DIGITS[1:], np.cumsum(bends, axis=1), strict=True)):
        turns[METACARPALS[finger]] = cup = _about(_X, -cupping * (0, 0, 0.5, 1)[finger])
        spread = (fan * _FAN[finger] + rng.normal(0, 1 + abs(fan) / 4)) * (1 - 0.6 * angles[0] / 90)
        for bone, angle in zip(bones, angles, strict=True):
            straight = _about(np.cross(directions[bone], _Y), np.degrees(np.arccos(directions[bone, 1])))
            turns[bone] = cup @ _about(_X, -angles[0]) @ _about(_Z, -spread) @ _about(_X, angles[0] - angle) @ straight

    # The thumb swings round the hand from the plane of the palm to in front of it, and towards the fingers or away.
    root, middle, tip = DIGITS[0]
    is_flat = rng.random() < 0.5 - 0.4 * bends.mean() / 70
    swing = _about(_Y, rng.uniform(-55, -20) if is_flat else rng.uniform(-25, 55))
    turns[root] = swing @ _about(np.cross(directions[middle], _Y), rng.uniform(-15, 42))
    hinge = np.cross(directions[tip], skeleton.starts[DIGITS[4, 0]] - skeleton.starts[tip])
    curl = rng.uniform(-0.3, 0.3) if is_flat or rng.random() < 0.4 else rng.uniform(0.2, 1)
    turns[middle] = turns[root] @ _about(hinge, 50 * curl + rng.normal(0, 7))
    turns[tip] = turns[middle] @ _about(hinge, 60 * curl + rng.normal(0, 12))

    turns[WRIST:] = _about(rng.normal(size=3) * (1, 0.3, 0.5), rng.triangular(0, 0, 65)) @ turns[WRIST:]
    return turns


def _about(axis: Floats, degrees: float) -> Floats:
    return Rotation.from_rotvec(degrees * unit_vectors(axis), degrees=True).as_matrix()


def _least_gap(skeleton: Skeleton) -> float:
    starts, ends = (points[DIGITS[:, 1:]] for points in skeleton)
    points = np.concatenate([starts, (starts + ends) / 2, 0.2 * starts + 0.8 * ends], axis=1)
    digits = np.arange(5).repeat(points.shape[1])
    return float(cdist(*[points.reshape(-1, 3)] * 2)[digits[:, None] < digits].min())
