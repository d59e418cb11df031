"""Binary glTF. It has one UV a vertex, so a vertex on a seam is repeated, after all of the mesh's own."""

from bisect import bisect_right
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Material, Mesh
from meshcorr.core.srgb import to_linear
from meshcorr.formats.export.faces import PLAIN_MATERIAL, faces_with_uvs, materials_of_faces, objects_of_faces
from meshcorr.formats.export.gltf_document import GltfDocument
from meshcorr.formats.export.rows import distinct_rows
from meshcorr.formats.export.tangents import smooth_normals, tangent_frames

_VISIBLE_ROUNDING = 1e-6  # of the mesh's longest side
_FLOAT32_RANGE = 1e-30, 1e38
_OF_UVS = ("TEXCOORD_0", "TANGENT")


def encode_glb(mesh: Mesh) -> bytes:
    """A node for each object, with a primitive for each material. Faces keep their order within a primitive."""
    if not len(mesh.faces):
        raise MeshcorrError(f"{mesh.name}: has no triangles, which a GLB needs; write it as PLY, OFF or OBJ")
    origin, has_uvs = _local_origin(mesh), faces_with_uvs(mesh)
    frames = None
    if mesh.corner_uvs is not None and any("normal" in material.textures for material in mesh.materials):
        frames = tangent_frames(mesh, mesh.corner_uvs)
    originals, faces, uvs = _split_at_seams(mesh, has_uvs, frames.signs if frames else np.ones(len(has_uvs)))

    attributes = {name: values.take(originals, axis=0) for name, values in _vertex_attributes(mesh, origin).items()}
    if has_uvs.any():
        attributes["TEXCOORD_0"] = uvs
    if frames and has_uvs.any():
        tangents = attributes["TANGENT"] = np.tile([1.0, 0, 0, 1], (len(originals), 1))
        tangents[faces[has_uvs], :3] = frames.tangents[has_uvs]
        tangents[faces[has_uvs], 3] = frames.signs[has_uvs, None]

    document, face_materials, face_objects = GltfDocument(mesh.space), materials_of_faces(mesh), objects_of_faces(mesh)
    objects = _grouped(face_objects)
    spans = _vertex_spans([faces.take(rows, axis=0) for rows in objects], len(originals))
    accessors = {
        span: {name: document.add_attribute(values[slice(*span)]) for name, values in attributes.items()}
        for span in sorted(set(spans))
    }
    nodes = []
    for rows, span in zip(objects, spans, strict=True):
        primitives = []
        for alike in (rows[some] for some in _grouped(2 * face_materials[rows] + has_uvs[rows])):
            index, is_mapped = face_materials[alike[0]], has_uvs[alike[0]]
            material = mesh.materials[index] if index >= 0 else PLAIN_MATERIAL
            primitives.append(
                {
                    "attributes": {
                        name: one for name, one in accessors[span].items() if is_mapped or name not in _OF_UVS
                    },
                    "indices": document.add_indices(faces.take(alike, axis=0) - span[0]),
                    "material": document.add_material(material if is_mapped else _without_maps(material)),
                }
            )
        name = mesh.objects[index] if (index := face_objects[rows[0]]) >= 0 else Path(mesh.name).stem
        node: dict[str, Any] = {"name": name, "mesh": document.add("meshes", {"name": name, "primitives": primitives})}
        nodes.append(document.add("nodes", node | {"translation": origin.tolist()} if origin.any() else node))
    document.add("scenes", {"nodes": nodes})
    return document.as_glb()


def _vertex_attributes(mesh: Mesh, origin: Floats) -> dict[str, Floats]:
    """(N, 1 to 4) by glTF's name, which for the mesh's own attributes begins with `_`. glTF has no NaN."""
    attributes = {"POSITION": mesh.vertices - origin, "NORMAL": smooth_normals(mesh)}
    if mesh.colors is not None:
        linear = to_linear(mesh.colors[:, :3].astype(np.float64))
        attributes["COLOR_0"] = np.hstack([linear, mesh.colors[:, 3:].clip(0, 1)])
    for name, values in mesh.attributes.items():
        table = values.reshape(len(mesh.vertices), -1)
        if not (np.abs(table) < _FLOAT32_RANGE[1]).all():
            continue
        if 0 < table.shape[1] <= 4:
            attributes[f"_{name}"] = table
        else:
            attributes |= {f"_{name}_{place}": column[:, None] for place, column in enumerate(table.T)}
    return attributes


def _grouped(labels: Ints) -> list[Ints]:
    """The rows of each label, by rising label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def _vertex_spans(objects: list[Ints], count: int) -> list[tuple[int, int]]:
    """Where the vertices of each object, given as its faces, start and stop. Objects that overlap share a span."""
    lows, highs = np.array([(faces.min(), faces.max()) for faces in objects]).T
    order = np.argsort(lows)
    is_apart = lows[order][1:] > np.maximum.accumulate(highs[order])[:-1]
    bounds = [0, *lows[order][1:][is_apart].tolist(), count]
    return [(bounds[(place := bisect_right(bounds, low)) - 1], bounds[place]) for low in lows]


def _without_maps(material: Material) -> Material:
    """A factor that scales a map would, alone, make the whole face glow or turn it to metal."""
    has_metal_map = "metallic" in material.textures or "metallic_roughness" in material.textures
    metallic = None if has_metal_map else material.metallic
    emissive = None if "emissive" in material.textures else material.emissive
    return replace(material, textures={}, metallic=metallic, emissive=emissive)


def _split_at_seams(mesh: Mesh, has_uvs: Bools, signs: Floats) -> tuple[Ints, Ints, Floats]:
    """The mesh's vertex behind each one written, the (F, 3) faces on those, and their UVs from the top left.

    Faces of different (F,) `signs` share no vertex, as a tangent has one handedness.
    """
    count = len(mesh.vertices)
    if mesh.corner_uvs is None:
        return np.arange(count), mesh.faces, np.zeros((count, 2))
    corner_vertices = mesh.faces.compress(has_uvs, axis=0).ravel()
    across, up = mesh.corner_uvs.compress(has_uvs, axis=0).reshape(-1, 2).T
    corner_uvs = np.stack([across, 1 - up], axis=1, dtype=np.float32)
    distinct, pair_of_corner = distinct_rows(corner_vertices, *corner_uvs.T, signs[has_uvs].astype(np.int8).repeat(3))
    vertex_of_pair = corner_vertices[distinct]
    is_repeat = np.diff(vertex_of_pair, prepend=-1) == 0
    written_as = np.where(is_repeat, count + np.cumsum(is_repeat) - 1, vertex_of_pair)

    originals = np.concatenate([np.arange(count), vertex_of_pair[is_repeat]])
    faces = mesh.faces.copy()
    faces[has_uvs] = written_as[pair_of_corner].reshape(-1, 3)
    uvs = np.zeros((len(originals), 2), np.float32)
    uvs[written_as] = corner_uvs[distinct]
    return originals, faces, uvs


def _local_origin(mesh: Mesh) -> Floats:
    """(3,) zero, or the middle of a mesh that lies too far out for float32."""
    used = mesh.vertices[np.bincount(mesh.faces.ravel(), minlength=len(mesh.vertices)) > 0]
    low, high = np.array([(axis.min(), axis.max()) for axis in used.T]).T
    reach, extent = np.abs(mesh.vertices).max(), (high - low).max()
    if reach > _FLOAT32_RANGE[1] or 0 < extent < _FLOAT32_RANGE[0]:
        raise MeshcorrError(
            f"{mesh.name}: is {extent:g} across and reaches {reach:g}, which a GLB's 32-bit numbers cannot hold; "
            "scale it, or write it as PLY, OFF or OBJ"
        )
    rounding = np.abs(used.astype(np.float32) - used).max()
    return (low + high) / 2 if rounding > _VISIBLE_ROUNDING * extent else np.zeros(3)
