"""The table of how well each mesh of a folder's results was fitted."""

import csv
import io
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.spreadsheets import as_text
from meshcorr.formats.output import check_outputs, sole_writer, write_files

FIT_TABLE_NAME = "fits.csv"


class FitRow(NamedTuple):
    """The cells of one result, in the order of the columns."""

    mesh: str
    target: str
    verdict: str
    method: str = ""
    mirrored: str = ""
    residual: float | None = None
    distortion: float | None = None
    agreement: float | None = None
    likeness: float | None = None
    share: float | None = None
    error: str = ""
    result: str = ""
    """The name of its file."""


class FitTable:
    """A row for each result. Those of other runs stay, as their results do. Such runs may be going on."""

    def __init__(self, path: Path, inputs: Iterable[Path], overwrite: bool) -> None:
        self._path = path
        with sole_writer(path.parent) if path.parent.is_dir() else nullcontext():
            check_outputs([path], inputs=inputs, overwrite=True)
        if self._read() is None and not overwrite:
            raise MeshcorrError(f"{path}: already exists, and is not a table of fits; pass --overwrite to replace it")

    def add(self, *rows: FitRow, are_kept: bool = False) -> None:
        """As the folder's `sole_writer`. Rows of results that `are_kept` stay as the user may have edited them."""
        lines = {_key(cells): cells for cells in self._read() or ()}
        for cells in map(_cells, rows):
            if not (are_kept and _is_same_fit(lines.get(_key(cells), []), cells)):
                lines[_key(cells)] = cells
        text = io.StringIO()
        csv.writer(text).writerows([FitRow._fields, *lines.values()])
        write_files({self._path: text.getvalue().encode(errors="replace")})

    def _read(self) -> list[list[str]] | None:
        """None if the file is something else."""
        text = self._path.read_text("utf-8-sig", errors="replace") if self._path.is_file() else ""
        lines = list(csv.reader(io.StringIO(text)))
        return list(filter(None, lines[1:])) if not lines or tuple(lines[0]) == FitRow._fields else None


def _cells(row: FitRow) -> list[str]:
    return [as_text(cell) if isinstance(cell, str) else "" if cell is None else f"{cell:.5f}" for cell in row]


def _key(cells: list[str]) -> tuple[str, ...]:
    """The same result in another format has the same row. One that names no result is the user's own."""
    name = dict(zip(FitRow._fields, cells, strict=False)).get("result")
    return (Path(name).stem,) if name else tuple(cells)


def _is_same_fit(cells: list[str], others: list[str]) -> bool:
    """By the distortion, which every result has, as a number, since a spreadsheet drops zeros."""
    column = FitRow._fields.index("distortion")
    with suppress(ValueError, IndexError):
        return float(cells[column]) == float(others[column])
    return False
