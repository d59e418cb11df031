"""Telling labels, skin weights, colours and scalars apart.

Copying a scalar only makes it less smooth, while blending labels invents new ones, so doubt is settled for labels.
"""

import re
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError, listed
from meshcorr.core.vertex_data import Column, VertexData, color_columns

_MOST_CATEGORIES = 256
_LEAST_PER_CATEGORY = 10  # vertices, on average
_ROUNDING = 0.02  # of a sum of weights that were saved with two decimals
_JOINT_NAME = re.compile(r"joint|bone|ind(ex|ices)", re.IGNORECASE)
_WEIGHT_NAME = re.compile(r"weight|^w_?\d", re.IGNORECASE)


class Kinds(NamedTuple):
    """The names of the columns of each kind."""

    scalars: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    colors: tuple[str, ...] = ()
    weights: tuple[str, ...] = ()
    joints: tuple[str, ...] = ()
    """Where each vertex lists only its own joints: the joint of each column of `weights`."""

    @property
    def by_column(self) -> dict[str, str]:
        kinds = {name: kind for kind, names in self._asdict().items() for name in names}
        return kinds | dict.fromkeys(self.joints, "weights")

    def __str__(self) -> str:
        return "; ".join(f"{kind}: {listed(names)}" for kind, names in self._asdict().items() if names)


def kinds_of(data: VertexData, kind: str, name: str) -> Kinds:
    """`kind` is auto, or holds for all the columns. `name` is what messages call the data."""
    columns, names = data.columns, tuple(data.columns)
    if kind == "auto":
        return _guessed(columns)
    if kind == "labels":
        return Kinds(labels=names)
    if kind == "weights":
        return _as_weights(columns, name)
    _check_numbers(columns, names, kind, name)
    if kind == "scalars":
        return Kinds(scalars=names)
    if len(names) not in (3, 4) or any(((column < 0) | (column > 255)).any() for column in columns.values()):
        raise MeshcorrError(f"{name}: has {listed(names)}; colours are 3 or 4 columns, from 0 to 1 or from 0 to 255")
    named = color_columns(columns)
    return Kinds(colors=tuple(named) if len(named) == len(names) else names)


def _guessed(columns: dict[str, Column]) -> Kinds:
    colors = tuple(color_columns(columns))
    rest = {name: column for name, column in columns.items() if name not in colors}
    weights = _weights_among(rest)
    labels = tuple(name for name, column in rest.items() if name not in weights and _is_categorical(column))
    scalars = tuple(name for name in rest if name not in (*weights, *labels))
    joints = tuple(name for name in labels if _JOINT_NAME.search(name))
    if weights and len(joints) == len(weights):
        labels = tuple(name for name in labels if name not in joints)
    elif weights and len(labels) >= len(weights):  # they may be joints, so the weights must stay with them
        labels, weights, joints = (*labels, *weights), (), ()
    else:
        joints = ()
    if colors and _has_few_values(stacked(columns, colors)):  # a painted segmentation
        labels, colors = (*labels, *colors), ()
    return Kinds(scalars, labels, colors, weights, joints)


def _weights_among(columns: dict[str, Column]) -> tuple[str, ...]:
    """Columns of shares that sum to 1 at each vertex, or else none."""
    shares = [name for name, c in columns.items() if c.dtype.kind in "iuf" and not ((c < 0) | (c > 1.001)).any()]
    named = [name for name in shares if _WEIGHT_NAME.search(name)]
    unjointed = [name for name in shares if not _JOINT_NAME.search(name) or _WEIGHT_NAME.search(name)]
    candidates = [named, shares, unjointed]
    if shares:  # one of them may be something else, such as a mask
        total = sum(columns[name].astype(np.float64) for name in shares)
        odd = next((name for name in shares if _sum_to_one(total - columns[name])), None)
        candidates.append([name for name in shares if name != odd])
    for names in candidates:
        table = stacked(columns, names) if len(names) > 1 else None
        if table is not None and _sum_to_one(table.sum(axis=1)) and not _is_whole(table):
            return tuple(names)
    return ()


def _sum_to_one(sums: Floats) -> bool:
    """Some vertices may have no weights at all."""
    is_one = np.abs(sums - 1) <= _ROUNDING
    return bool(is_one.mean() > 0.5 and not (~is_one & (np.abs(sums) > 1e-9)).any())


def _as_weights(columns: dict[str, Column], name: str) -> Kinds:
    names, joints = tuple(columns), tuple(key for key in columns if _JOINT_NAME.search(key))
    joints = tuple(key for key in joints if not _WEIGHT_NAME.search(key))
    if 2 * len(joints) != len(names) or not all(_is_categorical(columns[key]) for key in joints):
        # Unnamed, joints are a half of the columns that holds whole numbers past 1, where the other half does not.
        joints = tuple(key for key, c in columns.items() if c.dtype.kind == "U" or (_is_whole(c) and (c > 1).any()))
        if len(joints) == len(names) or all(_is_whole(c) for c in columns.values() if c.dtype.kind != "U"):
            joints = ()  # percentages, or 8-bit weights
        halves = (names[: len(names) // 2], names[len(names) // 2 :], names[::2], names[1::2])
        if joints:
            joints = next((half for half in halves if set(joints) <= set(half) and 2 * len(half) == len(names)), ())
            if not joints:
                raise MeshcorrError(f"{name}: has columns that are not weights; pick the weights with --field")
    weights = tuple(key for key in names if key not in joints)
    _check_numbers(columns, weights, "weights", name)
    if len(weights) < 2 or (stacked(columns, weights) < 0).any():
        raise MeshcorrError(f"{name}: has {listed(weights)}; weights are two or more columns, none of them negative")
    return Kinds(weights=weights, joints=joints)


def _check_numbers(columns: dict[str, Column], names: tuple[str, ...], kind: str, name: str) -> None:
    if text := [key for key in names if columns[key].dtype.kind == "U"]:
        raise MeshcorrError(f"{name}: {text[0]} holds text, which cannot be {kind}; pick other columns with --field")


def _is_categorical(column: Column) -> bool:
    return column.dtype.kind != "f" or _is_whole(column) or _has_few_values(column[:, None])


def _is_whole(values: Floats) -> bool:
    finite = values[np.isfinite(values)].astype(np.float64)
    return bool((finite == np.rint(finite)).all())


def _has_few_values(table: Floats) -> bool:
    known = table[np.isfinite(table).all(axis=1)]
    most = min(_MOST_CATEGORIES, len(known) / _LEAST_PER_CATEGORY)
    return len(np.unique(known[:, 0])) <= most and len(np.unique(known, axis=0)) <= most


def stacked(columns: dict[str, Column], names: tuple[str, ...] | list[str]) -> Floats:
    """(N, C) float64."""
    return np.stack([columns[name] for name in names], axis=1, dtype=np.float64)
