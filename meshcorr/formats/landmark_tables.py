"""Landmarks in spreadsheets: one specimen's, a row each, and many specimens', a row a specimen."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.landmarks import LandmarkSet
from meshcorr.formats.output import write_files
from meshcorr.formats.tables import NUMBER, Row, Style, Table, as_name, as_number, is_value, read_table

SPECIMEN_TABLE_NAME = "all_landmarks.csv"

_AXES = {"xyz": None, "lps": "LPS", "ras": "RAS"}
_AXIS_HEADING = re.compile(
    r"(?:(?:pos|position|coord|coordinate|point)s?[ _.:-]*)?([a-z])"
    r"(?:[ _.-]*(?:pos|position|coord|coordinate)s?)?(?:\s*[(\[].*[)\]]|[ _](?:[mcu]?m|in))?"
)
_NAME_HEADINGS = ("label", "name", "landmark", "id")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|count)\s*(:.*|\(.*\))?", re.IGNORECASE)
_EXPECTED = "expected a landmark on each line, as x, y and z after an optional name"


class LandmarkTable(NamedTuple):
    """A table whose other cells are passed on, with new coordinates and a confidence."""

    header: list[str]
    rows: list[list[str]]
    axes: list[int]
    style: Style = Style()
    path: Path | None = None

    @classmethod
    def of(cls, landmarks: LandmarkSet) -> "LandmarkTable":
        header = ["label", *(landmarks.space or "xyz").lower()]
        return cls(header, [[name, "", "", ""] for name in landmarks.names], [1, 2, 3])

    def encode(self, landmarks: LandmarkSet, path: Path) -> bytes:
        assert landmarks.confidence is not None
        style, headings = self.style.for_file(path, self.path), [cell.casefold() for cell in self.header]
        kept = [place for place, heading in enumerate(headings) if heading != "confidence"]
        lines = [[*(self.header[place] for place in kept), "confidence"]]
        for row, position, confidence in zip(self.rows, landmarks.positions, landmarks.confidence, strict=True):
            new = dict(zip(self.axes, map(style.number, position), strict=True))
            if "defined" in headings:  # as 3D Slicer exports it
                new[headings.index("defined")] = str(int(np.isfinite(position).all()))
            lines.append([*(new.get(place, row[place]) for place in kept), style.number(round(float(confidence), 3))])
        return style.encode(lines)


def read_landmark_table(table: Table) -> tuple[LandmarkSet, LandmarkTable]:
    table, footer = _split_footer(table)
    header, body, axes, space = _by_headings(table) or _by_numbers(table)
    if not body:
        raise MeshcorrError(f"{table.path}: holds no landmarks; {_EXPECTED}")
    if not any(map(is_value, body[-1].words)):
        raise table.refusal(body[-1], f"{_EXPECTED}; write NA for each if it has no position, or delete the line")
    for row in footer:
        warn(f"{table.path}: line {row.line}, {' '.join(row.words)[:60]!r}, is no landmark and is left out")
    positions = np.empty((len(body), 3))
    headings = [cell.casefold() for cell in header]
    for place, row in enumerate(body):
        cells = [row.cells[axis] for axis in axes]
        if not all(map(is_value, cells)) or sum(bool(NUMBER.fullmatch(cell)) for cell in cells) not in (0, 3):
            raise table.refusal(row, _EXPECTED)
        is_undefined = "defined" in headings and row.cells[headings.index("defined")] == "0"
        positions[place] = np.nan if is_undefined else [as_number(cell) for cell in cells]
    rows = [[as_name(cell) for cell in row.cells] for row in body]
    others = [place for place in range(len(header)) if place not in axes and headings[place] != "confidence"]
    named = [place for word in _NAME_HEADINGS for place in others if word in headings[place]]
    named += [place for place in others if place < min(axes) or not is_value(rows[0][place])]
    names = tuple((row[named[0]] if named else "") or str(place + 1) for place, row in enumerate(rows))
    return LandmarkSet(names, positions, space), LandmarkTable(header, rows, axes, table.style_of(body), table.path)


def holds_points(table: Table) -> bool:
    table, _ = _split_footer(table)
    counts = (count for row in reversed(table.rows) if (count := _number_count(row)))
    return bool(_by_headings(table)) or next(counts, 0) in (3, 4)


def _split_footer(table: Table) -> tuple[Table, list[Row]]:
    """Take off totals, and lines of text that are not laid out as a landmark is, from the end."""
    rows, widths = list(table.rows), {len(row.cells) for row in table.rows if _number_count(row) >= 3}
    while rows and widths:
        is_note = not any(map(is_value, rows[-1].words)) and len(rows[-1].cells) not in widths
        if not is_note and not any(map(_SUMMARY.fullmatch, rows[-1].words[:1])):
            break
        rows.pop()
    return table._replace(rows=rows), table.rows[len(rows) :]


_Found = tuple[list[str], list[Row], list[int], str | None]
"""The header, the rows, the three columns of coordinates and the space that they are in."""


def _by_headings(table: Table) -> _Found | None:
    for start, row in enumerate(table.rows):
        if _number_count(row) >= 3:
            headings = (line for line in table.commented_headings(row) if any(_axis_columns(line, s) for s in _AXES))
            if (heading := next(headings, None)) is None:
                break
            rows = [heading, *(line for line in table.rows if line.line > heading.line)]
            return _by_headings(table._replace(rows=rows, comments=()))
        for letters, space in _AXES.items():
            if _axis_columns(row, letters):
                header, *body = table.squared(table.rows[start:])
                for line in table.rows[start + 1 :]:
                    if any(line.cells[len(row.cells) :]):  # a name cut in two would shift the coordinates
                        raise table.refusal(line, f"expected {len(row.cells)} cells, as in the header")
                return [as_name(cell) for cell in header.cells], body, _axis_columns(header, letters), space
    return None


def _axis_columns(row: Row, letters: str) -> list[int]:
    found = [match[1] if (match := _AXIS_HEADING.fullmatch(cell.casefold())) else "" for cell in row.cells]
    return [found.index(letter) for letter in letters] if all(found.count(letter) == 1 for letter in letters) else []


def _by_numbers(table: Table) -> _Found:
    """Without headings to go by, the coordinates are the only three columns of numbers, but for one that counts."""
    start = next((place for place, row in enumerate(table.rows) if _number_count(row) >= 2), None)
    if start is None:
        raise MeshcorrError(f"{table.path}: holds no landmarks; {_EXPECTED}")
    first = table.rows[start]
    while start and sum(map(is_value, table.rows[start - 1].words)) >= 3:  # a landmark with no position is no title
        start -= 1
    body = table.squared(table.rows[start:])
    cells = next(row.cells for row in body if row.line == first.line)
    axes = [place for place, cell in enumerate(cells) if NUMBER.fullmatch(cell)]
    if longer := [row for row in body if _number_count(row) > len(axes)]:
        raise table.refusal(longer[0] if len(axes) > 2 else first, _EXPECTED)
    if len(axes) == 4 and all(row.cells[axes[0]].isdigit() for row in body):
        axes = axes[1:]
    if len(axes) != 3:
        raise table.refusal(first, f"{_EXPECTED}; with more columns, head those three x, y and z")
    others = iter(["label", *(f"column {place + 2}" for place in range(len(body[0].cells)))])
    header = ["xyz"[axes.index(place)] if place in axes else next(others) for place in range(len(body[0].cells))]
    return header, body, axes, None


def _number_count(row: Row) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in row.cells)


class SpecimenTable:
    """`specimen, <name>_x, <name>_y, <name>_z, ...`. Rows of earlier runs stay, as their specimens' files do."""

    def __init__(self, path: Path, landmarks: LandmarkSet, style: Style, overwrite: bool) -> None:
        self._path, self._style = path, style
        times = Counter(landmarks.names)
        names = [name if times[name] == 1 else f"{name}_{n + 1}" for n, name in enumerate(landmarks.names)]
        self._header = ["specimen", *(f"{name}_{axis}" for name in names for axis in "xyz")]
        rows = read_table(path, "a table of specimens", comment="$^").rows if path.is_file() else []
        lines = [[as_name(cell) for cell in row.cells] for row in rows]
        is_ours = not lines or lines[0] == self._header
        if not is_ours and not overwrite:
            raise MeshcorrError(f"{path}: already exists, with other landmarks; pass --overwrite to replace it")
        marks = str.maketrans(".,", 2 * style.decimal_mark)  # an earlier run may have had the other one
        self._rows = {name: [name, *(cell.translate(marks) for cell in cells)] for name, *cells in lines[1:] if is_ours}
        self._has_news = False

    def add(self, specimen: str, landmarks: LandmarkSet) -> None:
        self._rows[specimen] = [specimen, *map(self._style.number, landmarks.positions.ravel())]
        self._has_news = True

    def write(self) -> None:
        if self._has_news:
            write_files({self._path: self._style.encode([self._header, *self._rows.values()])})
