"""Turning meshes to face the viewer. A rotation's rows are the view's axes in the mesh's frame."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.points import UNMATCHED
from meshcorr.core.surface import Surface

_NORMAL_LENGTH = 0.15  # square roots of the area
_NEARLY_AS_GOOD = 4.0  # times the least squared distance
_MOST_LEAN = np.radians(45)
_NEARLY_AS_TIGHT = 1.3  # times the volume of the box on the principal axes
_MIRRORED_SAMPLES = 500
_X, _Y, _Z = np.eye(3)


def broadside(surface: Surface, up: Floats | None = None) -> Floats:
    """The view that shows most of a shape about which nothing else is known. `up` is a unit axis of the file.

    A shape that was modelled along its file's axes keeps y or z up. Any other lies on its long axis.
    """
    spread = np.cov(surface.vertices.T, aweights=surface.vertex_areas)
    if up is None:
        thin, _, long = principal = np.linalg.eigh(spread)[1].T
        boxes = [np.prod(np.ptp(surface.vertices @ axes.T, axis=0) + 1e-3) for axes in (np.eye(3), principal)]
        if boxes[0] > _NEARLY_AS_TIGHT * boxes[1]:
            up = np.cross(thin, long)
            return _frame(up if up[1] >= 0 else -up, thin)
        up = _y_or_z(surface, np.diag(spread))
    front, side = (-_Y, _X) if up[2] else (_Z, _X if up[1] else _Y)
    return _frame(up, front if front @ spread @ front < 1.2 * side @ spread @ side else side)


def like(source: Surface, labels: Ints, target: Surface, target_rotation: Floats) -> Floats:
    """The view of `source` that shows what `target_rotation` shows of the target; `labels` are (V,) on the target.

    Poses of one shape that share a frame keep it, so that a figure which leans is not tipped upright.
    """
    rows = np.flatnonzero(labels != UNMATCHED)
    if not len(rows):
        return broadside(source)
    # Normals settle front and back, which the positions on a flat figure leave open.
    weights = np.tile(source.vertex_areas[rows], 2)[:, None]
    own, others = (
        np.vstack([_centred(surface.vertices[at], source.vertex_areas[rows]), _NORMAL_LENGTH * surface.normals[at]])
        for surface, at in ((source, rows), (target, labels[rows]))
    )
    left, _, right = np.linalg.svd(others.T @ (weights * own))
    best = left @ right
    as_it_is, at_best = (np.sum(weights * np.square(own @ turn.T - others)) for turn in (np.eye(3), best))
    if as_it_is <= _NEARLY_AS_GOOD * at_best and np.trace(best) > 1 + 2 * np.cos(_MOST_LEAN):
        return target_rotation
    # A mirrored map fits only a mirror image, and the mesh is shown as it is.
    return np.diag([np.sign(np.linalg.det(best)), 1, 1]) @ target_rotation @ best


def turned(rotation: Floats, degrees: float, tilt: float = 0) -> Floats:
    """The same view after turning the mesh about the vertical, its front to the right, and then its top forward."""
    return Rotation.from_euler("yx", [degrees, tilt], degrees=True).as_matrix() @ rotation


def _y_or_z(surface: Surface, spreads: Floats) -> Floats:
    """Most things are symmetric from side to side and not from top to bottom, and animals are longer than tall."""
    tree, samples = KDTree(surface.vertices), surface.vertices[:: len(surface.vertices) // _MIRRORED_SAMPLES + 1]
    across = np.argmin([tree.query(samples * (1 - 2 * axis))[0].mean() for axis in np.eye(3)])
    is_long_in_y = 1.2 * spreads[0] < spreads[2] < spreads[1] / 1.2
    return _Z if across == 1 or (across == 0 and is_long_in_y) else _Y


def _frame(up: Floats, front: Floats) -> Floats:
    return np.stack([np.cross(up, front), up, front])


def _centred(points: Floats, weights: Floats) -> Floats:
    return points - np.average(points, axis=0, weights=weights)
