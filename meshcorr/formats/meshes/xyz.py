"""XYZ: a point on each line, perhaps with its normal and colour, as scanners, scripts and spreadsheets write it."""

import re
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes import limits
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh, truncated, unit_colors
from meshcorr.formats.meshes.text import parse_rows, plain_lines, quoted, with_spaces, without_comments

_NUMBER = r"[-+]?(?:(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[-+]?\d+)?|nan\b|inf\b)"
_BETWEEN = r"[ \t\",;|]"
_FIRST_POINT = re.compile(rf"(?im)^{_BETWEEN}*(?:{_NUMBER}{_BETWEEN}+){{2}}{_NUMBER}".encode())
_FAILED_CELL = re.compile(rb"#(?:N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?)")  # would pass for a comment
_MOST_HEADER_BYTES = 16_384
_NORMAL_NAMES = ("nx ny nz", "normal_x normal_y normal_z", "normalx normaly normalz")
_COLOR_NAMES = ("r g b", "red green blue", "rf gf bf")


def read(data: bytes, path: Path) -> PolygonMesh:
    text = plain_lines(data).replace("\N{MINUS SIGN}".encode(), b"-").replace("\N{NO-BREAK SPACE}".encode(), b" ")
    if failed := _FAILED_CELL.search(text):
        raise MeshcorrError(f"found {quoted(failed[0])} where a number was expected; repair or remove that point")
    first = _FIRST_POINT.search(text[:_MOST_HEADER_BYTES])
    if first is None:
        raise MeshcorrError(f"starts with {quoted(text)}; expected a point on each line, as the numbers x, y and z")
    limits.VERTICES.check(text.count(b"\n", first.start()))
    header = [line for line in text[: first.start()].split(b"\n") if line.strip(b' \t",;|')]
    rows = parse_rows(with_spaces(without_comments(text[first.start() :])))
    width = int(np.bincount(rows.sizes).argmax())
    if (is_odd := rows.sizes != width).any():
        row = int(is_odd.argmax())
        detail = f"point {row + 1} of {len(rows)} has {rows.sizes[row]} numbers, where most have {width}"
        raise truncated(detail) if row == len(rows) - 1 and rows.sizes[row] < width else MeshcorrError(detail)
    _check_header(header, len(rows))
    table = rows.columns(0, max(width, 3), "point")
    columns = dict(zip(_headings(header, width) or _guessed_names(table, path), table.T, strict=True))
    points, normals, colors = (_taken(columns, *names) for names in (["x y z"], _NORMAL_NAMES, _COLOR_NAMES))
    assert points is not None
    return PolygonMesh(
        points,
        np.empty(0, np.int64),
        is_cloud=True,
        normals=normals,
        colors=None if colors is None else unit_colors(colors),
        attributes={name: column[:, None] for name, column in columns.items()},
    )


def _check_header(header: list[bytes], count: int) -> None:
    """What stands above the first point must not be a damaged point, whose loss would renumber the others."""
    for line in header:
        words = re.sub(_BETWEEN, " ", without_comments(line).decode(errors="replace")).split()
        if len(words) == 1 and re.fullmatch("[0-9]{1,15}", words[0]) and line is header[-1] and int(words[0]) != count:
            detail = f"it declares {int(words[0])} points, and {count} follow"
            raise truncated(detail) if count < int(words[0]) else MeshcorrError(detail)
        if len(words) > 1 and 2 * sum(bool(re.fullmatch(_NUMBER, word, re.IGNORECASE)) for word in words) > len(words):
            raise MeshcorrError(f"the line {quoted(line)} is neither a point nor a heading; repair or remove it")


def _headings(header: list[bytes], width: int) -> list[str] | None:
    """The columns' names, from the last line above the points that has x, y and z. Units in brackets are left out."""
    for line in reversed(header):
        text = re.sub(r"\(.*?\)|\[.*?\]", "", line.decode(errors="replace").casefold()).lstrip('#/% \t"')
        cells = re.split(r"[,;|\t]" if re.search(r"[,;|\t]", text) else " ", text)
        names = [name for cell in cells if (name := cell.strip(' \t"').replace(" ", "_"))]
        if {*"xyz"} <= set(names):
            if len(set(names)) == len(names) == width:
                return names
            if not line.lstrip().startswith(b"#"):
                raise MeshcorrError(f"the heading {quoted(line)} does not name each of the {width} columns once")
    return None


def _guessed_names(table: Floats, path: Path) -> list[str]:
    """x, y and z come first. Three more in a row are a normal if they have length 1, or else may be a colour."""
    if table.shape[1] > 3 and (np.diff(table[:, 0]) == 1).all():
        raise MeshcorrError("its first column seems to number the points; put a heading above, such as `id x y z`")
    names = [*"xyz", *(f"column_{place + 1}" for place in range(3, table.shape[1]))]
    sample = np.nan_to_num(table[:: max(1, len(table) // 5000)])

    def are_unit(values: Floats) -> bool:
        lengths = np.linalg.norm(values, axis=1)
        return bool(lengths.any() and np.mean(np.abs(lengths[lengths > 0] - 1) < 0.02) > 0.9 and (values % 1).any())

    def are_colors(values: Floats) -> bool:
        is_level = values.max() <= 1 or (values.max() <= 255 and not (values % 1).any())
        return bool(path.suffix.lower() != ".xyzn" and values.min() >= 0 and values.any() and is_level)

    def are_directions(values: Floats) -> bool:
        return len(names) in (6, 9)

    # From the right, as an intensity comes before the colour.
    for spelling, fits in (("nx ny nz", are_unit), ("r g b", are_colors), ("nx ny nz", are_directions)):
        for start in range(len(names) - 3, 2, -1):
            is_free = all(name.startswith("column") for name in names[start : start + 3])
            is_aligned = len(names) % 3 or start % 3 == 0
            if is_free and is_aligned and spelling.split()[0] not in names and fits(sample[:, start : start + 3]):
                names[start : start + 3] = spelling.split()
    return names


def _taken(columns: dict[str, Floats], *spellings: str) -> Floats | None:
    """(N, 3) the columns of the first spelling that is there, which are removed from `columns`."""
    for names in map(str.split, spellings):
        if all(name in columns for name in names):
            return np.stack([columns.pop(name) for name in names], axis=1)
    return None
