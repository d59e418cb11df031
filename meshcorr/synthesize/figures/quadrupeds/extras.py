"""What only some animals have. The template lacks it, so it takes the labels of what it covers or grows from."""

import numpy as np

from meshcorr.synthesize.figures.bones import Skeleton, X, Y, Z, ends, heading, unit, xyz
from meshcorr.synthesize.figures.dice import Dice
from meshcorr.synthesize.figures.proportions import Sizes

_TRUNK = ("pelvis", "belly", "chest")
_NECK = ("chest", "neck0", "neck1", "neck2", "skull")


def add_extras(body: Skeleton, sizes: Sizes, dice: Dice, species: str) -> None:
    """Each is usual on its own species, and turns up on any other now and then."""
    for add, otherwise, usual in (
        (_face, 0.7, {}),
        (_bony_points, 0.2, {"cow": 0.7, "horse": 0.4, "donkey": 0.5, "camel": 0.6}),
        (_horns, 0.04, {"cow": 0.7, "bison": 0.9, "sheep": 0.6, "giraffe": 0.9, "deer": 0.3, "sauropod": 0.2}),
        (_antlers, 0.01, {"deer": 0.45}),
        (_nose_horns, 0.015, {"rhino": 0.95}),
        (_proboscis, 0.01, {"elephant": 1}),
        (_tusks, 0.01, {"elephant": 0.7, "pig": 0.3}),
        (_crest, 0.05, {"horse": 0.6, "donkey": 0.6, "giraffe": 0.5, "pig": 0.2}),
        (_ruff, 0.04, {"lion": 0.35, "wolf": 0.25, "bison": 0.6}),
        (_humps, 0.03, {"camel": 1, "bison": 0.7, "bear": 0.3, "cow": 0.15}),
        (_udder, 0.06, {"cow": 0.6, "sheep": 0.2}),
        (_dewlap, 0.04, {"cow": 0.5, "bison": 0.7, "sheep": 0.3}),
        (_coat, 0.03, {"sheep": 0.5, "tortoise": 1, "llama": 0.3}),
        (_spines, 0.015, {"lizard": 0.4, "sauropod": 0.35}),
        (_harness, 0.04, {"horse": 0.12, "dog": 0.15, "camel": 0.2}),
        (_toes, 0.1, {"lizard": 0.8, "rat": 0.6}),
        (_wings, 0.012, {}),
    ):
        if dice.chance(usual.get(species, otherwise)):
            add(body, sizes, dice)


def _face(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    skull, muzzle, radius, snout = body["skull"], body["muzzle"], sizes["skull"], sizes["snout"]
    (ahead, up, _), width, on_skull = skull.axes, ends(skull.wide)[0], {"follows": ("skull", "muzzle", "jaw")}
    eye = skull.end + radius * (0.35 * ahead + 0.42 * up + 0.62 * width * X)
    if dice.chance(0.5):
        body.pair("brow", "skull", eye, eye - 0.2 * radius * ahead, radius * dice.between(0.2, 0.33), **on_skull)
    else:
        eye = eye + 0.22 * radius * unit(X + 0.6 * ahead)
        body.pair("socket", "skull", eye, eye + 0.1 * radius * ahead, 0.2 * radius, carves=True, blend=0.005)
    if dice.chance(0.5):
        cheek = skull.start + radius * (0.5 * width * X - 0.3 * up)
        size = radius * dice.between(0.42, 0.62)
        body.pair("cheek", "skull", cheek, cheek + 0.4 * radius * ahead, size, **on_skull)
    if dice.chance(0.5):
        tip = muzzle.end + snout * (0.4 * up + 0.4 * ends(muzzle.caps)[1] * ahead)
        size = snout * dice.between(0.3, 0.5)
        body.add("nose", "muzzle", tip, tip + 0.1 * snout * ahead, size, wide=1.4, blend=0.003, **on_skull)


def _bony_points(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    rump, chest, limb, wide = sizes["rump"], sizes["chest"], sizes["limb"], sizes["wide"]
    shape = {"blend": 0.02, "follows": (*_TRUNK, "hind0.L")}
    hip = body["pelvis"].end + rump * xyz(0.55 * wide, 0.62, 0.4)
    pin = body["pelvis"].end + rump * xyz(0.25, 0.5, -0.5)
    body.pair("hip", "pelvis", hip, pin, rump * dice.between(0.18, 0.3), **shape)
    withers = body["chest"].end + chest * dice.between(0.65, 0.85) * Y
    body.add("withers", "chest", withers, withers - (0, 0.05, 0.25), 0.3 * chest, wide=0.6, blend=0.02, follows=_TRUNK)
    hock = body["hind2.L"].start
    shape = {"blend": 0.006, "follows": ("hind1.L", "hind2.L")}
    body.pair("hock", "hind1.L", hock, hock + limb * xyz(0, 0.9, -0.9), 0.6 * limb, **shape)


def _horns(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    skull, radius = body["skull"], sizes["skull"]
    at = skull.start + radius * (0.25 * skull.axes[0] + 0.72 * skull.axes[1] + dice.between(0.25, 0.55) * X)
    way = unit((dice.between(0.1, 1.6), dice.between(0.2, 1), dice.between(-0.7, 0.4)))
    bend = xyz(dice.between(-0.5, 0.1), dice.between(-0.5, 0.6), dice.between(-0.5, 0.5))
    body.strand("horn.L", "skull", at, way, bend, radius * dice.size(0.7, 4), (radius * dice.size(0.14, 0.36), 0.012))


def _antlers(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    skull, radius, length = body["skull"], sizes["skull"], dice.size(0.35, 0.9)
    at = skull.start + radius * (0.2 * skull.axes[0] + 0.75 * skull.axes[1] + 0.4 * X)
    way = unit((dice.between(0.5, 1.3), 1, dice.between(-0.8, 0)))
    beam = body.strand("antler.L", "skull", at, way, (-0.12, 0.15, 0.15), length, (0.024, 0.015))
    for number, bone in enumerate(beam):
        tine = unit((dice.between(-0.1, 0.6), dice.between(0.2, 1), dice.between(0.2, 1)))
        end, wide = bone.end + length * dice.between(0.15, 0.35) * tine, 3.5 if dice.chance(0.1) else 1
        body.pair(f"tine{number}", bone.name, bone.end, end, (0.017, 0.011), wide=wide, blend=0.003)


def _nose_horns(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    muzzle = body["muzzle"]
    for number, share in enumerate((0.95, 0.35) if dice.chance(0.6) else (dice.between(0, 1),)):
        at = muzzle.start + share * (muzzle.end - muzzle.start) + 0.6 * sizes["snout"] * muzzle.axes[1]
        length = sizes["skull"] * dice.between(1, 2.2) / (1 + 0.7 * number)
        way, radii = muzzle.axes[1] + 0.3 * muzzle.axes[0], (0.5 * sizes["snout"], 0.012)
        body.strand(f"nose_horn{number}", "muzzle", at, way, -0.15 * muzzle.axes[0], length, radii)


def _proboscis(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    muzzle, snout = body["muzzle"], sizes["snout"]
    bend = heading(90 - sizes["droop"]) * dice.between(-0.2, 0.7) + (0.3 * Y if dice.chance(0.3) else 0)
    length, radii = sizes["skull"] * dice.between(2, 4.2), (0.9 * snout, snout * dice.between(0.3, 0.5))
    body.strand("proboscis", "muzzle", muzzle.end, muzzle.axes[0], bend, length, radii, swing=(16, 8, 0))


def _tusks(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    muzzle, radius = body["muzzle"], sizes["skull"]
    at = muzzle.end + sizes["snout"] * (0.8 * X - 0.4 * muzzle.axes[1] - 0.5 * muzzle.axes[0])
    way, length = muzzle.axes[0] + 0.45 * X, radius * dice.size(0.6, 2.4)
    body.strand("tusk.L", "muzzle", at, way, (-0.08, 0.3, 0.3), length, (0.13 * radius, 0.012))


def _crest(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    """A mane that stands, or falls to one side."""
    height, width, side = dice.size(0.04, 0.12), dice.size(0.018, 0.05), dice.offset(0.04) * dice.chance(0.5)
    for name in ("neck0", "neck1", "neck2"):
        bone = body[name]
        start, end = (
            at + 0.9 * radius * bone.axes[1] + side * X
            for at, radius in zip((bone.start, bone.end), ends(bone.radii), strict=True)
        )
        body.add(f"crest_{name}", name, start, end, height, wide=width / height, blend=0.004, follows=_NECK)


def _ruff(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    radii = (sizes["chest"] * dice.between(0.8, 1.12), sizes["skull"] * dice.between(1.1, 1.65))
    start, end = body["neck0"].start + 0.1 * body["neck0"].axes[0], body["neck2"].end - 0.04 * Y
    shape = {"wide": 0.9, "caps": (0.8, 0.45), "bulge": dice.between(0, 0.15), "blend": dice.size(0.003, 0.02)}
    body.add("ruff", "neck1", start, end, radii, follows=_NECK, **shape)


def _humps(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    places = {"one": (0.02,), "two": (-0.28, 0.27), "withers": (0.38,)}
    for number, place in enumerate(places[dice.pick(dict.fromkeys(places, 1.0))]):
        radius = sizes["chest"] * (dice.between(0.65, 0.95) if abs(place) < 0.1 else dice.between(0.42, 0.62))
        at = xyz(0, sizes["slope"] * (place + 0.5) + 0.45 * sizes["chest"], place)
        top = at + sizes["chest"] * dice.between(0.3, 0.75) * Y
        body.add(f"hump{number}", "belly", at, top, (radius, 0.6 * radius), wide=0.7, blend=0.025, follows=_TRUNK)


def _udder(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    at, radius = body["belly"].start - (0, 0.8 * sizes["waist"], dice.between(0, 0.14)), dice.size(0.04, 0.14)
    body.add("udder", "pelvis", at, at - 0.6 * radius * Y, radius, wide=0.85, follows=("pelvis",))
    for number, ahead in enumerate((-0.45, 0.45) if radius > 0.09 else ()):
        teat = at + radius * xyz(0.35, -1.2, ahead)
        body.pair(f"teat{number}", "udder", teat, teat - 0.07 * Y, 0.014, blend=0.003)


def _dewlap(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    if dice.chance(0.3):
        chin = body["jaw"].end - 0.05 * Z
        body.add("beard", "jaw", chin, chin - dice.between(0.08, 0.18) * Y, (0.04, 0.015))
        return
    start = body["chest"].end + sizes["chest"] * xyz(0, -0.6, 0.45)
    end = body["neck2"].start - 0.8 * sizes["throat"] * body["neck2"].axes[1]
    body.add("dewlap", "neck0", start, end, (dice.between(0.1, 0.17), 0.07), wide=0.4, blend=0.02, follows=_NECK)


def _coat(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    """Wool, or a shell."""
    radius = max(sizes["chest"], sizes["rump"]) * dice.between(1, 1.25)
    lift = dice.between(-0.05, 0.2) * radius * Y
    shape = {"wide": max(sizes["wide"], 0.95), "bulge": dice.between(0, 0.2), "blend": 0.003, "caps": 0.85}
    follows = (*_TRUNK, "fore0.L", "fore0.R", "hind0.L", "hind0.R")
    start, end = 0.9 * body["pelvis"].end + lift, 0.9 * body["chest"].end + lift
    body.add("coat", "belly", start, end, radius, follows=follows, **shape)


def _spines(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    height, width = dice.size(0.06, 0.25), dice.size(0.035, 0.08)
    for name in ("neck1", "chest", "belly", "pelvis", "tail0", "tail1", "tail2"):
        for share in (0.25, 0.75) if name in body else ():
            bone = body[name]
            radius = float(np.interp(share, (0, 1), ends(bone.radii)))
            up = bone.axes[1] * np.sign(bone.axes[1, 1])
            at = bone.start + share * (bone.end - bone.start) + 0.85 * radius * up
            end = at + height * min(1, 0.4 + 2 * radius) * up
            body.add(f"spine_{name}_{share}", name, at, end, (width, 0.015), wide=0.4, blend=0.003)


def _harness(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    """A collar, or a saddle."""
    name = dice.pick({"neck2": 1, "belly": 1})
    bone, lift = body[name], (0.04 if name == "belly" else 0) * Y
    radius = ends(bone.radii)[0] + dice.between(0.015, 0.04)
    end = bone.end if name == "belly" else bone.start + 0.04 * bone.axes[0]
    shape = {"wide": ends(bone.wide)[0], "caps": 0.12, "blend": 0.001, "follows": (*_TRUNK, *_NECK[1:])}
    body.add("harness", name, bone.start + lift, end + lift, radius, **shape)


def _toes(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    length, spread = sizes["limb"] * dice.between(1, 2.2), dice.between(0.3, 0.9)
    for foot in ("fore3", "hind3"):
        at = body[f"{foot}.L"].end
        for number in (-1, 0, 1):
            end = at + length * unit((spread * number, -0.2, 1))
            start, radius = at + 0.6 * number * sizes["limb"] * X, 0.42 * sizes["limb"]
            body.pair(f"{foot}_toe{number}", f"{foot}.L", start, end, radius, blend=0.002, follows=(f"{foot}.L",))


def _wings(body: Skeleton, sizes: Sizes, dice: Dice) -> None:
    at = body["chest"].end + sizes["chest"] * xyz(0.4, 0.7, -0.3)
    end = at + dice.size(0.35, 1) * unit((1, dice.between(0.2, 1.5), -0.4))
    body.pair("wing", "chest", at, end, 0.02, wide=(5, dice.between(4, 12)), caps=(1, 4), across=Z, bulge=0.3)
