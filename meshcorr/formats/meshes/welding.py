"""Finding equal positions among millions by hashing, in a fraction of the time that sorting them takes."""

import os

import numpy as np

from meshcorr.core.arrays import Floats, Ints

_BATCH = 2**15  # rows, whose working arrays stay in the processor's cache


def weld(rows: Floats) -> tuple[Floats, Ints]:
    """The distinct ones of (R, C) float `rows` in order of first appearance, and the (R,) place of each among them."""
    columns = np.add(rows.T, 0, order="C")  # adding zero turns -0.0 into 0.0
    firsts = _first_equals(columns.view(f"u{columns.itemsize}"))
    distinct = np.flatnonzero(firsts == np.arange(len(rows), dtype=firsts.dtype))
    places = np.empty(len(rows), np.int64)
    places[distinct] = np.arange(len(distinct))
    for start in range(0, len(rows), _BATCH):
        places[start : start + _BATCH] = places.take(firsts[start : start + _BATCH])
    return rows.take(distinct, axis=0), places


def _first_equals(columns: Ints) -> Ints:
    """(R,) the first row that equals each row of the (C, R) unsigned `columns`.

    The first row to reach a slot of the table keeps it. Rows that find another there try again among themselves.
    """
    count = columns.shape[1]
    bits = max(count // 2, 16).bit_length()
    table = np.full(2**bits, count, np.int32)
    firsts, is_displaced = np.empty(count, np.int32), np.zeros(count, bool)
    # Fresh factors mean that no file can be made to collide. The result does not depend on them.
    factors = np.frombuffer(os.urandom(16 * len(columns)), np.uint64).reshape(-1, 2)
    for start in range(0, count, _BATCH):
        batch = slice(start, start + _BATCH)
        slots = (_hashes(columns[:, batch], factors) >> np.uint64(64 - bits)).view(np.int64)
        np.minimum.at(table, slots, np.arange(start, start + len(slots), dtype=np.int32))
        firsts[batch] = holders = table.take(slots)
        holders = holders.astype(np.intp)
        for column in columns:
            is_displaced[batch] |= column.take(holders) != column[batch]
    if len(displaced := np.flatnonzero(is_displaced)):
        firsts[displaced] = displaced.take(_first_equals(columns.take(displaced, axis=1)))
    return firsts


def _hashes(columns: Ints, factors: Ints) -> Ints:
    hashes = np.zeros(columns.shape[1], np.uint64)
    for column, (factor, high_factor) in zip(columns, factors, strict=True):
        hashes += column * factor
        if column.itemsize > 4:  # a product's top bits hardly depend on the top bits of what is multiplied
            hashes += (column >> np.uint64(32)) * high_factor
    return hashes
