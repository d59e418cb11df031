"""Values at vertices in arrays and in meshes, and the choice of format for a result."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.mesh import Mesh
from meshcorr.core.vertex_data import COLOR_NAMES, Column, VertexData, color_columns, full_brightness
from meshcorr.formats.export import write_mesh
from meshcorr.formats.output import write_files
from meshcorr.formats.tables.text import TABLE_SUFFIXES
from meshcorr.formats.tables.vertex_tables import TableLayout
from meshcorr.geometry.numbering import same_numbering

_SUFFIXES = (*TABLE_SUFFIXES, ".npy", ".ply")
_SAME_POSITION = 1e-4  # of the diagonal: what exporters lose by rounding


def array_data(array: NDArray[Any], mesh: Mesh, name: str) -> VertexData:
    """From an (N, ...) array of numbers or text, or (N,) records."""
    count = len(mesh.vertices)
    if array.shape[:1] != (count,) or not array.size:
        hint = "; transpose it" if array.shape[-1:] == (count,) else ", or (P, 3) landmarks"
        raise MeshcorrError(
            f"{name}: has the shape {array.shape}; expected a row for each of the {count} vertices of {mesh.name}{hint}"
        )
    if not array.dtype.names:
        table = array.reshape(count, -1).T
        return checked(VertexData({f"column {place + 1}": column for place, column in enumerate(table)}), mesh, name)
    columns = {key: column for field in array.dtype.names for key, column in _flat(field, array[field]).items()}
    return checked(VertexData(columns), mesh, name)


def checked(data: VertexData, mesh: Mesh, name: str) -> VertexData:
    """Refuse columns that are not values at the vertices of `mesh`."""
    columns = {key: np.asarray(column) for key, column in data.columns.items()}
    for key, column in columns.items():
        if column.shape != (len(mesh.vertices),) or column.dtype.kind not in "biufUS":
            raise MeshcorrError(
                f"{name}: {key} is {column.shape} {column.dtype}; "
                f"expected a real number or text for each of the {len(mesh.vertices)} vertices of {mesh.name}"
            )
    numeric = {key.casefold(): column for key, column in columns.items() if column.dtype.kind in "iuf"}
    if {*"xyz"} <= set(numeric):
        points = np.stack([numeric[axis] for axis in "xyz"], axis=1)
        if _is_reordered(points, mesh):
            raise MeshcorrError(f"{name}: its x, y and z are the vertices of {mesh.name} in another order; keep theirs")
        if len(columns) > 3 and _coincide(points, mesh.vertices):  # they would pass for the other mesh's vertices
            columns = {key: column for key, column in columns.items() if key.casefold() not in {*"xyz"}}
    return VertexData(
        {key: column.astype(str) if column.dtype.kind == "S" else column for key, column in columns.items()}
    )


def mesh_data(holder: Mesh, mesh: Mesh) -> VertexData:
    """The colours and attributes of `holder`, which must be numbered as `mesh` is."""
    is_alike = len(holder.vertices) == len(mesh.vertices) and not _is_reordered(holder.vertices, mesh)
    if not is_alike or not (_coincide(holder.vertices, mesh.vertices) or same_numbering(holder, mesh)):
        raise MeshcorrError(f"{holder.name}: its vertices are not numbered as those of {mesh.name}; give it as --from")
    columns: dict[str, Column] = {}
    if holder.colors is not None:
        levels = np.rint(255 * holder.colors)
        colors = levels.astype(np.uint8) if np.allclose(levels / 255, holder.colors, 0, 1e-6) else holder.colors
        columns |= zip(COLOR_NAMES, colors.T, strict=True)
    for name, values in holder.attributes.items():
        # VTK lists these among its arrays. Normals and UVs would be wrong on another mesh.
        is_colors = holder.colors is not None and values.dtype == np.uint8 and values.shape[1:] in ((3,), (4,))
        is_copy = is_colors and np.array_equal(values, colors[:, : values.shape[1]])
        if not is_copy and name.casefold() not in ("normals", "tcoords", "texture coordinates", "texturecoordinates"):
            columns |= _flat(name, values)
    if not columns:
        raise MeshcorrError(f"{holder.name}: has no vertex colours or attributes; for a texture, use retarget-texture")
    return checked(VertexData(columns), mesh, holder.name)


def chosen(data: VertexData, fields: Sequence[str], name: str) -> VertexData:
    """A field is a column, the columns `<field>_0`, `<field>_1` and so on, or `color`. No fields choose all."""
    keys: list[str] = []
    for field in fields:
        stems = {key: key.rpartition("_")[0] for key in data.columns if key.rpartition("_")[2].isdigit()}
        found = [key for key in data.columns if field.casefold() in (key.casefold(), stems.get(key, key).casefold())]
        if not found and field.casefold() in ("color", "colors", "colour", "colours"):
            found = color_columns(data.columns)
        if not found:
            raise MeshcorrError(f"{name}: has no field {field!r}; it has {', '.join(data.columns)}")
        keys += found
    return VertexData({key: data.columns[key] for key in keys}) if fields else data


def check_format(data: VertexData, path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise MeshcorrError(f"{path}: the name of per-vertex data must end in one of {', '.join(_SUFFIXES)}")
    names = [name for name, column in data.columns.items() if column.dtype.kind == "U"]
    if names and path.suffix.lower() == ".ply":
        raise MeshcorrError(f"{path}: PLY holds only numbers, and {names[0]} holds names; write a .csv")


def write_vertex_data(
    data: VertexData, mesh: Mesh, path: Path, layout: TableLayout, row_shape: tuple[int, ...] | None = None
) -> None:
    """`row_shape` is that of one vertex's values in the array that the data came from."""
    if path.suffix.lower() == ".ply":
        write_mesh(_carrying(mesh, data), path)
    elif path.suffix.lower() == ".npy":
        buffer, columns = io.BytesIO(), list(data.columns.values())
        if row_shape is not None:
            array = data.values.reshape(-1, *row_shape)
        elif len({column.dtype.kind == "U" for column in columns}) > 1:
            array = np.rec.fromarrays(columns, [(name, column.dtype) for name, column in data.columns.items()])
        else:
            array = data.values
        np.save(buffer, array, allow_pickle=False)
        write_files({path: buffer.getvalue()})
    else:
        write_files({path: layout.encode(data, path)})


def _carrying(mesh: Mesh, data: VertexData) -> Mesh:
    """The mesh with the data beside its own colours and attributes, or in their place."""
    names = color_columns(data.columns if data.is_matched is None else _matched_only(data))
    if not names and set(data.kinds.values()) == {"colors"}:
        names = list(data.columns)
    attributes = {name: column[:, None] for name, column in data.columns.items() if name not in names}
    if data.is_matched is not None and not data.is_matched.all():
        attributes["matched"] = data.is_matched.astype(np.uint8)[:, None]
    colors = mesh.colors
    if names:
        given = np.stack([data.columns[name] for name in names], axis=1)
        colors = np.ones((len(given), 4), np.float32)
        colors[:, : len(names)] = given / full_brightness(given)
        colors[~(given >= 0).all(axis=1)] = 0
    replaced = [name for name in attributes if name in mesh.attributes]
    if replaced := replaced + ["colours"] * (mesh.colors is not None and bool(names)):
        warn(f"{mesh.name}: the result has the transferred {', '.join(replaced)} in place of its own")
    return replace(mesh, colors=colors, attributes=mesh.attributes | attributes, materials=(), face_materials=None)


def _matched_only(data: VertexData) -> dict[str, Column]:
    return {name: column[data.is_matched] for name, column in data.columns.items()}


def _flat(name: str, values: NDArray[Any]) -> dict[str, Column]:
    table = values.reshape(len(values), -1).T
    return {name: table[0]} if len(table) == 1 else {f"{name}_{place}": column for place, column in enumerate(table)}


def _coincide(points: NDArray[Any], vertices: NDArray[Any]) -> bool:
    return np.allclose(points, vertices, 0, _SAME_POSITION * np.linalg.norm(np.ptp(vertices, axis=0)))


def _is_reordered(points: NDArray[Any], mesh: Mesh) -> bool:
    return not _coincide(points, mesh.vertices) and _coincide(np.sort(points, axis=0), np.sort(mesh.vertices, axis=0))
