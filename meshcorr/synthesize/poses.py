"""Poses as anatomical angles, in degrees. An angle means the same on the left and on the right."""

from dataclasses import dataclass, is_dataclass, replace
from typing import Any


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
    fan: float = 0.0
    """Between neighbouring fingers, from a relaxed hand."""
    deviation: float = 0.0
    """Of the wrist, in the plane of the palm."""
    shrug: float = 0.0
    """Of the shoulder, upwards, beyond what lifting the arm needs."""
    hunch: float = 0.0
    """Of the shoulder, forwards."""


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
    twist: float = 0.0
    """About the thigh, outwards."""
    roll: float = 0.0
    """Of the sole, inwards."""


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


def between(first: Any, second: Any, share: float) -> Any:
    """The pose, or part of one, that lies `share` of the way from `first` to `second`."""
    if isinstance(first, tuple):
        return tuple(between(one, other, share) for one, other in zip(first, second, strict=True))
    if is_dataclass(first) and not isinstance(first, type):
        return replace(first, **{key: between(value, vars(second)[key], share) for key, value in vars(first).items()})
    return first + share * (second - first)
