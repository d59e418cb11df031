"""Tables of numbers: writing them as text, and finding their distinct rows."""

import numpy as np

from meshcorr.core.arrays import Floats, Ints


def format_rows(line: str, rows: Floats | Ints) -> str:
    """Fill a %-template once for each row. `%r` gives the shortest text that reads back as the same float64."""
    return (line * len(rows)) % tuple(rows.ravel().tolist())


def distinct_rows(*columns: Floats | Ints) -> tuple[Ints, Ints]:
    """The first row of each group of equal rows, and each row's group. Groups are sorted, by the first column first.

    This is `np.unique(axis=0)` for columns of mixed types, without its slow comparison of whole records.
    """
    order = np.lexsort(columns[::-1])
    starts_group = np.arange(len(order)) == 0
    for column in columns:
        in_order = column[order]
        starts_group[1:] |= in_order[1:] != in_order[:-1]
    groups = np.empty(len(order), np.int64)
    groups[order] = np.cumsum(starts_group) - 1
    return order[starts_group], groups
