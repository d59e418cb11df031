"""Tangent frames along the principal curvature directions."""

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.surface import Surface
from meshcorr.geometry.topology import neighbor_means

_SMOOTHING_ROUNDS = 16


def curvature_frames(surface: Surface, heights: Floats) -> Floats:
    """(V, 2, 3) unit axes: the direction in which the surface is most convex, and the normal crossed with it.

    A principal direction has no sign of its own. Of the two frames, this is the one whose diagonal points up the slope
    of the (V,) `heights`: on a limb that slope runs along one axis, where the other axis alone could not decide.
    """
    faces, normals, hats = surface.faces, surface.normals, surface.hat_gradients

    # The shape operator is the gradient of the normal field, here averaged by area over a few rings.
    integrals = (hats.transpose(0, 2, 1) @ normals[faces]).reshape(-1, 9)
    sums = surface.sum_at_vertices(integrals)
    average = neighbor_means(faces)
    for _ in range(_SMOOTHING_ROUNDS):
        sums = (average @ sums + sums) / 2
    shape_operators = sums.reshape(-1, 3, 3)
    basis = tangent_bases(normals)
    tangent = basis @ shape_operators @ basis.transpose(0, 2, 1)
    angles = np.arctan2(tangent[:, 0, 1] + tangent[:, 1, 0], tangent[:, 0, 0] - tangent[:, 1, 1]) / 2
    first = np.cos(angles)[:, None] * basis[:, 0] + np.sin(angles)[:, None] * basis[:, 1]
    frames = np.stack([first, np.cross(normals, first)], axis=1)
    slopes = surface.sum_at_vertices(np.einsum("fc,fci->fi", heights[faces], hats))
    frames[np.einsum("vai,vi->v", frames, slopes) < 0] *= -1
    return frames


def tangent_bases(normals: Floats) -> Floats:
    """(V, 2, 3) some right-handed unit axes across each of the (V, 3) unit normals."""
    first = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    return np.stack([first, np.cross(normals, first)], axis=1)
