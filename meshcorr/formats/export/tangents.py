"""The normals and tangents by which a written mesh is shaded, and in which its normal maps are therefore expressed."""

from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.batching import batches
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import area_vectors, unit_vectors
from meshcorr.formats.export.rows import distinct_rows
from meshcorr.geometry.welding import weld_seams


class TangentFrames(NamedTuple):
    """At each corner of each face. Like MikkTSpace's, they are smooth except at seams and where UVs are mirrored."""

    tangents: Floats
    """(F, 3, 3) unit, towards rising u and at right angles to the normal."""
    bitangents: Floats
    """(F, 3, 3) unit, at right angles to both, on the side of rising v."""
    signs: Floats
    """(F,) -1 where the UVs are mirrored, else 1."""
    groups: Ints
    """(3F,) the same for corners that share a frame."""


def smooth_normals(mesh: Mesh) -> Floats:
    """(N, 3) unit and area-weighted, also across seams at which the mesh is already split."""
    return _normals(mesh, weld_seams(mesh.vertices, mesh.faces))


def tangent_frames(mesh: Mesh, corner_uvs: Floats) -> TangentFrames:
    """Faces whose (F, 3, 2) UVs are missing or have no area get an arbitrary frame."""
    welded, uvs, corners = weld_seams(mesh.vertices, mesh.faces), np.nan_to_num(corner_uvs), mesh.vertices[mesh.faces]
    normals = _normals(mesh, welded)[mesh.faces]
    signs = np.where(signed_areas(uvs) < 0, -1.0, 1.0)
    sides, rises = corners[:, 1:] - corners[:, :1], uvs[:, 1:, 1:] - uvs[:, :1, 1:]
    along_u = signs[:, None] * (rises[:, 1] * sides[:, 0] - rises[:, 0] * sides[:, 1])
    forward = unit_vectors(np.roll(corners, -1, axis=1) - corners)
    angles = np.arccos(np.clip(-(forward * np.roll(forward, 1, axis=1)).sum(axis=2, keepdims=True), -1, 1))
    groups = distinct_rows(welded[mesh.faces].ravel(), *uvs.reshape(-1, 2).astype(np.float32).T, signs.repeat(3))[1]
    tangents = group_sums(angles * unit_vectors(_across(along_u[:, None], normals)), groups)
    arbitrary = _across(np.eye(3)[np.abs(normals).argmin(axis=2)], normals)
    tangents = unit_vectors(np.where(np.linalg.norm(tangents, axis=2, keepdims=True) > 1e-9, tangents, arbitrary))
    return TangentFrames(tangents, signs[:, None, None] * np.cross(normals, tangents), signs, groups)


def group_sums(values: Floats, groups: Ints) -> Floats:
    """(F, 3, C) at each corner, the sum of the values at the corners of its group."""
    sums = [np.bincount(groups, column) for column in values.reshape(len(groups), -1).T]
    return np.stack(sums, axis=1)[groups].reshape(values.shape)


def signed_areas(uvs: Floats) -> Floats:
    """(F, 3, 2) to (F,); negative for clockwise triangles."""
    first, second = uvs[:, 1] - uvs[:, 0], uvs[:, 2] - uvs[:, 0]
    return (first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]) / 2


def _normals(mesh: Mesh, welded: Ints) -> Floats:
    sums = np.zeros((3, len(welded)))
    for rows in batches(len(mesh.faces)):
        faces = mesh.faces[rows]
        corners = welded[faces].ravel()
        for axis_sums, axis in zip(sums, area_vectors(mesh.vertices, faces).T, strict=True):
            np.add.at(axis_sums, corners, axis.repeat(3))
    sums = sums.T[welded]
    sums[np.linalg.norm(sums, axis=1) == 0] = (0, 0, 1)  # glTF demands a unit normal even of an unused vertex
    return unit_vectors(sums)


def _across(vectors: Floats, normals: Floats) -> Floats:
    return vectors - (vectors * normals).sum(axis=-1, keepdims=True) * normals
