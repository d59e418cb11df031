"""PLY and OFF, with vertices and triangles only."""

import numpy as np

from meshcorr.core.mesh import Mesh
from meshcorr.formats.export.rows import format_rows


def encode_off(mesh: Mesh) -> bytes:
    header = f"OFF\n{len(mesh.vertices)} {len(mesh.faces)} 0\n"
    return (header + format_rows("%r %r %r\n", mesh.vertices) + format_rows("3 %d %d %d\n", mesh.faces)).encode()


def encode_ply(mesh: Mesh) -> bytes:
    with np.errstate(over="ignore"):
        kind, dtype = (
            ("float", "<f4") if (mesh.vertices.astype(np.float32) == mesh.vertices).all() else ("double", "<f8")
        )
    header = (
        "ply\nformat binary_little_endian 1.0\n"
        f"element vertex {len(mesh.vertices)}\nproperty {kind} x\nproperty {kind} y\nproperty {kind} z\n"
        f"element face {len(mesh.faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    faces = np.empty(len(mesh.faces), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, mesh.faces
    return header.encode() + mesh.vertices.astype(dtype).tobytes() + faces.tobytes()
