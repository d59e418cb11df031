"""Tables of places on two meshes that correspond."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.headings import words_of
from meshcorr.core.landmarks import PinPairs
from meshcorr.core.mesh import Mesh
from meshcorr.formats.tables.rows import Row, as_word
from meshcorr.formats.tables.text import NUMBER, SUMMARY, THOUSANDS, Style, Table, as_name, as_number, read_table

MOST_LANDMARKS = 1000
_NAME_WORDS = ("name", "label", "landmark", "pin", "id")
_REMARK_WORDS = {"weight", "confidence", "score", "error", "distance", "note", "notes", "remark", "remarks", "comment"}
_REMARK_WORDS |= {"comments", "date", "year", "rater"}
_ROLES = {"other": 1, "template": 1, "reference": 1, "target": 1, "tgt": 1, "source": 0, "src": 0, "mesh": 0}
_ENDS = {"source", "src", "target", "tgt"}
_COMMENT = r"#(?![A-Z][A-Z/0]*[!?]|N/A).*"  # but not a spreadsheet's #REF!
_FARTHEST = 0.05  # of the mesh's diagonal
_EXPECTED = "expected two vertex numbers from 0, or two points as x y z x y z, on each line, after an optional name"
_ADVICE = "with more numbers than that, head the columns `mesh` and `other`, or `mesh_x` to `other_z`"


def read_landmark_pairs(path: Path, source: Mesh, target: Mesh, carries_back: bool = False) -> PinPairs:
    """The numbers of `source` come first, unless the headings name the meshes the other way round.

    Where a command `carries_back` something from `target`, users call either mesh the source.
    """
    table = read_table(path, "a table of landmarks", comment=_COMMENT)
    rows = [row for row in table.rows[: 2 * MOST_LANDMARKS] if row.words]
    start = next((place for place, row in enumerate(rows) if len(_numbers(row)) > 1 and not _is_heading(row)), None)
    if start is None and (lone := [row for row in rows if _numbers(row)]):
        raise table.refusal(lone[-1], _EXPECTED)
    if start is None:
        raise MeshcorrError(f"{path}: holds no landmarks in UTF-8 text; {_EXPECTED}")
    above, body, meshes = rows[:start], rows[start:], (source, target)
    _check_count(len(table.rows) - start if len(body) > MOST_LANDMARKS else len(body), str(path))
    while len(body) > 1 and SUMMARY.fullmatch(body[-1].words[0]):
        warn(f"{path}: line {body[-1].line}, {' '.join(body.pop().words)[:60]!r}, is no pin and is left out")
    for row in above:  # a pin that lacks a number is no title
        if _numbers(row) and len(row.cells) == len(body[0].cells) and len(row.words) > 1 and not _is_heading(row):
            raise table.refusal(row, _EXPECTED)
    if set(body[0].words) == {Path(mesh.name).stem for mesh in meshes}:
        raise table.refusal(body[0], "that may be a pin or the meshes' names; head the columns `mesh` and `other`")

    headings = _headings(table, above, body[0], meshes)
    named = [place for word in _NAME_WORDS for place, heading in enumerate(headings) if _is_name(heading, word, meshes)]
    if columns := _headed_columns(headings, body[0], meshes):
        if longer := [row for row in body if max(_numbers(row), default=0) >= len(headings)]:
            raise table.refusal(longer[0], f"expected {len(headings)} cells, as in the heading")
        places = [columns] * len(body)
    else:
        remarks = [place for place, heading in enumerate(headings) if _REMARK_WORDS & set(words_of(heading))]
        places = _number_places(body, {*named, *remarks})
    for row, used in zip(body, places, strict=True):
        if len(used) not in (2, 6) or len(used) != len(places[0]) or not set(used) <= set(_numbers(row)):
            raise table.refusal(row, _EXPECTED + f"; {_ADVICE}" * (len(used) > 2))

    cells = [as_word(row.cells[place]) for row, used in zip(body, places, strict=True) for place in used]
    if len(places[0]) == 2 and any(map(str.isdigit, cells)):  # beside 93, vertex 3,000 is not vertex 3
        cells = [cell[:-4] + cell[-3:] if THOUSANDS.fullmatch(cell) else cell for cell in cells]
    values = np.reshape(list(map(as_number, cells)), (len(body), -1))
    names = [
        as_name(" ".join(filter(None, row.cells[named[0] : named[0] + 1] if named else row.cells[: min(used)])))
        for row, used in zip(body, places, strict=True)
    ]
    over = [headings[place] if place < len(headings) else "" for place in places[0]]
    readings, refusals = [], []
    for is_turned in _directions(over, meshes, carries_back):
        try:
            readings.append(pin_pairs(np.roll(values, is_turned * len(over) // 2, axis=1), *meshes, str(path), names))
        except MeshcorrError as error:
            refusals.append(error)
    if not readings:
        raise refusals[0]
    if not np.array_equal(readings[0].positions, readings[-1].positions):
        raise MeshcorrError(
            f"{path}: either mesh may be called the source or the target here, and the pins fit both ways; head the "
            f"columns `mesh` for {Path(source.name).name} and `other` for {Path(target.name).name}"
        )
    return readings[0]


def encode_pins(names: Sequence[str], positions: Floats) -> bytes:
    """A CSV file of names and (P, 2, 3) points. In a name, `#` becomes `_`, as it would start a comment."""
    style = Style()
    heading = ["name", *(f"{side}_{axis}" for side in ("mesh", "other") for axis in "xyz")]
    rows = (
        [name.replace("#", "_"), *style.numbers(map(str, points.ravel().tolist()))]
        for name, points in zip(names, positions, strict=True)
    )
    return style.encode([heading, *rows])


def pin_pairs(table: Floats, source: Mesh, target: Mesh, name: str, names: Sequence[str] = ()) -> PinPairs:
    """From a (P, 2) table of vertex numbers, or a (P, 6) table of points. `name` is what messages call it."""
    if table.ndim != 2 or table.shape[1] not in (2, 6) or not len(table) or not np.isfinite(table).all():
        raise MeshcorrError(f"{name}: {_EXPECTED}")
    _check_count(len(table), name)
    halves = zip(np.hsplit(table, 2), (source, target), strict=True)
    vertices = np.stack([_vertices(half, mesh, name) for half, mesh in halves], axis=1)
    if table.shape[1] == 2:
        table = np.hstack([source.vertices[vertices[:, 0]], target.vertices[vertices[:, 1]]], dtype=np.float64)
    labels = tuple(label or str(row + 1) for row, label in zip_longest(range(len(table)), names))
    return PinPairs(labels, vertices, table.reshape(-1, 2, 3))


def _check_count(count: int, name: str) -> None:
    if count > MOST_LANDMARKS:
        raise MeshcorrError(f"{name}: has {count} landmarks, past the limit of {MOST_LANDMARKS}")


def _numbers(row: Row) -> list[int]:
    return [place for place, cell in enumerate(row.cells) if NUMBER.fullmatch(as_word(cell))]


def _is_heading(row: Row) -> bool:
    """Meshes may have numbers for names."""
    return row.words[0].casefold() in ("name", "id", "label", "landmark")


def _is_name(heading: str, word: str, meshes: Sequence[Mesh]) -> bool:
    words = words_of(heading)
    return word in words and _side(heading, meshes) is None and {*words} <= {*_NAME_WORDS, "no", "number"}


def _headings(table: Table, above: list[Row], first: Row, meshes: Sequence[Mesh]) -> list[str]:
    """One for each column, or none. A title or a comment may mention one mesh, so those have to name both."""
    is_spaced, tiers = table.style.separator == " ", [row.cells for row in above[-2:] if len(row.words) > 1]
    if tiers and not is_spaced:  # a mesh's name may stand over its x, y and z
        is_stacked = {*"xyz"} <= {cell.casefold() for cell in tiers[-1]}
        cells = [" ".join(column) for column in zip_longest(*tiers[0 if is_stacked else -1 :], fillvalue="")]
    else:
        found = (row.cells for row in [*above[-1:], *table.commented_headings(first)] if _is_sure(row, meshes))
        cells = next(found, [])
    is_over_numbers = len(cells) == len(_numbers(first)) == len(first.cells) - 1 and 0 not in _numbers(first)
    return [""] * (is_over_numbers and not _is_name(cells[0], "name", meshes)) + cells


def _is_sure(row: Row, meshes: Sequence[Mesh]) -> bool:
    return bool(row.words) and (_is_heading(row) or {0, 1} <= {_side(cell, meshes) for cell in row.cells})


def _side(heading: str, meshes: Sequence[Mesh], by_ends: bool = True) -> int | None:
    """Which of the two meshes a heading names: by its file, or else by its role."""
    words = words_of(heading)
    text, lengths = f" {' '.join(words)} ", []
    for path in (Path(mesh.name) for mesh in meshes):
        names = [" ".join(words_of(name)) for name in (path.stem, path.name, f"{path.parent.name} {path.stem}")]
        lengths.append(max(len(name) * (f" {name} " in text) for name in names))
    if lengths[0] != lengths[1] and not {*words} <= {*"xyz"}:
        return int(np.argmax(lengths))
    role = next((word for word in _ROLES if word in words), "")
    return _ROLES.get(role) if by_ends or role not in _ENDS else None


def _headed_columns(headings: list[str], first: Row, meshes: Sequence[Mesh]) -> list[int]:
    """Two sets of x, y and z, or else one column for each mesh, or else none."""
    words = {place: words_of(headings[place]) for place in _numbers(first) if place < len(headings)}
    axes = [[place for place in words if axis in words[place]] for axis in "xyz"]
    if all(len(places) == 2 for places in axes):
        if all({_side(headings[place], meshes) for place in places} == {0, 1} for places in axes):
            axes = [sorted(places, key=lambda place: _side(headings[place], meshes) == 1) for places in axes]
        return [places[side] for side in (0, 1) for places in axes]
    sides = {place: side for place in words if (side := _side(headings[place], meshes)) is not None}
    return list(sides) if sorted(sides.values()) == [0, 1] and len(words) not in (6, 7) else []


def _number_places(body: list[Row], skipped: set[int]) -> list[list[int]]:
    """Where each row has its numbers, but for a first one that counts the rows."""
    places = [[place for place in _numbers(row) if place not in skipped] for row in body]
    counts = (
        len(used) in (3, 7) and as_word(row.cells[used[0]]) in (str(count), str(count + 1))
        for count, (row, used) in enumerate(zip(body, places, strict=True))
    )
    return [used[1:] for used in places] if all(counts) else places


def _directions(headings: list[str], meshes: Sequence[Mesh], carries_back: bool) -> list[bool]:
    """Whether the other mesh comes first: one answer, or both if the headings leave it open."""
    for by_ends in (False, True):
        sides = [_side(heading, meshes, by_ends) for heading in headings]
        first, second = set(sides[: len(sides) // 2]), set(sides[len(sides) // 2 :])
        if len(said := {side == 1 for side in first - {None}} | {side == 0 for side in second - {None}}) == 1:
            return [False, True] if by_ends and carries_back else [*said]
    return [False]


def _vertices(columns: Floats, mesh: Mesh, name: str) -> Ints:
    if columns.shape[1] == 3:
        gaps, vertices = KDTree(mesh.vertices).query(columns)
        reach = _FARTHEST * np.linalg.norm(np.ptp(mesh.vertices, axis=0))
        for row in np.flatnonzero(gaps > reach):  # it may still be in the middle of a large face
            steps = mesh.vertices[mesh.faces] - columns[row]
            if np.maximum(steps.min(axis=1), -steps.max(axis=1)).max(axis=1).min() > reach / 100:
                raise MeshcorrError(
                    f"{name}: landmark {row + 1} is {gaps[row]:.3g} from any vertex of {mesh.name}; "
                    "give the points in each mesh's own frame and units, those of MESH first"
                )
        return vertices
    vertices = columns[:, 0]
    if (is_wrong := (vertices < 0) | (vertices >= len(mesh.vertices)) | (vertices % 1 != 0)).any():
        raise MeshcorrError(
            f"{name}: landmark {is_wrong.argmax() + 1} is at vertex {vertices[is_wrong][0]:g}, "
            f"and {mesh.name} has vertices 0 to {len(mesh.vertices) - 1}"
        )
    return vertices.astype(np.int64)
