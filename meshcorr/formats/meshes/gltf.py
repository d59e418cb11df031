"""glTF 2.0, GLB and VRM: the default scene as one mesh, in world space and in its rest pose.

trimesh is not used because it repeats the vertices that primitives share, drops UVs that have no material, ignores
sparse accessors and fans, and keeps no image's bytes.
"""

from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.srgb import to_srgb
from meshcorr.formats.meshes.gltf_document import Document, Json
from meshcorr.formats.meshes.gltf_materials import primitive_uvs, read_materials
from meshcorr.formats.meshes.gltf_pose import RestPose
from meshcorr.formats.meshes.gltf_scene import FAN, STRIP, Block, Scene
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh, checked_indices
from meshcorr.formats.meshes.side_files import SideFiles
from meshcorr.formats.meshes.space import marked_space
from meshcorr.geometry.polygons import unstrip


def read(data: bytes, path: Path, side_files: SideFiles) -> PolygonMesh:
    try:
        return _read_scene(Document(data, side_files))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:  # JSON of the wrong shape
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise MeshcorrError(f"is not valid glTF ({cause}); export it again") from error


def _read_scene(document: Document) -> PolygonMesh:
    scene = Scene(document)
    blocks, pose = scene.blocks(), RestPose(document, scene)
    if not blocks:
        raise MeshcorrError("has no faces in its scene; a surface is needed, not points or lines")

    vertices, corners, uvs, places = [], [], [], []
    material_places: dict[int, int] = {}
    first_vertex = 0
    for block in blocks:
        positions, is_mirrored = pose.positions(block)
        vertices.append(positions)
        for primitive in block.primitives:
            triangles = _triangles(document, primitive, len(vertices[-1]))
            used = (triangles[:, [0, 2, 1]] if is_mirrored else triangles).ravel()
            corners.append(used + first_vertex if first_vertex else used)
            uvs.append(primitive_uvs(document, primitive, used))
            material = primitive.get("material")
            places.append(-1 if material is None else material_places.setdefault(material, len(material_places)))
        first_vertex += len(vertices[-1])

    materials = read_materials(document, material_places)
    filled_uvs = [
        np.broadcast_to(np.nan, (len(used), 2)) if one is None else one for used, one in zip(corners, uvs, strict=True)
    ]
    return PolygonMesh(
        _joined(vertices),
        _joined(corners),
        corner_uvs=_joined(filled_uvs) if any(one is not None for one in uvs) else None,
        materials=materials,
        polygon_materials=np.repeat(places, [len(used) // 3 for used in corners]) if materials else None,
        colors=_colors(document, blocks),
        attributes=_attributes(document, blocks),
        space=marked_space(str(document.json.get("asset", {}).get("extras")).encode(errors="replace")),
        object_runs=list(
            zip((name for block in blocks for name in block.names), (len(used) // 3 for used in corners), strict=True)
        ),
    )


def _joined(arrays: list[Floats]) -> Floats:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _colors(document: Document, blocks: list[Block]) -> Floats | None:
    """(N, 4), white where a block has none."""
    accessors = [block.accessor("COLOR_0") for block in blocks]
    if all(accessor is None for accessor in accessors):
        return None
    colors = [np.ones((document.count(block.positions), 4), np.float32) for block in blocks]
    for block_colors, accessor in zip(colors, accessors, strict=True):
        if accessor is not None:
            linear = document.array(accessor)
            block_colors[:, : linear.shape[1]] = np.hstack([to_srgb(linear[:, :3]), linear[:, 3:]])
    return _joined(colors)


def _attributes(document: Document, blocks: list[Block]) -> dict[str, Floats]:
    """(N, C) those that are the file's own, whose names begin with `_`; NaN where a block has none."""
    counts = [document.count(block.positions) for block in blocks]
    total, first = sum(counts), 0
    attributes: dict[str, Floats] = {}
    for block, count in zip(blocks, counts, strict=True):
        for name, accessor in {
            key: one for primitive in block.primitives for key, one in primitive["attributes"].items()
        }.items():
            if name.startswith("_") and document.has_data(accessor):
                values = document.array(accessor)
                if name[1:] not in attributes:
                    document.spend(total * values.shape[1])
                    attributes[name[1:]] = np.full((total, values.shape[1]), np.nan)
                attributes[name[1:]][first : first + count] = values
        first += count
    return attributes


def _triangles(document: Document, primitive: Json, vertex_count: int) -> Ints:
    indices = document.array(primitive["indices"]) if "indices" in primitive else np.arange(vertex_count)[:, None]
    if indices.shape[1] != 1:
        raise ValueError("its indices are not scalars")
    indices = checked_indices(indices[:, 0], vertex_count, 0, "vertices in its primitive")
    if primitive.get("mode") == STRIP:
        return unstrip(indices, np.array([len(indices)]))
    if primitive.get("mode") == FAN:
        return np.stack(np.broadcast_arrays(indices[:1], indices[1:-1], indices[2:]), axis=1)
    if len(indices) % 3:
        raise MeshcorrError(f"a list of triangles has {len(indices)} corners; expected a multiple of 3")
    return indices.reshape(-1, 3)
