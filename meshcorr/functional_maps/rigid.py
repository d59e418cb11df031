"""Laying one shape on another by a rotation and a shift. Both have an area of 1, which settles the size."""

import numpy as np
from scipy.linalg import expm
from scipy.spatial.transform import Rotation

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.surface import Surface
from meshcorr.geometry.closest_points import TURN_COST, ClosestPoints

_STAGES = ((48, 64, 4), (8, 256, 6))  # guesses, samples and rounds
_ROLLS = 12  # about the long axis, whose cross-section may be too round to have axes of its own
_DAMPING = 1e-5
_STRETCHING_ROUNDS = 12
_TURNS = np.cross(np.eye(3)[:, None], np.eye(3))
_STRAINS = np.concatenate([np.abs(_TURNS), np.eye(3)[:, None] * np.eye(3)])


def rigid_alignments(
    source: Surface, target: Surface, closest: ClosestPoints, spread: Ints, pins: Ints | None
) -> tuple[Floats, Floats]:
    """(B, 4, 3) matrices for `transformed`, best first, and the (B,) mean gaps that they leave.

    Each way of pairing the principal axes is improved by closest points (Chen and Medioni 1992). `spread` are vertices
    of the source, evenly spread from the start, and `pins` (P, 2) vertices that should meet.
    """
    rolls = Rotation.from_rotvec(np.outer(np.arange(_ROLLS) * 2 * np.pi / _ROLLS, (0, 0, 1))).as_matrix()
    cube = Rotation.create_group("O").as_matrix()
    turns = np.concatenate([rolls, rolls * (1, -1, -1), cube[np.abs(cube[:, 2, 2]) < 0.5]])
    transforms = np.pad(_axes(source) @ turns @ _axes(target).T, ((0, 0), (0, 1), (0, 0)))
    gaps = np.zeros(len(transforms))
    for guesses, count, rounds in _STAGES:
        transforms, rows = transforms[np.argsort(gaps)[:guesses]], spread[:count]
        for _ in range(rounds):
            transforms, gaps = _improved(source, target, closest, transforms, rows, _TURNS)
        if pins is not None:
            misses = transformed(source, transforms, pins[:, 0])[0] - target.vertices[pins[:, 1]]
            gaps += 0.1 * np.linalg.norm(misses, axis=2).mean(axis=1)
    return transforms[np.argsort(gaps)], np.sort(gaps)


def stretched(source: Surface, target: Surface, closest: ClosestPoints, spread: Ints, transforms: Floats) -> Floats:
    """Rigid alignments made affine, as specimens differ most in their proportions."""
    for _ in range(_STRETCHING_ROUNDS):
        transforms, _ = _improved(source, target, closest, transforms, spread, np.concatenate([_TURNS, _STRAINS]))
    return transforms


def transformed(surface: Surface, transforms: Floats, rows: Ints | slice) -> tuple[Floats, Floats]:
    """(B, P, 3) positions and normals of some vertices."""
    linear = transforms[:, :3]
    normals = surface.normals[rows] @ np.linalg.inv(linear).mT
    return surface.vertices[rows] @ linear + transforms[:, 3:], normals / np.linalg.norm(normals, axis=2, keepdims=True)


def _axes(surface: Surface) -> Floats:
    """(3, 3) right-handed columns, the longest last."""
    vectors = np.linalg.eigh(surface.vertices.T * surface.vertex_areas @ surface.vertices)[1]
    return vectors * np.linalg.det(vectors)


def _improved(
    source: Surface, target: Surface, closest: ClosestPoints, transforms: Floats, rows: Ints, freedoms: Floats
) -> tuple[Floats, Floats]:
    """After the shift and the mix of (K, 3, 3) `freedoms` that best take the vertices onto the nearest tangent planes.

    Also the (B,) mean gaps before that.
    """
    points, normals = transformed(source, transforms, rows)
    found, gaps = closest.find(points.reshape(-1, 3), normals.reshape(-1, 3), TURN_COST)
    partners, planes = (
        found.interpolate(target.faces, at).reshape(points.shape) for at in (target.vertices, target.normals)
    )
    slopes = np.concatenate([np.einsum("bpi,kij,bpj->bpk", points, freedoms, planes, optimize=True), planes], axis=2)
    normal = slopes.mT @ slopes + _DAMPING * len(rows) * np.eye(slopes.shape[2])
    motions = np.linalg.solve(normal, slopes.mT @ np.vecdot(partners - points, planes)[:, :, None])[:, :, 0]
    transforms = transforms @ expm(np.tensordot(motions[:, :-3], freedoms, 1))
    transforms[:, 3] += motions[:, -3:]
    return transforms, gaps.reshape(len(transforms), -1).mean(axis=1)
