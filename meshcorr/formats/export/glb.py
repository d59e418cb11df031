"""Binary glTF. It has one UV a vertex, so a vertex on a seam is repeated, after all of the mesh's own."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Material, Mesh
from meshcorr.core.srgb import to_linear
from meshcorr.formats.export.faces import PLAIN_MATERIAL, faces_with_uvs, materials_of_faces
from meshcorr.formats.export.gltf_document import GltfDocument
from meshcorr.formats.export.rows import distinct_rows
from meshcorr.formats.export.tangents import smooth_normals, tangent_frames

_VISIBLE_ROUNDING = 1e-6  # of the mesh's longest side
_FLOAT32_RANGE = 1e-30, 1e38


def encode_glb(mesh: Mesh) -> bytes:
    """One primitive for each material, all on the same vertices. Faces keep their order within a material."""
    if not len(mesh.faces):
        raise MeshcorrError(f"{mesh.name}: has no triangles, which a GLB needs; write it as PLY, OFF or OBJ")
    origin, has_uvs = _local_origin(mesh), faces_with_uvs(mesh)
    frames = None
    if mesh.corner_uvs is not None and any("normal" in material.textures for material in mesh.materials):
        frames = tangent_frames(mesh, mesh.corner_uvs)
    originals, faces, uvs = _split_at_seams(mesh, has_uvs, frames.signs if frames else np.ones(len(has_uvs)))

    document = GltfDocument()
    attributes = {
        "POSITION": document.add_attribute((mesh.vertices - origin).take(originals, axis=0)),
        "NORMAL": document.add_attribute(smooth_normals(mesh).take(originals, axis=0)),
    }
    if mesh.colors is not None:
        colors = np.hstack([to_linear(mesh.colors[:, :3].astype(np.float64)), mesh.colors[:, 3:].clip(0, 1)])
        attributes["COLOR_0"] = document.add_attribute(colors[originals])
    uv_attribute = {"TEXCOORD_0": document.add_attribute(uvs)} if has_uvs.any() else {}
    if frames and uv_attribute:
        tangents = np.tile([1.0, 0, 0, 1], (len(originals), 1))
        tangents[faces[has_uvs], :3], tangents[faces[has_uvs], 3] = (
            frames.tangents[has_uvs],
            frames.signs[has_uvs, None],
        )
        uv_attribute["TANGENT"] = document.add_attribute(tangents)

    face_materials = materials_of_faces(mesh)
    primitives = []
    for first in distinct_rows(face_materials, has_uvs)[0]:
        index, is_mapped = face_materials[first], has_uvs[first]
        material = mesh.materials[index] if index >= 0 else PLAIN_MATERIAL
        primitives.append(
            {
                "attributes": attributes | uv_attribute if is_mapped else attributes,
                "indices": document.add_indices(
                    faces.compress((face_materials == index) & (has_uvs == is_mapped), axis=0)
                ),
                "material": document.add_material(material if is_mapped else _without_maps(material)),
            }
        )
    node: dict[str, Any] = {"name": Path(mesh.name).stem, "mesh": document.add("meshes", {"primitives": primitives})}
    if origin.any():
        node["translation"] = origin.tolist()
    document.add("scenes", {"nodes": [document.add("nodes", node)]})
    return document.as_glb()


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
