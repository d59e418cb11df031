"""What the morphometricians' text formats share: lines of coordinates, codes for no position, several specimens."""

import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError, listed
from meshcorr.core.headings import folded
from meshcorr.core.landmarks import LandmarkSet
from meshcorr.formats.tables.rows import Row
from meshcorr.formats.tables.text import as_number, is_value, read_text

_MISSING_CODES = (9999, -9999, 999, -999)  # by custom, where a file does not declare its own


def read_lines(path: Path, what: str, comment_marks: str = "") -> list[Row]:
    """The lines that hold something and start with none of `comment_marks`, each as one cell."""
    lines = (line.strip(" \t\x1a") for line in read_text(path, what).removeprefix("\ufeff").split("\n"))
    return [Row(number, [line]) for number, line in enumerate(lines, 1) if line and line[0] not in comment_marks]


def refusal(path: Path, row: Row, expected: str) -> MeshcorrError:
    return MeshcorrError(f"{path}: line {row.line} is {row.cells[0][:60]!r}; {expected}")


def flat_refusal(path: Path) -> MeshcorrError:
    return MeshcorrError(f"{path}: holds 2D landmarks, as from photographs; expected x, y and z on the mesh")


def tokens_of(row: Row) -> list[str]:
    """A comma separates, unless it can be a number's decimal mark."""
    words = (word.strip(",") for word in re.split(r"[\s;]+", row.cells[0]))
    return [token for word in words for token in ([word] if is_value(word) else word.split(",")) if token]


def numbers_of(path: Path, rows: Sequence[Row]) -> Floats:
    """(numbers,) however they are spread over the lines."""
    numbers: list[float] = []
    for row in rows:
        if not all(map(is_value, tokens := tokens_of(row))):
            raise refusal(path, row, "expected coordinates")
        numbers += map(as_number, tokens)
    return np.array(numbers, np.float64)


def as_positions(numbers: Floats, *codes: float) -> Floats:
    """(P, 3), with NaN for a landmark that lacks a coordinate or has a code for `missing` in all three."""
    positions = numbers.reshape(-1, 3)
    is_coded = np.isin(positions[:, 0], (*_MISSING_CODES, *codes)) & (positions == positions[:, :1]).all(axis=1)
    return np.where((is_coded | ~np.isfinite(positions).all(axis=1))[:, None], np.nan, positions)


def choose_specimen(path: Path, specimens: Sequence[Sequence[str]], wanted: str | None) -> int:
    """The place of the only specimen, or of the one that has `wanted` among its names or the stems of those."""
    if len(specimens) == 1:
        return 0
    if not specimens:
        raise MeshcorrError(f"{path}: holds no specimen")
    for spelling in (str, _folded, lambda name: _folded(PureWindowsPath(name).stem)):
        keys = {wanted, _folded(wanted)} if wanted and spelling is not str else {wanted}
        if found := [place for place, names in enumerate(specimens) if keys & set(map(spelling, names))]:
            break
    if len(found) == 1:
        return found[0]
    names = listed([next(iter(names), "no name") for names in specimens])
    cause = f"{len(found) or 'none'} of them {'are' if found else 'is'} named {wanted!r}" if wanted else "none is named"
    raise MeshcorrError(
        f"{path}: holds {len(specimens)} specimens ({names}), and {cause}, so it cannot be told which lies on the "
        "mesh; name that one like the mesh's file, or save it alone"
    )


def _folded(name: str) -> str:
    return folded(as_token(name))


def as_token(name: str) -> str:
    """For formats in which a space or a comma ends a name, and a quote starts a comment."""
    return re.sub(r"[\s,;'\"#]+", "_", name.strip()) or "_"


def specimen_name(landmarks: LandmarkSet, path: Path) -> str:
    return " ".join((landmarks.specimen or path.stem).split())


def coordinate_lines(landmarks: LandmarkSet, missing: str) -> list[str]:
    return [
        " ".join(map(repr, position) if is_placed else [missing] * 3)
        for position, is_placed in zip(landmarks.positions.tolist(), landmarks.is_placed, strict=True)
    ]


def encode_lines(lines: Sequence[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode("utf-8", "surrogateescape")
