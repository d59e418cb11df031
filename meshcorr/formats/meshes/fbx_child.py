"""A script for `read_in_child`: the objects of an FBX file in their rest pose, and a description of its materials."""

import io
import json
import os
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import ufbx

# The bindings hand out the items of lists, and buffers, without counting the reference. Letting go of one would free
# an object that is still in use, so all are taken through `_held` or `_numbers`, and stay here.
_HELD: list[Any] = []
_NO_INDEX = 2**32 - 1
_BYTES_PER_VERTEX, _BYTES_PER_CORNER = 24, 20


class _Materials:
    """Those that faces use, in order of first use, with the arrays of their embedded images."""

    def __init__(self) -> None:
        self.described: list[dict[str, Any]] = []
        self.images: dict[str, Any] = {}
        self._places: dict[int, int] = {}

    def place(self, material: Any) -> int:
        if material.element_id not in self._places:
            self._places[material.element_id] = len(self.described)
            self.described.append(self._describe(material))
        return self._places[material.element_id]

    def _describe(self, material: Any) -> dict[str, Any]:
        pbr, fbx, features = material.pbr, material.fbx, material.features
        # Blender writes its own shading into Phong's properties. Elsewhere those mean gloss and reflections.
        is_blenders = material.shader_type == ufbx.ShaderType.BLENDER_PHONG
        is_pbr = features.pbr.enabled or is_blenders
        maps = {
            "base_color": [pbr.base_color],
            "normal": [pbr.normal_map, fbx.bump],
            "roughness": [pbr.roughness] * is_pbr,
            "metallic": [pbr.metalness] * is_pbr,
            "occlusion": [pbr.ambient_occlusion],
            "emissive": [pbr.emission_color],
            "opacity": [pbr.opacity, fbx.transparency_color, fbx.transparency_factor],
        }
        textures = {}
        for slot, choices in maps.items():
            if files := [file for one in choices if one.texture_enabled for file in _files(one.texture)]:
                textures[slot] = self._texture(files[0], is_blenders)
        opacity = ufbx.find_prop(material.props, "Opacity")
        return {
            "name": material.name,
            "color": _value(pbr.base_color, (1, 1, 1)),
            "opacity": _value(pbr.opacity, (opacity.value_vec4.x if opacity else 1,))[0],
            "roughness": _value(pbr.roughness, (1,))[0],
            "metallic": _value(pbr.metalness, (0,))[0] if is_pbr else 0,
            "emissive": _value(pbr.emission_color, (0, 0, 0)),
            "glow": _value(pbr.emission_factor, (1,))[0],
            "textures": textures,
            "all": [
                (_name(file), use.material_prop) for use in _held(material.textures) for file in _files(use.texture)
            ],
        }

    def _texture(self, texture: Any, is_blenders: bool) -> dict[str, Any]:
        image = f"image_{texture.file_index if texture.has_file else f'of_{texture.element_id}'}"
        if image not in self.images and (content := texture.content):
            self.images[image] = np.frombuffer(content, np.uint8)
        transform = np.array(texture.texture_to_uv)[[0, 1, 3], :2] if texture.has_uv_transform else np.eye(3, 2)
        if is_blenders and transform[:2].any(axis=1).all():  # it writes the size of a tile, and others their number
            transform[:2] /= np.square(transform[:2]).sum(axis=1, keepdims=True)
        return {
            "name": _name(texture),
            "image": image,
            "uv_set": texture.uv_set,
            "transform": transform.tolist(),
            "wrap": ["clamp" if mode == ufbx.WrapMode.CLAMP else "repeat" for mode in (texture.wrap_u, texture.wrap_v)],
        }


def main() -> None:
    data = sys.stdin.buffer.read()
    try:
        scene = ufbx.load_memory(
            data,
            file_format=ufbx.FileFormat.FBX,
            evaluate_skinning=True,
            ignore_animation=True,
            skip_mesh_parts=True,
            use_blender_pbr_material=True,
            index_error_handling=ufbx.IndexErrorHandling.NO_INDEX,
            node_depth_limit=1000,
        )
    except ufbx.UfbxError as error:
        sys.exit(f"{type(error).__name__}: {' '.join(str(error).split())[:200]}")
    nodes = sorted(_shown(scene.root_node), key=lambda node: node.element_id)
    size = sum(_BYTES_PER_VERTEX * node.mesh.num_vertices + _BYTES_PER_CORNER * node.mesh.num_indices for node in nodes)
    if size > int(sys.argv[1]):  # any number of nodes may place one mesh
        print(size, flush=True)
        os._exit(3)
    materials = _Materials()
    arrays = {f"{name}_{place}": one for place, node in enumerate(nodes) for name, one in _arrays(node, materials)}
    description = {"objects": [node.name for node in nodes], "materials": materials.described}
    archive = io.BytesIO()
    np.savez(
        archive, description=np.frombuffer(json.dumps(description).encode(), np.uint8), **arrays, **materials.images
    )
    sys.stdout.buffer.write(archive.getbuffer())
    sys.stdout.flush()
    os._exit(0)  # without letting go of _HELD


def _held(items: Any) -> list[Any]:
    """A list of elements."""
    _HELD.append(list(items))
    return _HELD[-1]


def _numbers(vectors: Any) -> Any:
    """(count, width) a list of vectors."""
    _HELD.append(memoryview(vectors))
    return np.array(_HELD[-1])


def _shown(root: Any) -> Iterator[Any]:
    """The nodes that have faces. Of the levels of detail in a group, which lie on each other, only the first."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        waiting += _held(node.children)[: 1 if node.attrib_type == ufbx.ElementType.LOD_GROUP else None]
        if node.mesh and node.mesh.num_triangles:
            yield node


def _arrays(node: Any, materials: _Materials) -> Iterator[tuple[str, Any]]:
    mesh, matrix = node.mesh, np.array(node.geometry_to_world)
    positions = _numbers(mesh.skinned_position.values)[: mesh.num_vertices]
    yield "vertices", positions @ matrix[:3] + matrix[3] if mesh.skinned_is_local else positions
    yield "is_mirrored", np.linalg.det(matrix[:3]) < 0
    yield "corners", (corners := _indices(mesh.vertex_indices))
    yield "sizes", (sizes := _numbers(mesh.faces)[:, 1].astype(np.int64))

    own = _indices(mesh.face_material) if len(mesh.face_material) else np.zeros(len(sizes), np.int64)
    numbers, own = np.unique(own, return_inverse=True)
    listed = _held(node.materials)
    places = [materials.place(listed[one]) if 0 <= one < len(listed) else -1 for one in numbers]
    yield "materials", (of_polygons := np.array(places)[own])

    if mesh.vertex_uv.exists:
        uvs, sets = _at_corners(mesh.vertex_uv, np.nan), {one.name: one.vertex_uv for one in mesh.uv_sets}
        for place in set(places) - {-1}:
            if first := next(iter(materials.described[place]["textures"].values()), None):
                is_its = (of_polygons == place).repeat(sizes)
                chosen = _at_corners(sets[first["uv_set"]], np.nan) if first["uv_set"] in sets else uvs
                uvs[is_its] = chosen[is_its] @ first["transform"][:2] + first["transform"][2]
        yield "uvs", uvs
    if mesh.vertex_color.exists:
        colors = np.ones((mesh.num_vertices, 4), np.float32)
        colors[corners] = _at_corners(mesh.vertex_color, 1)
        yield "colors", colors


def _at_corners(attribute: Any, absent: float) -> Any:
    """(C, width)"""
    values = _numbers(attribute.values)
    return np.vstack([values, np.full(values.shape[1], absent)])[_indices(attribute.indices)]


def _indices(numbers: Any) -> Any:
    """-1 for none."""
    indices = np.fromiter(numbers, np.int64, len(numbers))
    return np.where(indices == _NO_INDEX, -1, indices)


def _files(texture: Any) -> list[Any]:
    """The images of a texture, which may be a stack of layers or a shader."""
    return _held(texture.file_textures) if texture else []


def _name(texture: Any) -> str:
    return (texture.raw_relative_filename or texture.raw_absolute_filename or b"").decode(errors="surrogateescape")


def _value(setting: Any, default: tuple[float, ...]) -> tuple[float, ...]:
    values = setting.value_vec4[: len(default)]
    return values if setting.has_value and np.isfinite(values).all() else default


if __name__ == "__main__":
    main()
