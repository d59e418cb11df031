"""glTF 2.0 and GLB: the default scene as one mesh, in world space.

trimesh is not used because it repeats the vertices that primitives share, drops UVs that have no material, ignores
sparse accessors and fans, and keeps no image's bytes.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.srgb import to_srgb
from meshcorr.formats.meshes.gltf_document import Document, Json
from meshcorr.formats.meshes.gltf_materials import primitive_uvs, read_material
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh, checked_indices
from meshcorr.formats.meshes.side_files import SideFiles
from meshcorr.geometry.polygons import unstrip

_TRIANGLES, _STRIP, _FAN = 4, 5, 6


def read(data: bytes, path: Path) -> PolygonMesh:
    try:
        return _read_scene(Document(data, path.parent))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:  # JSON of the wrong shape
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise MeshcorrError(f"is not valid glTF ({cause}); export it again") from error


def _read_scene(document: Document) -> PolygonMesh:
    # Primitives that share positions under one node, as those of several materials may, share vertex numbers.
    blocks: dict[tuple[int, int], tuple[Floats, list[Json]]] = {}
    for node, mesh, matrix in _placed_meshes(document):
        for primitive in document.item("meshes", mesh)["primitives"]:
            if primitive.get("mode", _TRIANGLES) >= _TRIANGLES and "POSITION" in primitive["attributes"]:
                blocks.setdefault((primitive["attributes"]["POSITION"], node), (matrix, []))[1].append(primitive)
    if not blocks:
        raise MeshcorrError("has no faces in its scene; a surface is needed, not points or lines")

    vertices, colors, corners, uvs, face_materials = [], [], [], [], []
    material_places: dict[int, int] = {}
    first_vertex, has_colors, has_uvs = 0, False, False
    for (accessor, _), (matrix, primitives) in sorted(blocks.items()):
        positions = document.array(accessor) @ matrix[:3, :3].T + matrix[:3, 3]
        vertices.append(positions)
        colors.append(np.ones((len(positions), 4), np.float32))
        for primitive in primitives:
            triangles = _triangles(document, primitive, len(positions))
            used = (triangles[:, [0, 2, 1]] if np.linalg.det(matrix[:3, :3]) < 0 else triangles).ravel()
            corners.append(used + first_vertex)
            vertex_uvs = primitive_uvs(document, primitive)
            has_uvs |= vertex_uvs is not None
            uvs.append(np.broadcast_to(np.nan, (len(used), 2)) if vertex_uvs is None else vertex_uvs.take(used, axis=0))
            material = primitive.get("material")
            place = -1 if material is None else material_places.setdefault(material, len(material_places))
            face_materials.append(np.full(len(triangles), place))
            if "COLOR_0" in primitive["attributes"]:
                linear = document.array(primitive["attributes"]["COLOR_0"])
                colors[-1][:, : linear.shape[1]] = np.hstack([to_srgb(linear[:, :3]), linear[:, 3:]])
                has_colors = True
        first_vertex += len(positions)

    side_files = SideFiles()
    materials = tuple(read_material(document, index, side_files) for index in material_places)
    return PolygonMesh(
        np.concatenate(vertices),
        np.concatenate(corners),
        corner_uvs=np.concatenate(uvs) if has_uvs else None,
        materials=materials,
        polygon_materials=np.concatenate(face_materials),
        colors=np.concatenate(colors) if has_colors else None,
        missing_files=tuple(side_files.missing),
        side_files=tuple(side_files.found),
    )


def _placed_meshes(document: Document) -> Iterator[tuple[int, int, Floats]]:
    """The node, the mesh and the (4, 4) world transform of each mesh in the scene."""
    nodes = document.json.get("nodes", [])
    if document.json.get("scenes"):
        roots = document.item("scenes", document.json.get("scene", 0)).get("nodes", [])
    elif nodes:
        roots = set(range(len(nodes))).difference(*(node.get("children", ()) for node in nodes))
    else:
        yield from ((0, mesh, np.eye(4)) for mesh in range(len(document.json.get("meshes", ()))))
        return
    waiting, seen = [(root, np.eye(4)) for root in roots], set()
    while waiting:
        index, parent_matrix = waiting.pop()
        if index in seen:
            raise MeshcorrError(f"node {index} is in the scene more than once, which glTF forbids; export it again")
        seen.add(index)
        node = document.item("nodes", index)
        matrix = parent_matrix @ _local_matrix(node)
        waiting += [(child, matrix) for child in node.get("children", ())]
        if "mesh" in node:
            yield index, node["mesh"], matrix


def _local_matrix(node: Json) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], np.float64).reshape(4, 4).T
    matrix = np.diag(np.array([*node.get("scale", (1, 1, 1)), 1], np.float64))
    if "rotation" in node:
        from scipy.spatial.transform import Rotation

        matrix[:3, :3] = Rotation.from_quat(node["rotation"]).as_matrix() @ matrix[:3, :3]
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


def _triangles(document: Document, primitive: Json, vertex_count: int) -> Ints:
    indices = document.array(primitive["indices"]).ravel() if "indices" in primitive else np.arange(vertex_count)
    indices = checked_indices(indices, vertex_count, 0, "vertices in its primitive")
    if primitive.get("mode") == _STRIP:
        return unstrip(indices, np.array([len(indices)]))
    if primitive.get("mode") == _FAN:
        return np.stack(np.broadcast_arrays(indices[:1], indices[1:-1], indices[2:]), axis=1)
    if len(indices) % 3:
        raise MeshcorrError(f"a list of triangles has {len(indices)} corners; expected a multiple of 3")
    return indices.reshape(-1, 3)
