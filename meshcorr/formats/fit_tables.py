"""The table of how well each mesh of a folder's results was fitted."""

import csv
import io
from pathlib import Path
from typing import NamedTuple

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.spreadsheets import as_text
from meshcorr.formats.output import write_files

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
    """Rows of earlier runs stay, as their results do, unless the same pair is done again."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        self._path = path
        lines = list(csv.reader(io.StringIO(path.read_text("utf-8-sig", errors="replace")))) if path.is_file() else []
        is_ours = not lines or tuple(lines[0]) == FitRow._fields
        if not is_ours and not overwrite:
            raise MeshcorrError(f"{path}: already exists, and is not a table of fits; pass --overwrite to replace it")
        self._rows = {_key(line): line for line in lines[1:] if line and is_ours}

    def add(self, row: FitRow) -> None:
        cells = [as_text(cell) if isinstance(cell, str) else "" if cell is None else f"{cell:.5f}" for cell in row]
        self._rows[_key(cells)] = cells
        text = io.StringIO()
        csv.writer(text).writerows([FitRow._fields, *self._rows.values()])
        write_files({self._path: text.getvalue().encode(errors="replace")})


def _key(cells: list[str]) -> tuple[str, ...]:
    """Results are named by the meshes' stems, however their paths were typed."""
    return tuple(Path(cell.removeprefix("'")).stem for cell in cells[:2])
