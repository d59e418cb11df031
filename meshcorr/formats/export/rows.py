"""Tables of numbers: writing them as text, and finding their distinct rows."""

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.batching import batches
from meshcorr.geometry.welding import number_rows

_FEW = 200  # numbers, which Python formats sooner than numpy gets started


def format_rows(line: str, rows: Floats | Ints) -> str:
    """Fill a %-template once for each row. `%r` gives the shortest text that reads back as the same float64."""
    return "".join(_filled(line, rows[batch]) for batch in batches(len(rows)))


def _filled(line: str, rows: Floats | Ints) -> str:
    is_indices = rows.size > _FEW and rows.dtype.kind in "iu" and line.count("%") == line.count("%d")
    if is_indices and rows.min() >= 0 and rows.max() < 2**32:
        return _with_indices(line, rows.reshape(len(rows), -1).astype(np.uint32))
    return (line * len(rows)) % tuple(rows.ravel().tolist())


def _with_indices(line: str, rows: Ints) -> str:
    """Every number gets as many places as the largest needs, and those that it leaves empty are then taken out."""
    width = len(str(rows.max()))
    template = np.frombuffer(line.replace("%d", "\0" * width).encode(), np.uint8)
    text = np.repeat(template[:, None], len(rows), axis=1)
    rest, last_places = rows.T.copy(), np.flatnonzero(template == 0)[width - 1 :: width]
    for place in range(width):
        tens = rest // 10
        digits = (rest - 10 * tens + ord("0")).astype(np.uint8)
        text[last_places - place] = digits * (rest > 0) if place else digits
        rest = tens
    return text.T.tobytes().translate(None, b"\0").decode()


def distinct_rows(*columns: Floats | Ints) -> tuple[Ints, Ints]:
    """The first row of each group of equal rows, and each row's group. Groups are sorted, by the first column first.

    This is `np.unique(axis=0)` for columns of mixed types, without its slow comparison of whole records.
    """
    distinct, places = number_rows(columns)
    order = np.lexsort([column[distinct] for column in columns[::-1]])
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order))
    return distinct[order], ranks[places]
