"""Natural poses as anatomical angles, in degrees. An angle means the same on the left and on the right."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Arm:
    elevation: float = 45.0
    """0 hangs down, 90 is level, 180 points up."""
    heading: float = 0.0
    """The way that the arm is lifted: 0 sideways, 90 forwards."""
    twist: float = 0.0
    """About the upper arm, outwards."""
    elbow: float = 15.0
    """0 is straight."""
    pronation: float = 0.0
    wrist: float = 0.0
    """Towards the palm."""
    curl: float = 0.0
    """Of each finger joint, from an open hand."""


@dataclass(frozen=True)
class Leg:
    swing: float = 0.0
    """Of the thigh, forwards from the vertical."""
    spread: float = 0.0
    """Outwards, from feet a little more than a hip's width apart."""
    turn: float = 0.0
    """Toes outwards."""
    knee: float = 0.0
    """0 is straight."""
    ankle: float = 0.0
    """Toes towards the shin."""


@dataclass(frozen=True)
class Bend:
    """Of the spine or the neck as a whole."""

    forward: float = 0.0
    sideways: float = 0.0
    twist: float = 0.0


@dataclass(frozen=True)
class Pose:
    """The defaults are an A-pose. Pairs are (left, right)."""

    arms: tuple[Arm, Arm] = (Arm(), Arm())
    legs: tuple[Leg, Leg] = (Leg(), Leg())
    lean: float = 0.0
    """Of the pelvis, forwards."""
    spine: Bend = Bend()
    neck: Bend = Bend()


def sample_pose(rng: np.random.Generator, stance: str) -> Pose:
    """One of `STANCES`, with the arms, spine and neck free. Nothing here keeps the limbs apart."""
    lean, first, second = _STANCE_SAMPLERS[stance](rng)
    arm = _sample_arm(rng)
    forward = rng.uniform(-8, 18)
    return Pose(
        arms=(arm, arm if rng.random() < 0.25 else _sample_arm(rng)),
        legs=(first, second) if rng.random() < 0.5 else (second, first),
        lean=lean,
        spine=Bend(forward, rng.triangular(-20, 0, 20), rng.triangular(-50, 0, 50)),
        # People who bend over still look ahead.
        neck=Bend(rng.uniform(-12, 15) - 0.4 * (lean + forward), rng.uniform(-10, 10), rng.triangular(-50, 0, 50)),
    )


def _sample_arm(rng: np.random.Generator) -> Arm:
    lowered, level, raised = (14, 40), (40, 105), (105, 155)
    elevation = rng.uniform(*(lowered, level, raised)[rng.choice(3, p=(0.4, 0.35, 0.25))])
    return Arm(
        elevation=elevation,
        # The shoulder reaches backwards only while it is low, and turns outwards as it rises.
        heading=rng.uniform(np.interp(elevation, (40, 130), (-35, 15)), 75),
        twist=rng.uniform(-25, 25) + np.interp(elevation, (60, 140), (0, 45)),
        elbow=rng.uniform(5, 35) if rng.random() < 0.45 else rng.uniform(35, 115),
        pronation=rng.uniform(-45, 35),
        wrist=rng.triangular(-30, 0, 30),
        curl=rng.uniform(-5, 12) if rng.random() < 0.55 else rng.uniform(20, 55),
    )


def _planted(rng: np.random.Generator, swing: float, knee: float, spread: float) -> Leg:
    """A leg whose sole stays level."""
    return Leg(swing, spread, rng.uniform(0, 18), knee, ankle=knee - swing)


def _standing(rng: np.random.Generator) -> tuple[float, Leg, Leg]:
    knee, spread = rng.uniform(0, 12), rng.uniform(-3, 12)
    return rng.uniform(-3, 8), _planted(rng, knee / 2, knee, spread), _planted(rng, knee / 2, knee, spread)


def _stepping(rng: np.random.Generator) -> tuple[float, Leg, Leg]:
    stride, spread = rng.uniform(10, 22), rng.uniform(-2, 4)
    front = _planted(rng, 1.6 * stride, rng.uniform(1.0, 1.8) * stride, spread)
    back = _planted(rng, -0.7 * stride, rng.uniform(0, 15), spread)
    return rng.uniform(3, 12), front, replace(back, ankle=back.ankle / 2)


def _balancing(rng: np.random.Generator) -> tuple[float, Leg, Leg]:
    lifted = Leg(rng.uniform(20, 75), rng.uniform(0, 20), rng.uniform(0, 15), rng.uniform(40, 100), -rng.uniform(0, 25))
    return rng.uniform(-5, 5), lifted, _planted(rng, 3, 6, -4)


def _crouching(rng: np.random.Generator) -> tuple[float, Leg, Leg]:
    depth, spread = rng.uniform(0.4, 1), rng.uniform(3, 14)
    return 25 * depth, _planted(rng, 70 * depth, 100 * depth, spread), _planted(rng, 70 * depth, 100 * depth, spread)


_STANCE_SAMPLERS = {"standing": _standing, "stepping": _stepping, "balancing": _balancing, "crouching": _crouching}
"""Each gives the lean of the pelvis and two legs."""
STANCES = tuple(_STANCE_SAMPLERS)
