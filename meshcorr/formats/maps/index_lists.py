"""Text files that list vertex numbers: maps, `.vts` files and label files."""

import re
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.stored.versions import reading
from meshcorr.formats.tables.rows import as_word, forms_of
from meshcorr.formats.tables.text import NUMBER, as_numbers, read_table

_BARE_COLUMN = re.compile(rb"(?:-?[0-9]{1,15}+\r?+\n)++")


def read_index_list(path: Path) -> Ints:
    """(entries,) from one column, one row, or a column after a column of row numbers.

    Empty lines, `#` comments and lines of words above the numbers are skipped.
    """
    with reading(path, "a list of vertex numbers"):
        data = path.read_bytes()
    if _BARE_COLUMN.fullmatch(data):  # as programs write it, perhaps a million lines long
        return np.fromstring(data, np.int64, sep=" ")
    table = read_table(path, "a list of vertex numbers", comment="#.*")
    words, numbers = table.rows.counts(as_word), table.rows.counts(lambda cell: NUMBER.fullmatch(as_word(cell)))
    is_numeric = (numbers == words) & (words > 0)
    if not is_numeric.any():
        raise MeshcorrError(f"{path}: holds no numbers; expected UTF-8 text with one vertex number a line")
    start = int(is_numeric.argmax())
    body, is_odd = table.rows[start:], (words > 0) & (~is_numeric | (words != words[start]))
    if odd := body[is_odd[start:]]:
        raise table.refusal(odd[0], "expected one vertex number a line")
    cells = list(filter(None, map(as_word, body.cells())))
    return as_index_list(as_numbers(cells, forms_of(cells)).reshape(-1, words[start]), path)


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
