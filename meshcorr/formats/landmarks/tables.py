"""Landmarks in spreadsheets, a row each."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.landmarks import LandmarkSet
from meshcorr.formats.tables.rows import Row, Rows, forms_of
from meshcorr.formats.tables.text import NUMBER, SUMMARY, Style, Table, as_name, as_numbers, is_value

_AXES = {"xyz": None, "lps": "LPS", "ras": "RAS"}
_AXIS_HEADING = re.compile(
    r"(?:(?:pos|position|coord|coordinate|point)s?[ _.:-]*)?([a-z])"
    r"(?:[ _.-]*(?:pos|position|coord|coordinate)s?)?(?:\s*[(\[].*[)\]]|[ _](?:[mcu]?m|in))?"
)
_NAME_HEADINGS = ("label", "name", "landmark", r"(?<![a-z])id|(?<!val)id$")
_DESCRIPTION_HEADINGS = ("description", "desc", "tag", "type")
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
        rows = [[name, "", "", ""] for name in landmarks.names]
        if any(landmarks.descriptions):
            header.append("description")
            rows = [[*row, description] for row, description in zip(rows, landmarks.descriptions, strict=True)]
        return cls(header, rows, [1, 2, 3])

    def encode(self, landmarks: LandmarkSet, path: Path) -> bytes:
        assert landmarks.confidence is not None
        style, headings = self.style.for_file(path, self.path), [cell.casefold() for cell in self.header]
        kept = [place for place, heading in enumerate(headings) if heading != "confidence"]
        lines = [[*(self.header[place] for place in kept), "confidence"]]
        for row, position, confidence in zip(self.rows, landmarks.positions, landmarks.confidence, strict=True):
            new = dict(zip(self.axes, style.numbers(map(str, position)), strict=True))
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
    headings, coordinates = [cell.casefold() for cell in header], body.columns(axes)
    if faulty := body[(coordinates.counts(is_value) < 3) | (coordinates.counts(NUMBER.fullmatch) % 3 > 0)]:
        raise table.refusal(faulty[0], _EXPECTED)
    cells = coordinates.cells()
    positions = as_numbers(cells, forms_of(cells)).reshape(-1, 3)
    if "defined" in headings:
        positions[[cell == "0" for cell in body.column(headings.index("defined"))]] = np.nan
    rows = [list(map(as_name, row)) for row in body.tuples()]
    others = [place for place in range(len(header)) if place not in axes and headings[place] != "confidence"]
    described = [place for word in _DESCRIPTION_HEADINGS for place in others if headings[place] == word]
    named = [place for word in _NAME_HEADINGS for place in others if re.search(word, headings[place])]
    named += [place for place in others if place < min(axes) or not is_value(rows[0][place])]
    names = tuple((row[named[0]] if named else "") or str(place + 1) for place, row in enumerate(rows))
    descriptions = tuple(row[place] for place in described[:1] for row in rows)
    landmarks = LandmarkSet(names, positions, space, descriptions=descriptions)
    return landmarks, LandmarkTable(header, rows, axes, table.style_of(body), table.path)


def holds_points(table: Table) -> bool:
    table, _ = _split_footer(table)
    upward = table.rows[::-1]
    counts = (_number_count(upward[place]) for place in upward.having(1, NUMBER.fullmatch))
    return bool(_by_headings(table)) or next(counts, 0) in (3, 4)


def _split_footer(table: Table) -> tuple[Table, Rows]:
    """Take off totals, and lines of text that are not laid out as a landmark is, from the end."""
    rows, end = table.rows, len(table.rows)
    widths = {width for width in np.unique(rows.widths) if _first_with(3, rows[rows.widths == width]) is not None}
    while end and widths:
        last = rows[end - 1]
        is_note = not any(map(is_value, last.words)) and len(last.cells) not in widths
        if not is_note and not any(map(SUMMARY.fullmatch, last.words[:1])):
            break
        end -= 1
    return table._replace(rows=rows[:end]), rows[end:]


_Found = tuple[list[str], Rows, list[int], str | None]
"""The header, the rows, the three columns of coordinates and the space that they are in."""


def _by_headings(table: Table) -> _Found | None:
    rows, first = table.rows, _first_with(3, table.rows)
    for start in rows[:first].having(3, _axis_of):
        row, below = rows[start], rows[start + 1 :]
        for letters, space in _AXES.items():
            if _axis_columns(row, letters):
                headed = table.squared(rows[start:])
                if longer := below[below.are_filled(len(row.cells))]:  # a name cut in two would shift the coordinates
                    raise table.refusal(longer[0], f"expected {len(row.cells)} cells, as in the header")
                return list(map(as_name, headed[0].cells)), headed[1:], _axis_columns(headed[0], letters), space
    for heading in [] if first is None else table.commented_headings(rows[first]):
        if any(_axis_columns(heading, letters) for letters in _AXES):
            return _by_headings(table._replace(rows=rows[rows.lines > heading.line].under(heading), comments=()))
    return None


def _axis_columns(row: Row, letters: str) -> list[int]:
    found = list(map(_axis_of, row.cells))
    return [found.index(letter) for letter in letters] if all(found.count(letter) == 1 for letter in letters) else []


def _axis_of(heading: str) -> str:
    return match[1] if (match := _AXIS_HEADING.fullmatch(heading.casefold())) else ""


def _by_numbers(table: Table) -> _Found:
    """Without headings to go by, the coordinates are the only three columns of numbers, but for one that counts."""
    start = _first_with(2, table.rows)
    if start is None:
        raise MeshcorrError(f"{table.path}: holds no landmarks; {_EXPECTED}")
    first = table.rows[start]
    while start and sum(map(is_value, table.rows[start - 1].words)) >= 3:  # a landmark with no position is no title
        start -= 1
    body = table.squared(table.rows[start:])
    cells = next(row.cells for row in body if row.line == first.line)
    axes = [place for place, cell in enumerate(cells) if NUMBER.fullmatch(cell)]
    if longer := body[body.counts(NUMBER.fullmatch) > len(axes)]:
        raise table.refusal(longer[0] if len(axes) > 2 else first, _EXPECTED)
    if len(axes) == 4 and all(map(str.isdigit, body.column(axes[0]))):
        axes = axes[1:]
    if len(axes) != 3:
        raise table.refusal(first, f"{_EXPECTED}; with more columns, head those three x, y and z")
    others = iter(["label", *(f"column {place + 2}" for place in range(len(body[0].cells)))])
    header = ["xyz"[axes.index(place)] if place in axes else next(others) for place in range(len(body[0].cells))]
    return header, body, axes, None


def _first_with(numbers: int, rows: Rows) -> int | None:
    return next(rows.having(numbers, NUMBER.fullmatch), None)


def _number_count(row: Row) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in row.cells)
