"""What a figure is described by. Figures stand with Y up and face +Z, so their left is +X."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from meshcorr.core.arrays import Floats

X, Y, Z = np.eye(3)
MIRROR = np.array([-1.0, 1, 1])
Point: TypeAlias = Sequence[float] | Floats
Pair: TypeAlias = float | tuple[float, float]
"""At a bone's start and at its end, or one value for both."""


@dataclass(frozen=True)
class Bone:
    """A rounded, tapering solid that turns about its start.

    A bone is labelled on the template's bone of the same name, place for place. Any other is an extra: clothes, a horn.
    Its width lies along `across`, and its depth along (end - start) x across.
    """

    name: str
    parent: str | None
    start: Floats
    end: Floats
    radii: Pair
    """Half of the depth."""
    wide: Pair = 1.0
    """The width over the depth."""
    caps: Pair = 1.0
    """How far it reaches beyond each end, in radii: 1 is a dome, and 0.2 nearly flat."""
    bulge: float = 0.0
    """The share by which its middle is thicker than a straight taper."""
    box: float = 0.0
    """From 0 for round to 1 for square."""
    blend: float = 0.01
    """The size of the fillet between it and the bones before it."""
    across: Point = (1.0, 0.0, 0.0)
    swing: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Deviations in degrees of its random turns about X, Y and Z."""
    is_fixed: bool = False
    """No pose turns it, as it is one piece with a neighbour."""
    follows: tuple[str, ...] = ()
    """The bones that label and move an extra that covers them. Without any, it gets the labels at its root."""
    wall: float = 0.0
    """Above 0, it is a shell of that thickness and open at its end, like a skirt."""
    cut: float = np.inf
    """What lies beyond this many radii along its depth is left out: 0 leaves half, like a cape."""
    carves: bool = False
    """It is taken away from the bones before it."""
    hidden: bool = False
    """It has no surface, and is there to be followed."""

    @property
    def axes(self) -> Floats:
        """(3, 3) unit rows along its length, depth and width; left-handed on the right, to mirror those on the left."""
        along = unit(self.end - self.start)
        depth = unit(np.cross(along, self.across))
        return np.stack([along, -depth if self.name.endswith(".R") else depth, np.cross(depth, along)])


class Skeleton:
    """The bones of one figure, parents first. Left and right bones have names that end in `.L` and `.R`."""

    def __init__(self) -> None:
        self._bones: dict[str, Bone] = {}

    def __getitem__(self, name: str) -> Bone:
        return self._bones[name]

    def __contains__(self, name: str) -> bool:
        return name in self._bones

    def __iter__(self) -> Iterator[Bone]:
        return iter(self._bones.values())

    def add(self, name: str, parent: str | None, start: Point, end: Point, radii: Pair, **shape: Any) -> Bone:
        """`shape` holds the further fields of `Bone`."""
        return self._put(Bone(name, parent, np.array(start, float), np.array(end, float), radii, **shape))

    def pair(self, name: str, parent: str | None, start: Point, end: Point, radii: Pair, **shape: Any) -> Bone:
        """Add the left bone `name.L` and its mirror image, and return the left. Other bones go by the left too."""
        left = self.add(f"{name}.L", parent, start, end, radii, **shape)
        self._put(mirrored(left))
        return left

    def strand(
        self, name: str, parent: str, start: Point, way: Point, bend: Point, length: float, radii: Pair, **shape: Any
    ) -> list[Bone]:
        """Add a curve of four bones, whose direction `way` gains `bend` at each joint: a horn, a trunk, a braid.

        A `name` that ends in `.L` adds a pair.
        """
        add, bones = self.pair if name.endswith(".L") else self.add, list[Bone]()
        at, direction, sizes = np.array(start, float), unit(way), np.linspace(*ends(radii), 5)
        for joint in range(4):
            end, across = at + length / 4 * direction, X if abs(direction[0]) < 0.9 else Z
            own = {"blend": 0.001 if joint else 0.006, "across": across} | shape
            bones.append(
                add(f"{name.removesuffix('.L')}_{joint}", parent, at, end, (*sizes[joint : joint + 2],), **own)
            )
            at, direction, parent = end, unit(direction + bend), bones[-1].name
        return bones

    def change(self, name: str, **shape: Any) -> None:
        self._bones[name] = replace(self._bones[name], **shape)

    def square_off(self, box: float) -> None:
        """Make every bone so far that blocky, from 0 to 1."""
        for bone in list(self):
            self.change(bone.name, box=box, blend=bone.blend * (1.1 - box))

    def _put(self, bone: Bone) -> Bone:
        assert bone.name not in self._bones, bone.name
        self._bones[bone.name] = bone
        return bone


def mirrored(bone: Bone) -> Bone:
    return replace(
        bone,
        name=other_side(bone.name),
        parent=bone.parent and other_side(bone.parent),
        start=bone.start * MIRROR,
        end=bone.end * MIRROR,
        across=np.multiply(bone.across, MIRROR),
        follows=tuple(map(other_side, bone.follows)),
    )


def other_side(name: str) -> str:
    return name[:-2] + {".L": ".R", ".R": ".L"}.get(name[-2:], name[-2:])


def ends(value: Pair) -> tuple[float, float]:
    return value if isinstance(value, tuple) else (value, value)


def xyz(left: float, up: float, ahead: float) -> Floats:
    return np.array([left, up, ahead], float)


def unit(vector: Point) -> Floats:
    return np.asarray(vector, float) / np.linalg.norm(vector)


def heading(degrees: float) -> Floats:
    """(3,) the unit vector that many degrees above straight ahead."""
    return np.cos(np.radians(degrees)) * Z + np.sin(np.radians(degrees)) * Y
