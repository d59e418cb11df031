"""Wavefront OBJ. Texture coordinates have their own indices, so seams need no extra vertices."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Bools, Ints
from meshcorr.core.mesh import Mesh
from meshcorr.formats.export.faces import (
    faces_with_uvs,
    materials_of_faces,
    objects_of_faces,
    polygon_runs,
    whole_polygons,
)
from meshcorr.formats.export.mtl import library_path, material_names
from meshcorr.formats.export.rows import format_rows
from meshcorr.formats.meshes.obj import UNNAMED
from meshcorr.formats.meshes.space import mark
from meshcorr.geometry.welding import number_rows


def encode_obj(mesh: Mesh, path: Path) -> bytes:
    parts = [mark(mesh.space, "#"), f"mtllib {library_path(path).name}\n" if mesh.materials else ""]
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
    materials, objects, names = materials_of_faces(mesh), objects_of_faces(mesh), material_names(mesh.materials)
    looks = 2 * (objects * len(names) + materials) + has_uvs
    corners = np.stack([mesh.faces + 1, uv_faces + 1], axis=2)
    material_in_use = object_in_use = -1
    for face, run in polygon_runs(whole_polygons(mesh, uv_faces, looks), corners, looks):
        if starts_object := objects[face] != object_in_use:
            object_in_use = objects[face]
            name = _on_one_line(mesh.objects[object_in_use]) if object_in_use >= 0 else UNNAMED
            yield f"g {name}\n" if mesh.objects_are_groups else f"o {name}\ng {name}\n"  # Maya knows only groups
        if materials[face] != material_in_use or (starts_object and material_in_use >= 0):
            material_in_use = materials[face]
            yield f"usemtl {names[material_in_use]}\n"
        if has_uvs[face]:
            yield format_rows(f"f{' %d/%d' * run.shape[1]}\n", run)
        else:
            yield format_rows(f"f{' %d' * run.shape[1]}\n", run[..., 0])


def _on_one_line(name: str) -> str:
    """Without what would end the line, continue it or start a comment."""
    return "".join(letter if letter.isprintable() and letter not in "\\#" else "_" for letter in name).strip() or "_"
