"""IDAV Landmark's `.pts`: a version, a count, and then a name and three coordinates on each line."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.landmarks import SEMILANDMARK, LandmarkSet, numbered
from meshcorr.formats.landmarks import plain_text as text
from meshcorr.formats.tables.text import as_number, is_value

_ON_CURVE_OR_PATCH = re.compile(r"[CP]\d{3}-\d+(-\d+)?")
_EXPECTED = "expected a name and x, y and z, as IDAV Landmark writes them"


class Pts(NamedTuple):
    """The names of a `.pts` file, by which IDAV Landmark tells points, curves and patches apart."""

    names: tuple[str, ...]

    @classmethod
    def of(cls, landmarks: LandmarkSet) -> "Pts":
        """Landmarks that have only numbers get the names of IDAV's single points."""
        count = len(landmarks.names)
        if landmarks.names == numbered(count):
            return cls(tuple(f"S{row:03}" for row in range(count)))
        return cls(tuple(map(text.as_token, landmarks.names)))

    def encode(self, landmarks: LandmarkSet, path: Path) -> bytes:
        lines = map(" ".join, zip(self.names, text.coordinate_lines(landmarks, "9999"), strict=True))
        return text.encode_lines(["Version 1.0", str(len(self.names)), *lines])


def read_pts(path: Path) -> tuple[LandmarkSet, Pts]:
    lines, count = text.read_lines(path, "IDAV Landmark's .pts", "#"), None
    if lines and lines[0].cells[0].casefold().startswith("version"):
        lines = lines[1:]
    if lines and re.fullmatch(r"[0-9]{1,9}", lines[0].cells[0]):
        count, lines = int(lines[0].cells[0]), lines[1:]
    names: list[str] = []
    numbers: list[float] = []
    for row in lines:
        *name, x, y, z = tokens if len(tokens := text.tokens_of(row)) >= 3 else ["?"] * 3
        if not all(map(is_value, (x, y, z))) or (len(name) > 1 and is_value(name[0])):
            raise text.refusal(path, row, _EXPECTED)
        names.append(" ".join(name) or str(len(names) + 1))
        numbers += map(as_number, (x, y, z))
    if count not in (None, len(names)) or not names:
        raise MeshcorrError(f"{path}: declares {count or 'no'} landmarks, and has {len(names)}; it may be cut short")
    tags = tuple(SEMILANDMARK * bool(_ON_CURVE_OR_PATCH.fullmatch(name)) for name in names)
    return LandmarkSet(tuple(names), text.as_positions(np.array(numbers)), descriptions=tags), Pts(tuple(names))
