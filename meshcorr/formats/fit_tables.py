"""The table of how well each mesh of a folder's results was fitted."""

import csv
import io
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.spreadsheets import as_text
from meshcorr.formats.output import check_outputs, sole_writer, write_files

FIT_TABLE_NAME = "fits.csv"


class FitRow(NamedTuple):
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


class FitTable:
    """Rows of other runs stay, as their results do, unless the same pair is done again. Such runs may be going on."""

    def __init__(self, path: Path, inputs: Iterable[Path], overwrite: bool) -> None:
        self._path = path
        with sole_writer(path.parent) if path.parent.is_dir() else nullcontext():
            check_outputs([path], inputs=inputs, overwrite=True)
        if self._read() is None and not overwrite:
            raise MeshcorrError(f"{path}: already exists, and is not a table of fits; pass --overwrite to replace it")

    def add(self, *rows: FitRow) -> None:
        with sole_writer(self._path.parent):
            lines = {_key(cells): cells for cells in (*(self._read() or ()), *map(_cells, rows))}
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
    """Results are named by the meshes' stems, however their paths were typed."""
    return tuple(Path(cell.removeprefix("'")).stem for cell in cells[:2])
