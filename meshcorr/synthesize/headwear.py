"""Hair, beards, hats and glasses, as closed pieces round an upright head. Lengths are as in `face_model`."""

import numpy as np
from scipy.spatial.transform import Rotation

from meshcorr.core.arrays import Bools, Floats
from meshcorr.core.surface import unit_vectors
from meshcorr.synthesize.fields import waves
from meshcorr.synthesize.solids import Piece, lump, ramp

_HAIRY, _LONG, _CURLY, _TIED, _BEARDED, _HATTED, _BANDED, _SPECTACLED = 0.72, 0.4, 0.45, 0.3, 0.25, 0.2, 0.1, 0.04
_UP = np.array([0, 1, 0])
_SPINE = np.array([(0, -13, 0), (0, 4, 1.5)])


def from_spine(points: Floats) -> Floats:
    """(P, 3) to each of the points from the nearest place on the axis of head and neck."""
    low, high = _SPINE
    share = ((points - low) @ (high - low) / np.square(high - low).sum()).clip(0, 1)
    return points - low - share[:, None] * (high - low)


def headwear(scalp: Piece, neutral: Floats, rng: np.random.Generator) -> list[Piece]:
    """`scalp` is a closed head without ears, and `neutral` the (V, 3) same of the mean head, to lay out regions on."""
    pieces = []
    if rng.random() < _HAIRY:
        pieces += _hair(scalp, neutral, rng)
    if rng.random() < _BEARDED:
        pieces += _beard(scalp, neutral, rng)
    rise = (scalp.vertices - neutral)[neutral[:, 1] > 8].mean(axis=0)
    if rng.random() < _HATTED:
        pieces += [piece.moved(lambda at: at + rise) for piece in _hat(rng)]
    elif rng.random() < _BANDED:
        is_on_band = np.abs(neutral @ (0, 1, -rng.uniform(0.1, 1.2)) - rng.uniform(3, 6)) < 0.7
        on_band = scalp.vertices[is_on_band & (neutral[:, 1] > 0)]
        on_band = on_band + rng.uniform(1, 3) * unit_vectors(from_spine(on_band))
        pieces += _curls(on_band, 70, rng.uniform(0.8, 1.8), 1.5, rng)
    if rng.random() < _SPECTACLED:
        front = scalp.vertices[np.linalg.norm(neutral - (0, 3.7, 10.7), axis=1).argmin()]
        for side in (-1, 1):
            pieces.append(lump(front - (3.2 * side, 0.4, 0.3), (3.2, rng.uniform(1.6, 2.3), 0.8), None, (4, 3)))
            pieces.append(lump(front - (7 * side, -0.3, 5), (0.6, 0.4, 5.2), None, (4, 3), 2))
    return pieces


def _hair(scalp: Piece, neutral: Floats, rng: np.random.Generator) -> list[Piece]:
    (x, y, z), offsets = neutral.T, from_spine(scalp.vertices)
    wander = rng.uniform(0.2, 1) * waves(neutral, 12, 1, rng)[:, 0]
    brow, is_long = rng.uniform(7, 12), rng.random() < _LONG
    if is_long:
        end, front = rng.uniform(-24, -3), rng.uniform(-1.5, 5.5)
        behind = ramp(z - 0.35 * (y + 3).clip(None, 0) * rng.random() + wander, front + 1, front - 1)
        cover = np.maximum(
            ramp(y + wander + rng.uniform(0, 0.1) * x**2, brow - 1, brow + 1), behind * ramp(y + wander, end, end + 4)
        )
    else:
        ear = rng.uniform(-1, 6)
        line = np.interp(z, (-6, -2.5, 0, 3.5, 5.5, 7.5), (rng.uniform(-6, -1), ear - 4, ear, ear, brow - 2, brow))
        cover = ramp(y - line + wander, -1.5, rng.uniform(0, 2.5))
        if rng.random() < 0.1:
            cover *= ramp(y, 10, 7)
    depth = rng.triangular(0.3, 0.9, 4.2) * np.exp(
        rng.uniform(0.1, 0.45) * waves(neutral, 25, 1, rng)[:, 0].clip(-2, 2)
    )
    depth *= 1 + rng.uniform(-0.3, 0.8) * ramp(y + z, 6, 16)
    if is_long:  # it falls from the skull, and does not follow the neck
        fall = rng.uniform(6.5, 10.5) + rng.uniform(-0.2, 0.25) * -y.clip(None, 0) - np.linalg.norm(offsets, axis=1)
        depth = np.maximum(depth, fall * ramp(y, 6, 0))
    if rng.random() < 0.3:
        depth *= 1 - 0.7 * np.exp(-np.square(x - rng.choice([0, -3, 3]))) * (y > 6) * ramp(z, -4, 1)
    hair = scalp.vertices + unit_vectors(offsets) * (cover * (depth + 0.7) - 0.7)[:, None]
    pieces = [Piece(hair, scalp.faces)]
    if rng.random() < _CURLY:
        is_curly = (cover > 0.6) & ((y + rng.uniform(-0.7, 0.3) * z < rng.uniform(4, 20)) | (cover < 0.99))
        size, length = rng.uniform(0.7, 1.9), rng.uniform(1, 3.5)
        roots = _evenly(Piece(hair, scalp.faces), is_curly, 600, rng)
        pieces += _curls(roots, int(rng.uniform(120, 400) / size**2 / length**0.5), size, length, rng)
    if rng.random() < _TIED:
        angle, size = rng.uniform(-0.7, 1.5), rng.uniform(2.5, 5.5)
        for side in [0] if rng.random() < 0.8 else [-1, 1]:
            way = unit_vectors(np.array([1.5 * side, np.sin(angle), -np.cos(angle)]))
            knot = _SPINE[1] + way * (9.5 + 0.4 * size)
            pieces.append(lump(knot, size * rng.uniform(0.75, 1.2, 3)))
            if angle < 0.8 and rng.random() < 0.4:
                length = rng.uniform(5, 12)
                pieces.append(lump(knot + way * 1.5 - (0, 0.8 * length, 0), (0.7 * size, length, 0.6 * size)))
    return pieces


def _beard(scalp: Piece, neutral: Floats, rng: np.random.Generator) -> list[Piece]:
    x, y, z = neutral.T
    cheek = np.interp(np.abs(x), (2.2, 3.6, 6, 7.5), (-4.8, -2.5, rng.uniform(-2, 0), 2))
    jaw = ramp(y - cheek, 0.6, -1.6) * ramp(y + 0.6 * z, -6.5, -3.5) * ramp(z, 2, 4.5)
    jaw *= ramp(np.abs(x), 4.5, 2) if rng.random() < 0.2 else rng.random() < 0.85
    length = rng.triangular(0.4, 0.8, 7)
    moustache = np.exp(-np.square((y + 2.1 + 0.12 * x**2) / 0.65) - (x / rng.uniform(2.5, 4)) ** 4) * (z > 8)
    outward = unit_vectors(scalp.vertices - (0, 0, 4))
    heights = jaw * (0.3 + min(length, 1.6)) + moustache * rng.uniform(0.3, 1.3) - 0.3
    beard = scalp.vertices + outward * heights[:, None]
    beard += np.outer(jaw * ramp(y, -4.5, -8.5) * length, (0, -1, 0.25))
    pieces = [Piece(beard, scalp.faces)]
    if jaw.any() and length > 1 and rng.random() < 0.5:
        pieces += _curls(_evenly(pieces[0], jaw > 0.7, 200, rng), 70, rng.uniform(0.5, 1), rng.uniform(1, 2.5), rng)
    return pieces


def _hat(rng: np.random.Generator) -> list[Piece]:
    """A crown, perhaps with a peak or a brim, set on the back of the head."""
    turn = Rotation.from_euler("xz", (-rng.uniform(5, 42), rng.normal(0, 6)), degrees=True)
    girth, height = rng.uniform(1, 1.25) * np.array([8.6, 0, 10.3]), rng.triangular(6, 8, 19)
    crown = lump((0, 0, 0), girth + height * _UP, None, (2, rng.choice([2, 2, 3, 7])), 4)
    points = crown.vertices * (1 + rng.uniform(-0.4, 0.45) * crown.vertices[:, 1:2].clip(0) / height * (1, 0, 1))
    pieces = [Piece(np.maximum(points, (-np.inf, -0.5, -np.inf)), crown.faces)]
    style = rng.random()
    if style < 0.45:
        brim = lump(
            (0, 0, 0),
            girth + rng.uniform(1.5, 12) * np.array([1, 0, 1]) + (0, rng.uniform(0.5, 1.1), 0),
            None,
            (2, 4),
            4,
        )
        beyond = (np.linalg.norm(brim.vertices, axis=1, keepdims=True) - 9).clip(0)
        droop = beyond * (rng.uniform(-0.45, 0.3) + rng.uniform(0, 0.25) * waves(brim.vertices, 45, 1, rng))
        pieces.append(Piece(brim.vertices + droop * (0, 1, 0), brim.faces))
    elif style < 0.6:
        pieces.append(lump((0, 0, 9), (7.5, 0.6, rng.uniform(5, 9)), Rotation.from_euler("x", 20, degrees=True)))
    elif style < 0.8:
        pieces.append(lump((0, 1, 0), girth + 1 + rng.uniform(0.5, 2) * _UP, None, (2, 3)))
    seat = np.array([0, rng.uniform(5.8, 8), 0.8])
    return [piece.moved(lambda at: turn.apply(at) + seat) for piece in pieces]


def _evenly(piece: Piece, is_allowed: Bools, count: int, random: np.random.Generator) -> Floats:
    """(count, 3) allowed vertices, drawn by area."""
    weights = piece.vertex_areas() * is_allowed + 1e-12
    return random.choice(piece.vertices, count, p=weights / weights.sum())


def _curls(roots: Floats, count: int, size: float, length: float, rng: np.random.Generator) -> list[Piece]:
    """Lumps `length` times as long as wide, which lie along the head and mostly hang down."""
    roots = rng.choice(roots, count) + rng.normal(0, 0.3, (count, 3))
    outward = unit_vectors(from_spine(roots))
    across = unit_vectors(np.cross((0, 1, 0.5) + rng.uniform(0.1, 1) * waves(roots, 8, 3, rng), outward))
    frames = np.stack([across, np.cross(outward, across), outward], axis=1)
    points, faces = lump((0, 0, 0), (size, size * length, 0.8 * size), fineness=1)
    return [
        Piece(root + rng.uniform(0.7, 1.3) * points @ frame, faces) for root, frame in zip(roots, frames, strict=True)
    ]
