"""Armour, luggage, things held, tails and wings."""

from typing import Any

import numpy as np

from meshcorr.synthesize.figures.bones import Skeleton, X, Y, Z, ends, unit, xyz
from meshcorr.synthesize.figures.characters.clothes import cover
from meshcorr.synthesize.figures.dice import Dice

_TRUNK = ("pelvis", "belly", "chest")
_PROPS = {"blade": 4, "staff": 2, "shield": 2.5, "axe": 1.5, "box": 1.5}


def add_gear(body: Skeleton, dice: Dice, physique: str) -> None:
    is_toy = physique in ("teddy", "round")
    for add, chance in ((_armour, 0.16), (_pack, 0.12), (_pouches, 0.14), (_slung, 0.05), (_wings, 0.03)):
        if dice.chance(chance * (0.3 if is_toy else 1)):
            add(body, dice)
    if dice.chance(0.5 if is_toy else 0.08):
        _tail(body, dice, is_toy)
    if dice.chance({"chibi": 0.55, "dwarf": 0.35, "teddy": 0.02}.get(physique, 0.13)):
        for side in "LR":
            if dice.chance(0.7):
                _prop(body, dice, side, dice.between(1.1, 1.9) if physique == "chibi" else 1)


def _armour(body: Skeleton, dice: Dice) -> None:
    arm, box = body["arm.L"], dice.between(0, 0.7)
    if dice.chance(0.8):
        size = ends(arm.radii)[0] + dice.size(0.03, 0.16)
        start = arm.start + 0.3 * size * Y
        end = start + size * dice.between(0.3, 1.2) * arm.axes[0]
        shape = {"across": Z, "box": box, "cut": dice.between(0.2, 1), "follows": ("collar.L", "arm.L", "chest")}
        body.pair("pauldron", "arm.L", start, end, (size, 0.85 * size), blend=0.002, **shape)
    for under, span in (
        ("chest", (-0.3, 1.0)),
        ("arm.L", (0.35, 0.8)),
        ("forearm.L", (0.15, 0.85)),
        ("thigh.L", (0.3, 0.8)),
        ("shin.L", (-0.08, 0.12)),
        ("shin.L", (0.2, 0.85)),
    ):
        if dice.chance(0.55):
            ease = (dice.size(0.02, 0.09), dice.size(0.02, 0.07))
            cover(body, f"plate_{under[:-2]}_{span[0]}", under, span, ease, box=box)


def _pack(body: Skeleton, dice: Dice) -> None:
    depth, back = dice.size(0.1, 0.28), -ends(body["chest"].radii)[0]
    top, low = (xyz(0, height, back - 0.7 * depth) for height in (dice.between(0.7, 1.05), dice.between(0.25, 0.6)))
    shape = {"wide": dice.between(0.2, 0.38) / depth, "box": dice.between(0, 0.7), "caps": 0.7, "blend": 0.004}
    body.add("pack", "chest", top, low, depth, follows=_TRUNK, **shape)
    if dice.chance(0.3):
        roll = top + 0.8 * depth * Y
        body.add("roll", "chest", roll - 0.38 * X, roll + 0.38 * X, 0.11, across=Z, caps=0.3, follows=_TRUNK)


def _pouches(body: Skeleton, dice: Dice) -> None:
    pelvis = body["pelvis"]
    depth, wide = ends(pelvis.radii)[1], ends(pelvis.wide)[1]
    for number in range(int(dice.between(1, 4))):
        angle, size = dice.between(-np.pi, np.pi), dice.size(0.06, 0.15)
        at = pelvis.end + (depth + 0.5 * size) * xyz(wide * np.sin(angle), 0, np.cos(angle)) + 0.1 * Y
        end = at - dice.size(0.05, 0.4) * Y
        body.add(
            f"pouch{number}", "pelvis", at, end, size, box=0.5, blend=0.002, follows=(*_TRUNK, "thigh.L", "thigh.R")
        )


def _slung(body: Skeleton, dice: Dice) -> None:
    """A sword or a quiver across the back."""
    at, way = xyz(0, 0.65, -ends(body["chest"].radii)[0] - 0.03), unit((dice.between(-0.8, 0.8), 1, 0))
    start, end = at + dice.between(0.4, 0.9) * way, at - dice.between(0.4, 1.2) * way
    body.add("slung", "chest", start, end, dice.size(0.035, 0.1), wide=dice.between(1, 2), blend=0.003)


def _wings(body: Skeleton, dice: Dice) -> None:
    at = xyz(0.12, 0.8, -0.9 * ends(body["chest"].radii)[0])
    end = at + dice.size(0.5, 1.6) * unit((1, dice.between(-0.4, 0.8), -dice.between(0.4, 1)))
    body.pair("wing", "chest", at, end, 0.03, wide=(3, dice.between(4, 12)), caps=(1, 5), across=Y, bulge=0.5)


def _tail(body: Skeleton, dice: Dice, is_toy: bool) -> None:
    root = body["pelvis"].end - 0.9 * ends(body["pelvis"].radii)[1] * Z
    if dice.chance(0.8 if is_toy else 0.15):
        size = dice.size(0.08, 0.24)
        body.add("tail", "pelvis", root, root - size * Z, size)
        return
    thick = dice.size(0.04, 0.22)
    way, radii = (0, dice.between(-0.8, 0.2), -1), (thick, thick * dice.size(0.2, 1.3))
    body.strand("tail", "pelvis", root, way, dice.between(-0.1, 0.5) * Y, dice.size(0.6, 2), radii, swing=(10, 12, 0))


def _prop(body: Skeleton, dice: Dice, side: str, size: float) -> None:
    palm, style, name = body[f"palm.{side}"], dice.pick(_PROPS), f"prop_{side}"
    (along, palmward, _), grip = palm.axes, palm.end
    way = unit(palm.across + dice.between(-0.1, 1.2) * dice.chance(0.4) * along)
    shape: dict[str, Any] = {"across": np.cross(way, palmward), "blend": 0.003}
    if style == "shield":
        radius, back = size * dice.size(0.3, 0.65), -palmward if dice.chance(0.6) else along
        at = grip + (ends(palm.radii)[1] + 0.02) * back
        shape = {"across": palm.across, "caps": dice.between(0.08, 0.22), "wide": dice.between(0.7, 1.3)}
        body.add(name, palm.name, at, at + 0.02 * back, radius, box=dice.between(0, 0.6), blend=0.003, **shape)
    elif style == "box":
        radius = size * dice.size(0.07, 0.22)
        end = grip + size * dice.size(0.2, 0.9) * (along if dice.chance(0.6) else way)
        body.add(name, palm.name, grip, end, radius, across=palmward, wide=dice.between(0.5, 1), box=0.7, blend=0.003)
    else:
        length = dice.size(0.7, 2) * size**0.5
        start, end = grip - (length if style == "staff" else 0.25) * way, grip + length * way
        wide = (1.0, 1.0) if style != "blade" else (dice.between(1.5, 4), dice.between(1, 3))
        body.add(name, palm.name, start, end, size * dice.size(0.025, 0.045), wide=wide, **shape)
        if style == "blade":
            guard, arm = grip + 0.2 * way, size * dice.between(0.1, 0.25) * shape["across"]
            body.add(f"{name}_guard", name, guard - arm, guard + arm, 0.04 * size, across=way, blend=0.002)
        elif style == "axe" or dice.chance(0.5):
            radius, blade = size * dice.size(0.06, 0.14), dice.between(1, 3.5) if style == "axe" else 1
            body.add(f"{name}_head", name, end - 0.2 * way, end, radius, wide=blade, box=dice.between(0, 0.6), **shape)
