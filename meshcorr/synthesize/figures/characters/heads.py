"""Faces, hair and hats. What hugs the head is labelled as the head beneath, and what stands off it as its root."""

from typing import Any, NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.synthesize.figures.bones import Point, Skeleton, X, Y, Z, ends, unit, xyz
from meshcorr.synthesize.figures.dice import Dice

_HAIR = {
    "short": 5,
    "bob": 2,
    "long": 2.5,
    "tail": 1.5,
    "bunches": 1.5,
    "buns": 1,
    "bush": 1,
    "spiky": 1.5,
    "crest": 0.5,
}
_HATS = {"brimmed": 3, "pointed": 1.5, "peaked": 2, "helmet": 3, "hood": 1.5, "tall": 1}


class _Head(NamedTuple):
    """Adds extras in units of the head's radius, from the middle of its cranium."""

    body: Skeleton
    centre: Floats
    radius: float
    wide: float

    def at(self, place: Point) -> Floats:
        return self.centre + self.radius * np.multiply(place, (self.wide, 1, 1))

    def add(self, name: str, start: Point, end: Point, radii: tuple[float, float], **shape: Any) -> None:
        """A pair if `start` is off the middle."""
        sizes = (self.radius * radii[0], self.radius * radii[1])
        shape = {"follows": ("head",), "blend": 0.003} | shape
        (self.body.pair if start[0] else self.body.add)(name, "head", self.at(start), self.at(end), sizes, **shape)


def add_head_extras(body: Skeleton, dice: Dice, physique: str) -> None:
    bone = body["head"]
    head = _Head(body, bone.end, ends(bone.radii)[1], ends(bone.wide)[1])
    is_animal = dice.chance(
        {"teddy": 0.95, "round": 0.55, "cartoon": 0.3, "chibi": 0.15, "ape": 0.4}.get(physique, 0.03)
    )
    eyes = (bone.start[1] - bone.end[1]) / head.radius * 0.45
    if is_animal:
        _muzzle_and_ears(head, dice, eyes, physique)
    elif dice.chance(0.6):
        size = dice.size(0.16, 0.3)
        out = (
            (1.05, eyes + 0.1, -0.1) if dice.chance(0.85) else (dice.between(1.3, 2), eyes + dice.between(0, 0.7), -0.3)
        )
        head.add("ear", (0.92, eyes - 0.05, 0), out, (0.5 * size, 0.35 * size), wide=2, across=Y + 0.3 * Z)
    if dice.chance(0.4):
        size, is_hollow = dice.between(0.16, 0.26), dice.chance(0.6)
        place = xyz(0.42, eyes + 0.1, 1.04 if is_hollow else 0.75)
        head.add("eye", place, place + 0.03 * Z, (size, size), carves=is_hollow)
    if dice.chance(0.1 if is_animal else 0.68):
        _hair(head, dice, dice.pick(_HAIR))
    if dice.chance(0.4 if physique == "dwarf" else 0.06):
        chin = 2.2 * eyes - 0.45
        head.add("beard", (0, chin, 0.55), (0, chin - dice.size(0.2, 1.4), 0.9), (0.55, dice.between(0.15, 0.5)))
    if dice.chance(0.08 if is_animal else 0.3):
        _hat(head, dice, dice.pick(_HATS))
    if dice.chance(0.06):
        way, length = (dice.between(0.2, 1.5), 1, dice.offset(0.3)), head.radius * dice.size(0.6, 2)
        radii = (head.radius * dice.size(0.06, 0.25), 0.015)
        body.strand("horn.L", "head", head.at((0.6, 0.65, 0.1)), way, (-0.2, 0.3, dice.offset(0.2)), length, radii)


def _muzzle_and_ears(head: _Head, dice: Dice, eyes: float, physique: str) -> None:
    size, reach = dice.between(0.28, 0.55), dice.size(0.58, 0.85 if physique == "teddy" else 1.5)
    tip = size * dice.between(0.5, 1)
    head.add("muzzle", (0, eyes - 0.2, 0.55), (0, eyes - 0.25, reach), (size, tip), wide=dice.between(1, 1.4))
    if "nose" in head.body:
        nose = head.at((0, eyes - 0.25 + 0.3 * tip, reach + 0.75 * tip))
        head.body.change(
            "nose", start=nose + 0.05 * head.radius * xyz(0, 1, -1), end=nose, radii=0.3 * tip * head.radius
        )
    style = dice.pick({"round": 12 if physique == "teddy" else 1.5, "pointed": 2, "long": 2, "none": 1})
    angle = np.radians(dice.between(32, 62))
    out = xyz(np.cos(angle), np.sin(angle), 0)
    shape = {"across": np.cross(out, Z), "follows": (), "swing": (8, 0, 8), "blend": 0.008}
    if style == "round":
        size, depth = dice.between(0.25, 0.65), dice.between(0.08, 0.24)
        shape |= {"wide": size / depth, "caps": size / depth}
        head.add("ear", (0.9 + 0.4 * size) * out, (0.95 + 0.6 * size) * out, (depth, depth), **shape)
    elif style != "none":
        length, width = dice.size(1.2, 2.8) if style == "long" else dice.size(0.5, 1), dice.between(0.2, 0.4)
        end = 0.85 * out + length * unit(out + dice.between(-0.3, 2) * Y - dice.between(0, 0.6) * Z)
        shape |= {"wide": (width / 0.14, 1.6), "bulge": dice.between(0.3, 0.8) if style == "long" else 0.1}
        head.add("ear", 0.85 * out, end, (0.14, 0.07), **shape)


def _hair(head: _Head, dice: Dice, style: str) -> None:
    size, wide = dice.between(1, 1.18), head.wide * dice.between(1, 1.12)
    if style == "bush":
        size *= dice.between(1.15, 1.6)
    if style != "crest":
        head.add(
            "hair",
            (0, 0.1 + 0.5 * (size - 1), 0.8 - 0.85 * size),
            (0, -0.05, 0.7 - 0.88 * size),
            (size, 0.95 * size),
            wide=wide,
        )
    # Hair is about as long on a large head as on a small one.
    length = dice.size(0.45, 1.4) / head.radius * (head.radius / 0.2) ** 0.35
    if style in ("bob", "long"):
        end = (0, -dice.between(0.7, 1.3), -0.25) if style == "bob" else (0, -length, -0.35 - 0.2 / head.radius)
        radii = (size, size * dice.between(0.85, 1.2) if style == "bob" else dice.between(0.3, 0.7))
        widths = (wide, wide if style == "bob" else dice.between(1.3, 2.4))
        head.add("locks", (0, 0, -0.15), end, radii, wide=widths, caps=(1, 0.4), cut=dice.between(0.1, 0.7))
    elif style in ("tail", "bunches"):
        is_pair, thick = style == "bunches", head.radius * dice.size(0.2, 0.65)
        root = head.at((0.85, dice.between(-0.3, 0.7), -0.4) if is_pair else (0, dice.between(-0.3, 0.7), -0.95))
        way = xyz(1, dice.between(-0.8, 0.5), -0.3) if is_pair else xyz(0, dice.between(-1, 0.5), -1)
        name, radii = "bunch.L" if is_pair else "ponytail", (thick, thick * dice.between(0.3, 1))
        head.body.strand(
            name, "head", root, way, -1.3 * Y, 1.3 * length * head.radius, radii, bulge=0.1, swing=(4, 0, 4)
        )
    elif style == "buns":
        place, radius = (
            xyz(0.85, 0.8, -0.2) if dice.chance(0.5) else xyz(0, dice.between(0, 1.1), -0.95),
            dice.size(0.3, 0.7),
        )
        head.add("bun", place, 1.1 * place, (radius, radius), follows=())
    elif style in ("spiky", "crest"):
        reach = dice.between(1.3, 2)
        for number in range(7):
            angle = np.radians(35 + 22 * number)
            out = unit((0 if style == "crest" else dice.between(0.05, 1.1), np.sin(angle), np.cos(angle)))
            head.add(f"spike{number}", 0.8 * out, reach * dice.factor(0.1) * out, (0.3, 0.06), wide=0.8)


def _hat(head: _Head, dice: Dice, style: str) -> None:
    size, seat, wide = dice.between(1.02, 1.2), dice.between(0.2, 0.5), max(head.wide, 0.92)
    if style == "helmet":
        size, cut = size * dice.between(1, 1.25), dice.between(0.5, 0.9) if dice.chance(0.4) else np.inf
        shape = {"wide": wide, "caps": (1, dice.between(0.2, 0.9)), "box": dice.between(0, 0.4), "cut": cut}
        head.add("helmet", (0, 0.05, 0), (0, -dice.between(0.1, 0.8), 0.05), (size, size), **shape)
        return
    if style == "hood":
        shape = {"wide": wide, "cut": dice.between(0.45, 0.8), "follows": ("head", "neck")}
        head.add("hood", (0, 0.1, -0.2), (0, -0.9, -0.15), (1.12 * size, size), **shape)
        return
    height, top = {
        "pointed": (dice.size(1, 2.6), 0.08),
        "tall": (dice.size(0.8, 2), size * dice.between(0.8, 1.3)),
    }.get(style, (dice.between(0.2, 0.6), 0.85 * size))
    shape = {"wide": wide, "caps": (0.15, dice.between(0.15, 0.8)), "follows": ("head",) if height < 1 else ()}
    head.add("hat", (0, seat, 0), (0, seat + height, -height * dice.between(0, 0.35)), (0.95 * size, top), **shape)
    if style == "peaked":
        head.add("peak", (0, seat, 0.7), (0, seat - 0.05, dice.between(1.1, 1.6)), (0.07, 0.06), wide=11, caps=6)
    elif style == "brimmed" or dice.chance(0.5):
        reach = dice.size(1.3, 2.5)
        head.add("brim", (0, seat, 0), (0, seat + 0.02, 0), (reach, reach), caps=0.07 / reach, across=X)
