"""Random poses within the limits of the joints. Angles are in degrees."""

from dataclasses import replace

import numpy as np

from meshcorr.synthesize.poses import Arm, Bend, Leg, Pose

_MOST_HIP_FLEXION = 125

Legs = tuple[float, Leg, Leg]
"""The lean of the pelvis, and two legs."""


def sample_pose(rng: np.random.Generator, stance: str) -> Pose:
    """One of `STANCES`, with the arms, spine and neck free. Nothing here keeps the limbs apart."""
    lean, *legs = _STANCE_SAMPLERS[stance](rng)
    legs = [replace(leg, swing=min(leg.swing, _MOST_HIP_FLEXION - lean)) for leg in legs]
    left = int(rng.integers(2))
    arm, freedom = _sample_arm(rng), rng.uniform(0.3, 1)
    forward = rng.uniform(15, 65) if stance == "bending" else freedom * rng.triangular(-35, 0, 50)
    # People who bend over mostly still look ahead.
    nod = np.clip(rng.triangular(-35, 0, 40) - rng.uniform(0, 0.4) * (lean + forward), -50, 45)
    return Pose(
        arms=(arm, arm if rng.random() < 0.25 else _sample_arm(rng)),
        legs=(legs[left], legs[1 - left]),
        lean=lean,
        spine=Bend(forward, freedom * rng.uniform(-35, 35), freedom * rng.uniform(-60, 60)),
        neck=Bend(nod, rng.triangular(-25, 0, 25), rng.triangular(-70, 0, 70)),
    )


def _sample_arm(rng: np.random.Generator) -> Arm:
    lowered, level, raised = (4, 40), (40, 110), (110, 170)
    elevation = rng.uniform(*(lowered, level, raised)[rng.choice(3, p=(0.42, 0.36, 0.22))])
    opened, relaxed, fist = (-8, 10), (10, 45), (55, 85)
    curl = rng.uniform(*(opened, relaxed, fist)[rng.choice(3, p=(0.4, 0.3, 0.3))])
    # The shoulder reaches backwards only while it is low, and turns outwards as it rises.
    backmost, foremost = (float(np.interp(elevation, (40, 90, 150), ends)) for ends in ((-85, -30, 5), (115, 125, 90)))
    return Arm(
        elevation=elevation,
        heading=rng.uniform(backmost, foremost),
        twist=rng.triangular(-80, 0, 70) + np.interp(elevation, (60, 140), (0, 40)),
        elbow=rng.uniform(0, 35) if rng.random() < 0.45 else rng.uniform(35, 142),
        pronation=rng.triangular(-90, 0, 80),
        wrist=rng.triangular(-60, 0, 60),
        curl=curl,
        fan=rng.uniform(-7, 8 if curl < relaxed[1] else -3),
        deviation=rng.triangular(-25, 0, 25),
        shrug=rng.triangular(-8, 0, 14),
        hunch=rng.triangular(-14, 0, 16),
    )


def _planted(rng: np.random.Generator, swing: float, knee: float, spread: float) -> Leg:
    """A leg whose sole stays as level as the ankle allows."""
    ankle = np.clip(knee - swing, -45, 35)
    return Leg(swing, spread, rng.uniform(-5, 20), knee, ankle, twist=rng.uniform(-10, 15), roll=spread / 2)


def _free(rng: np.random.Generator) -> Leg:
    return Leg(
        swing=rng.uniform(-35, 110),
        spread=rng.triangular(-15, 0, 55),
        turn=rng.triangular(-15, 0, 60),
        knee=rng.uniform(0, 30) if rng.random() < 0.35 else rng.uniform(30, 142),
        ankle=rng.uniform(-50, 20),
        twist=rng.triangular(-30, 0, 45),
        roll=rng.triangular(-15, 0, 30),
    )


def _standing(rng: np.random.Generator) -> Legs:
    knee, spread = rng.uniform(0, 15), rng.triangular(-7, -3, 25)
    return rng.uniform(-6, 10), _planted(rng, knee / 2, knee, spread), _planted(rng, knee / 2, knee, spread)


def _stepping(rng: np.random.Generator) -> Legs:
    """From a stroll to a lunge."""
    stride, spread = rng.triangular(8, 12, 50), rng.uniform(-5, 8)
    front = _planted(rng, 1.6 * stride, rng.uniform(0.3, 1.9) * stride, spread)
    back = _planted(rng, -0.7 * stride, rng.uniform(0, 60), spread)
    return rng.uniform(0, 20), front, replace(back, ankle=rng.uniform(-30, 25))


def _balancing(rng: np.random.Generator) -> Legs:
    return rng.uniform(-8, 15), _free(rng), _planted(rng, 3, 6, -4)


def _crouching(rng: np.random.Generator) -> Legs:
    depth, spread = rng.uniform(0.3, 1), rng.uniform(-2, 25)
    swing, knee = rng.uniform(80, 105) * depth, rng.uniform(110, 142) * depth
    return rng.uniform(10, 35) * depth, _planted(rng, swing, knee, spread), _planted(rng, swing, knee, spread)


def _sitting(rng: np.random.Generator) -> Legs:
    """On a chair or on the floor, with the legs anywhere from together to tailor's fashion."""
    swing, knee, opening = rng.uniform(70, 115), rng.triangular(0, 95, 140), rng.triangular(-0.1, 0, 1)
    first, second = (
        Leg(swing + rng.uniform(-12, 12), 0, 50 * opening, own_knee, rng.uniform(-35, 15), 55 * opening)
        for own_knee in np.clip(knee + rng.normal(0, 20, 2), 0, 142)
    )
    return rng.uniform(-25, 10), first, second


def _kneeling(rng: np.random.Generator) -> Legs:
    swing = rng.uniform(-10, 55)
    down = Leg(swing, rng.uniform(-3, 12), rng.uniform(0, 15), swing + 88, rng.uniform(-50, 15))
    return rng.uniform(-5, 45), down, down if rng.random() < 0.5 else _planted(rng, 85, rng.uniform(70, 115), 5)


def _bending(rng: np.random.Generator) -> Legs:
    return rng.uniform(20, 80), *(_standing if rng.random() < 0.7 else _stepping)(rng)[1:]


def _leaping(rng: np.random.Generator) -> Legs:
    return rng.uniform(-10, 20), _free(rng), _free(rng)


_STANCE_SAMPLERS = {
    "standing": _standing,
    "stepping": _stepping,
    "balancing": _balancing,
    "crouching": _crouching,
    "sitting": _sitting,
    "kneeling": _kneeling,
    "bending": _bending,
    "leaping": _leaping,
}
STANCES = ("standing", "stepping", "sitting", "balancing", "crouching", "standing", "bending", "kneeling", "leaping")
"""Standing is there twice, as most scanned people stand."""
