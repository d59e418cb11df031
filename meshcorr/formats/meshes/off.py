"""Geomview's OFF as text, with its colour, normal and texture variants."""

import re
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.formats.meshes import limits
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh, truncated, unit_colors
from meshcorr.formats.meshes.space import space_in_comments
from meshcorr.formats.meshes.text import Rows, parse_rows, plain_lines, quoted, without_comments
from meshcorr.geometry.polygons import ranges

# The keyword is optional, and ModelNet writes the first count against it.
_HEADER = re.compile(rb"\s*(?:(?P<kind>(?:ST|C|N)*)OFF\s*)?(?P<vertices>\d{1,30})\s+(?P<faces>\d{1,30})\b[^\n]*")


def check_start(start: bytes, size: int) -> None:
    if re.match(rb"\s*\w*OFF\s+BINARY", start):
        raise MeshcorrError("is binary OFF, which is not read; save it as text OFF or as PLY")
    if header := _HEADER.match(without_comments(plain_lines(start.partition(b"\0")[0]))):
        limits.VERTICES.check(int(header["vertices"]), "declares")
        limits.TRIANGLES.check(int(header["faces"]), "declares")


def read(data: bytes, path: Path) -> PolygonMesh:
    data = plain_lines(data)
    text = without_comments(data)
    header = _HEADER.match(text)
    if header is None:
        raise MeshcorrError(f"starts with {quoted(text)}; expected OFF and the counts of vertices and faces")
    vertex_count, face_count = int(header["vertices"]), int(header["faces"])
    rows = parse_rows(text[header.end() :])
    declared = f"the header declares {vertex_count} vertices and {face_count} faces, and {len(rows)} lines follow"
    if len(rows) < vertex_count + face_count:
        raise truncated(declared)
    points, faces = rows.part(0, vertex_count), rows.part(vertex_count, vertex_count + face_count)

    sizes = faces.values[faces.starts]
    if (is_wrong := ~((sizes >= 1) & (sizes < faces.sizes) & (sizes == np.floor(sizes)))).any():
        face = int(is_wrong.argmax())
        detail = f"face {face + 1} of {face_count} declares {sizes[face]:g} corners and lists {faces.sizes[face] - 1}"
        raise truncated(detail) if face == face_count - 1 else MeshcorrError(f"{detail}; {declared}")
    if face_count and len(rows) > vertex_count + face_count:
        warn(f"{path}: {declared}; the extra lines were ignored")
    sizes = sizes.astype(np.int64)
    colors, uvs = _attributes(points, header["kind"] or b"")
    is_triangles = (sizes == 3).all()
    corners = faces.columns(1, 4, "face").ravel() if is_triangles else faces.values[ranges(faces.starts + 1, sizes)]
    has_normals = not face_count and vertex_count and b"N" in (header["kind"] or b"")
    return PolygonMesh(
        points.columns(0, 3, "vertex"),
        corners,
        sizes,
        colors=colors,
        vertex_uvs=uvs,
        is_cloud=len(rows) == vertex_count,
        normals=points.columns(3, 6, "vertex") if has_normals else None,
        space=space_in_comments(data),
    )


def _attributes(points: Rows, kind: bytes) -> tuple[Floats | None, Floats | None]:
    """Colours and UVs. A line holds the position, then the normal, the colour and the UV, each if `kind` names it."""
    start, stop = 6 if b"N" in kind else 3, int(points.sizes.min()) if len(points) else 0
    colors = uvs = None
    if b"ST" in kind and stop - start >= 2:
        uvs, stop = points.columns(stop - 2, stop, "vertex"), stop - 2
    if b"C" in kind and stop - start in (3, 4):
        colors = unit_colors(points.columns(start, stop, "vertex"))
    return colors, uvs
