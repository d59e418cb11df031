"""PLY with what is stored at vertices, and OFF with vertices and triangles only."""

import re

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.mesh import NORMALS_ATTRIBUTE, Mesh
from meshcorr.core.vertex_data import COLOR_NAMES
from meshcorr.formats.export.rows import format_rows

_TAKEN_NAMES = {*"xyzrgbastuv", "nx", "ny", "nz", *COLOR_NAMES}  # readers would give these their usual meaning
_PLY_TYPES = {"|u1": "uchar", "<i4": "int", "<f4": "float", "<f8": "double"}


def encode_off(mesh: Mesh) -> bytes:
    header = f"OFF\n{len(mesh.vertices)} {len(mesh.faces)} 0\n"
    return (header + format_rows("%r %r %r\n", mesh.vertices) + format_rows("3 %d %d %d\n", mesh.faces)).encode()


def encode_ply(mesh: Mesh) -> bytes:
    """An attribute of several columns becomes the properties `name_0`, `name_1` and so on.

    A cloud stays one, with its normals and without faces, so that maps of it hold for the new file too.
    """
    columns = dict(zip("xyz", _narrowed(np.asarray(mesh.vertices, np.float64)).T, strict=True))
    attributes, triangles = dict(mesh.attributes), mesh.faces[:0] if mesh.is_cloud else mesh.faces
    if mesh.is_cloud and np.shape(attributes.get(NORMALS_ATTRIBUTE, ())) == mesh.vertices.shape:
        columns |= zip(("nx", "ny", "nz"), _narrowed(attributes.pop(NORMALS_ATTRIBUTE)).T, strict=True)
    if mesh.colors is not None:
        columns |= zip(COLOR_NAMES, np.rint(255 * mesh.colors.clip(0, 1)).astype(np.uint8).T, strict=True)
    for name, values in attributes.items():
        table = _narrowed(values.reshape(len(mesh.vertices), -1)).T
        for index, column in enumerate(table):
            word = re.sub(r"[^!-~]", "_", name if len(table) == 1 else f"{name}_{index}") or "_"
            while word in columns or word in _TAKEN_NAMES:
                word += "_"
            columns[word] = column
    properties = "".join(f"property {_PLY_TYPES[column.dtype.str]} {name}\n" for name, column in columns.items())
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(mesh.vertices)}\n{properties}"
        f"element face {len(triangles)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    faces = np.empty(len(triangles), [("count", "u1"), ("corners", "V12")])  # numpy copies opaque items fastest
    faces["count"], faces["corners"] = 3, np.ascontiguousarray(triangles, "<i4").reshape(-1).view("V12")
    return b"".join([header.encode(), np.rec.fromarrays(list(columns.values())).data, faces.data])


def _narrowed(values: Floats) -> Floats:
    """In 32 bits if that loses nothing, and otherwise as float64."""
    with np.errstate(over="ignore"):
        narrow = values.astype("<f4" if values.dtype.kind == "f" else "<i4")
    return narrow if ((narrow == values) | np.isnan(narrow)).all() else np.asarray(values, "<f8")
