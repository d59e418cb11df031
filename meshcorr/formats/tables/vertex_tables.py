"""Text tables with a row for each vertex."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.vertex_data import Column, VertexData
from meshcorr.formats.tables.rows import Row, Rows, forms_of
from meshcorr.formats.tables.text import (
    NO_VALUE,
    THOUSANDS,
    Style,
    Table,
    as_name,
    as_number,
    as_numbers,
    is_missing,
    is_value,
)

_VERTEX_HEADING = re.compile(r"((vertex|vert|point|v)?[ _]?(id|index|idx|number|no\.?|#)?)", re.IGNORECASE)
_INTEGER = re.compile(r"[-+]?\d{1,18}")
_CODE = re.compile(r"0\d+|\d{19,}")  # digits that a number would not keep
_MEASURE = re.compile(r"[-+(<>$€£]*\d[\d,.' ]*?(?:[.,]\d+\)?|[ ]?(?:%|°|[mcuµk]?m[23²³]?))")  # no name, and no number
_CUT_AT_COMMA = re.compile(r"[-+]?\d+(,\d+([eE][-+]?\d+)?)?")
_SAMPLED_ROWS = 200
_BATCH = 2**12  # rows, whose strings stay in the processor's cache


class TableLayout(NamedTuple):
    """How a table was laid out, so that its result can be too."""

    path: Path | None = None
    style: Style = Style()
    has_header: bool = True
    numbering: tuple[str, int] | None = None
    """The heading and the first number of a column of vertex numbers."""

    def encode(self, data: VertexData, path: Path) -> bytes:
        style = self.style.for_file(path, self.path)
        names = [*(self.numbering or ())[:1], *data.columns]
        return style.encode(chain([names] * self.has_header, self._rows(data, style)))

    def _rows(self, data: VertexData, style: Style) -> Iterator[tuple[str, ...]]:
        for start in range(0, max(map(len, data.columns.values())), _BATCH):
            batch = slice(start, start + _BATCH)
            columns = [_spelled(column[batch], style) for column in data.columns.values()]
            for row in () if data.is_matched is None else np.flatnonzero(~data.is_matched[batch]).tolist():
                for cells in columns:
                    cells[row] = NO_VALUE
            if self.numbering:
                first = start + self.numbering[1]
                columns.insert(0, list(map(str, range(first, first + len(columns[0])))))
            yield from zip(*columns, strict=True)


def _spelled(column: Column, style: Style) -> list[str]:
    if column.dtype.kind == "U":
        # Never an empty cell, which in a single column is an empty line, and is skipped.
        return [cell or NO_VALUE for cell in column.tolist()]
    # Python spells numbers sooner than numpy does, but would give a narrower float more digits than it has.
    is_native = column.dtype.kind != "f" or column.dtype == np.float64
    return style.numbers(map(str, (column if is_native else column.astype(str)).tolist()))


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
        body = Rows.of(zip(body.lines.tolist(), zip(map(",".join, body.tuples())), strict=True))
    _check_widths(table, above, body)
    names, body = _headed(table, above, body)
    has_header = names is not None
    names = names or [f"column {place + 1}" for place in range(len(body[0].cells))]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise table.refusal(above[-1], f"expected a different heading for each column, but {repeated[0]!r} repeats")
    columns = {name: _column(table, body, place, are_labels) for place, name in enumerate(names)}
    columns, numbering = _in_vertex_order(table, columns, has_header)
    return VertexData(columns), TableLayout(table.path, table.style_of(body), has_header, numbering)


def _split(rows: Rows, count: int) -> tuple[Rows, Rows]:
    """The titles and headings, and the data."""
    if rows and len(rows[-1].cells) == count > len(rows):  # all in one row
        line, cells = rows[-1]
        return rows[:0], Rows.of((line, [cell]) for cell in cells)
    sample = list(rows[-_SAMPLED_ROWS:])
    numbers = Counter(place for row in sample for place, cell in enumerate(row.cells) if cell and is_value(cell))
    words = Counter(place for row in sample for place, cell in enumerate(row.cells) if not is_value(cell))
    numeric = [place for place in numbers if numbers[place] > words[place]]
    if numeric:
        is_data = (any(_cell(row, place) and is_value(_cell(row, place)) for place in numeric) for row in rows)
    else:  # names are told from headings by coming again
        times = Counter(rows.tuples())
        is_data = (times[cells] > 1 for cells in rows.tuples())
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


def _is_cut_at_decimal_commas(table: Table, above: Rows, body: Rows) -> bool:
    """A single column has no separator to show what its commas are."""
    if (above and len(above[-1].cells) > 1) or (body.widths == 1).all() or (body.widths > 2).any():
        return False
    if not all(_CUT_AT_COMMA.fullmatch(cell) or is_missing(cell) for cell in map(",".join, body.tuples())):
        return False
    if any(map(_CODE.match, body.column(1))):
        return True
    if len(set(body.column(0))) == len(body):  # vertex numbers
        return False
    raise table.refusal(
        next(row for row in body if len(row.cells) == 2),
        "that may be two columns or a decimal comma; give both columns a heading, or use decimal points",
    )


def _check_widths(table: Table, above: Rows, body: Rows) -> None:
    """A short row lacks its last values, unless spaces separate them, when it could lack any."""
    width = Counter(body.widths.tolist()).most_common(1)[0][0]
    is_spaced = table.style.separator == " "
    widest = max(width, len(above[-1].cells)) if above and not is_spaced else width
    if odd := body[(is_spaced & (body.widths < width)) | body.are_filled(widest)]:
        raise table.refusal(odd[0], f"expected {width} cells, as in most rows; put quotes round a name that is split")


def _headed(table: Table, above: Rows, body: Rows) -> tuple[list[str] | None, Rows]:
    """The headings, if the row above the data has them, and the data at one width."""
    alone = table.squared(body)
    if above:
        headed = table.squared(body.under(above[-1]))
        header, rows = headed[0], headed[1:]
        is_title = table.style.separator == " " and len(header.cells) != len(alone[0].cells)
        if all(header.cells[1:]) and not is_title:
            return [as_name(cell) for cell in header.cells], rows
        if len(header.words) > 1 and not is_title:
            return [as_name(cell) or f"column {n + 1}" * bool(n) for n, cell in enumerate(header.cells)], rows
    elif not any(map(is_value, alone[0].cells)):
        times = Counter(alone.tuples())
        if times[tuple(alone[0].cells)] == 1 and 2 * len(times) < len(alone):
            raise table.refusal(body[0], "if that is a heading, a vertex has no row; if not, put a heading above it")
    return None, alone


def _column(table: Table, body: Rows, place: int, are_labels: bool) -> Column:
    cells = body.column(place)
    forms = forms_of(cells)
    if not all(map(is_value, forms)):
        distinct = set(cells)
        words = {cell for cell in distinct if not is_value(cell)}
        if not are_labels and (2 * len(words) < len(distinct) or all(map(_MEASURE.fullmatch, words))):
            row = body[next(row for row, cell in enumerate(cells) if cell in words)]
            expected = f"expected a number or {NO_VALUE} in column {place + 1}; for names, use --kind labels"
            raise table.refusal(row, expected)
        return _names(cells)
    if not are_labels and _may_be_grouped(cells, forms):
        row = body[next(row for row, cell in enumerate(cells) if THOUSANDS.fullmatch(cell))]
        raise table.refusal(row, f"column {place + 1} may hold fractions or thousands; save it without grouping")
    if any(map(_CODE.fullmatch, forms)) and any(map(_CODE.fullmatch, cells)):
        return _names(cells)
    if all(map(_INTEGER.fullmatch, forms)):
        return np.fromiter(map(int, cells), np.int64, len(cells))
    return _names(cells) if are_labels and not all(map(_is_whole, set(cells))) else as_numbers(cells, forms)


def _may_be_grouped(cells: list[str], forms: set[str]) -> bool:
    """As `642` and `987` beside `1.234`, where no number has another count of decimals."""
    marked = [form for form in forms if "." in form or "," in form]
    if not marked or not forms & {"000", "-000"} or not all(re.fullmatch(r"[-+]?0{1,3}[.,]000", f) for f in marked):
        return False
    plain = {cell for cell in cells if _INTEGER.fullmatch(cell)}
    return len(plain) > 1 and all(THOUSANDS.fullmatch(cell) or is_missing(cell) for cell in set(cells) - plain)


def _names(cells: list[str]) -> Column:
    return np.array(list(map(cache(as_name), cells)))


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
