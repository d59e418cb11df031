"""Garments, which are labelled as the body beneath them."""

from typing import Any

import numpy as np

from meshcorr.synthesize.figures.bones import Skeleton, Y, Z, ends, xyz
from meshcorr.synthesize.figures.dice import Dice

_TRUNK = ("pelvis", "belly", "chest")
_BELOW = (*_TRUNK, "thigh.L", "thigh.R", "shin.L", "shin.R")


def cover(
    body: Skeleton, name: str, under: str, span: tuple[float, float], ease: tuple[float, float], **shape: Any
) -> None:
    """Wrap the bone `under`, and its mirror image, between two shares of its length, with so much room at each."""
    bone = body[under]
    radii, wides = (np.interp(span, (0, 1), ends(pair)) for pair in (bone.radii, bone.wide))
    radii *= 1 + 4 * bone.bulge * np.multiply(span, np.subtract(1, span)).clip(0)
    start, end = (bone.start + share * (bone.end - bone.start) for share in span)
    # A hem is flat, but a garment that reaches a joint rounds over it.
    caps = (ends(bone.caps)[0] if span[0] == 0 else 0.2, ends(bone.caps)[1] if span[1] == 1 else 0.2)
    own = {"wide": (*(radii * wides + ease) / (radii + ease),), "caps": caps, "across": bone.across, "box": bone.box}
    own |= {"bulge": bone.bulge * (span[1] - span[0]) ** 2, "blend": 0.002}
    own["follows"] = (
        _TRUNK if under in _TRUNK else (under, *(other.name for other in body if other.parent == under))[:2]
    )
    (body.pair if under.endswith(".L") else body.add)(name, under, start, end, (*radii + ease,), **own | shape)


def add_clothes(body: Skeleton, dice: Dice) -> None:
    ease = dice.size(0.012, 0.06)
    if dice.chance(0.7):
        _top(body, dice, ease)
    if dice.chance(0.65):
        _tubes(body, dice, "trousers", ("thigh.L", "shin.L"), ease * dice.between(0.4, 1))
    if dice.chance(0.45):
        ease = dice.size(0.012, 0.06)
        cover(body, "boot", "shin.L", (dice.between(0.05, 0.85), 1), (ease * dice.between(1, 1.8), ease))
        cover(body, "shoe", "foot.L", (0, 1), (0.6 * ease, 0.8 * ease), box=dice.between(0.1, 0.6))
    if dice.chance(0.2):
        ease = dice.size(0.015, 0.08)
        cover(body, "cuff", "forearm.L", (dice.between(0.1, 0.75), 0.97), (ease, ease * dice.between(0.3, 1.2)))
    if dice.chance(0.3):
        low, ease = dice.between(0.2, 0.7), dice.between(0.025, 0.08)
        cover(body, "belt", "pelvis", (low, low + dice.between(0.1, 0.35)), (ease, ease), caps=0.1)
    if dice.chance(0.15):
        ease = dice.size(0.03, 0.14)
        cover(body, "scarf", "neck", (0.2, dice.between(0.35, 0.6)), (ease, ease), caps=0.4, follows=("neck", "chest"))
    if dice.chance(0.3):
        _skirt(body, dice)
    if dice.chance(0.11):
        _cape(body, dice)


def _top(body: Skeleton, dice: Dice, ease: float) -> None:
    chest, waist = ends(body["chest"].radii)[0], ends(body["belly"].radii)[0]
    hang = ease + max(0.0, chest - waist) * dice.between(0, 1)
    cover(body, "top_chest", "chest", (0, 1), (ease, 0.6 * ease))
    cover(body, "top_belly", "belly", (0, 1), (hang, ease))
    cover(body, "top_hem", "pelvis", (0, dice.between(0.3, 1.5)), (hang, ease * dice.between(0.7, 1.5)))
    if dice.chance(0.85):
        _tubes(body, dice, "sleeve", ("arm.L", "forearm.L"), ease * dice.between(0.5, 1))


def _tubes(body: Skeleton, dice: Dice, name: str, limb: tuple[str, str], ease: float) -> None:
    """Sleeves or trouser legs: short or long, and at times flared or puffed."""
    flare = dice.size(0.03, 0.14) if dice.chance(0.2) else dice.between(0, 0.03)
    puff = {"bulge": dice.between(0.15, 0.5)} if dice.chance(0.12) else {}
    if dice.chance(0.3):
        cover(body, name, limb[0], (0, dice.between(0.35, 0.95)), (0.5 * ease, ease + 0.6 * flare), **puff)
        return
    cover(body, name, limb[0], (0, 1), (0.5 * ease, ease + 0.4 * flare), **puff)
    cover(body, f"{name}_end", limb[1], (0, dice.between(0.6, 0.98)), (ease + 0.4 * flare, ease + flare), bulge=0)


def _skirt(body: Skeleton, dice: Dice) -> None:
    """A skirt, a robe or the tails of a coat, which are open in front."""
    pelvis, thigh, shin = body["pelvis"], body["thigh.L"], body["shin.L"]
    share = dice.between(0.12, 0.6) if dice.chance(0.65) else dice.between(0.6, 1.02)
    hem = thigh.start + share * (shin.end - thigh.start)
    depth = ends(pelvis.radii)[1] + 0.03
    width = ends(pelvis.wide)[1] * ends(pelvis.radii)[1] + 0.03
    flare = dice.size(0.03, 0.55) * (0.4 + share)
    hem_width = max(width, hem[0] + ends(thigh.radii)[1] + 0.05) + flare
    hem_depth = min(depth + flare * dice.between(0.7, 1.3), hem_width)
    shape: dict[str, Any] = {"wide": (width / depth, hem_width / hem_depth), "bulge": dice.between(0, 0.18)}
    shape |= {"caps": (0.9, 0.06), "blend": 0.002, "follows": _BELOW}
    if dice.chance(0.4):
        shape |= {"wall": 0.035, "cut": dice.between(0.2, 0.9) if dice.chance(0.5) else np.inf}
    body.add("skirt", "pelvis", pelvis.end + 0.1 * Y, xyz(0, hem[1], -0.02), (depth, hem_depth), **shape)


def _cape(body: Skeleton, dice: Dice) -> None:
    chest = body["chest"]
    depth, width = ends(chest.radii)[1] + 0.05, body["arm.L"].start[0] * dice.between(0.7, 1.05)
    low = max(ends(body[name].radii)[0] for name in _TRUNK) + dice.between(0.08, 0.4)
    hem = xyz(0, body["shin.L"].end[1] * dice.between(-0.15, 0.9), -dice.between(0, 0.25))
    shape = {"wide": (width / depth, dice.between(1.1, 1.7)), "caps": 0.8, "cut": dice.between(-0.5, 0.1)}
    wall = 0.04 if dice.chance(0.7) else 0
    body.add(
        "cape",
        "chest",
        chest.end - 0.02 * Z,
        hem,
        (depth, low),
        wall=wall,
        blend=0.004,
        follows=() if wall else _BELOW,
        **shape,
    )
