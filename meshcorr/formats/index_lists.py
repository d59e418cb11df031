"""Text files that list vertex numbers: maps, `.vts` files and label files."""

import re
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError

_FIELD = re.compile(r"""[^\s,;|"']+""")
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def read_index_list(path: Path) -> Ints:
    """(entries,) from one column, one row, or a column after a column of row numbers.

    Empty lines, `#` comments and lines of words above the numbers are skipped.
    """
    rows: list[list[str]] = []
    for line_number, line in enumerate(path.read_text("utf-8-sig", errors="replace").splitlines(), 1):
        fields = _FIELD.findall(line.partition("#")[0])
        if fields and all(map(NUMBER.fullmatch, fields)) and (not rows or len(fields) == len(rows[0])):
            rows.append(fields)
        elif fields and rows:
            raise MeshcorrError(f"{path}: line {line_number} is {line[:40]!r}; expected one vertex number a line")
    if not rows:
        raise MeshcorrError(f"{path}: holds no numbers; expected UTF-8 text with one vertex number a line")
    return as_index_list(np.array(rows, np.float64), path)


def as_index_list(table: Floats, path: Path) -> Ints:
    """(entries,) int64 from an array that was read from `path`."""
    if table.dtype.kind not in "iuf":
        raise MeshcorrError(f"{path}: holds {table.dtype} values; expected vertex numbers")
    table = np.atleast_1d(table.squeeze())
    if table.ndim == 2 and table.shape[1] == 2 and table[0, 0] in (0, 1) and (np.diff(table[:, 0]) == 1).all():
        table = table[:, 1]
    if table.ndim != 1:
        shape = " x ".join(map(str, table.shape))
        raise MeshcorrError(f"{path}: holds a table of {shape} numbers; expected one column of vertex numbers")
    if (wrong := ~(np.abs(table) < 2**53) | (table != np.round(table))).any():
        raise MeshcorrError(f"{path}: entry {wrong.argmax() + 1} is {table[wrong][0]}; expected a whole vertex number")
    return table.astype(np.int64)
