"""Tangent frames along the principal curvature directions."""

import numpy as np
from scipy.sparse import coo_array

from meshcorr.core.arrays import Floats
from meshcorr.core.surface import Surface
from meshcorr.geometry.topology import half_edges


def curvature_frames(surface: Surface, smoothing_rounds: int = 4) -> Floats:
    """(V, 2, 3) unit axes: the direction in which the surface is most convex, and the normal crossed with it.

    A principal direction has no sign of its own. Here it points up the slope of the mean curvature, so that the frame
    depends on the shape alone and not on its pose or numbering.
    """
    vertices, faces, normals = surface.vertices, surface.faces, surface.normals
    count = len(vertices)
    corners = vertices[faces]
    face_normals = surface.face_vectors / np.linalg.norm(surface.face_vectors, axis=1, keepdims=True)
    # (F, 3, 3) the gradient of each corner's hat function, times the face's area
    hats = np.cross(face_normals[:, None], np.roll(corners, 1, axis=1) - np.roll(corners, -1, axis=1)) / 2
    tails, heads = half_edges(faces).T
    links = coo_array((np.ones(len(tails)), (tails, heads)), shape=(count, count)).tocsr()
    links = links + links.T

    def smoothed(face_integrals: Floats) -> Floats:
        """(F, C) to (V, C) area-weighted means over a few rings."""
        sums = np.column_stack([surface.sum_at_vertices(face_integrals), 3 * surface.vertex_areas])
        for _ in range(smoothing_rounds):
            sums = (links @ sums / links.sum(axis=1)[:, None] + sums) / 2
        return sums[:, :-1] / sums[:, -1:]

    # The shape operator is the gradient of the normal field.
    shape_operators = smoothed((hats.transpose(0, 2, 1) @ normals[faces]).reshape(-1, 9)).reshape(-1, 3, 3)
    basis = tangent_bases(normals)
    tangent = basis @ shape_operators @ basis.transpose(0, 2, 1)
    angles = np.arctan2(tangent[:, 0, 1] + tangent[:, 1, 0], tangent[:, 0, 0] - tangent[:, 1, 1]) / 2
    first = np.cos(angles)[:, None] * basis[:, 0] + np.sin(angles)[:, None] * basis[:, 1]
    slopes = smoothed(np.einsum("fc,fci->fi", np.trace(tangent, axis1=1, axis2=2)[faces], hats))
    first[np.einsum("vi,vi->v", first, slopes) < 0] *= -1
    return np.stack([first, np.cross(normals, first)], axis=1)


def tangent_bases(normals: Floats) -> Floats:
    """(V, 2, 3) some right-handed unit axes across each of the (V, 3) unit normals."""
    first = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    return np.stack([first, np.cross(normals, first)], axis=1)
