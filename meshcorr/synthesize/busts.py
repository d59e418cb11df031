"""How a head ends below: cut at the neck, through the shoulders or the chest, and perhaps set on a plinth.

Lengths are as in `face_model`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from meshcorr.core.arrays import Floats
from meshcorr.synthesize.fields import waves
from meshcorr.synthesize.solids import Piece, lump, ramp

_NECK, _SHOULDERS = 0.42, 0.26
_MOUNTED, _DRAPED, _COLLARED = 0.35, 0.6, 0.3


class Base(NamedTuple):
    pieces: list[Piece]
    """Shoulders and clothes."""
    depth: Callable[[Floats, Floats, Floats], Floats]
    """How far points, as x, y and z, lie within what the cuts leave."""
    lowest: float
    half_width: float
    plinth: list[Piece]


def random_base(torsos: Sequence[Piece], rng: np.random.Generator) -> Base:
    style, pieces, lean = rng.random(), [], rng.normal(0, 0.05)
    if style < _NECK:
        level, slope, half_width = rng.uniform(-13, -6), rng.uniform(-0.1, 0.75), 30.0
        level = min(level, 10 * slope - 9.5, -6)  # the chin stays
    elif style < _NECK + _SHOULDERS:
        level, slope, half_width = rng.uniform(-22, -13), rng.uniform(-0.1, 0.7), rng.uniform(6.5, 14)
    else:
        level, slope, half_width = -rng.triangular(17, 22, 44), rng.uniform(-0.1, 0.5), rng.uniform(11, 30)
    if style > _NECK + _SHOULDERS / 2:
        pieces = _clothed(torsos[int(rng.integers(len(torsos)))], rng)
    is_bust = style >= _NECK
    rounding = is_bust * rng.choice([0, rng.uniform(0.3, 0.9)]) * (-level - 10) / half_width**2
    hollow = rng.uniform(0.5, 1.5) if is_bust and rng.random() < 0.35 else 0
    half_depth = rng.uniform(6.5, 10) if is_bust and rng.random() < 0.2 else 30

    def depth(x: Floats, y: Floats, z: Floats) -> Floats:
        floor = (y - level + slope * z + lean * x - rounding * x**2) / np.sqrt(1 + slope**2 + (2 * rounding * x) ** 2)
        sides = np.minimum(half_width - np.abs(x), half_depth - np.abs(z)) + 4 * (y + 11).clip(0)
        back = (y + 17 + hollow * (z + 7)) / np.hypot(1, hollow) + 3 * (y + 13).clip(0) if hollow else np.inf
        return np.minimum(np.minimum(floor, back), sides)

    plinth = _plinth(level, half_width if is_bust else 8, rng) if rng.random() < _MOUNTED else []
    return Base(pieces, depth, level - 13 * abs(slope) - 1, half_width, plinth)


def _clothed(torso: Piece, rng: np.random.Generator) -> list[Piece]:
    neck = np.array([0, -11, 0])
    vertices = (torso.vertices - neck) * rng.uniform(0.8, 1.05) * rng.uniform(0.88, 1.08, 3) + neck
    torso = Piece(vertices + rng.uniform(-1.5, 1.5) * np.array([0, 1, 0]), torso.faces)
    if rng.random() < _DRAPED:
        torso = torso.smoothed(int(rng.integers(2, 15)))
        heights = rng.uniform(0.3, 1.2) + rng.uniform(0.1, 0.5) * waves(torso.vertices, 14, 1, rng)
        torso = Piece(torso.vertices + heights * torso.normals(), torso.faces)
    if rng.random() >= _COLLARED:
        return [torso]
    turn, girth = Rotation.from_euler("x", rng.uniform(15, 35), degrees=True), rng.uniform(6.6, 9.5)
    collar = lump((0, rng.uniform(-12, -9.5), 0), (girth, rng.uniform(1.2, 3), girth + 0.5), turn, (2, 3))
    return [torso, collar.moved(lambda at: at * (1 + 0.1 * ramp(at[:, 1:2], -9, -15) * (1, 0, 1)))]


def _plinth(top: float, half_width: float, rng: np.random.Generator) -> list[Piece]:
    """A stem up into the bust, and a stack of blocks or discs."""
    around, size = rng.choice([2, 10]), rng.uniform(4.5, 7) + 0.12 * half_width
    stem = rng.uniform(3, 4.8)
    pieces, level = [lump((0, (top - 10) / 2, 0), (stem, (-top - 10) / 2 + 3, stem), None, (around, 8))], top
    count = int(rng.integers(1, 4))
    for tier in range(count):
        height = rng.uniform(1, 7 / count + 0.5)
        width = size * (rng.uniform(0.85, 1.45) if tier == count - 1 else rng.uniform(0.55, 1.05))
        radii = (width, height + 0.3, width * (1 if around == 2 else rng.uniform(0.75, 1)))
        pieces.append(lump((0, level - height + 0.6, 0), radii, None, (around, rng.choice([3, 10, 10]))))
        level -= 2 * height - 0.3
    return pieces
