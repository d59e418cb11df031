"""The table of how well each mesh of a folder's results was fitted."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable
from contextlib import nullcontext, suppress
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
    """A row for each result. Those of other runs stay, as their results do. Such runs may be going on."""

    def __init__(self, path: Path, inputs: Iterable[Path], overwrite: bool, *, by_pair: bool) -> None:
        """Results are named by mesh and target if `by_pair`, and else by the mesh alone."""
        self._path, self._key_length = path, 2 if by_pair else 1
        with sole_writer(path.parent) if path.parent.is_dir() else nullcontext():
            check_outputs([path], inputs=inputs, overwrite=True)
        if self._read() is None and not overwrite:
            raise MeshcorrError(f"{path}: already exists, and is not a table of fits; pass --overwrite to replace it")

    def add(self, *rows: FitRow, are_kept: bool = False) -> None:
        """Of results that `are_kept` from an earlier run, the rows stay as the user may have edited them."""
        with sole_writer(self._path.parent):
            lines = self._read() or []
            places: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
            for place, cells in enumerate(lines):
                places[self._key(cells)].append(place)
            for cells in map(_cells, rows):
                if not (old := places[self._key(cells)]):
                    lines.append(cells)
                elif not (are_kept and _is_same_fit(lines[old[0]], cells)):
                    for place in old:
                        lines[place] = cells if place == old[0] else []
            text = io.StringIO()
            csv.writer(text).writerows([FitRow._fields, *filter(None, lines)])
            write_files({self._path: text.getvalue().encode(errors="replace")})

    def _read(self) -> list[list[str]] | None:
        """None if the file is something else."""
        text = self._path.read_text("utf-8-sig", errors="replace") if self._path.is_file() else ""
        lines = list(csv.reader(io.StringIO(text)))
        return list(filter(None, lines[1:])) if not lines or tuple(lines[0]) == FitRow._fields else None

    def _key(self, cells: list[str]) -> tuple[str, ...]:
        """Results are named by the meshes' stems, however their paths were typed."""
        return tuple(Path(cell.removeprefix("'")).stem for cell in cells[: self._key_length])


def _cells(row: FitRow) -> list[str]:
    return [as_text(cell) if isinstance(cell, str) else "" if cell is None else f"{cell:.5f}" for cell in row]


def _is_same_fit(cells: list[str], others: list[str]) -> bool:
    """By the distortion, which every result has, as a number, since a spreadsheet drops zeros."""
    column = FitRow._fields.index("distortion")
    with suppress(ValueError, IndexError):
        return float(cells[column]) == float(others[column])
    return False
