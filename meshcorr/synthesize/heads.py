"""Seeded faces, heads and busts, labelled on one bald head. Lengths are as in `face_model`."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.surface import unit_vectors
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.range_images import RayCaster
from meshcorr.geometry.topology import neighbor_means, without_unused
from meshcorr.synthesize.busts import Base, random_base
from meshcorr.synthesize.face_model import EXPRESSIONS, FaceModel
from meshcorr.synthesize.fields import waves
from meshcorr.synthesize.headwear import from_spine, headwear
from meshcorr.synthesize.solids import Grid, Piece, Template, cell_for, closing_faces, joined, ramp
from meshcorr.synthesize.stencils import membrane

_MODELLED, _FACE_ALONE, _MASK, _OPEN, _PIERCED = 0.12, 0.22, 0.03, 0.25, 0.1
_VERTICES = 15_000
_EYE, _MOUTH = np.array([3.2, 3.5, 9.2]), np.array([0, -3.4, 11])
_FEATURES: dict[
    str, tuple[Floats | Sequence[float], float]
] = {  # the centre and reach of what a caricature enlarges or moves
    "nose": ((0, 0.3, 11.3), 2.3),
    "eye": (_EYE, 2.2),
    "mouth": (_MOUTH, 2.6),
    "chin": ((0, -7, 9), 3.5),
    "cheek": ((4.5, -2, 7), 3.2),
    "brow": ((2.5, 5.8, 9.5), 2.5),
    "ear": ((7.4, 1.5, 1.5), 2.8),
    "face": ((0, -1, 8), 6.5),
    "skull": ((0, 8, -1), 8.0),
}


class HeadSampler:
    """Makes heads in metres, with Y up and facing +Z.

    The reference is closed below short shoulders. Hair and hats are labelled as the skin beneath them, and a chest, a
    plinth or a cut as the reference's base, so that labels never jump.
    """

    run = 1

    def __init__(self, model: FaceModel, torsos: Sequence[Piece]) -> None:
        self._model, self._torsos, end = model, torsos, model.hollows_end
        vertices, faces = model.neutral
        faces = faces[faces.max(axis=1) < end]
        self._rim, following, _ = closing_faces(faces, end).T
        # A band below the rim gives the base a blunt edge.
        below, next_below = end + np.arange(len(following)), end + (following[:, None] == self._rim).argmax(axis=1)
        band = np.vstack([faces, np.c_[self._rim, following, next_below], np.c_[self._rim, next_below, below]])
        self._faces = np.vstack([band, closing_faces(band, below[-1] + 1)])
        x, y, z = vertices[:end].T
        self._is_hollow = np.arange(end) >= model.skin_end
        self._in_eye = (self._is_hollow & (y > 1))[:, None]
        self._filling = membrane(faces, self._is_hollow)
        self._earless = membrane(faces, (np.abs(x) > 6) & (np.hypot((y - 1.4) / 4, (z - 1.2) / 2.7) < 1))
        self._neutral = self._closed(self._earless @ self._filled(vertices[:end], 0.2)).vertices
        self._places = _shouldered(self._closed(self._filled(vertices[:end], 0.2)).vertices, 0.6)
        self._template = Template(
            Piece(self._places, self._faces),
            "head",
            0.01,
            lambda at: 1 + 2.5 * ramp(at @ (0, 0.15, 1), 3, 8) * (at[:, 1] < 9),
        )
        self.reference = self._template.mesh

    def sample(self, seed: int, number: int) -> tuple[Mesh, Ints]:
        """Head `number` of the series `seed`, and its (V,) labels."""
        rng, model = np.random.default_rng([seed, number]), self._model
        identity = rng.uniform(0.6, 1.4) * rng.normal(size=len(model.identities))
        vertices = model.neutral.vertices + np.tensordot(identity.astype(np.float32), model.identities, 1)
        vertices += np.tensordot(_expression(rng).astype(np.float32), model.expressions, 1)
        style = rng.random()
        if style < _MODELLED:
            head, places = self._modelled(vertices, rng)
        else:
            head, places = self._scanned(vertices[: model.hollows_end], style > 1 - _FACE_ALONE, rng)
        return self._template.labelled(head.moved(_caricature(rng)), places)

    def _filled(self, vertices: Floats, bulge: float) -> Floats:
        """With a skin over the mouth and each eye, where it bulges as an eyeball does."""
        filled = self._filling @ vertices
        rim = filled[~self._is_hollow & (np.linalg.norm(_from_eye(filled), axis=1) < 3)]
        heights = np.zeros((len(filled), 1))
        heights[self._in_eye[:, 0], 0] = KDTree(rim).query(filled[self._in_eye[:, 0]])[0]
        return filled + bulge * np.sqrt(heights / 0.5) * (0, 0, 1)

    def _closed(self, vertices: Floats) -> Piece:
        rim, middle = vertices[self._rim], vertices[self._rim].mean(axis=0)
        return Piece(np.vstack([vertices, 0.95 * rim + 0.05 * middle - (0, 2, 0.5), middle - (0, 3, 1)]), self._faces)

    def _modelled(self, vertices: Floats, rng: np.random.Generator) -> tuple[Piece, Floats]:
        """As built for animation: bald, open below, and with hollows behind the lips and lids or with holes there."""
        model, end = self._model, self._model.hollows_end
        head = Piece(_shouldered(vertices, rng.uniform(0.6, 1.3)), model.neutral.faces).moved(_neck_pose(rng))
        lips = self._places[:end][np.linalg.norm(self._places[:end] - _MOUTH, axis=1).argmin()]
        places = np.vstack([self._places[:end], lips + (vertices[end:] * (0.7, 0, 0))])
        is_kept = np.arange(len(vertices)) < rng.choice([model.skin_end, end, end, len(vertices)])
        if rng.random() < 0.5:
            is_kept &= vertices @ (0, 1, rng.uniform(0.3, 0.7)) > rng.uniform(-14, -7)
        used, faces = without_unused(head.faces[is_kept[head.faces].all(axis=1)])
        return Piece(head.vertices[used], faces).trimmed(rng.choice([0, 3])), places[used]

    def _scanned(self, vertices: Floats, is_face_alone: bool, rng: np.random.Generator) -> tuple[Piece, Floats]:
        filled = self._filled(vertices, rng.uniform(-0.1, 0.4))
        filled += rng.choice([0, 0, rng.uniform(0, 0.4)]) * ~self._in_eye * (vertices - filled)  # a mouth with depth
        base, shoulders = random_base(self._torsos, rng), rng.uniform(0.6, 1.25)
        skin, scalp = (
            self._closed(_shouldered(shape, 0.7 if base.pieces else shoulders))
            for shape in (filled, self._earless @ filled)
        )
        if rng.random() < 0.15:  # ears that are barely there
            skin = Piece(skin.vertices + rng.uniform(0.3, 0.9) * (scalp.vertices - skin.vertices), skin.faces)
        if is_face_alone:
            base = Base([], lambda x, y, z: np.minimum(y + 17, z + 5), -18, 14, [])
        elif rng.random() < _MASK:
            back = rng.uniform(-1, 5)
            base = Base([], lambda x, y, z: np.minimum(y + 11, z - back), -12, 14, [])
        pose = (lambda at: at) if is_face_alone else _neck_pose(rng)
        skin = skin.moved(pose)
        worn = [piece.moved(pose) for piece in headwear(scalp, self._neutral, rng)]
        head = _cast(skin, [*worn, *base.pieces], base, 1.3 if is_face_alone else 1, rng)
        head, places, is_skin = self._labelled(head, skin)

        is_cut = np.abs(base.depth(*head.vertices.T)) < 0.25
        head = _finished(head, ~is_skin & ~is_cut & (base.depth(*head.vertices.T) > 0), rng)
        is_kept = np.ones(len(places), bool)
        if is_face_alone:
            is_kept = ~is_cut & _face_region(head.vertices, rng)
        elif not base.plinth and rng.random() < _OPEN:
            is_kept = ~is_cut
        if rng.random() < _PIERCED:
            is_kept &= np.linalg.norm(_from_eye(places) / (1.3, 0.6, 1.5), axis=1) > 1
        head, kept = head.where(is_kept)
        return head.trimmed(rng.choice([0, 3, 8])), places[kept]

    def _labelled(self, head: Piece, skin: Piece) -> tuple[Piece, Floats, Bools]:
        """The head with the skin's sharpness restored, its (V, 3) places, and (V,) which vertices are bare skin."""
        points, gaps = ClosestPoints(*skin).find(head.vertices, head.normals(), 0.2)
        nearest, is_skin = points.interpolate(*skin[::-1]), gaps < 0.15
        # What lies over the skin is seen from the spine, and a cut through the head from its middle.
        caster, rest = RayCaster(*skin), np.flatnonzero(~is_skin)
        is_inside = np.vecdot(head.vertices - nearest, points.interpolate(skin.faces, skin.normals()))[rest] < 0
        ways = np.where(is_inside[:, None], head.vertices[rest] - (0, 2, 3), -from_spine(head.vertices[rest]))
        hits = caster.cast(head.vertices[rest], ways)
        is_hit = hits.faces != UNMATCHED
        faces, shares = points.faces.copy(), points.barycentric.copy()
        faces[rest[is_hit]], shares[rest[is_hit]] = hits.at(is_hit)
        places, mean = FacePoints(faces, shares).interpolate(skin.faces, self._places), neighbor_means(head.faces)
        for _ in range(6):
            places[rest] = (mean @ places)[rest]
        sharp = head.vertices + 0.8 * ramp(gaps, 0.25, 0.12)[:, None] * (nearest - head.vertices)
        return Piece(sharp, head.faces), places, is_skin


def _from_eye(points: Floats) -> Floats:
    return np.column_stack([np.abs(points[:, 0]), points[:, 1:]]) - _EYE


def _cast(skin: Piece, coverings: list[Piece], base: Base, fineness: float, rng: np.random.Generator) -> Piece:
    kept = joined([skin, *coverings]).vertices
    kept = kept[base.depth(*kept.T) > -2]
    kept = np.vstack([kept, *(piece.vertices for piece in base.plinth)])
    low, high = kept.min(axis=0) - 1, kept.max(axis=0) + 1
    sides = high - low
    grid = Grid(low, high, cell_for(1.1 * sides @ np.roll(sides, 1), _VERTICES) / fineness)
    # Apart, or what lies just under the skin would add to its cells and blunt the face.
    solid = np.maximum(grid.inside(skin), grid.inside(joined(coverings)) if coverings else 0)
    solid = np.minimum(solid, grid.within(base.depth(*grid.axes)))
    if base.plinth:
        solid = np.maximum(solid, grid.inside(joined(base.plinth)))
    return grid.surface(solid)


def _finished(head: Piece, is_covered: Bools, rng: np.random.Generator) -> Piece:
    """With strands and folds on what covers the skin, and worn or pitted all over."""
    at, mean = head.vertices, neighbor_means(head.faces)
    flow = (at + waves(at, 15, 3, rng)) * (1, rng.uniform(0.1, 1), rng.uniform(0.3, 1))
    strands = sum(rng.triangular(0, 0, size / 9) * waves(flow, size, 1, rng) for size in (1.8, 3, 6))
    pits = sum(rng.triangular(0, 0, size / 40) * waves(at, size, 1, rng) for size in (2, 4)) * (rng.random() < 0.5)
    heights = strands * (mean @ (mean @ is_covered[:, None].astype(float))) + pits
    head = Piece(at + heights * (mean @ head.normals()), head.faces)
    return head.smoothed(int(rng.integers(1, 8)), rng.uniform(0, 0.5)) if rng.random() < 0.2 else head


def _face_region(at: Floats, rng: np.random.Generator) -> Bools:
    """(V,) from a tight oval to everything in front of the ears and the top of the neck."""
    wide = rng.random()
    x, y, z = (at + rng.uniform(0, 0.7) * waves(at, 9, 3, rng)).T
    top, bottom = rng.uniform(7.5, 11) + 4 * wide, rng.uniform(-10, -8) - 6 * wide * rng.random()
    reach = np.abs((y - (top + bottom) / 2) / (top - bottom) * 2) ** 2.6 + np.abs(x / (7 + 6 * wide)) ** 2.6
    return (reach < 1) & (z + rng.normal(0, 0.12) * x + rng.normal(0, 0.1) * y > 5.5 - 8 * wide)


def _expression(rng: np.random.Generator) -> Floats:
    """(E,) strengths, most of them 0 and mostly alike on both sides."""
    chance = rng.choice([0, 0.08, 0.25], p=(0.35, 0.4, 0.25))
    names = [name.partition("_")[0] for name in EXPRESSIONS]
    strengths = {name: rng.uniform(0.2, 0.9) * (rng.random() < chance) for name in dict.fromkeys(names)}
    for name, often, most in (("eyeBlink", 0.25, 1.0), ("mouthSmile", 0.15, 0.9), ("jawOpen", 0.08, 0.8)):
        if rng.random() < often:
            strengths[name] = rng.triangular(0.1, most, most)
    return np.array([strengths[name] for name in names]) * rng.uniform(rng.choice([0.9, 0.9, 0.2]), 1, len(names))


def _shouldered(vertices: Floats, size: float) -> Floats:
    """With the shoulders that many times as far from the neck."""
    offsets = vertices - (0, -10, 0.3)
    beyond = (np.linalg.norm(offsets, axis=1) - 6).clip(0) * ramp(vertices @ (0, 1, 0.6), -7, -11)
    return vertices + (size - 1) * beyond[:, None] * unit_vectors(offsets)


def _neck_pose(rng: np.random.Generator) -> Callable[[Floats], Floats]:
    """A warp that turns the head on a neck of any thickness."""
    turn, girth = rng.normal(size=3) * (0.16, 0.3, 0.09) * rng.random() ** 0.5, rng.uniform(-0.25, 0.15)
    pivot = np.array([0, -5, 0.5])

    def pose(at: Floats) -> Floats:
        height = at @ (0, 1, 0.6)
        at = at + girth * np.exp(-np.square((height[:, None] + 8) / 3.5)) * (at - pivot) * (1, 0, 1)
        return pivot + Rotation.from_rotvec(np.outer(ramp(height, -14, -4), turn)).apply(at - pivot)

    return pose


def _caricature(rng: np.random.Generator) -> Callable[[Floats], Floats]:
    """A warp, the same on both sides, that is slight for a person and strong for a cartoon."""
    style = rng.uniform(0, 0.6) if rng.random() < 0.75 else rng.uniform(0.6, 1.6)
    growths = style * (0.13 * rng.normal(size=(len(_FEATURES), 1)) + 0.09 * rng.normal(size=(len(_FEATURES), 3)))
    shifts, sizes = 0.07 * style * rng.normal(size=growths.shape), np.exp(0.06 * style * rng.normal(size=3))
    neck = rng.uniform(-2, 2)

    def warp(at: Floats) -> Floats:
        moves = np.outer(ramp(at @ (0, 1, 0.6), -4, -13), (0, -neck, 0))
        for (center, reach), growth, shift in zip(_FEATURES.values(), growths.clip(-0.45, 0.8), shifts, strict=True):
            for side in (np.array([1, 1, 1]), np.array([-1, 1, 1])):
                offsets = at - side * center
                weights = np.exp(-np.square(offsets / reach).sum(axis=1, keepdims=True) / 2) / (1 if center[0] else 2)
                moves += weights * (growth * offsets + reach * side * shift)
        return (at + moves) * sizes

    return warp
