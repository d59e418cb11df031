"""Where glTF's nodes place its meshes."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes import limits
from meshcorr.formats.meshes.gltf_document import Document, Json
from meshcorr.formats.meshes.gltf_draco import decode_draco

TRIANGLES, STRIP, FAN = 4, 5, 6
_IDENTITY = np.eye(4)
_INSTANCE_KEYS = ("TRANSLATION", "ROTATION", "SCALE")


class Block(NamedTuple):
    """Primitives on the same positions in the same place, as those of several materials may be, share vertices."""

    positions: int
    """The accessor."""
    matrix: Floats
    """(4, 4) into world space. A skin takes its place."""
    skin: int | None
    morph_weights: tuple[float, ...]
    primitives: list[Json]
    names: list[str]
    """Of each primitive's object."""

    def accessor(self, attribute: str) -> int | None:
        """Of primitives that share vertices, the last with the attribute decides."""
        return next(
            (one["attributes"][attribute] for one in self.primitives[::-1] if attribute in one["attributes"]), None
        )


class Scene:
    """The default scene's nodes, with the transforms that they have when no animation plays."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._nodes: list[Json] = document.json.get("nodes", [])
        limits.GLTF_PARTS.check(len(self._nodes))
        scene = document.item("scenes", document.json.get("scene", 0)) if document.json.get("scenes") else None
        self._parents = self._descendants(self._roots() if scene is None else scene.get("nodes", []))

    def world_matrix(self, node: int) -> Floats:
        """(4, 4). Some exporters leave a skin's joints out of the scene."""
        return (self._matrices if node in self._parents else self._all_matrices)[node]

    def blocks(self) -> list[Block]:
        """By accessor and then by node. Their size is checked before any array of vertices is read."""
        document, placed = self._document, self._placed()
        uses = Counter[int]()
        for node, _ in placed:
            uses[node["mesh"]] += max(map(document.count, _instancing(node).values()), default=1)
        surfaces = {mesh: _surfaces(document, mesh) for mesh in uses}
        limits.GLTF_PARTS.check(sum(uses[mesh] * max(len(primitives), 1) for mesh, primitives in surfaces.items()))
        decode_draco(document, [primitive for primitives in surfaces.values() for primitive in primitives])

        blocks: dict[tuple[object, ...], Block] = {}
        for place, (node, node_matrix) in enumerate(placed):
            mesh = document.item("meshes", node["mesh"])
            name = str(node.get("name") or mesh.get("name") or f"mesh_{node['mesh']}")
            skin = node["skin"] if node.get("skin", -1) >= 0 else None
            weights = tuple(map(float, node.get("weights") or mesh.get("weights") or ()))
            for instance, matrix in enumerate(node_matrix @ _instance_matrices(document, node)):
                # Objects that are cut from one surface share its vertices, but a mesh that is placed twice is two.
                placing = (matrix.tobytes(), skin, weights) if uses[node["mesh"]] == 1 else (place, instance)
                for primitive in surfaces[node["mesh"]]:
                    accessor = primitive["attributes"]["POSITION"]
                    block = blocks.setdefault((accessor, placing), Block(accessor, matrix, skin, weights, [], []))
                    block.primitives.append(primitive)
                    block.names.append(name)
        _check_size(document, blocks.values())
        return sorted(blocks.values(), key=lambda block: block.positions)

    def _placed(self) -> list[tuple[Json, Floats]]:
        """The visible nodes that have a mesh, and their matrices. A file without nodes shows each of its meshes."""
        if not self._nodes and not self._document.json.get("scenes"):
            return [({"mesh": mesh}, _IDENTITY) for mesh in range(len(self._document.json.get("meshes", ())))]
        hidden = set()
        for index, parent in self._parents.items():
            visibility = self._nodes[index].get("extensions", {}).get("KHR_node_visibility", {})
            if parent in hidden or not visibility.get("visible", True):
                hidden.add(index)
        shown = sorted(self._parents.keys() - hidden)
        return [(self._nodes[index], self._matrices[index]) for index in shown if "mesh" in self._nodes[index]]

    @cached_property
    def _matrices(self) -> dict[int | None, Floats]:
        return self._world_matrices(self._parents)

    @cached_property
    def _all_matrices(self) -> dict[int | None, Floats]:
        return self._world_matrices(self._descendants(self._roots()))

    def _world_matrices(self, parents: dict[int, int | None]) -> dict[int | None, Floats]:
        matrices: dict[int | None, Floats] = {None: _IDENTITY}
        for index, parent in parents.items():
            matrices[index] = matrices[parent] @ _local_matrix(self._nodes[index])
        return matrices

    def _roots(self) -> set[int]:
        return set(range(len(self._nodes))).difference(*(node.get("children", ()) for node in self._nodes))

    def _descendants(self, roots: Iterable[int]) -> dict[int, int | None]:
        """The parent of each, with parents before their children."""
        parents: dict[int, int | None] = {}
        waiting: list[tuple[int, int | None, int]] = [(root, None, 1) for root in roots]
        while waiting:
            index, parent, depth = waiting.pop()
            if index in parents:
                raise MeshcorrError(f"node {index} is in the scene more than once, which glTF forbids; export it again")
            limits.NODE_DEPTH.check(depth, "has at least")
            parents[index] = parent
            waiting += [(child, index, depth + 1) for child in self._document.item("nodes", index).get("children", ())]
        return parents


def _surfaces(document: Document, mesh: int) -> list[Json]:
    primitives = document.item("meshes", mesh)["primitives"]
    for primitive in primitives:  # early VRM exporters write -1 for what is absent
        primitive["attributes"] = {name: index for name, index in primitive["attributes"].items() if index != -1}
    return [one for one in primitives if one.get("mode", TRIANGLES) >= TRIANGLES and "POSITION" in one["attributes"]]


def _check_size(document: Document, blocks: Iterable[Block]) -> None:
    """A small file can place one mesh, or draw one list of indices, any number of times."""
    vertices = triangles = 0
    for block in blocks:
        vertices += document.count(block.positions)
        for primitive in block.primitives:
            corners = document.count(primitive.get("indices", block.positions))
            triangles += corners if primitive.get("mode") in (STRIP, FAN) else corners // 3
    limits.VERTICES.check(vertices, "its scene declares")
    limits.TRIANGLES.check(triangles, "its scene declares")


def _instancing(node: Json) -> dict[str, int]:
    """The accessors of its instances."""
    return node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {})


def _instance_matrices(document: Document, node: Json) -> Floats:
    """(instances, 4, 4) within the node."""
    accessors = _instancing(node)
    arrays = {key.lower(): document.array(accessors[key]) for key in _INSTANCE_KEYS if key in accessors}
    if not arrays:
        return _IDENTITY[None]
    rows = zip(*arrays.values(), strict=True)
    return np.reshape([_local_matrix(dict(zip(arrays, row, strict=True))) for row in rows], (-1, 4, 4))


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
