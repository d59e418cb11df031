"""The bones that all two-legged figures share."""

from typing import Any

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.synthesize.figures.bones import Skeleton, X, Y, Z, ends, unit, xyz
from meshcorr.synthesize.figures.characters.clothes import add_clothes
from meshcorr.synthesize.figures.characters.gear import add_gear
from meshcorr.synthesize.figures.characters.heads import add_head_extras
from meshcorr.synthesize.figures.characters.physiques import LIFELIKE, PHYSIQUES
from meshcorr.synthesize.figures.dice import Dice
from meshcorr.synthesize.figures.proportions import Sizes

_TRUNK = ("pelvis", "belly", "chest")


def character(dice: Dice) -> Skeleton:
    (physique, sizes), body = PHYSIQUES.draw(dice), Skeleton()
    has_stumps = dice.chance({"teddy": 0.75, "blocky": 0.5, "chibi": 0.15, "round": 0.15}.get(physique, 0.02))
    _trunk(body, sizes, dice)
    _head(body, sizes, dice, physique)
    _arms(body, sizes, dice, has_stumps)
    _legs(body, sizes, dice, has_stumps, dice.between(8, 38) if physique == "teddy" else dice.between(0, 9, 11))
    if dice.chance(0.9 if physique == "blocky" else 0.07):
        body.square_off(dice.between(0.35, 1))
    elif physique in ("teddy", "round") or dice.chance(0.5 if physique == "heavy" else 0.06):
        _paunch(body, sizes, dice, physique)
    if physique in LIFELIKE and sizes["head"] < 0.26 and sizes["leg"] > 1.5:
        _muscles(body, sizes, dice, physique)
    add_head_extras(body, dice, physique)
    if not dice.chance(0.7 if physique in ("teddy", "round") else 0.22):
        add_clothes(body, dice)
    add_gear(body, dice, physique)
    return body


def _trunk(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    hips, waist, chest, deep = sizes["hips"], sizes["waist"], sizes["chest"], min(sizes["deep"], 1.1)
    widths = (0.96 * hips, waist, 0.35 * waist + 0.65 * chest, chest)
    depths = [deep * width * dice.factor(0.05) for width in widths]
    depths[0] *= 0.93
    depths[3] *= 0.88
    wides = [width / depth for width, depth in zip(widths, depths, strict=True)]
    sway = dice.between(0, 0.05)
    points = (xyz(0, 0.07, -sway), xyz(0, 0.38, sway / 2), xyz(0, 0.63, sway / 2), xyz(0, 0.88, -sway / 2))
    box = dice.between(0, 0.25) if dice.chance(0.4) else 0
    for name, parent, (start, end), cap in (
        ("belly", None, (1, 2), 0.6),
        ("pelvis", "belly", (1, 0), dice.between(0.7, 1)),
        ("chest", "belly", (2, 3), dice.between(0.55, 0.9)),
    ):
        shape = {"wide": (wides[start], wides[end]), "caps": (0.6, cap), "across": X if end < start else -X}
        radii = (depths[start], depths[end])
        body.add(name, parent, points[start], points[end], radii, box=box, blend=0.003, swing=(4, 4, 3), **shape)


def _head(body: Skeleton, sizes: Sizes, dice: Dice, physique: str) -> None:
    head, throat = sizes["head"], min(sizes["throat"], 0.85 * sizes["head"])
    is_ball = head > 0.33 and dice.chance(0.95 if physique == "teddy" else 0.7)
    tall, jaw = (dice.between(0.85, 1.1), 1.0) if is_ball else (dice.between(1.08, 1.3), dice.between(0.62, 0.85))
    wide = dice.between(0.95, 1.2) if is_ball else dice.between(0.76, 0.9) + 0.5 * min(max(head - 0.22, 0), 0.25)
    top = body["chest"].end[1] + 0.75 * ends(body["chest"].radii)[1] * ends(body["chest"].caps)[1]
    chin = max(1, top - 0.03) + sizes["neck"] - (0.12 * head if is_ball else 0)
    ahead = dice.between(0, 0.08) + (dice.between(0, 0.25) if physique in ("brute", "ape", "round") else 0)
    nape = xyz(0, chin + 0.45 * head, ahead)
    shape = {"across": -X, "swing": (5, 6, 3)}
    body.add("neck", "chest", (0, 0.98, -0.04), nape, (1.12 * throat, throat), blend=0.012, **shape)
    low = xyz(0, chin + 0.85 * jaw * head, ahead + (1 - jaw) * head * 1.1 + 0.03)
    high = xyz(0, max(chin + (2 * tall - 0.92) * head, low[1] + 0.25 * head), ahead + 0.03)
    shape |= {"wide": (wide * dice.between(0.92, 1.1), wide), "caps": (0.85, 0.92), "swing": (6, 8, 4)}
    body.add("head", "neck", low, high, (jaw * head, head), box=dice.between(0, 0.3) * dice.chance(0.3), **shape)
    if not dice.chance(0.3 if is_ball else 0.1):
        size = min(head, 0.2 + 0.35 * head) * dice.size(0.13, 0.24, 0.2)
        root = (low + high) / 2 + (0.48 + 0.48 * jaw) * head * Z - 0.08 * head * Y
        tip = root + size * xyz(0, -0.6, dice.size(0.3, 1.1) * (4 if dice.chance(0.05) else 1))
        body.add("nose", "head", root + xyz(0, size, -0.5 * size), tip, (0.7 * size, size), blend=0.004)


def _arms(body: Skeleton, sizes: Sizes, dice: Dice, has_stumps: bool) -> None:
    biceps, length, chest = sizes["biceps"], sizes["arm"] * dice.factor(0.2 * has_stumps), sizes["chest"]
    wrist = biceps * dice.between(0.8, 1.1) if has_stumps else sizes["wrist"]
    shoulder = xyz(chest * dice.between(0.92, 1.1) + 0.02, 1.07 - 0.8 * biceps + dice.offset(0.03), -0.03)
    is_pegged = has_stumps and dice.chance(0.65)  # a toy's arm sticks out of its side, with no shoulder
    shoulder[1] -= dice.between(0, 0.2) * is_pegged
    # The wider the body is below the shoulder, the higher an arm must be held to stay clear of it.
    room = (shoulder[0] + 0.25 - max(sizes["waist"], 0.9 * sizes["hips"]) - biceps) / 0.2
    drop = np.radians(dice.between(0, 42, 25) * np.clip(room, 0.2, 1) * (not dice.chance(0.35)))
    drop -= np.radians(dice.between(0, 25)) * is_pegged
    if is_hanging := dice.chance(0.07):  # against its sides, and perhaps one piece with them
        shoulder[0] = max(chest, 0.92 * sizes["waist"], 0.85 * sizes["hips"]) + biceps * dice.between(0.3, 0.9)
        drop = np.radians(dice.between(68, 88))
    way = xyz(np.cos(drop), -np.sin(drop), 0)
    elbow = shoulder + length * dice.between(0.49, 0.56) * way - 0.02 * Z
    joint, hand = 0.5 * (biceps + wrist) * dice.between(0.85, 1.05), shoulder + length * way + 0.02 * Z
    limb, inner = {"across": Z, "blend": 0.003}, xyz(0.1, 1.02, -0.05)
    collar = (min(sizes["throat"], 1.3 * biceps), 0.9 * biceps)
    yoke = {"across": Z, "wide": 1.15, "blend": 0.015, "hidden": is_pegged}
    body.pair("collar", "chest", inner, shoulder, collar, swing=(0, 3, 3), **yoke)
    upper = {"bulge": dice.between(0, 0.14), "swing": (6, 5, 5), "across": Z, "blend": dice.size(0.003, 0.012)}
    body.pair("arm", "collar.L", shoulder, elbow, (1.1 * biceps, joint), **upper)
    roll = np.radians(dice.between(-20, 90) if dice.chance(0.25) else 0)
    across = np.cos(roll) * Z + np.sin(roll) * np.cross(Z, way)
    shape = {"wide": (1.05, 1 if has_stumps else 1.2), "bulge": dice.between(0, 0.2) * (not has_stumps)}
    body.pair("forearm", "arm.L", elbow, hand, (joint, 0.9 * wrist), swing=(8, 6, 3), **shape, **limb)
    _hands(body, dice, sizes["hand"], way, across, has_stumps)
    for name in ("collar", "arm", "forearm") if is_hanging else ():
        body.change(f"{name}.L", is_fixed=True)
        body.change(f"{name}.R", is_fixed=True)


def _hands(body: Skeleton, dice: Dice, length: float, way: Floats, across: Floats, has_stumps: bool) -> None:
    start, wrist, palmward = body["forearm.L"].end, ends(body["forearm.L"].radii)[1], np.cross(way, across)
    style = "stump" if has_stumps else dice.pick({"mitten": 4, "fingers": 4.5, "fist": 1.5})
    if style == "stump":
        depth, width, length = wrist * dice.between(0.95, 1.1), wrist * dice.between(1, 1.15), 0.6 * length
    else:
        width = max(length * dice.between(0.2, 0.28), 1.1 * wrist)
        depth = max(width * dice.between(0.34, 0.6), 0.6 * wrist) * (1.5 if style == "fist" else 1)
    knuckles = start + 0.48 * length * way
    shape = {"across": across, "blend": 0.003}
    palm = {"wide": (0.8 * width / max(depth, 0.8 * wrist), width / depth), "swing": (8, 5, 8)}
    body.pair(
        "palm", "forearm.L", start + 0.1 * length * way, knuckles, (max(depth, 0.8 * wrist), depth), **palm, **shape
    )
    curl = {"fist": 2.0, "stump": 0.0}.get(style, dice.between(0, 0.7, 0.1) ** 2)
    reach = (0.25 if style == "fist" else 0.46) * length * unit(way + curl * palmward)
    tip = depth * (1 if style == "stump" else 0.72)
    ending = {"caps": (1, dice.between(0.25, 1)), "wide": width / depth, "hidden": style == "fingers"}
    body.pair("fingers", "palm.L", knuckles, knuckles + reach, (depth, tip), swing=(0, 0, 8), **ending, **shape)
    if style == "fingers":
        count, spread = 4 if dice.chance(0.75) else 3, dice.between(0.1, 0.9)
        for number, place in enumerate(np.linspace(-0.75, 0.75, count)):
            root = knuckles + place * width * across
            end = root + (1.05 - 0.3 * (place - 0.15) ** 2) * reach + spread * place * width * across
            radii = (0.95 * width / count, 0.75 * width / count)
            body.pair(
                f"finger{number}", "fingers.L", root, end, radii, across=across, blend=0.001, follows=("fingers.L",)
            )
    if style != "stump" and not dice.chance(0.12):
        root = start + 0.2 * length * way + 0.5 * width * across
        out = dice.between(0.3, 1.1) * way + across + dice.between(0, 0.8) * palmward
        end = root + length * (0.22 if style == "fist" else dice.between(0.3, 0.42)) * unit(out)
        body.pair("thumb", "palm.L", root, end, (0.42 * width, 0.27 * width), across=palmward, blend=0.003)


def _legs(body: Skeleton, sizes: Sizes, dice: Dice, has_stumps: bool, splay: float) -> None:
    hips, length = sizes["hips"], sizes["leg"] * dice.factor(0.2 * has_stumps)
    thigh = min(sizes["thigh"], 0.62 * hips)
    ankle = thigh * dice.between(0.8, 1.1) if has_stumps else min(sizes["ankle"], thigh)
    hip = xyz(max((hips - thigh) * dice.between(0.75, 1.05), thigh * dice.between(0.92, 1.08)), 0, -0.01)
    hip[1] -= max(0.0, 0.7 * ends(body["pelvis"].radii)[1] - 0.22)
    way = xyz(np.sin(np.radians(splay)), -np.cos(np.radians(splay)), 0)
    knee = hip + length * dice.between(0.47, 0.54) * way + dice.between(0, 0.05) * Z
    low = hip + length * way - dice.between(0, 0.07) * Z
    joint = (0.4 * thigh + 0.6 * ankle) * dice.between(0.88, 1.05)
    shape: dict[str, Any] = {
        "bulge": dice.between(0, 0.12),
        "wide": dice.between(0.9, 1.02),
        "blend": dice.size(0.002, 0.008),
    }
    body.pair("thigh", "pelvis", hip, knee, (thigh, joint), swing=(4, 5, 2), **shape)
    calf = 0 if has_stumps else dice.between(0, 0.25)
    shape = {"bulge": calf, "wide": 0.95, "blend": 0.003, "caps": (1, 0.5)}
    body.pair("shin", "thigh.L", knee, low, (joint, ankle), swing=(4, 2, 1), **shape)
    if has_stumps:
        radius = ankle * dice.between(0.45, 0.9)
        heel, width = low + 0.3 * ankle * way, ankle * dice.between(0.95, 1.1)
        toe = heel + ankle * (0.6 if dice.chance(0.4) else 0.1) * Z
        shape = {"wide": width / radius, "caps": width / radius, "across": np.cross(Z, way)}
        body.pair("foot", "shin.L", heel, toe, radius, blend=0.004, **shape)
        return
    foot = max(sizes["foot"], 2.6 * ankle)
    radius = max(foot * dice.between(0.15, 0.21), 0.75 * ankle)
    width, tip = max(foot * dice.between(0.16, 0.24), 0.95 * ankle), radius * dice.between(0.45, 0.9)
    heel = low - 0.7 * radius * Y + (radius - 1.2 * ankle) * Z
    pitch = dice.between(0.2, 0.9) if dice.chance(0.1) else 0  # on high heels, or on tiptoe
    toe = heel + (foot - radius - tip) * unit((dice.between(0, 0.3), -pitch, 1)) - (radius - tip) * Y
    shape = {"wide": (max(0.8 * width, 0.9 * ankle) / radius, width / tip), "box": dice.between(0, 0.5), "blend": 0.01}
    body.pair("foot", "shin.L", heel, toe, (radius, tip), swing=(6, 6, 2), **shape)


def _paunch(body: Skeleton, sizes: Sizes, dice: Dice, physique: str) -> None:
    width = sizes["waist"] * dice.between(0.95, 1.15)
    depth, is_whole = width * min(sizes["deep"] * dice.between(0.95, 1.2), 1.1), physique in ("teddy", "round")
    at = xyz(0, dice.between(0.38, 0.5) if is_whole else 0.33, depth * dice.between(0, 0.15 if is_whole else 0.35))
    height = dice.between(0.7, 0.9) if is_whole else dice.between(0.38, 0.55)
    shape = {"wide": width / depth, "caps": height / depth, "blend": 0.012, "follows": _TRUNK}
    body.add("paunch", "belly", at, at - 0.02 * Y, depth, **shape)


def _muscles(body: Skeleton, sizes: Sizes, dice: Dice, physique: str) -> None:
    chest, pelvis = body["chest"], body["pelvis"]
    size = sizes["hips"] * dice.between(0.42, 0.56)
    seat = pelvis.end + xyz(0.4 * sizes["hips"], -0.07, size * dice.between(0.45, 0.8) - ends(pelvis.radii)[1] - 0.02)
    body.pair("seat", "pelvis", seat + 0.06 * Y, seat, size, follows=("pelvis", "thigh.L"))
    at = chest.start + xyz(0.45 * sizes["chest"], 0.1, 0.62 * ends(chest.radii)[0])
    if dice.chance(0.9 if physique == "woman" else 0.45 if physique != "man" else 0):
        size = dice.between(0.095, 0.15)
        body.pair("bust", "chest", at, at + size * xyz(0.2, -0.3, 0.7), (size, 0.85 * size), follows=_TRUNK)
    elif dice.chance(0.6):
        body.pair("pectoral", "chest", at + 0.08 * Y, at, dice.between(0.08, 0.11), wide=1.5, follows=_TRUNK)
    shin = body["shin.L"]
    radius = ends(shin.radii)[0]
    start, end = (shin.start + share * (shin.end - shin.start) - 0.3 * radius * Z for share in (0.25, 0.55))
    body.pair("calf", "shin.L", start, end, (0.92 * radius, 0.6 * radius), blend=0.006, follows=("shin.L",))
