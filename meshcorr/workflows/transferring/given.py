"""What `transfer` is given to carry: telling landmarks from per-vertex data, and reading either."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from meshcorr.core.data_kinds import SPACES
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.landmarks import LandmarkSet, numbered
from meshcorr.core.mesh import Mesh
from meshcorr.core.vertex_data import VertexData
from meshcorr.formats.inputs import PathLike, paths_among, stem_of
from meshcorr.formats.landmarks.files import LANDMARK_SUFFIXES, Layout, holds_only_landmarks, read_landmark_file
from meshcorr.formats.landmarks.tables import LandmarkTable, holds_points, read_landmark_table
from meshcorr.formats.landmarks.tps import Tps
from meshcorr.formats.meshes import is_shape_file, read_mesh
from meshcorr.formats.npy import read_array
from meshcorr.formats.tables.text import TABLE_SUFFIXES, read_table
from meshcorr.formats.tables.vertex_files import array_data, checked, chosen, mesh_data
from meshcorr.formats.tables.vertex_tables import TableLayout, has_row_for_each_vertex, read_vertex_table

Data: TypeAlias = PathLike | NDArray[Any] | VertexData | LandmarkSet | Mesh


class GivenLandmarks(NamedTuple):
    landmarks: LandmarkSet
    file: Layout
    """The rest of what the file said, which results repeat."""
    suffix: str
    """Of the results in a folder."""
    doubt: str = ""
    """What else the data may have been meant as, should they turn out not to lie on the mesh."""


class GivenValues(NamedTuple):
    data: VertexData
    layout: TableLayout
    suffix: str
    row_shape: tuple[int, ...] | None = None


def data_name(data: Data) -> str:
    return data.name if isinstance(data, Mesh) else str(data) if paths_among(data) else "the data"


def read_data(data: Data, mesh: Mesh, kind: str, fields: Sequence[str]) -> GivenLandmarks | GivenValues:
    """`data` belongs to `mesh`."""
    name, given = data_name(data), _read(data, mesh, kind)
    if isinstance(given, GivenLandmarks):
        if kind not in ("auto", "landmarks") or fields:
            raise MeshcorrError(f"{name}: is read as landmarks; drop {'--field' if fields else f'--kind {kind}'}")
        return given
    if kind == "landmarks":
        raise MeshcorrError(f"{name}: holds no landmarks; expected (P, 3) points, a table or a file of landmarks")
    return given._replace(data=chosen(given.data, fields, name), row_shape=None) if fields else given


def _read(data: Data, mesh: Mesh, kind: str) -> GivenLandmarks | GivenValues:
    name = data_name(data)
    if isinstance(data, LandmarkSet):
        positions = np.asarray(data.positions, np.float64)
        if positions.shape != (len(data.names), 3) or data.space not in (None, *SPACES):
            raise MeshcorrError("a LandmarkSet needs P names, (P, 3) positions, and LPS, RAS or None as its space")
        if len(data.descriptions) not in (0, len(data.names)):
            raise MeshcorrError("a LandmarkSet needs a description for each landmark, or none")
        return GivenLandmarks(
            replace(data, names=tuple(data.names), positions=positions), LandmarkTable.of(data), ".csv"
        )
    if isinstance(data, VertexData):
        return GivenValues(checked(data, mesh, name), TableLayout(), ".csv")
    if isinstance(data, Mesh):
        return GivenValues(mesh_data(data, mesh), TableLayout(), ".ply")
    if not (paths := paths_among(data)):
        return _from_array(np.asarray(data), mesh, kind, name)
    path, suffix = paths[0], paths[0].suffix.lower()
    if holds_only_landmarks(path):
        landmarks, file = read_landmark_file(path, stem_of(mesh))
        is_scaled = isinstance(file, Tps) and file.scale not in (None, 1)
        doubt = ". They were multiplied by the file's SCALE; delete that line if the mesh is not scaled so" * is_scaled
        return GivenLandmarks(landmarks, file, ".mrk.json" if suffix == ".json" else suffix, doubt)
    if is_shape_file(path):
        return _read(mesh if name == mesh.name else read_mesh(path), mesh, kind)
    if suffix == ".npy":
        return _from_array(read_array(path, "a NumPy array of numbers or text"), mesh, kind, name)
    if suffix not in TABLE_SUFFIXES:
        raise MeshcorrError(f"{path}: unknown format of data; expected {', '.join(LANDMARK_SUFFIXES)} or a mesh")
    return _from_table(path, mesh, kind)


def _from_table(path: Path, mesh: Mesh, kind: str) -> GivenLandmarks | GivenValues:
    table, suffix = read_table(path, "a table of per-vertex data or of landmarks"), path.suffix.lower()
    if kind == "landmarks" or (kind == "auto" and holds_points(table) and not has_row_for_each_vertex(table, mesh)):
        landmarks, file = read_landmark_table(table)
        return GivenLandmarks(landmarks, file, suffix, _doubt(landmarks, mesh, kind))
    data, layout = read_vertex_table(table, mesh, are_labels=kind == "labels")
    return GivenValues(checked(data, mesh, str(path)), layout, suffix)


def _from_array(array: NDArray[Any], mesh: Mesh, kind: str, name: str) -> GivenLandmarks | GivenValues:
    is_points = array.shape[1:] == (3,) and array.dtype.kind in "iuf"
    if is_points and (kind == "landmarks" or (kind == "auto" and len(array) != len(mesh.vertices))):
        landmarks = LandmarkSet(numbered(len(array)), array.astype(np.float64))
        return GivenLandmarks(landmarks, LandmarkTable.of(landmarks), ".csv", _doubt(landmarks, mesh, kind))
    layout = TableLayout(has_header=bool(array.dtype.names))
    return GivenValues(array_data(array, mesh, name), layout, ".npy", None if array.dtype.names else array.shape[1:])


def _doubt(landmarks: LandmarkSet, mesh: Mesh, kind: str) -> str:
    rows, count = len(landmarks.names), len(mesh.vertices)
    return f". As per-vertex data it would need {count} rows, not {rows}" * (kind == "auto" and 10 * rows > count)
