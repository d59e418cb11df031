"""Telling labels, skin weights, colours and scalars apart.

Blending labels invents new ones, and copying a measurement leaves steps in it. Whole numbers may be either, so their
heading or their pattern on the mesh has to show which, and otherwise the user is asked.
"""

import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError, listed
from meshcorr.core.headings import words_of
from meshcorr.core.vertex_data import Column, VertexData, color_columns

_Names: TypeAlias = tuple[str, ...]
_FEW_CODES, _MOST_CLASSES, _VERTICES_PER_CLASS = 8, 256, 10
_ROUNDING = 0.02  # of a sum of weights that were saved with two decimals
_LABEL = re.compile(r"(label|part|seg\w*|class|id|index|region|group|material|joint|bone|component|cluster|code)(e?s)?")
_MEASURE = re.compile(r"thick\w*|counts?|dist\w*|depth|height|length|area|\w+sity|weights?|[mcuk]m|[dnv]?[xyz]")
_COMPONENT = re.compile(r"(?i)\d+|[xyz]$|^[uvw]$")
_JOINT, _WEIGHT = re.compile(r"(?i)joint|bone|ind(ex|ices)|^(j|idx?)[ _]?\d"), re.compile(r"(?i)weight|^w[ _]?\d")


class Kinds(NamedTuple):
    """The names of the columns of each kind."""

    scalars: _Names = ()
    labels: _Names = ()
    colors: _Names = ()
    weights: _Names = ()
    joints: _Names = ()
    """Where each vertex lists only its own joints: the joint of each column of `weights`."""

    @property
    def by_column(self) -> dict[str, str]:
        kinds = {name: kind for kind, names in self._asdict().items() for name in names}
        return kinds | dict.fromkeys(self.joints, "weights")

    def __str__(self) -> str:
        return "; ".join(f"{kind}: {listed(names)}" for kind, names in self._asdict().items() if names)


def kinds_of(data: VertexData, kind: str, name: str, faces: Ints) -> Kinds:
    """`kind` is auto, or holds for all the columns. `name` is the data's file, and `faces` are those of its mesh."""
    columns, names = data.columns, tuple(data.columns)
    if kind in ("auto", "labels"):
        return _told(columns, name, faces) if kind == "auto" else Kinds(labels=names)
    joints, weights = _listed(columns, any_sums=True) if kind == "weights" else ((), ())
    numbers = tuple(key for key in names if columns[key].dtype.kind != "U" and key not in joints)
    if kind == "scalars" and numbers:
        return Kinds(numbers, tuple(key for key in names if key not in numbers))
    if text := [key for key in names if key not in joints + numbers]:
        raise MeshcorrError(f"{name}: {text[0]} holds text, which cannot be {kind}; pick other columns with --field")
    table = stacked(columns, numbers)
    if kind == "colors":
        if len(names) not in (3, 4) or ((table < 0) | (table > 255)).any():
            raise MeshcorrError(f"{name}: has {listed(names)}; colours are 3 or 4 columns, from 0 to 1 or to 255")
        return Kinds(colors=tuple(named) if len(named := color_columns(columns)) == len(names) else names)
    has_codes = not _is_whole(table) and any(_is_whole(column) and (column > 1).any() for column in table.T)
    if len(numbers) < 2 or (table < 0).any() or has_codes or weights not in ((), numbers):
        raise MeshcorrError(f"{name}: weights are two or more columns, none negative; pick only them with --field")
    return Kinds(weights=numbers, joints=joints)


def _told(columns: dict[str, Column], name: str, faces: Ints) -> Kinds:
    colors = tuple(color_columns(columns))
    rest = {key: column for key, column in columns.items() if key not in colors}
    joints, weights = _listed(rest, any_sums=False)
    shares = tuple(key for key, c in rest.items() if c.dtype.kind in "iuf" and not ((c < 0) | (c > 1.001)).any())
    if not joints and len(shares) > 1 and not _is_whole(table := stacked(rest, shares)):
        weights = shares if _sum_to(1, table) else ()
    headings = {"column 1": Path(name).stem} if len(columns) == 1 else {}
    kinds = {key: _kind(rest[key], headings.get(key, key), faces) for key in rest if key not in joints + weights}
    # The columns of a vector differ only in a number or an axis. Without headings, only three are taken for one.
    stems = {key: _COMPONENT.sub("#", key) for key in kinds if len(columns) == 3 or not key.startswith("column ")}
    blended = {stem for key, stem in stems.items() if kinds[key] == "scalars"}
    for key in (key for key, stem in stems.items() if stem in blended and rest[key].dtype.kind != "U"):
        is_sure = kinds[key] == "scalars" or not (kinds[key] or key.startswith("column "))
        kinds[key] = "scalars" if is_sure or not np.ptp(rest[key] * 1.0) else ""
    scalars, labels, unknown = (tuple(key for key in kinds if kinds[key] == one) for one in ("scalars", "labels", ""))
    if not joints and len(scalars + weights) > 1 and any(_are_joints(rest, pair) for pair in pairwise(labels)):
        raise MeshcorrError(f"{name}: may list joints and weights; pick columns with --field, and pass --kind")
    if unknown:
        raise MeshcorrError(
            f"{name}: {listed(unknown)} may be labels or measurements; pass --kind labels to copy them or "
            "--kind scalars to blend them, or end each heading in `id` or in a unit such as `mm`"
        )
    if colors and _has_few_values(stacked(columns, colors)):  # a painted segmentation
        labels, colors = labels + colors, ()
    if len(joints) == 1:  # there is nothing to share the weight with
        labels, joints, weights = labels + joints + weights, (), ()
    return Kinds(scalars, labels, colors, weights, joints)


def _kind(column: Column, heading: str, faces: Ints) -> str:
    """`labels`, `scalars`, or nothing if it is in doubt."""
    words = [word for word in words_of(heading) if not word.isdigit()] or [""]
    if not _is_whole(column) and not _has_few_values(column[:, None]):
        return "scalars"
    if column.dtype.kind in "Ub" or _LABEL.fullmatch(words[-1]):
        return "labels"
    if any(map(_MEASURE.fullmatch, words)):
        return "scalars"
    values, ranks = np.unique(column, return_inverse=True)
    if len(values) <= (2 if _is_whole(column) else _FEW_CODES) or np.array_equal(
        values - values[0], np.arange(len(column))
    ):
        return "labels"
    # Labels fill patches, in no order. A rounded measurement lies in thin bands, or in one after another.
    starts, steps = ranks[faces].ravel(), np.abs(ranks[faces] - ranks[np.roll(faces, 1, axis=1)]).ravel()
    inner = np.bincount(starts, steps == 0) / np.bincount(starts).clip(1)
    is_patchwork = np.median(inner) > 0.4 and (steps == 1).sum() <= 0.9 * (steps > 0).sum()
    return "labels" if is_patchwork else "" if _is_whole(column) else "scalars"


def _listed(columns: dict[str, Column], any_sums: bool) -> tuple[_Names, _Names]:
    """The columns of each vertex's own joints and those of their weights: so headed, or two halves of the table."""
    names, half = tuple(columns), len(columns) // 2
    headed = tuple(filter(_WEIGHT.search, names))
    splits = [(tuple(key for key in filter(_JOINT.search, names) if key not in headed), headed)]
    for one, other in ((names[:half], names[half:]), (names[::2], names[1::2])):
        splits += [(one, other), (other, one)]
    for place, (joints, weights) in enumerate(splits):
        is_typed = all(_is_whole(columns[key]) for key in joints) and all(columns[k].dtype.kind != "U" for k in weights)
        if (
            len(joints) == len(weights) > (place > 0)
            and is_typed
            and not ((table := stacked(columns, weights)) < 0).any()
        ):
            are_fractions = not _is_whole(table) and (any_sums or np.nansum(table, axis=1).max() <= 1 + _ROUNDING)
            fits = are_fractions or any(_sum_to(full, table) for full in (1, 100, 255, 65535))
            if place == 0 or (fits and _are_joints(columns, joints, table[:, 1] > 0)):
                return joints, weights
    return (), ()


def _are_joints(columns: dict[str, Column], keys: _Names, has_two: Column | slice = slice(None)) -> bool:
    """Whether the first two columns draw on one set of codes, and differ wherever a vertex `has_two`."""
    first, second = np.stack([columns[key][has_two] for key in keys[:2]])
    return bool(np.isin(second, first).any() and (first == second).mean() < 0.05 and len({*first, *second}) > 2)


def _sum_to(full: float, table: Floats) -> bool:
    """Some vertices may have no weights at all."""
    sums = np.nansum(table, axis=1) / full
    return bool((sums > 0).mean() > 0.5 and (np.abs(sums[sums > 0] - 1) <= _ROUNDING).all())


def _is_whole(values: Column) -> bool:
    """Text counts as whole."""
    return values.dtype.kind != "f" or bool((values == np.rint(values))[np.isfinite(values)].all())


def _has_few_values(table: Floats) -> bool:
    known = table[np.isfinite(table).all(axis=1)]
    most = min(_MOST_CLASSES, len(known) / _VERTICES_PER_CLASS)
    return len(np.unique(known[:, 0])) <= most and len(np.unique(known, axis=0)) <= most


def stacked(columns: dict[str, Column], names: _Names | list[str]) -> Floats:
    """(N, C) float64."""
    return np.stack([columns[name] for name in names], axis=1, dtype=np.float64)
