"""TOSCA's pair of text files: positions in NAME.vert, and triangles that count from 1 in NAME.tri."""

from pathlib import Path

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes.limits import read_side_file
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh
from meshcorr.formats.meshes.side_files import namesake
from meshcorr.formats.meshes.text import parse_rows, plain_lines, without_comments


def read(data: bytes, path: Path) -> PolygonMesh:
    vertices = _triples(data, "vertex")
    triangle_path = namesake(path.with_suffix(".tri"))
    if triangle_path is None:
        raise MeshcorrError(f"its triangles are missing; expected {path.stem}.tri in the same folder")
    triangle_data = read_side_file(triangle_path)
    try:
        triangles = _triples(triangle_data, "triangle")
    except MeshcorrError as error:
        raise MeshcorrError(f"in {triangle_path.name}: {error}") from error
    return PolygonMesh(vertices, triangles.ravel(), index_base=1, side_files=(triangle_path,))


def _triples(data: bytes, record: str) -> Floats:
    rows = parse_rows(without_comments(plain_lines(data)))
    if (is_long := rows.sizes > 3).any():
        raise MeshcorrError(f"{record} {is_long.argmax() + 1} has {rows.sizes[is_long][0]} numbers, not 3")
    return rows.columns(0, 3, record)
