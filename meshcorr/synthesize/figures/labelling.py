"""Which bones each vertex of a figure belongs to, and from that its place on the template."""

import numpy as np
from scipy.sparse import diags_array, eye_array
from scipy.sparse.linalg import splu

from meshcorr.core.arrays import Floats, Ints
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.topology import neighbor_means
from meshcorr.synthesize.figures.bones import Bone
from meshcorr.synthesize.figures.solid import Places, Solid

_SOFTNESS = 0.004  # of the square root of the area, like all lengths here
_LEAST_SHARE = 0.03  # of the nearest bone's: less is a neighbouring limb, and no joint
_HOLD = 0.5  # of a sure label, against the pull of its neighbours
_ROOT_HOLD = 0.02
_BURIED = 0.008
_TURN_COST = 0.02


def bone_shares(bones: list[Bone], distances: Floats) -> Floats:
    """(V, B) shares that sum to 1, from (V, B) distances in square roots of the area.

    An extra hands its share on to the nearest of the bones that it follows.
    """
    has_skin = np.array([not (bone.hidden or bone.carves) for bone in bones])
    shares, numbers = np.zeros_like(distances), {bone.name: number for number, bone in enumerate(bones)}
    shares[:, has_skin] = _nearest(distances[:, has_skin], 0)
    for number, bone in enumerate(bones):
        if followed := [numbers[name] for name in bone.follows if name in numbers]:
            rows = np.flatnonzero(shares[:, number])
            cells = rows[:, None], followed
            # The looser a garment, the more gradually it passes from one limb to the next.
            shares[cells] += shares[rows, number, None] * _nearest(distances[cells], 0.2)
            shares[rows, number] = 0
    return shares


def _nearest(distances: Floats, widening: float) -> Floats:
    least = distances.min(axis=1, keepdims=True)
    weights = np.maximum(np.exp((least - distances) / (_SOFTNESS + widening * least.clip(0))) - _LEAST_SHARE, 0)
    return weights / weights.sum(axis=1, keepdims=True)


class Template:
    """The typical figure of a kind, whose vertices are the labels. `scale` is the square root of its area."""

    def __init__(self, solid: Solid, vertices: Floats, faces: Ints, scale: float) -> None:
        self.vertices, self.faces, self._solid, self._scale = vertices, faces, solid, scale
        self._numbers = {bone.name: n for n, bone in enumerate(solid.bones) if not (bone.follows or bone.carves)}

    def labels(self, solid: Solid, places: Places, shares: Floats, faces: Ints) -> Ints:
        """(V,) the template's vertex for each of a figure's.

        A vertex goes to the same coordinates on the template's bones. Where those disagree or lie under the
        template's skin, the labels around are continued smoothly. So they are onto a horn, towards that of its root.
        """
        numbers = np.array([self._numbers.get(bone.name, -1) for bone in solid.bones])
        rows, columns = np.nonzero(shares * (numbers >= 0))
        weights = shares[rows, columns]
        points, normals = self._solid.at(numbers[columns], places.coordinates[rows, columns])
        terms = np.column_stack([points, normals, np.square(points).sum(axis=1), np.ones(len(rows))])
        sums = np.column_stack([np.bincount(rows, weights * term, len(shares)) for term in terms.T])
        known = sums[:, 7]
        means = sums / np.maximum(known, 1e-9)[:, None]
        spread = means[:, 6] - np.square(means[:, :3]).sum(axis=1)
        is_skin = [not (bone.hidden or bone.carves) for bone in self._solid.bones]
        depths = self._solid.places(means[:, :3]).distances[:, is_skin].min(axis=1).clip(None, 0)
        hold = _HOLD * known**2 / (1 + (0.25 * spread + depths**2) / (_BURIED * self._scale) ** 2) ** 2
        pulls, loose = hold[:, None] * means[:, :6], np.flatnonzero((numbers < 0) & shares.any(axis=0))
        if len(loose):  # or a braid that touches an arm would be labelled as the arm
            rooted = _ROOT_HOLD * shares[:, loose] ** 2
            hold, pulls = hold + rooted.sum(axis=1), pulls + rooted @ self._roots(solid, loose)
        system = diags_array(hold) + eye_array(len(hold)) - neighbor_means(faces)
        factors = splu(system.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        smooth = factors.solve(pulls)
        normals = smooth[:, 3:] / np.maximum(np.linalg.norm(smooth[:, 3:], axis=1, keepdims=True), 1e-9)
        found = ClosestPoints(self.vertices, self.faces).find(smooth[:, :3], normals, _TURN_COST * self._scale)[0]
        return found.nearest_vertices(self.faces, self.vertices)

    def _roots(self, solid: Solid, extras: Ints) -> Floats:
        """(E, 6) the point and normal on the template from which each of (E,) bones of `solid` grows."""
        own, points, hosts = {bone.name: n for n, bone in enumerate(solid.bones)}, [], []
        for root in (solid.bones[number] for number in extras):
            while root.parent and root.parent not in self._numbers:
                root = solid.bones[own[root.parent]]
            assert root.parent, "an extra must descend from a bone of the template"
            points.append(root.start + (0.3 * (root.end - root.start) if root.cut == np.inf else 0))
            hosts.append(root.parent)
        coordinates = solid.places(np.array(points)).coordinates[np.arange(len(hosts)), [own[name] for name in hosts]]
        return np.hstack(self._solid.at(np.array([self._numbers[name] for name in hosts]), coordinates))
