"""What each face is to be drawn with."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.mesh import Material, Mesh, Polygons

PLAIN_MATERIAL = Material("untextured")
"""For faces without a material, where a format cannot say so or would make them metallic."""


def faces_with_uvs(mesh: Mesh) -> Bools:
    """(F,)"""
    if mesh.corner_uvs is None:
        return np.zeros(len(mesh.faces), bool)
    is_finite = np.isfinite(mesh.corner_uvs)
    return np.ones(len(mesh.faces), bool) if is_finite.all() else np.asarray(is_finite.all(axis=(1, 2)))


def materials_of_faces(mesh: Mesh) -> Ints:
    """(F,) index into the mesh's materials, -1 for none."""
    return np.full(len(mesh.faces), -1) if mesh.face_materials is None else mesh.face_materials


def objects_of_faces(mesh: Mesh) -> Ints:
    """(F,) index into the mesh's objects, -1 for none."""
    return np.full(len(mesh.faces), -1) if mesh.face_objects is None else mesh.face_objects


def vertex_uvs(mesh: Mesh) -> Floats | None:
    """(N, 2) if every face has UVs, and there are no seams."""
    if mesh.corner_uvs is None:
        return None
    uvs = np.zeros((len(mesh.vertices), 2))
    uvs[mesh.faces] = mesh.corner_uvs
    return uvs if np.array_equal(uvs[mesh.faces], mesh.corner_uvs) else None


def whole_polygons(mesh: Mesh, uvs: Floats | None, looks: Ints | None) -> Polygons:
    """The mesh's, with those whose faces disagree about the (F, 3, ...) `uvs` or the (F,) `looks` as triangles."""
    polygons = mesh.polygons
    if len(polygons.sizes) < len(mesh.faces):
        if uvs is not None:
            polygons = polygons.taken_apart(polygons.are_cut(np.nan_to_num(uvs, nan=np.inf)))
        if looks is not None:
            polygons = polygons.taken_apart(polygons.are_cut(looks.repeat(3).reshape(-1, 3)))
    return polygons


def polygon_runs(polygons: Polygons, values: Ints, looks: Ints | None = None) -> Iterator[tuple[int, Ints]]:
    """Each run of polygons of one size and (F,) look: its first face, and its (polygons, size, ...) `values`."""
    corners, sizes, first_faces = polygons.outlines(values), polygons.sizes, polygons.first_faces
    is_new, ends = np.diff(sizes, prepend=0) != 0, np.cumsum(sizes)
    if looks is not None:
        is_new[1:] |= np.diff(looks[first_faces]) != 0
    for start, stop in pairwise([*np.flatnonzero(is_new), len(sizes)]):
        run = corners[ends[start] - sizes[start] : ends[stop - 1]]
        yield first_faces[start], run.reshape(-1, sizes[start], *values.shape[2:])
