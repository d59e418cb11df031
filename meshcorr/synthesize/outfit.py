"""Clothes and a face for the neutral body in its A-pose, as a colour for each point in space. Lengths are metres.

Left is orange and right is blue, and the front differs from the back, so a flipped map shows at a glance.
"""

from collections.abc import Mapping

import numpy as np

from meshcorr.core.arrays import Bools, Floats

SKIN = (224, 172, 138)
HAIR = (74, 48, 34)
LIPS = (178, 84, 84)
WHITE = (244, 242, 235)
INK = (38, 42, 56)
SHIRT = (190, 224, 204)
SHIRT_GRID = (24, 116, 100)
BADGE = (250, 200, 40)
TROUSERS = (66, 78, 108)
TROUSER_BANDS = (128, 142, 176)
LEFT_SIDE = (232, 96, 32)
RIGHT_SIDE = (36, 116, 220)


def paint_outfit(points: Floats, joints: Mapping[str, Floats]) -> Floats:
    """(P, 3) sRGB from 0 to 255 at the (P, 3) `points`, given each bone's (3,) joint."""
    x, y, z = points.T
    side_colours = np.where(x[:, None] > 0, LEFT_SIDE, RIGHT_SIDE)
    folded = np.column_stack([np.abs(x), y, z])  # Both halves are measured against the left joints.
    colours = np.full((len(points), 3), SKIN, np.uint8)

    shoulder, wrist, neck = joints["upperarm01.L"], joints["wrist.L"], joints["neck01"]
    arm_length = np.linalg.norm(wrist - shoulder)
    along_arm = (folded - shoulder) @ (wrist - shoulder) / arm_length
    waist, ankle = joints["spine04"][1], joints["foot.L"][1] + 0.02
    arm = (folded[:, 0] > shoulder[0] + 0.15 * (shoulder[1] - y) - 0.015) & (y > waist - 0.25)
    collar = neck[1] - 0.005 - 0.35 * (z - neck[2]) + 4 * x**2
    shirt = ~arm & (y > waist) & (y < collar)

    colours[shirt] = SHIRT
    colours[shirt & (_bands(x, 0.06, 0.009) | _bands(y, 0.06, 0.009))] = SHIRT_GRID
    colours[shirt & (z > shoulder[2]) & _oval(x, y - shoulder[1] + 0.07, 0.045, 0.045)] = BADGE
    colours[shirt & (z < shoulder[2]) & (np.abs(x) + np.abs(y - shoulder[1] + 0.13) < 0.08)] = INK

    sleeve = arm & (along_arm < arm_length - 0.025)
    colours[sleeve] = side_colours[sleeve]
    colours[sleeve & _bands(along_arm - 0.04, 0.07, 0.014)] = WHITE

    legs = ~arm & (y <= waist)
    colours[legs] = TROUSERS
    colours[legs & _bands(y, 0.1, 0.014)] = TROUSER_BANDS
    colours[legs & (y > waist - 0.035)] = HAIR
    colours[y < ankle] = side_colours[y < ankle]
    colours[y < 0.015] = WHITE

    head = ~arm & ~shirt & (y > waist)
    colours[head] = _paint_head(folded[head] - joints["eye.L"] * (0, 1, 1), joints["eye.L"][0])
    return colours


def _paint_head(points: Floats, eye_x: float) -> Floats:
    """`points` are folded onto the left half and measured from between the eyes."""
    x, y, z = points.T
    colours = np.full((len(points), 3), SKIN, np.uint8)
    colours[y > np.interp(z, (-0.15, -0.115, -0.095, -0.05, -0.01), (-0.06, -0.04, 0.02, 0.025, 0.062))] = HAIR
    for colour, shape in (
        (HAIR, _oval(x - eye_x - 0.002, y - 0.02 + 12 * (x - eye_x) ** 2, 0.021, 0.0035)),
        (INK, _oval(x - eye_x, y - 0.0005, 0.016, 0.0075)),
        (WHITE, _oval(x - eye_x, y, 0.0145, 0.006)),
        (INK, _oval(x - eye_x, y, 0.0055, 0.006)),
        (LIPS, _oval(x, y + 0.068 - 4 * x**2, 0.024, 0.008)),
        (HAIR, _oval(x, y + 0.068 - 4 * x**2, 0.023, 0.0012)),
    ):
        colours[shape & (z > -0.02)] = colour
    return colours


def _bands(position: Floats, period: float, width: float) -> Bools:
    return (position + width / 2) % period < width


def _oval(x: Floats, y: Floats, half_width: float, half_height: float) -> Bools:
    return np.hypot(x / half_width, y / half_height) < 1
