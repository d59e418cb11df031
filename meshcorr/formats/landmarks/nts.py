"""NTSYSpc's matrices, `.nts`, which IDAV Landmark calls `.dta`.

After any comments comes a line such as `1 5L 60 1 9999 DIM=3`: the kind of matrix, its rows, its columns, and whether
there is a code for missing values. `L` puts labels before the matrix, and `B` or `E` one at each row's beginning or
end. A row is a specimen, or, where there are three columns, a landmark.
"""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.landmarks import LandmarkSet, numbered
from meshcorr.formats.landmarks import plain_text as text
from meshcorr.formats.tables.rows import Row
from meshcorr.formats.tables.text import NUMBER, as_number

_HEADER = re.compile(
    r"1[\s,]+(?P<rows>[0-9]{1,9})(?P<row_labels>[LBE]?)[\s,]+(?P<columns>[0-9]{1,9})(?P<column_labels>L?)"
    rf"[\s,]+(?:0|1[\s,]+(?P<code>{NUMBER.pattern}|NA))(?:[\s,]+DIM\s*=\s*(?P<dimensions>[23]))?",
    re.IGNORECASE | re.ASCII,
)
_MISSING = "9999"


class Nts(NamedTuple):
    """Which way round an NTS matrix is, which results repeat."""

    has_row_for_each_landmark: bool = False

    @classmethod
    def of(cls, landmarks: LandmarkSet) -> "Nts":
        return cls()

    def encode(self, landmarks: LandmarkSet, path: Path) -> bytes:
        count, missing = len(landmarks.names), "0" if landmarks.is_placed.all() else f"1 {_MISSING}"
        names = [] if landmarks.names == numbered(count) else list(map(text.as_token, landmarks.names))
        if self.has_row_for_each_landmark or count == 1:
            shape, labels = f"{count}{'L' * bool(names)} 3", names
        else:
            shape = f"1L {3 * count}{'L' * bool(names)}"
            labels = [text.as_token(text.specimen_name(landmarks, path))]
            labels += [" ".join(f"{name}_{axis}" for axis in "xyz") for name in names]
        return text.encode_lines([f"1 {shape} {missing} DIM=3", *labels, *text.coordinate_lines(landmarks, _MISSING)])


def read_nts(path: Path, specimen: str | None = None) -> tuple[LandmarkSet, Nts]:
    lines = text.read_lines(path, "an NTS file", "'\"")
    if not lines:
        raise MeshcorrError(f"{path}: holds no landmarks; expected an NTS file")
    if not (header := _HEADER.fullmatch(lines[0].cells[0])) or not int(header["rows"]) * int(header["columns"]):
        raise text.refusal(path, lines[0], "expected the first line of an NTS matrix, such as `1 5L 60 0 DIM=3`")
    rows, columns = int(header["rows"]), int(header["columns"])
    if header["dimensions"] == "2" or columns % 3:
        raise text.flat_refusal(path)
    row_labels, column_labels, cells = _parts(path, header, lines[1:])
    matrix = text.numbers_of(path, cells).reshape(rows, columns)
    if header["code"]:
        matrix[matrix == as_number(header["code"])] = np.nan
    if columns == 3 and not (rows == 1 and header["dimensions"] and column_labels):
        return LandmarkSet(tuple(row_labels) or numbered(rows), text.as_positions(matrix)), Nts(True)
    place = text.choose_specimen(path, [row_labels[row : row + 1] for row in range(rows)], specimen)
    names = tuple(re.sub(r"(?i)[_.-]?x$|^x[_.-]?(?=\d)", "", label) for label in column_labels[::3])
    names = names if all(names) and len(set(names)) == columns // 3 else numbered(columns // 3)
    return LandmarkSet(names, text.as_positions(matrix[place]), specimen="".join(row_labels[place : place + 1])), Nts()


def _parts(path: Path, header: re.Match[str], lines: list[Row]) -> tuple[list[str], list[str], list[Row]]:
    """The labels of the rows, those of the columns, and the matrix's cells."""
    rows, columns, style = int(header["rows"]), int(header["columns"]), header["row_labels"].upper()
    column_count = columns * bool(header["column_labels"])
    wanted = rows * bool(style) + column_count + rows * columns

    def split(some: list[Row]) -> list[Row]:
        return [Row(row.line, [token]) for row in some for token in text.tokens_of(row)]

    cells = split(lines)
    if len(cells) > wanted and style == "L":  # IDAV Landmark writes a name on each line, spaces and all
        cells = [*lines[:rows], *split(lines[rows:])]
    if len(cells) != wanted:
        raise MeshcorrError(f"{path}: its first line declares {wanted} labels and numbers, and {len(cells)} follow")
    before = rows * (style == "L")
    labels, column_labels, cells = cells[:before], cells[before : before + column_count], cells[before + column_count :]
    if style in ("B", "E"):
        ends = slice(0 if style == "B" else columns, None, columns + 1)
        labels = cells[ends]
        del cells[ends]
    return [row.cells[0] for row in labels], [row.cells[0] for row in column_labels], cells
