"""MATLAB files as TOSCA and its successors lay them out: X, Y, Z or VERT, and TRIV, which counts from 1."""

import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh

_VERTEX_NAMES = ("vert", "vertices", "v")
_FACE_NAMES = ("triv", "faces", "f")


def read(data: bytes, path: Path) -> PolygonMesh:
    try:
        variables = _hdf5_variables(data) if data.startswith(b"MATLAB 7.3") else _classic_variables(data)
    except Exception as error:  # scipy and h5py raise many kinds of error on damaged files
        raise MeshcorrError(f"is truncated, damaged or not a MAT file ({error})") from error
    meshes = dict(_meshes(variables, "top level"))
    if not meshes:
        raise MeshcorrError(
            f"holds {', '.join(variables) or 'nothing'}; expected TRIV with X, Y and Z or with VERT, "
            "as variables or in a struct"
        )
    if len(meshes) > 1:
        raise MeshcorrError(f"holds {len(meshes)} meshes ({', '.join(meshes)}); save each in a file of its own")
    return next(iter(meshes.values()))


def _classic_variables(data: bytes) -> dict[str, Any]:
    variables = loadmat(io.BytesIO(data), simplify_cells=True)
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _hdf5_variables(data: bytes) -> dict[str, Any]:
    import h5py

    def load(group: h5py.Group) -> dict[str, Any]:
        variables: dict[str, Any] = {}
        for name in group:
            if name.startswith("#") or not isinstance(group.get(name, getlink=True), h5py.HardLink):
                continue
            item = group[name]
            if isinstance(item, h5py.Group):
                variables[name] = load(item)
            elif name.lower() not in ("x", "y", "z", *_VERTEX_NAMES, *_FACE_NAMES):
                variables[name] = None
            elif item.external or item.is_virtual or item.nbytes > 1100 * len(data):  # the most that deflate packs
                raise ValueError(f"{name} declares more data than the file holds")
            else:
                variables[name] = item[()].T  # MATLAB stores columns first
        return variables

    with h5py.File(io.BytesIO(data)) as file:
        return load(file)


def _meshes(variables: Mapping[str, Any], place: str) -> Iterator[tuple[str, PolygonMesh]]:
    arrays = {
        name.lower(): value
        for name, value in variables.items()
        if isinstance(value, np.ndarray) and value.dtype.kind in "iuf"
    }
    if all(axis in arrays for axis in "xyz") and len({arrays[axis].size for axis in "xyz"}) == 1:
        arrays["vert"] = np.stack([arrays[axis].ravel() for axis in "xyz"], axis=1)
    vertices = next((name for name in _VERTEX_NAMES if name in arrays), None)
    faces = next((name for name in _FACE_NAMES if name in arrays), None)
    if vertices and faces:
        yield place, PolygonMesh(_triples(arrays, vertices), _triples(arrays, faces).ravel(), index_base=1)
    for name, value in variables.items():
        if isinstance(value, Mapping):
            yield from _meshes(value, name if place == "top level" else f"{place}.{name}")


def _triples(arrays: Mapping[str, Floats], name: str) -> Floats:
    array = np.atleast_2d(arrays[name])
    if array.ndim != 2 or 3 not in array.shape:
        raise MeshcorrError(f"{name.upper()} is {' x '.join(map(str, array.shape))}; expected three columns")
    return array if array.shape[1] == 3 else array.T
