"""Rohlf's TPS files: for each specimen `LM3=` and its landmarks, then any curves, and lines of `KEY=value`."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.landmarks import SEMILANDMARK, LandmarkSet, numbered
from meshcorr.formats.landmarks import plain_text as text
from meshcorr.formats.tables.rows import Row
from meshcorr.formats.tables.text import NUMBER, as_number

_KEY = re.compile(r"([A-Za-z]\w*)\s*=\s*(.*)")
_STARTS, _GROUPS = ("LM3", "LM"), ("CURVES", "OUTLINES")
_MISSING = -1  # as tpsDig writes it


class _Entry(NamedTuple):
    row: Row
    key: str
    value: str
    below: list[Row]


class Tps(NamedTuple):
    """How a TPS specimen divides into landmarks and curves, which results repeat."""

    counts: list[tuple[str, int]]
    """The lines that count something, such as `CURVES=2`, in their order."""
    scale: float | None = None

    @classmethod
    def of(cls, landmarks: LandmarkSet) -> "Tps":
        return cls([("LM3", len(landmarks.names))])

    def encode(self, landmarks: LandmarkSet, path: Path) -> bytes:
        points, lines = iter(text.coordinate_lines(landmarks, "NA")), []
        for key, count in self.counts:
            lines += [f"{key}={count}", *(next(points) for _ in range(0 if key in _GROUPS else count))]
        # In the mesh's own unit, so that programs agree whether or not they apply the scale.
        scale = ["SCALE=1"] * (self.scale is not None)
        return text.encode_lines([*lines, f"ID={text.specimen_name(landmarks, path)}", *scale])


def read_tps(path: Path, specimen: str | None = None) -> tuple[LandmarkSet, Tps]:
    """The landmarks and after them the points of the curves, all multiplied by any `SCALE`."""
    specimens = _specimens(path)
    names = [[e.value for key in ("ID", "IMAGE") for e in entries if e.key == key and e.value] for entries in specimens]
    place = text.choose_specimen(path, names, specimen)
    counts: list[tuple[str, int]] = []
    parts, scale = [], None
    for entry in specimens[place]:
        if entry.key in (*_STARTS, "POINTS"):
            parts.append(_points(path, entry))
            counts.append(("POINTS" if counts else "LM3", len(parts[-1])))
        elif entry.below:
            raise text.refusal(path, entry.below[0], "expected KEY=value, or coordinates below LM3= or POINTS=")
        elif entry.key in _GROUPS:
            counts.append((entry.key, _count(path, entry)))
        elif entry.key == "SCALE" and entry.value:
            scale = as_number(entry.value) if NUMBER.fullmatch(entry.value) else 0
            if not 0 < scale < np.inf:
                raise text.refusal(path, entry.row, "expected a scale above 0")
    if (declared := sum(count for key, count in counts if key in _GROUPS)) != len(parts) - 1:
        raise MeshcorrError(f"{path}: declares {declared} curves, and has {len(parts) - 1}; it may be cut short")
    with np.errstate(over="ignore"):
        positions = np.concatenate(parts) * (scale or 1)
    tags = tuple(SEMILANDMARK * (row >= len(parts[0])) for row in range(len(positions)))
    name = next(iter(names[place]), "")
    return LandmarkSet(numbered(len(positions)), positions, descriptions=tags, specimen=name), Tps(counts, scale)


def _specimens(path: Path) -> list[list[_Entry]]:
    specimens: list[list[_Entry]] = []
    for row in text.read_lines(path, "a TPS file", "#'\""):
        found = _KEY.fullmatch(row.cells[0])
        if found and found[1].upper() in _STARTS:
            specimens.append([])
        if specimens and found:
            specimens[-1].append(_Entry(row, found[1].upper(), found[2], []))
        elif specimens:
            specimens[-1][-1].below.append(row)
        elif not found or found[1].upper() != "COMMENT":
            raise text.refusal(path, row, "expected a TPS file, which starts with LM3= and the number of landmarks")
    return specimens


def _count(path: Path, entry: _Entry) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", entry.value):
        raise text.refusal(path, entry.row, "expected a count")
    return int(entry.value)


def _points(path: Path, entry: _Entry) -> Floats:
    count, numbers = _count(path, entry), text.numbers_of(path, entry.below)
    if entry.key != "LM3" and len(numbers) == 2 * count > 0 and len(text.tokens_of(entry.below[0])) != 3:
        raise text.flat_refusal(path)
    if len(numbers) != 3 * count:
        raise text.refusal(path, entry.row, f"expected {3 * count} coordinates below it, and there are {len(numbers)}")
    return text.as_positions(numbers, _MISSING)
