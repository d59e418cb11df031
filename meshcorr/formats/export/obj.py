"""Wavefront OBJ. Texture coordinates have their own indices, so seams need no extra vertices."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Bools, Ints
from meshcorr.core.mesh import Mesh
from meshcorr.formats.export.faces import faces_with_uvs, materials_of_faces
from meshcorr.formats.export.mtl import library_path, material_names
from meshcorr.formats.export.rows import distinct_rows, format_rows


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
        distinct, uv_of_corner = distinct_rows(*uvs.T)
        uv_faces[has_uvs] = uv_of_corner.reshape(-1, 3)
        parts.append(format_rows("vt %r %r\n", uvs[distinct]))
    return "".join([*parts, "s 1\n", *_face_statements(mesh, uv_faces, has_uvs)]).encode()


def _face_statements(mesh: Mesh, uv_faces: Ints, has_uvs: Bools) -> Iterator[str]:
    """The faces in their own order, a run of like ones at a time."""
    materials, names = materials_of_faces(mesh), material_names(mesh.materials)
    corners = np.stack([mesh.faces, uv_faces], axis=2) + 1
    run_starts = np.flatnonzero(np.diff(2 * materials + has_uvs, prepend=-3))
    material_in_use = -1
    for start, stop in pairwise([*run_starts, len(corners)]):
        if materials[start] != material_in_use:
            material_in_use = materials[start]
            yield f"usemtl {names[material_in_use]}\n"
        if has_uvs[start]:
            yield format_rows("f %d/%d %d/%d %d/%d\n", corners[start:stop])
        else:
            yield format_rows("f %d %d %d\n", corners[start:stop, :, 0])
