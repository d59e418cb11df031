"""Where glTF's nodes place its meshes."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes import limits
from meshcorr.formats.meshes.gltf_document import Document, Json

TRIANGLES, STRIP, FAN = 4, 5, 6
_IDENTITY = np.eye(4)


class Block(NamedTuple):
    """Primitives that share positions under one node, as those of several materials may, and so share vertices."""

    positions: int
    """The accessor."""
    matrix: Floats
    """(4, 4) into world space."""
    primitives: list[Json]
    names: list[str]
    """Of each primitive's object."""


def placed_blocks(document: Document) -> list[Block]:
    """Those of the default scene, by accessor and then by node. Their size is checked before any array is read."""
    has_nodes = document.json.get("scenes") or document.json.get("nodes")
    parents = _parents(document) if has_nodes else {}
    placed = [(index, node["mesh"]) for index in parents if "mesh" in (node := document.item("nodes", index))]
    if not has_nodes:
        placed = [(0, mesh) for mesh in range(len(document.json.get("meshes", ())))]
    uses = Counter(mesh for _, mesh in placed)
    surfaces = {mesh: _surfaces(document, mesh) for mesh in uses}
    limits.GLTF_PARTS.check(sum(uses[mesh] * len(primitives) for mesh, primitives in surfaces.items()))

    matrices: dict[int | None, Floats] = {None: _IDENTITY}
    for index, parent in parents.items():
        matrices[index] = matrices[parent] @ _local_matrix(document.item("nodes", index))
    blocks: dict[tuple[int, int], Block] = {}
    first_nodes: dict[tuple[int, bytes], int] = {}
    for index, mesh in sorted(placed):
        matrix, node = matrices.get(index, _IDENTITY), document.item("nodes", index) if has_nodes else {}
        name = str(node.get("name") or document.item("meshes", mesh).get("name") or f"node_{index}")
        for primitive in surfaces[mesh]:
            accessor = primitive["attributes"]["POSITION"]
            first = first_nodes.setdefault((accessor, matrix.tobytes()), index) if uses[mesh] == 1 else index
            block = blocks.setdefault((accessor, first), Block(accessor, matrix, [], []))
            block.primitives.append(primitive)
            block.names.append(name)
    _check_size(document, list(blocks.values()))
    return [blocks[key] for key in sorted(blocks)]


def _parents(document: Document) -> dict[int, int | None]:
    """The parent of each node in the scene, with parents before their children."""
    nodes = document.json.get("nodes", [])
    limits.GLTF_PARTS.check(len(nodes))
    if document.json.get("scenes"):
        roots = document.item("scenes", document.json.get("scene", 0)).get("nodes", [])
    else:
        roots = set(range(len(nodes))).difference(*(node.get("children", ()) for node in nodes))
    parents: dict[int, int | None] = {}
    waiting: list[tuple[int, int | None, int]] = [(root, None, 1) for root in roots]
    while waiting:
        index, parent, depth = waiting.pop()
        if index in parents:
            raise MeshcorrError(f"node {index} is in the scene more than once, which glTF forbids; export it again")
        limits.GLTF_DEPTH.check(depth, "has at least")
        parents[index] = parent
        waiting += [(child, index, depth + 1) for child in document.item("nodes", index).get("children", ())]
    return parents


def _surfaces(document: Document, mesh: int) -> list[Json]:
    primitives = document.item("meshes", mesh)["primitives"]
    return [one for one in primitives if one.get("mode", TRIANGLES) >= TRIANGLES and "POSITION" in one["attributes"]]


def _check_size(document: Document, blocks: list[Block]) -> None:
    """A small file can place one mesh, or draw one list of indices, any number of times."""
    vertices = triangles = 0
    for block in blocks:
        vertices += document.count(block.positions)
        for primitive in block.primitives:
            corners = document.count(primitive.get("indices", block.positions))
            triangles += corners if primitive.get("mode") in (STRIP, FAN) else corners // 3
    limits.VERTICES.check(vertices, "its scene declares")
    limits.TRIANGLES.check(triangles, "its scene declares")


def _local_matrix(node: Json) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], np.float64).reshape(4, 4).T
    matrix = np.diag(np.array([*node.get("scale", (1, 1, 1)), 1], np.float64))
    if "rotation" in node:
        matrix[:3, :3] = _rotation(*map(float, node["rotation"])) @ matrix[:3, :3]
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


def _rotation(x: float, y: float, z: float, w: float) -> Floats:
    """(3, 3) of a quaternion. Loading scipy's would take longer than reading most files."""
    squared_length = x * x + y * y + z * z + w * w
    if not squared_length > 0:
        raise ValueError("a rotation has no length")
    crossing = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 / squared_length * (w * crossing + crossing @ crossing)
