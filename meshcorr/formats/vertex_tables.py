"""Text tables with a row for each vertex."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.vertex_data import Column, VertexData
from meshcorr.formats.tables import NO_VALUE, Row, Style, Table, as_name, as_number, is_missing, is_value

_VERTEX_HEADING = re.compile(r"((vertex|vert|point|v)?[ _]?(id|index|idx|number|no\.?|#)?)", re.IGNORECASE)
_INTEGER = re.compile(r"[-+]?\d{1,18}")
_CODE = re.compile(r"0\d+|\d{19,}")  # digits that a number would not keep
_CUT_AT_COMMA = re.compile(r"[-+]?\d+(,\d+([eE][-+]?\d+)?)?")
_SAMPLED_ROWS = 200


class TableLayout(NamedTuple):
    """How a table was laid out, so that its result can be too."""

    path: Path | None = None
    style: Style = Style()
    has_header: bool = True
    numbering: tuple[str, int] | None = None
    """The heading and the first number of a column of vertex numbers."""

    def encode(self, data: VertexData, path: Path) -> bytes:
        style = self.style.for_file(path, self.path)
        names, columns = list(data.columns), []
        for column in data.columns.values():
            cells = column.astype(str).tolist()
            cells = cells if column.dtype.kind == "U" else map(style.number, cells)
            is_matched = np.ones(len(column), bool) if data.is_matched is None else data.is_matched
            # Never an empty cell, which in a single column is an empty line, and is skipped.
            columns.append([cell if cell and ok else NO_VALUE for cell, ok in zip(cells, is_matched, strict=True)])
        if self.numbering:
            names.insert(0, self.numbering[0])
            columns.insert(0, [str(row + self.numbering[1]) for row in range(len(columns[0]))])
        return style.encode([names] * self.has_header + list(zip(*columns, strict=True)))


def has_row_for_each_vertex(table: Table, mesh: Mesh) -> bool:
    return len(_split(table.rows, len(mesh.vertices))[1]) == len(mesh.vertices)


def read_vertex_table(table: Table, mesh: Mesh, are_labels: bool = False) -> tuple[VertexData, TableLayout]:
    """With `are_labels`, cells other than integers are kept as they are spelled."""
    count = len(mesh.vertices)
    above, body = _split(table.rows, count)
    if len(body) != count:
        ending = f", ending in {' '.join(body[-1].words)[:30]!r}" if len(body) > count else ""  # perhaps a total
        raise MeshcorrError(
            f"{table.path}: has {len(body)} rows of data{ending}, and {mesh.name} has {count} vertices; "
            f"expected a row for each, with {NO_VALUE} for no value, or landmarks with the columns x, y and z"
        )
    if table.style.separator == "," and _is_cut_at_decimal_commas(table, above, body):
        table = table._replace(style=table.style._replace(separator=";"))
        body = [Row(row.line, [",".join(row.cells)]) for row in body]
    _check_widths(table, above, body)
    names, body = _headed(table, above, body)
    has_header = names is not None
    names = names or [f"column {place + 1}" for place in range(len(body[0].cells))]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise table.refusal(above[-1], f"expected a different heading for each column, but {repeated[0]!r} repeats")
    columns = {name: _column(table, body, place, are_labels) for place, name in enumerate(names)}
    columns, numbering = _in_vertex_order(table, columns, has_header)
    return VertexData(columns), TableLayout(table.path, table.style_of(body), has_header, numbering)


def _split(rows: list[Row], count: int) -> tuple[list[Row], list[Row]]:
    """The titles and headings, and the data."""
    if rows and len(rows[-1].cells) == count > len(rows):  # all in one row
        return [], [Row(rows[-1].line, [cell]) for cell in rows[-1].cells]
    sample = rows[-_SAMPLED_ROWS:]
    numbers = Counter(place for row in sample for place, cell in enumerate(row.cells) if cell and is_value(cell))
    words = Counter(place for row in sample for place, cell in enumerate(row.cells) if not is_value(cell))
    numeric = [place for place in numbers if numbers[place] > words[place]]
    if numeric:
        is_data = (any(_cell(row, place) and is_value(_cell(row, place)) for place in numeric) for row in rows)
    else:  # names are told from headings by coming again
        times = Counter(tuple(row.cells) for row in rows)
        is_data = (times[tuple(row.cells)] > 1 for row in rows)
    start = next((place for place, found in enumerate(is_data) if found), len(rows))
    if len(rows) - start == count + 1 and _counts_columns(rows[start]):
        start += 1
    elif len(rows) - start < count <= len(rows) and (not numeric or is_missing(_cell(rows[-count], numeric[0]))):
        start = len(rows) - count  # the first vertices have no value, or names of their own
    return rows[:start], rows[start:]


def _cell(row: Row, place: int) -> str:
    return row.cells[place] if place < len(row.cells) else ""


def _counts_columns(row: Row) -> bool:
    """Whether it is the header that pandas gives unnamed columns."""
    return len(row.cells) > 1 and row.words == [str(place) for place in range(len(row.words))]


def _is_cut_at_decimal_commas(table: Table, above: list[Row], body: list[Row]) -> bool:
    """A single column has no separator to show what its commas are."""
    if (above and len(above[-1].cells) > 1) or all(len(row.cells) == 1 for row in body):
        return False
    if not all(_CUT_AT_COMMA.fullmatch(cell) or is_missing(cell) for cell in (",".join(row.cells) for row in body)):
        return False
    if any(len(row.cells) == 2 and _CODE.match(row.cells[1]) for row in body):
        return True
    if len({row.cells[0] for row in body}) == len(body):  # vertex numbers
        return False
    raise table.refusal(
        next(row for row in body if len(row.cells) == 2),
        "that may be two columns or a decimal comma; give both columns a heading, or use decimal points",
    )


def _check_widths(table: Table, above: list[Row], body: list[Row]) -> None:
    """A short row lacks its last values, unless spaces separate them, when it could lack any."""
    width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    is_spaced = table.style.separator == " "
    widest = max(width, len(above[-1].cells)) if above and not is_spaced else width
    for row in body:
        if (is_spaced and len(row.cells) < width) or any(row.cells[widest:]):
            raise table.refusal(row, f"expected {width} cells, as in most rows; put quotes round a name that is split")


def _headed(table: Table, above: list[Row], body: list[Row]) -> tuple[list[str] | None, list[Row]]:
    """The headings, if the row above the data has them, and the data at one width."""
    alone = table.squared(body)
    if above:
        header, *rows = table.squared([above[-1], *body])
        is_title = table.style.separator == " " and len(header.cells) != len(alone[0].cells)
        if all(header.cells[1:]) and not is_title:
            return [as_name(cell) for cell in header.cells], rows
        if len(header.words) > 1 and not is_title:
            return [as_name(cell) or f"column {n + 1}" * bool(n) for n, cell in enumerate(header.cells)], rows
    elif not any(map(is_value, alone[0].cells)):
        times = Counter(tuple(row.cells) for row in alone)
        if times[tuple(alone[0].cells)] == 1 and 2 * len(times) < len(alone):
            raise table.refusal(body[0], "if that is a heading, a vertex has no row; if not, put a heading above it")
    return None, alone


def _column(table: Table, body: Sequence[Row], place: int, are_labels: bool) -> Column:
    cells = [row.cells[place] for row in body]
    distinct = set(cells)
    words = {cell for cell in distinct if not is_value(cell)}
    is_integer = all(map(_INTEGER.fullmatch, distinct))
    if words and not are_labels and 2 * len(words) < len(distinct) and not all(map(_is_whole, distinct - words)):
        row = next(row for row in body if row.cells[place] in words)
        raise table.refusal(row, f"expected a number or {NO_VALUE} in column {place + 1}; for names, use --kind labels")
    if words or any(map(_CODE.fullmatch, distinct)) or (are_labels and not all(map(_is_whole, distinct))):
        return np.array([as_name(cell) for cell in cells])
    return np.array([int(cell) for cell in cells]) if is_integer else np.array([as_number(cell) for cell in cells])


def _is_whole(cell: str) -> bool:
    return is_missing(cell) or as_number(cell).is_integer()


def _in_vertex_order(
    table: Table, columns: dict[str, Column], has_header: bool
) -> tuple[dict[str, Column], tuple[str, int] | None]:
    """Take off a column of vertex numbers, which comes first or is headed so, and undo any sorting of the rows."""
    heading = next(
        (name for name in columns if name.casefold().startswith("vert") and _VERTEX_HEADING.fullmatch(name)),
        next(iter(columns)),
    )
    numbers, others = columns[heading], [item for item in columns.items() if item[0] != heading]
    if not others or numbers.dtype.kind not in "if":
        return columns, None
    order = np.argsort(numbers, kind="stable")
    is_named = has_header and _VERTEX_HEADING.fullmatch(heading)
    if numbers[order[0]] not in (0, 1) or (np.diff(numbers[order]) != 1).any():
        if is_named and heading.casefold().startswith("vert"):
            raise MeshcorrError(f"{table.path}: {heading!r} does not number each vertex once, from 0 or from 1")
        return columns, None
    if not is_named and (np.diff(order) != 1).any():
        raise MeshcorrError(
            f"{table.path}: its first column may be vertex numbers out of order; "
            "head it `vertex` if it is, and otherwise move it to the right"
        )
    return {name: column[order] for name, column in others}, (heading, int(numbers[order[0]]))
