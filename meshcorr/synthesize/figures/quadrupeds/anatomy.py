"""The bones that animals share, joint for joint: a horse's knee is a cat's wrist."""

from itertools import pairwise
from typing import Any

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.synthesize.figures.bones import Skeleton, X, Y, Z, ends, heading, unit, xyz
from meshcorr.synthesize.figures.dice import Dice
from meshcorr.synthesize.figures.proportions import Sizes
from meshcorr.synthesize.figures.quadrupeds.extras import add_extras
from meshcorr.synthesize.figures.quadrupeds.species import proportions

_TAIL_PROFILES = {
    "tapering": (1.15, 1, 0.9, 0.82, 0.75, 0.62),
    "pointed": (1.4, 1.05, 0.8, 0.58, 0.4, 0.22),
    "bushy": (0.7, 1.05, 1.45, 1.6, 1.35, 0.6),
    "tufted": (1.3, 0.9, 0.75, 0.75, 1.7, 1),
}
_USUAL_TAILS = {
    "bushy": ("wolf", "horse", "rabbit"),
    "tufted": ("cow", "donkey", "bison", "giraffe", "elephant"),
    "pointed": ("lizard", "sauropod", "rat", "hippo"),
}


def animal(dice: Dice) -> Skeleton:
    (species, sizes), body = proportions(dice), Skeleton()
    _trunk(body, sizes, dice)
    _neck(body, sizes, dice)
    _head(body, sizes, dice)
    if sizes["ear"] > 0.045 and not dice.chance(0.02):
        _ears(body, sizes, dice, species)
    sprawl = dice.between(35, 70) if species in ("lizard", "tortoise") else 0
    _forelegs(body, sizes, dice, sprawl)
    _hind_legs(body, sizes, dice, sprawl)
    if not sprawl and dice.chance(0.05):
        _stand_close(body, dice.pick({"fore": 1, "hind": 1}), sizes["limb"])
    if not dice.chance(0.03):
        _tail(body, sizes, dice, species)
    if dice.chance(0.07):
        body.square_off(dice.between(0.3, 1))
    add_extras(body, sizes, dice, species)
    return body


def _trunk(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    chest, rump, wide, slope = sizes["chest"], sizes["rump"], sizes["wide"], sizes["slope"]
    waist = float(np.clip(sizes["waist"], 0.35 * (chest + rump), 0.65 * (chest + rump)))
    ribs, sag = max(0.6 * chest + 0.4 * waist, 0.97 * waist), dice.offset(0.022)
    # The back stays level, so it is the belly that hangs or is tucked up.
    back = 0.5 * (chest + rump) - 0.01 + sag
    hips, shoulders = (0, 0.3 * (chest - rump), -0.5), (0, slope, 0.46)
    loin, middle = (0, slope / 3 + 0.85 * (back - waist), -0.19), (0, 0.6 * slope + 0.85 * (back - ribs), 0.16)
    widths = [wide * dice.factor(0.06) * share for share in (1.05, 1.04, 1, 0.85)]
    shape = {"blend": 0.004, "box": dice.between(0, 0.25, 0) if dice.chance(0.4) else 0.0}
    body.add("belly", None, loin, middle, (waist, ribs), wide=(widths[1], widths[2]), caps=0.7, **shape)
    for name, start, end, radii, width, cap in (
        ("pelvis", loin, hips, (waist, rump), (widths[1], widths[0]), dice.between(0.6, 0.95)),
        ("chest", middle, shoulders, (ribs, chest), (widths[2], widths[3]), dice.between(0.6, 0.9)),
    ):
        body.add(name, "belly", start, end, radii, wide=width, caps=(0.7, cap), swing=(7, 10, 5), **shape)


def _neck(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    chest, throat, rise = sizes["chest"], sizes["throat"], sizes["rise"]
    length, bend = max(sizes["neck"], 0.55 * chest + 0.7 * sizes["skull"]), dice.offset(12)
    if length > 0.9 and rise < 35:  # a camel's dips before it climbs
        bend += dice.between(0, 45)
    base = max(chest * dice.between(0.62, 0.85), 1.05 * throat)
    radii = [base, throat + 0.55 * (base - throat), throat + 0.2 * (base - throat), throat]
    at, parent = body["chest"].end + 0.6 * (chest - base) * Y, "chest"
    wide = dice.between(0.62, 0.95) * max(1, sizes["wide"])
    for number, (share, turn) in enumerate(((0.42, -bend), (0.29, 0.3 * bend), (0.29, bend))):
        end = at + share * length * heading(rise + turn)
        widths = (wide + (0.95 - wide) * 0.2 * number, wide + (0.95 - wide) * 0.2 * (number + 1))
        shape = {"wide": widths, "blend": 0.004 if number else 0.02, "swing": (10, 10, 5)}
        at, parent = end, body.add(f"neck{number}", parent, at, end, (radii[number], radii[number + 1]), **shape).name


def _head(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    skull, snout, length = sizes["skull"], sizes["snout"], sizes["muzzle"]
    ahead, up = heading(-sizes["droop"]), heading(90 - sizes["droop"])
    # Long faces are narrow, and short ones round.
    wide = float(np.clip(1.15 - 0.13 * length / skull, 0.72, 1.1)) * dice.factor(0.08) * max(1, sizes["wide"]) ** 0.6
    centre = body["neck2"].end
    brow = centre + 0.45 * skull * ahead
    body.add("skull", "neck2", centre - 0.1 * skull * ahead, brow, (skull, 0.92 * skull), wide=wide, swing=(13, 14, 10))
    stop = dice.between(0, 0.3) * skull
    nose = centre + max(length + 0.25 * skull, 1.25 * skull - 0.6 * snout) * ahead - stop * up
    root = snout + (0.85 * skull - snout) * dice.between(0.2, 0.85)
    shape = {"wide": (wide, dice.between(0.95, 1.35)), "caps": (1, dice.between(0.55, 1)), "box": dice.between(0, 0.25)}
    body.add("muzzle", "skull", brow - 0.6 * stop * up, nose, (root, 0.85 * snout), blend=0.012, **shape)
    gape = dice.between(14, 42) if dice.chance(0.2) else 0
    hinge = centre + 0.25 * skull * ahead - 0.5 * skull * up
    chin = nose - snout * (dice.between(0.1, 0.5) * ahead + 0.62 * up) - hinge
    chin = np.linalg.norm(chin) * heading(np.degrees(np.arctan2(chin[1], chin[2])) - gape)
    radii = (skull * dice.between(0.4, 0.55), 0.48 * snout)
    body.add("jaw", "skull", hinge, hinge + chin, radii, wide=(1.35 * wide, 1.5), blend=0.004)


def _ears(body: Skeleton, sizes: Sizes, dice: Dice, species: str) -> None:
    skull, length, up = sizes["skull"], sizes["ear"], heading(90 - 0.6 * sizes["droop"])
    is_fan = species == "elephant"
    if is_fan:
        lift, back = dice.between(-25, 5), dice.between(0.1, 1.3)
    elif dice.chance(0.45 if species in ("dog", "hound", "dachshund") else 0.06):
        lift, back = dice.between(-65, -25), dice.between(-0.2, 0.2)
    elif species in ("cow", "bison", "sheep", "giraffe") or dice.chance(0.12):
        lift, back = dice.between(-10, 35), dice.between(-0.1, 0.5)
    else:
        lift, back = dice.between(40, 80), dice.between(-0.25, 0.5, 0.1)
    seat, lift = np.radians(np.clip(30 + 0.33 * lift, 22, 60) + dice.offset(5)), np.radians(lift)
    bone = body["skull"]
    root = bone.start + 0.88 * skull * (np.cos(seat) * ends(bone.wide)[0] * X + np.sin(seat) * up)
    along = unit(np.cos(lift) * X + np.sin(lift) * Y - back * Z)
    width, is_round = 0.5 * length * sizes["leaf"], is_fan or sizes["leaf"] > 0.85 or dice.chance(0.15)
    depth = max(0.014, width * (0.07 if is_fan else dice.between(0.25, 0.65)))
    widths = (0.6 * width, 0.9 * width) if is_round else (width * dice.between(0.55, 1), 0.3 * width)
    end = root + max(length - 0.7 * widths[1], 0.4 * length) * along
    facing = Z + (0.7 * np.sin(lift) + 0.8 * back) * X
    shape: dict[str, Any] = {
        "wide": (widths[0] / depth, widths[1] / (0.6 * depth)),
        "caps": (1, widths[1] / (0.6 * depth)),
    }
    shape |= {"across": np.cross(facing, along), "bulge": dice.between(0.05, 0.45), "blend": 0.006}
    body.pair("ear", "skull", root, end, (depth, 0.6 * depth), swing=(12, 12, 10), **shape)


def _forelegs(body: Skeleton, sizes: Sizes, dice: Dice, sprawl: float) -> None:
    chest, limb, leg, crouch = sizes["chest"], sizes["limb"], sizes["leg"], sizes["crouch"]
    aside = max(chest * sizes["wide"] * dice.between(0.5, 0.68), 1.45 * limb + 0.018)
    top = body["chest"].end + xyz(0.85 * aside, 0.25 * chest, dice.between(0, 0.08))
    elbow = body["chest"].end + xyz(aside, -0.88 * chest, top[2] - 0.46 - 0.06 * crouch)
    thick = max(min(limb * dice.between(1.35, 1.8) + 0.012, limb + 0.05), chest * dice.between(0.15, 0.33))
    radii = (max(chest * dice.between(0.42, 0.6), 1.1 * thick), thick)
    _leg(body, sizes, dice, "fore", np.array([top, elbow]), radii, leg, sizes["cannon"], (0.02, 0.03), sprawl)


def _hind_legs(body: Skeleton, sizes: Sizes, dice: Dice, sprawl: float) -> None:
    rump, limb, crouch, hips = sizes["rump"], sizes["limb"], sizes["crouch"], body["pelvis"].end
    aside = max(rump * sizes["wide"] * dice.between(0.58, 0.75), 1.5 * limb + 0.022)
    ground = min(0.0, sizes["slope"] / 2) - 0.88 * sizes["chest"] - sizes["leg"] + max(0.0, sizes["slope"] / 3)
    drop = min(max(0.98 * rump, 0.34 * (hips[1] - ground)), 0.7 * (hips[1] - ground))
    top = hips + xyz(0.8 * aside, 0.12 * rump, dice.between(-0.04, 0.03))
    knee = hips + xyz(aside, -drop, 0.085 * crouch)
    thick = max(min(limb * dice.between(1.5, 2.1) + 0.025, limb + 0.085), rump * dice.between(0.3, 0.62))
    radii = (max(rump * dice.between(0.68, 0.9), 1.1 * thick), thick)
    height, share = knee[1] - ground, min(0.16 + 0.85 * sizes["cannon"], 1.6 * sizes["cannon"])
    back = -crouch * dice.between(0.24, 0.4)
    _leg(body, sizes, dice, "hind", np.array([top, knee]), radii, height, share, (back, back + 0.05 * crouch), sprawl)


def _leg(
    body: Skeleton,
    sizes: Sizes,
    dice: Dice,
    name: str,
    upper: Floats,
    radii: tuple[float, float],
    height: float,
    share: float,
    leans: tuple[float, float],
    sprawl: float,
) -> None:
    """`upper` holds the two ends of the top bone, which has `radii` and ends at `height`.

    The wrist or hock has a `share` of that height. It and the fetlock lie ahead by their `leans` times the height.
    """
    limb, (top, knee), turn = sizes["limb"], upper, np.radians(sprawl)
    knee = knee + np.sin(turn) * xyz(0.2, 0.6 * (top[1] - knee[1]), 0)
    toe_radius = limb * dice.between(0.95, 1.25)
    ankle = min(max(0.3 * share * height, 1.35 * toe_radius), 0.75 * share * height + 0.3 * toe_radius)
    splay, reach = dice.between(-0.01, 0.06, 0.05) * height, min(height, 0.7)
    middle = knee + xyz(
        0.6 * splay,
        min(max(share * height, ankle + 0.6 * limb) - height, -0.3 * height),
        leans[0] * reach,
    )
    low = knee + xyz(splay, min(ankle - height, middle[1] - knee[1] - 0.4 * limb), leans[1] * reach)
    toe = low + xyz(0, min(0.75 * toe_radius - ankle, -0.2 * limb), (0.1 + sizes["paw"]) * limb)
    joint, is_hoofed = limb * dice.between(1.02, 1.3), sizes["paw"] < 1
    parent, flat = "chest" if name == "fore" else "pelvis", dice.between(0.5, 0.8)
    lean = min(1.0, (limb * dice.between(1.05, 1.4) + 0.012) / radii[1])
    shape = {"wide": (flat, lean), "across": (np.cos(turn), np.sin(turn), 0), "bulge": dice.between(0, 0.12)}
    body.pair(f"{name}0", parent, top, knee, radii, blend=dice.size(0.006, 0.025), swing=(13, 4, 4), **shape)
    shape = {"wide": (lean, 0.88), "bulge": dice.between(-0.22, 0.04), "blend": 0.004}
    body.pair(f"{name}1", f"{name}0.L", knee, middle, (radii[1], joint), swing=(12, 3, 3), **shape)
    shape = {"wide": (0.88, 0.98), "bulge": dice.between(-0.25 if is_hoofed else -0.1, 0), "blend": 0.002}
    body.pair(f"{name}2", f"{name}1.L", middle, low, (joint, 1.03 * limb), swing=(14, 2, 2), **shape)
    sole = dice.between(0.3, 0.8) if is_hoofed else 1.0
    shape = {"wide": (1, dice.between(1, 1.15 if is_hoofed else 1.45)), "caps": (1, sole), "blend": 0.003}
    radii = (0.95 * limb, toe_radius * (1.1 if is_hoofed else 0.85))
    toe = toe - 0.55 * (1 - sole) * toe_radius * Y
    body.pair(f"{name}3", f"{name}2.L", low, toe, radii, swing=(18, 5, 3), **shape)


def _stand_close(body: Skeleton, leg: str, limb: float) -> None:
    """Draw a pair of legs in until they touch, as an ornament's do, and keep them still."""
    knee = body[f"{leg}0.L"].end
    narrowing = np.linspace(1, min(1, 0.9 * limb / knee[0]), 3)
    for joint, (start, end) in enumerate(pairwise([1, *narrowing[1:], narrowing[2], narrowing[2]])):
        for side in "LR":
            bone = body[f"{leg}{joint}.{side}"]
            ends_at = {"start": bone.start * (start, 1, 1), "end": bone.end * (end, 1, 1)}
            body.change(bone.name, is_fixed=True, **ends_at)


def _tail(body: Skeleton, sizes: Sizes, dice: Dice, species: str) -> None:
    style = next((style for style, owners in _USUAL_TAILS.items() if species in owners), "tapering")
    if dice.chance(0.3):
        style = dice.pick(dict.fromkeys(_TAIL_PROFILES, 1.0))
    pelvis, rump = body["pelvis"], sizes["rump"]
    radii = np.minimum(sizes["dock"] * np.array(_TAIL_PROFILES[style]), 0.85 * rump)
    seat = np.radians(dice.between(25, 48) * (1 - radii[0] / rump))
    at = pelvis.end + (rump - 0.5 * radii[0]) * (np.sin(seat) * Y - ends(pelvis.caps)[1] * np.cos(seat) * Z)
    parent, wide = "pelvis", dice.between(0.6, 1.1, 1) if style == "bushy" else 1.0
    # Some tails hang against the buttocks, and are one piece with them.
    slopes = np.linspace(dice.between(205, 240), dice.between(255, 275), 5) if dice.chance(0.2) else np.full(5, 190)
    for number, (pair, slope) in enumerate(zip(pairwise(radii), slopes, strict=True)):
        end = at + sizes["tail"] / 5 * heading(slope + (12 if number and slopes[0] > 190 else 0))
        shape = {"wide": wide, "blend": 0.001 if number else 0.012, "swing": (13, 13, 0)}
        at, parent = end, body.add(f"tail{number}", parent, at, end, pair, **shape).name
