"""Seeded hands of either side, in any pose and with any length of forearm, labelled on one left hand.

Both sides get the same labels, thumb for thumb and palm for palm, so a right hand's labels lie mirrored on the
reference. Lengths are in centimetres, in the frame of `hand_rig`.
"""

import numpy as np

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import unit_vectors
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.topology import neighbor_means
from meshcorr.synthesize.fields import waves
from meshcorr.synthesize.hand_poses import possible_pose
from meshcorr.synthesize.hand_puppets import Puppets, puppet_skeleton
from meshcorr.synthesize.hand_rig import DIGITS, FOREARM, METACARPALS, WRIST, HandRig, Skeleton
from meshcorr.synthesize.solids import Grid, Piece, Template, cell_for, joined, lump, ramp

_PUPPETS, _UNFUSED, _OPEN, _SLEEVED, _MOUNTED = 0.22, 0.35, 0.3, 0.15, 0.1
_LONGEST = 0.85  # of the rig's forearm, whose very end is ragged
_SQUEEZE = 3.5  # the length of forearm that the reference keeps nearly true
_VERTICES = 10_000


class HandSampler:
    """Makes hands in metres. The reference ends in a stub, onto which the whole forearm and its cut are squeezed."""

    run = 1

    def __init__(self, rig: HandRig) -> None:
        self._rig, self._mean = rig, neighbor_means(rig.faces)
        places = _capped(rig.vertices[0], -_LONGEST * rig.vertices[0, :, 1].min(), np.array([0, -1.0, 0]), 0.3)[0]
        beyond = (-places[:, 1:2]).clip(0)
        self._places = places / (1 + beyond / 70 * (1, 0, 1))
        self._places[:, 1:2] += beyond - _SQUEEZE * np.log1p(beyond / _SQUEEZE)
        self._template = Template(Piece(self._places, rig.faces), "hand", 0.01, lambda at: 1 + ramp(at[:, 1], 0, 11))
        self._puppets = Puppets(Skeleton(*rig.bones[0]), self._template, -self._places[:, 1].min())
        self.reference = self._template.mesh

    def sample(self, seed: int, number: int) -> tuple[Mesh, Ints]:
        """Hand `number` of the series `seed`, and its (V,) labels. Odd numbers are right hands."""
        rng = np.random.default_rng([seed, number])
        hand, places = self._puppet(rng) if rng.random() < _PUPPETS else self._skinned(rng)
        roughness = sum(rng.triangular(0, 0, size / 45) * waves(hand.vertices, size, 1, rng) for size in (1.2, 3))
        hand = Piece(hand.vertices + roughness * hand.normals(), hand.faces)
        if number % 2:
            hand = Piece(hand.vertices * (-1, 1, 1), hand.faces[:, [0, 2, 1]])
        return self._template.labelled(hand, places)

    def _puppet(self, rng: np.random.Generator) -> tuple[Piece, Floats]:
        skeleton = puppet_skeleton(rng)
        stretches = np.tile(np.eye(3), (21, 1, 1))
        stretches[[WRIST, *METACARPALS]] = np.diag([rng.uniform(0.85, 1.15), rng.uniform(0.75, 1.15), 1])
        pieces, places = self._puppets.posed(skeleton, possible_pose(skeleton, stretches, rng), rng)
        hand, places, _ = _fused(pieces, places, rng)
        mean = neighbor_means(hand.faces)
        return hand, mean @ (mean @ (mean @ places))

    def _skinned(self, rng: np.random.Generator) -> tuple[Piece, Floats]:
        rig, share = self._rig, rng.uniform(-0.2, 1)
        builds = rng.integers(len(rig.vertices), size=2)
        vertices, bones = (np.tensordot((share, 1 - share), both[builds], 1) for both in (rig.vertices, rig.bones))
        skeleton, style = Skeleton(*bones), rng.uniform(0.4, 1) if rng.random() < 0.7 else rng.uniform(1, 2)
        vertices = self._fleshed(vertices, skeleton, style, rng)

        longest = -_LONGEST * vertices[:, 1].min()
        length = rng.uniform(-0.5, 4.5) if rng.random() < 0.55 else rng.uniform(3, longest)
        facing = unit_vectors(rng.normal(0, rng.uniform(0, 0.22), 3) * (1, 0, 1) - (0, 1, 0))
        dome = rng.uniform(0, 1) if rng.random() < 0.35 else 0
        vertices, is_cap = _capped(vertices, length, facing, dome)

        maps = possible_pose(skeleton, _stretches(skeleton, style, rng), rng)
        blended = np.tensordot(rig.weights, maps, 1)
        hand = Piece(np.einsum("vij,vj->vi", blended[..., :3], vertices) + blended[..., 3], rig.faces)
        places, is_open = self._places, rng.random() < _OPEN
        if rng.random() < _UNFUSED:
            hand = hand.smoothed(int(rng.integers(1, 6)))
        elif is_open or rng.random() >= _MOUNTED:
            hand, places, is_cap = _fused(hand, places, rng, is_cap)
        else:
            size, end = rng.uniform((3.5, 0.6, 3.5), (6, 2.5, 6)), hand.vertices[-1]
            stand = lump(end - (0, 0.6 * size[1], 0), size, None, (rng.choice([2, 8]), 8))
            under = self._template.places_near(lump(places[-1] + (0, 0.6, 0), (2.2, 0.8, 1.8)))
            hand, places, _ = _fused(joined([hand, stand]), np.vstack([places, under]), rng)
        if is_open:
            hand, kept = hand.where(~is_cap)
            hand, places = hand.trimmed(rng.choice([0, 6])), places[kept]
        return hand, places

    def _fleshed(self, vertices: Floats, skeleton: Skeleton, style: float, rng: np.random.Generator) -> Floats:
        """Worn smooth, plump or bony, with knuckles, and perhaps a sleeve or a bracelet."""
        rest = Piece(vertices, self._rig.faces).smoothed(int(rng.triangular(0, 0, 40)), rng.uniform(0, 0.15))
        joints = skeleton.starts[DIGITS.ravel()[1:]]
        knuckles = np.exp(-np.square(vertices[:, None] - joints).sum(axis=2).min(axis=1, keepdims=True) / 0.8)
        heights = style * (rng.uniform(-0.06, 0.14) + 0.05 * waves(vertices, 7, 1, rng))
        heights += rng.triangular(0, 0, 0.5) * knuckles
        if rng.random() < _SLEEVED:
            hem, width = rng.uniform(-8, 0.5), rng.choice([rng.uniform(1.2, 3), 40])
            sleeve = ramp(vertices[:, 1:2], hem, hem - 0.7) * ramp(vertices[:, 1:2], hem - width - 0.7, hem - width)
            heights += sleeve * rng.uniform(0.3, 1.2) * (1 + 0.25 * waves(vertices, 5, 1, rng))
        return rest.vertices + heights * (self._mean @ (self._mean @ rest.normals()))


def _stretches(skeleton: Skeleton, style: float, rng: np.random.Generator) -> Floats:
    """(21, 3, 3) of the bones at rest. `style` is about 1 for the spread among people."""

    def factors(deviation: float, *shape: int) -> Floats:
        return np.exp(style * deviation * rng.normal(size=shape).clip(-2, 2))

    lengths, girths = np.ones((2, 21))
    lengths[DIGITS] = 1.08 * factors(0.13) * factors(0.05, 5, 1) * factors(0.04, 5, 3)
    lengths[DIGITS[[0, 4]]] *= rng.uniform((0.82, 0.95), (1.12, 1.25))[:, None]
    girths[DIGITS] = 1.05 * factors(0.11) * factors(0.03, 5, 1) * (1.05 * factors(0.08)) ** np.arange(3)
    lengths[FOREARM], girths[FOREARM] = rng.uniform(0.9, 1.3), factors(0.08)
    along = skeleton.directions[:, :, None] * skeleton.directions[:, None]
    stretches = lengths[:, None, None] * along + girths[:, None, None] * (np.eye(3) - along)
    stretches[[WRIST, *METACARPALS]] = np.diag([0.96 * factors(0.08), factors(0.08), factors(0.14)])
    return stretches


def _capped(vertices: Floats, length: float, facing: Floats, dome: float) -> tuple[Floats, Bools]:
    """With the forearm beyond a plane drawn back onto it as a cap, and (V,) which vertices those are."""
    ring = np.abs(vertices[:, 1] + length) < 1
    apex = np.array([0, 7 - length, 0]) + vertices[ring].mean(axis=0) * (1, 0, 1)
    depths = ((vertices - apex) @ facing / (-7 * facing[1])).clip(1)[:, None]
    is_cap = (depths[:, 0] > 1) & (vertices[:, 1] < 2)
    flat = apex + (vertices - apex) / depths + 3 * dome * facing * (1 - 1 / depths) ** 0.6
    return np.where(is_cap[:, None], flat, vertices), is_cap


def _fused(
    pieces: Piece, places: Floats, rng: np.random.Generator, is_cap: Bools | None = None
) -> tuple[Piece, Floats, Bools]:
    """One surface in which what touches is joined, with the (V, 3) `places` and the (V,) `is_cap` carried to it."""
    grid = Grid(pieces.vertices.min(axis=0), pieces.vertices.max(axis=0), cell_for(pieces.area, _VERTICES))
    hand = grid.surface(grid.inside(pieces), rng.triangular(0.5, 0.5, 1.1))
    points, _ = ClosestPoints(*pieces).find(hand.vertices, hand.normals(), 0.5)
    values = np.column_stack([places, np.zeros(len(places)) if is_cap is None else is_cap])
    carried = points.interpolate(pieces.faces, values)
    return hand, carried[:, :3], carried[:, 3] > 0.5
