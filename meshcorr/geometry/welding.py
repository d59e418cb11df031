"""Closing seams. Equal rows, such as positions, are found by hashing, in a fraction of the time that sorting takes."""

import os
from collections.abc import Iterable

import numpy as np

from meshcorr.core.arrays import Floats, Ints

_BATCH = 2**15  # rows, whose working arrays stay in the processor's cache


def number_rows(columns: Iterable[Floats | Ints]) -> tuple[Ints, Ints]:
    """The rows that equal no earlier one, and the (R,) place of each row's equal among them. Each column is (R,)."""
    return number_words([(plain := column + 0).view(f"u{plain.itemsize}") for column in columns])  # -0.0 becomes 0.0


def number_words(columns: list[Ints]) -> tuple[Ints, Ints]:
    """`number_rows` of contiguous unsigned columns, which are not copied."""
    places, distinct, found = _first_equals(columns), [np.empty(0, np.int64)], 0
    for start in range(0, len(places), _BATCH):  # in place, as no row's first equal comes after it
        firsts = places[start : start + _BATCH].copy()
        distinct.append(new := start + np.flatnonzero(firsts == np.arange(start, start + len(firsts))))
        places[new] = np.arange(found, found := found + len(new))
        places[start : start + _BATCH] = _at(places, firsts)
    return np.concatenate(distinct), places


def distinct_faces(faces: Ints) -> Ints:
    """The number of the first of each set of (F, 3) faces that have the same corners."""
    rising = np.empty((3, len(faces)), np.uint32)
    for start in range(0, len(faces), _BATCH):  # several times sooner than np.sort
        first, second, third = faces[start : start + _BATCH].T.astype(np.uint32, order="C")
        low, high = np.minimum(np.minimum(first, second), third), np.maximum(np.maximum(first, second), third)
        rising[:, start : start + _BATCH] = low, first + second + third - low - high, high
    return number_words(list(rising))[0]


def weld_seams(vertices: Floats, faces: Ints) -> Ints:
    """(N,) the vertex that stands for each vertex once seams are closed.

    Only coincident vertices on open edges, or joined by an edge, are welded: closed parts that merely touch stay apart.
    """
    distinct, places = number_rows(vertices.T)
    if len(distinct) == len(vertices):
        return places
    from meshcorr.geometry.topology import counted_edges, label_components  # the readers do without its scipy

    is_shared = np.bincount(places)[places] > 1
    edges, face_counts = counted_edges(faces[is_shared[faces].any(axis=1)])  # most meshes have few
    on_boundary = np.unique(edges[face_counts == 1])
    _, first, group = np.unique(vertices[on_boundary] + 0.0, axis=0, return_index=True, return_inverse=True)
    collapsed = edges[(vertices[edges[:, 0]] == vertices[edges[:, 1]]).all(axis=1)]
    links = np.concatenate([np.stack([on_boundary, on_boundary[first[group.ravel()]]], axis=1), collapsed])
    components = label_components(links, len(vertices))
    return np.unique(components, return_index=True)[1][components]


def _first_equals(columns: list[Ints]) -> Ints:
    """(R,) the first row that equals each row of the unsigned `columns`.

    The first row to reach a slot of the table keeps it. Rows that find another there try again among themselves.
    """
    count = len(columns[0])
    bits = max(count // 2, 16).bit_length()
    table = np.full(2**bits, count, np.int32)
    firsts, is_displaced = np.empty(count, np.int64), np.zeros(count, bool)
    # Fresh factors mean that no file can be made to collide. The result does not depend on them.
    factors = np.frombuffer(os.urandom(16 * len(columns)), np.uint64).reshape(-1, 2)
    for start in range(0, count, _BATCH):
        batch = slice(start, start + _BATCH)
        slots = (_hashes([column[batch] for column in columns], factors) >> np.uint64(64 - bits)).view(np.int64)
        np.minimum.at(table, slots, np.arange(start, start + len(slots), dtype=np.int32))
        firsts[batch] = _at(table, slots)
        for column in columns:
            is_displaced[batch] |= _at(column, firsts[batch]) != column[batch]
    if len(displaced := np.flatnonzero(is_displaced)):
        firsts[displaced] = displaced.take(_first_equals([column.take(displaced) for column in columns]))
    return firsts


def _at(values: Ints, places: Ints) -> Ints:
    return values.take(places, mode="wrap")  # all are in range, and this mode is the quickest


def _hashes(columns: list[Ints], factors: Ints) -> Ints:
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column, (factor, high_factor) in zip(columns, factors, strict=True):
        hashes += column * factor
        if column.itemsize > 4:  # a product's top bits hardly depend on the top bits of what is multiplied
            hashes += (column >> np.uint64(32)) * high_factor
    return hashes
