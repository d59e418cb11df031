"""Hands as toys, robots and quick models have them: a slab with jointed sticks. Lengths are in centimetres."""

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.synthesize.hand_rig import DIGITS, FOREARM, WRIST, Skeleton
from meshcorr.synthesize.solids import Piece, Template, capsule, joined, lump, ramp

_X = np.eye(3)[0]
_WEB = 0.35  # of the first bone of a finger lies within the palm
_MIDDLE, _HALF_WIDTH = 0.3, 4.0


def puppet_skeleton(rng: np.random.Generator) -> Skeleton:
    """Flat, with the fingers side by side."""
    starts, ends = np.zeros((2, 21, 3))
    ends[FOREARM], ends[WRIST] = (0, -rng.uniform(2, 16), 0), (0, 10, 0)
    arch, sameness, length = rng.uniform(0, 1.2), rng.random(), rng.uniform(7, 12.5)
    lengths = length * (sameness + (1 - sameness) * np.array([0.9, 1, 0.92, 0.65])) * rng.normal(1, 0.04, 4)
    for bones, x, drop, size in zip(DIGITS[1:], (3.1, 1, -1, -3.1), (0.3, 0, 0.3, 1.3), lengths, strict=True):
        joints = np.array([_MIDDLE + x, 10 - arch * drop, 0]) + np.outer((0, 0.44, 0.74, 1), (0, size, 0))
        starts[bones], ends[bones] = joints[:-1], joints[1:]
        starts[bones[0] - 1], ends[bones[0] - 1] = joints[0] * (1, 0.3, 1), joints[0]
    root = np.array([rng.uniform(2.6, 4.2), rng.uniform(0.8, 4), rng.uniform(-1, 0)])
    joints = root + np.outer((0, 0.38, 0.72, 1), np.array([0.55, 0.66, -0.5]) * length * rng.uniform(0.8, 1.25))
    starts[DIGITS[0]], ends[DIGITS[0]] = joints[:-1], joints[1:]
    return Skeleton(starts, ends)


class Puppets:
    """Each piece is labelled by laying its like on the reference."""

    def __init__(self, neutral: Skeleton, template: Template, stub: float) -> None:
        """`stub` is the length of the reference's forearm."""
        starts, ends = neutral.starts.copy(), neutral.ends
        starts[DIGITS[1:, 0]] += _WEB * (ends - starts)[DIGITS[1:, 0]]
        self._template, self._stub = template, stub
        radii = {bone: (1.5, 1.2) if bone == DIGITS[0, 0] else (0.8, 0.8) for bone in DIGITS.ravel()}
        self._sticks = [template.places_near(capsule(starts[bone], ends[bone], radii[bone], _X)) for bone in radii]
        self._arm = template.places_near(capsule(np.array([0, 1.5, 0]), np.array([0, 1.5 - stub, 0]), (2.4, 2.4), _X))

    def posed(self, skeleton: Skeleton, maps: Floats, rng: np.random.Generator) -> tuple[Piece, Floats]:
        """Overlapping pieces, and their (V, 3) places on the reference."""
        radius, taper, (starts, ends) = rng.uniform(0.65, 1.2), rng.triangular(0, 0, 0.14), skeleton.moved(maps)
        thumb, thenar, pieces = rng.uniform(1, 1.35), rng.uniform(1, 1.6), []
        for digit, bones in enumerate(DIGITS):
            radii = radius * (1 - taper * np.arange(4)) * ((thenar * thumb, thumb, thumb, thumb) if digit == 0 else 1)
            for bone, *both in zip(bones, radii[:-1], radii[1:], strict=True):
                pieces.append(capsule(starts[bone], ends[bone], (both[0], both[1]), maps[bone, :, 0]))

        has_arm = rng.random() < 0.4
        slab = lump((0, 0, 0), (1, 1, 1), None, (rng.uniform(2.3, 7), rng.uniform(3.5, 9)), 4)
        x, y, z = slab.vertices.T
        knuckles = skeleton.starts[DIGITS[:0:-1, 0]]
        across = _MIDDLE + x * rng.uniform(3.9, 4.7) * (1 - rng.triangular(0, 0, 0.4) * ramp(y, 0.2, -1))
        along = (y + 1) / 2 * (np.interp(across, *knuckles.T[:2]) + 1.4) - 0.8
        palm = np.column_stack([across, along, z * (radius + rng.uniform(0.1, 0.9))])
        pieces.append(Piece(palm @ maps[WRIST, :, :3].T + maps[WRIST, :, 3], slab.faces))
        # Without a forearm, the end of the slab stands for the reference's.
        end = (not has_arm) * self._stub * ramp(y, -0.85, -1) * (1 - np.maximum(x**2, z**2)).clip(0)
        width = _HALF_WIDTH * (1 - 0.35 * ramp(y, 0, -1))
        like = np.column_stack([_MIDDLE + x * width, (y + 1) * (5.5 + 0.5 * x.clip(None, 0)) - end, 1.6 * z - 0.5])
        places = [*self._sticks, self._template.places_near(Piece(like, slab.faces))]
        if has_arm:
            arm = capsule(
                np.array([0, 1.5, 0]), skeleton.ends[FOREARM], (rng.uniform(1.8, 2.8), rng.uniform(1.8, 3.5)), _X
            )
            pieces.append(Piece(arm.vertices * (1.1, 1, rng.uniform(0.55, 0.9)), arm.faces))
            places.append(self._arm)
        return joined(pieces), np.vstack(places)
