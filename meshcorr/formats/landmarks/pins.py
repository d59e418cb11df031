"""Tables of places on two meshes that correspond."""

from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.formats.tables.text import NUMBER, as_number, read_table

MOST_LANDMARKS = 1000
_HEADINGS = ("name", "id", "label", "landmark")
_FARTHEST = 0.05  # of the mesh's diagonal
_EXPECTED = "expected two vertex numbers from 0, or two points as x y z x y z, on each line, after an optional name"


def read_landmark_pairs(path: Path, source: Mesh, target: Mesh) -> Ints:
    """(P, 2) a vertex of `source` and one of `target`. Empty lines, `#` comments and headings are skipped."""
    table = read_table(path, "a table of landmarks", comment="#.*")
    rows: list[list[float]] = []
    for row in table.rows:
        fields = row.words
        if not rows and fields and fields[0].casefold() in _HEADINGS:
            continue
        counts = (str(len(rows)), str(len(rows) + 1))
        if len(fields) in (3, 7) and (not NUMBER.fullmatch(fields[0]) or fields[0] in counts):
            fields = fields[1:]
        is_numeric = [bool(NUMBER.fullmatch(field)) for field in fields]
        if fields and all(is_numeric) and len(fields) in ((len(rows[0]),) if rows else (2, 6)):
            rows.append([as_number(field) for field in fields])
        elif fields and (rows or sum(is_numeric) > 1 or (len(fields) == 2 and any(is_numeric) and len(row.cells) > 2)):
            raise table.refusal(row, _EXPECTED)
    if not rows:
        raise MeshcorrError(f"{path}: holds no landmarks in UTF-8 text; {_EXPECTED}")
    return landmark_vertices(np.array(rows, np.float64), source, target, str(path))


def landmark_vertices(table: Floats, source: Mesh, target: Mesh, name: str) -> Ints:
    """(P, 2) from a (P, 2) table of vertex numbers, or a (P, 6) table of points."""
    if table.ndim != 2 or table.shape[1] not in (2, 6) or not len(table) or not np.isfinite(table).all():
        raise MeshcorrError(f"{name}: {_EXPECTED}")
    if len(table) > MOST_LANDMARKS:
        raise MeshcorrError(f"{name}: has {len(table)} landmarks, past the limit of {MOST_LANDMARKS}")
    halves = zip(np.hsplit(table, 2), (source, target), strict=True)
    return np.stack([_vertices(half, mesh, name) for half, mesh in halves], axis=1)


def _vertices(columns: Floats, mesh: Mesh, name: str) -> Ints:
    if columns.shape[1] == 3:
        gaps, vertices = KDTree(mesh.vertices).query(columns)
        if (is_far := gaps > _FARTHEST * np.linalg.norm(np.ptp(mesh.vertices, axis=0))).any():
            raise MeshcorrError(
                f"{name}: landmark {is_far.argmax() + 1} is {gaps[is_far][0]:.3g} from any vertex of {mesh.name}; "
                "give the points in each mesh's own frame and units, those of MESH first"
            )
        return vertices
    vertices = columns[:, 0]
    if (is_wrong := (vertices < 0) | (vertices >= len(mesh.vertices)) | (vertices % 1 != 0)).any():
        raise MeshcorrError(
            f"{name}: landmark {is_wrong.argmax() + 1} is at vertex {vertices[is_wrong][0]:g}, "
            f"and {mesh.name} has vertices 0 to {len(mesh.vertices) - 1}"
        )
    return vertices.astype(np.int64)
