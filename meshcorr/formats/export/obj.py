"""Wavefront OBJ. Texture coordinates have their own indices, so seams need no extra vertices."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Bools, Ints
from meshcorr.core.mesh import Mesh, Polygons
from meshcorr.formats.export.faces import faces_with_uvs, materials_of_faces
from meshcorr.formats.export.mtl import library_path, material_names
from meshcorr.formats.export.rows import format_rows
from meshcorr.geometry.welding import number_rows


def encode_obj(mesh: Mesh, path: Path) -> bytes:
    parts = [f"mtllib {library_path(path).name}\n"] if mesh.materials else []
    if mesh.colors is None:
        parts.append(format_rows("v %r %r %r\n", mesh.vertices))
    else:
        parts.append(format_rows("v %r %r %r %.6g %.6g %.6g\n", np.hstack([mesh.vertices, mesh.colors[:, :3]])))

    has_uvs = faces_with_uvs(mesh)
    uv_faces = np.zeros_like(mesh.faces)
    if mesh.corner_uvs is not None:
        uvs = mesh.corner_uvs[has_uvs].reshape(-1, 2)
        distinct, uv_of_corner = number_rows(uvs.T)
        uv_faces[has_uvs] = uv_of_corner.reshape(-1, 3)
        parts.append(format_rows("vt %r %r\n", uvs[distinct]))
    return "".join([*parts, "s 1\n", *_face_statements(mesh, uv_faces, has_uvs)]).encode()


def _face_statements(mesh: Mesh, uv_faces: Ints, has_uvs: Bools) -> Iterator[str]:
    """The polygons in their own order, a run of like ones at a time."""
    materials, names = materials_of_faces(mesh), material_names(mesh.materials)
    looks = 2 * materials + has_uvs
    polygons, corners = mesh.polygons, np.stack([mesh.faces + 1, uv_faces + 1], axis=2)
    if len(polygons.sizes) < len(mesh.faces):
        polygons = _whole_polygons(polygons, np.stack([uv_faces, looks.repeat(3).reshape(-1, 3)], axis=2))
        corners = polygons.outlines(corners)
    corners, ends = corners.reshape(-1, 2), np.cumsum(polygons.sizes)
    first_faces, sizes = polygons.first_faces, polygons.sizes
    run_starts = np.flatnonzero(np.diff(looks[first_faces], prepend=-3) | np.diff(sizes, prepend=0))
    material_in_use = -1
    for start, stop in pairwise([*run_starts, len(sizes)]):
        face, size = first_faces[start], sizes[start]
        if materials[face] != material_in_use:
            material_in_use = materials[face]
            yield f"usemtl {names[material_in_use]}\n"
        run = corners[ends[start] - size : ends[stop - 1]].reshape(-1, size, 2)
        if has_uvs[face]:
            yield format_rows(f"f{' %d/%d' * size}\n", run)
        else:
            yield format_rows(f"f{' %d' * size}\n", run[..., 0])


def _whole_polygons(polygons: Polygons, values: Ints) -> Polygons:
    """With those whose faces disagree about the (F, 3, C) `values` taken apart into triangles."""
    is_cut = polygons.are_cut(values)
    if not is_cut.any():
        return polygons
    sizes = np.where(is_cut, 3, polygons.sizes).repeat(np.where(is_cut, polygons.sizes - 2, 1))
    within = polygons.corners - (np.cumsum(polygons.sizes) - polygons.sizes)[polygons.of_faces, None]
    within[is_cut[polygons.of_faces]] = np.arange(3)
    return Polygons(sizes, within + (np.cumsum(sizes) - sizes).repeat(sizes - 2)[:, None])
