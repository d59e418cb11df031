"""A rigged GLB in its rest pose, with the artist's bone at each vertex. It is truth, so not read by meshcorr."""

import json
import struct
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Rigged(NamedTuple):
    vertices: np.ndarray
    faces: np.ndarray
    bones: np.ndarray
    """(V,) the name of the joint with the most weight. A prop has that of the joint that it hangs from."""
    parents: dict
    """The name of each joint's parent."""


def read_rigged(path) -> Rigged:
    data = path.read_bytes()
    (size,) = struct.unpack_from("<I", data, 12)
    document, binary = json.loads(data[20 : 20 + size]), data[28 + size :]
    nodes = document["nodes"]
    names = np.array([node.get("name", "") for node in nodes])
    parent = {child: index for index, node in enumerate(nodes) for child in node.get("children", ())}
    joints = {joint for skin in document["skins"] for joint in skin["joints"]}

    def array(index):
        accessor = document["accessors"][index]
        view, kind = document["bufferViews"][accessor["bufferView"]], np.dtype(TYPES[accessor["componentType"]])
        shape, start = (accessor["count"], WIDTHS[accessor["type"]]), view.get("byteOffset", 0)
        strides = view.get("byteStride", shape[1] * kind.itemsize), kind.itemsize
        return np.ndarray(shape, kind, binary, start + accessor.get("byteOffset", 0), strides)

    def world(index):
        node, local = nodes[index], np.eye(4)
        local[:3, :3] = Rotation.from_quat(node.get("rotation", (0, 0, 0, 1))).as_matrix() * node.get("scale", 1)
        local[:3, 3] = node.get("translation", 0)
        local = np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else local
        return world(parent[index]) @ local if index in parent else local

    def joint_above(index):
        return index if index in joints or index not in parent else joint_above(parent[index])

    vertices, faces, bones = [], [], []
    for index, node in enumerate(nodes):
        for primitive in document["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ():
            positions = array(primitive["attributes"]["POSITION"])
            if "skin" in node:
                skin = document["skins"][node["skin"]]
                slots, weights = (array(primitive["attributes"][key]) for key in ("JOINTS_0", "WEIGHTS_0"))
                binds = array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
                each = np.stack([world(joint) for joint in skin["joints"]]) @ binds
                matrices = np.einsum("vs,vsij->vij", weights / weights.sum(axis=1, keepdims=True), each[slots])
                owners = np.array(skin["joints"])[slots[np.arange(len(slots)), weights.argmax(axis=1)]]
            else:
                matrices, owners = world(index)[None], np.full(len(positions), joint_above(index))
            faces.append(array(primitive["indices"]).reshape(-1, 3).astype(np.int64) + sum(map(len, vertices)))
            vertices.append((matrices[:, :3, :3] @ positions[:, :, None])[:, :, 0] + matrices[:, :3, 3])
            bones.append(names[owners])
    parents = {names[joint]: names[parent[joint]] for joint in joints if parent.get(joint) in joints}
    return Rigged(np.vstack(vertices), np.vstack(faces), np.concatenate(bones), parents)


def like_bones(source: Rigged, target: Rigged, found):
    """(V,) whether the target's vertex `found` for each source vertex is on the same bone, or on its parent or child.

    A bone that moves nothing of one of the two, such as a finger that the other lacks, counts as the bone above it.
    """
    shared, parents = set(source.bones) & set(target.bones), source.parents | target.parents

    def common(bone):
        return bone if bone in shared or bone not in parents else common(parents[bone])

    def are_beside(one, other):
        return one == other or common(parents.get(one)) == other or common(parents.get(other)) == one

    pairs = zip(map(common, source.bones), map(common, target.bones[found]), strict=True)
    return np.array([are_beside(*pair) for pair in pairs]) & (found >= 0)
