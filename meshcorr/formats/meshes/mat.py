"""MATLAB files as TOSCA and its successors lay them out: X, Y, Z or VERT, and TRIV, which counts from 1."""

from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes.isolation import read_in_child
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh

_VERTEX_NAMES = ("vert", "vertices", "v")
_FACE_NAMES = ("triv", "faces", "f")


def read(data: bytes, path: Path) -> PolygonMesh:
    arrays = read_in_child("mat_child.py", data)
    structs: dict[str, dict[str, Floats]] = {}
    for name, array in arrays.items():
        struct, _, field = name.rpartition(".")
        structs.setdefault(struct or "top level", {})[field.lower()] = array
    meshes = {struct: mesh for struct, fields in structs.items() if (mesh := _mesh(fields))}
    if not meshes:
        raise MeshcorrError(
            f"holds {', '.join(arrays) or 'no arrays'}; expected TRIV with X, Y and Z or with VERT, "
            "as variables or in a struct"
        )
    if len(meshes) > 1:
        raise MeshcorrError(f"holds {len(meshes)} meshes ({', '.join(meshes)}); save each in a file of its own")
    return next(iter(meshes.values()))


def _mesh(fields: dict[str, Floats]) -> PolygonMesh | None:
    if all(axis in fields for axis in "xyz") and len({fields[axis].size for axis in "xyz"}) == 1:
        fields = fields | {"vert": np.stack([fields[axis].ravel() for axis in "xyz"], axis=1)}
    vertices = next((name for name in _VERTEX_NAMES if name in fields), None)
    faces = next((name for name in _FACE_NAMES if name in fields), None)
    if not vertices or not faces:
        return None
    return PolygonMesh(_triples(fields, vertices), _triples(fields, faces).ravel(), index_base=1)


def _triples(fields: dict[str, Floats], name: str) -> Floats:
    array = np.atleast_2d(fields[name])
    if array.ndim != 2 or 3 not in array.shape:
        raise MeshcorrError(f"{name.upper()} is {' x '.join(map(str, array.shape))}; expected three columns")
    return array if array.shape[1] == 3 else array.T
