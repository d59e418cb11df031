"""Wavefront OBJ. Vertices are the `v` lines in order, whatever UVs, normals, groups and materials do."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.mesh import Material
from meshcorr.formats.meshes import limits
from meshcorr.formats.meshes.mtl import Definition, read_libraries
from meshcorr.formats.meshes.obj_colors import vertex_colors
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh, check_indices, truncated
from meshcorr.formats.meshes.side_files import SideFiles
from meshcorr.formats.meshes.space import space_in_comments
from meshcorr.formats.meshes.text import (
    NEWLINE,
    SPACE,
    Rows,
    count_by_line,
    parse_numbers,
    pieces,
    plain_lines,
    quoted,
    without_comments,
    word_starts,
)

UNNAMED = "default"
"""The group of faces that are in no other."""

_SLASH, _TAB = b"/\t"
_BLOCK_LINES = 8192  # so that the working arrays stay in the processor's cache


class _Lines:
    """The file's lines, to be picked out by their keyword."""

    def __init__(self, text: bytes) -> None:
        if b"\\" in text:  # a comment that ends in a Windows folder does not continue
            text = re.sub(rb"\\[ \t]*\n", b" ", re.sub(rb"\n[ \t]*#[^\n]*", b"", b"\n" + text + b"\n"))
        self._index(text if text.endswith(b"\n") else text + b"\n")
        if ((self._initials == SPACE) | (self._initials == _TAB)).any():
            self._index(b"".join(re.sub(rb"\n[ \t]+", b"\n", piece.lstrip(b" \t")) for piece in pieces(self._text)))
        self._found: dict[bytes, Ints] = {}

    def _index(self, text: bytes) -> None:
        self._text, self._bytes = text, np.frombuffer(text, np.uint8)
        bounds, offset = [np.zeros(1, np.int64)], 0
        for piece in pieces(text):
            bounds.append(np.flatnonzero(np.frombuffer(piece, np.uint8) == NEWLINE) + (offset + 1))
            offset += len(piece)
        joined = np.concatenate(bounds)
        self._starts, self._ends = joined[:-1], joined[1:]
        self._initials = self._bytes.take(self._starts)

    def find(self, keyword: bytes) -> Ints:
        """The numbers of the lines that start with `keyword` and no further letter."""
        if keyword not in self._found:
            lines = np.flatnonzero(self._initials == keyword[0])
            for place, letter in enumerate(keyword[1:], 1):
                lines = lines[self._bytes[place:].take(self._starts.take(lines)) == letter]
            following = self._bytes[len(keyword) :].take(self._starts.take(lines)) | 0x20  # in lower case
            self._found[keyword] = lines[(following < ord("a")) | (following > ord("z"))]
        return self._found[keyword]

    def arguments(self, keyword: bytes) -> list[bytes]:
        return [self._text[self._starts[line] + len(keyword) : self._ends[line]].strip() for line in self.find(keyword)]

    def blocks(self, keyword: bytes) -> Iterator[bytes]:
        """The lines that start with `keyword`, without it and without comments, some thousand at a time."""
        found = self.find(keyword)
        for first in range(0, len(found), _BLOCK_LINES):
            lines = found[first : first + _BLOCK_LINES]
            span = slice(lines[0], lines[-1] + 1)
            block, lengths = (
                self._bytes[self._starts[lines[0]] : self._ends[lines[-1]]],
                self._ends[span] - self._starts[span],
            )
            if len(lengths) == len(lines):
                block = block.copy()
            else:
                is_chosen = np.bincount(lines - lines[0]) > 0
                block, lengths = block[is_chosen.repeat(lengths)], lengths[is_chosen]
            starts = np.cumsum(lengths) - lengths
            for place in range(len(keyword)):
                block[starts + place] = SPACE
            yield without_comments(block.tobytes())

    def rows(self, keyword: bytes) -> Rows:
        return Rows.joined(map(_rows, self.blocks(keyword)))


def _rows(block: bytes) -> Rows:
    starts = word_starts(block)
    return Rows(parse_numbers(block, len(starts)), count_by_line(block, starts)[:-1])


def read(data: bytes, path: Path, side_files: SideFiles) -> PolygonMesh:
    text = plain_lines(data)
    _check_last_line(text[text.rfind(b"\n") + 1 :])
    lines = _Lines(text)
    limits.VERTICES.check(len(lines.find(b"v")))
    limits.TRIANGLES.check(len(lines.find(b"f")))
    points = lines.rows(b"v")
    if not len(points):
        raise MeshcorrError(f"has no vertices: it starts with {quoted(text)}, and no line starts with `v`")
    face_lines = lines.find(b"f")
    if not len(face_lines) and not any(len(lines.find(keyword)) for keyword in (b"l", b"curv", b"surf")):
        return _cloud(text, lines, points, path)
    corners, uv_indices, sizes = map(np.concatenate, zip(_faces(b""), *map(_faces, lines.blocks(b"f")), strict=True))
    uvs = _corner_uvs(lines.rows(b"vt"), _absolute(uv_indices, face_lines, sizes, lines.find(b"vt")))

    definitions = read_libraries([line for line in lines.arguments(b"mtllib") if line], side_files)
    names, polygon_materials = _material_names(lines, face_lines, definitions)
    materials: list[Material] = []
    for name in names:
        definition = definitions.get(name, Definition(path.parent))
        scale, offset = definition.uv_transform()
        if uvs is not None and (scale, offset) != ([1, 1], [0, 0]):
            is_its = (polygon_materials == len(materials)).repeat(sizes)
            uvs[is_its] = uvs[is_its] * scale + offset
        materials.append(definition.material(name.decode(errors="replace"), side_files))
    object_runs, are_groups = _object_runs(lines, face_lines)
    return PolygonMesh(
        points.columns(0, 3, "vertex"),
        _absolute(corners, face_lines, sizes, lines.find(b"v")),
        sizes,
        index_base=1,
        corner_uvs=uvs,
        materials=tuple(materials),
        polygon_materials=polygon_materials,
        colors=vertex_colors(text, points, path),
        space=space_in_comments(text),
        object_runs=object_runs,
        objects_are_groups=are_groups,
    )


def _cloud(text: bytes, lines: _Lines, points: Rows, path: Path) -> PolygonMesh:
    """Faces come last, so a mesh that was cut short looks much like a cloud."""
    declared = re.search(rb"(?im)^#[ \t]*(?:faces[ \t]*:[ \t]*(\d+)|(?:\d+ vertices, *)?(\d+) faces)", text)
    face_count = declared and (declared[1] or declared[2]).lstrip(b"0")
    if face_count or len(lines.find(b"vt")):
        raise truncated(f"it has {'a count of faces' if face_count else 'texture coordinates'}, but no faces")
    if not declared and not len(lines.find(b"p")):
        if len(lines.find(b"mtllib")) or not text.rstrip(b" \t").endswith(b"\n"):
            sign = "names materials" if len(lines.find(b"mtllib")) else "stops within a line"
            raise MeshcorrError(
                f"has no faces and {sign}, so it seems to be truncated; if it is a point cloud, save it as PLY or XYZ"
            )
        warn(f"{path}: has no faces and is read as a point cloud; if it should be a mesh, it is truncated")
    normals = lines.rows(b"vn")
    return PolygonMesh(
        points.columns(0, 3, "vertex"),
        np.empty(0, np.int64),
        colors=vertex_colors(text, points, path),
        is_cloud=True,
        normals=normals.columns(0, 3, "normal") if len(normals) == len(points) else None,
        space=space_in_comments(text),
    )


def _check_last_line(line: bytes) -> None:
    """OBJ declares no counts, so the only sign of a cut is a last line that is unfinished."""
    keyword, *words = without_comments(line).split() or [b""]
    corner_forms = {re.sub(rb"-?\d+", b"1", word) for word in words}
    is_short = len(words) < {b"f": 3, b"v": 3, b"vn": 3, b"vt": 2}.get(keyword, 0)
    if is_short or (keyword == b"f" and len(corner_forms) > 1):
        raise truncated(f"it ends in the unfinished line {quoted(line)}")


def _faces(block: bytes) -> tuple[Ints, Ints, Ints]:
    """The (C,) vertex and (C,) UV index of each corner as written, 0 for no UV, and the (P,) corners of each face."""
    spaced = block.replace(b"/", b" ")
    starts = word_starts(spaced)
    indices = parse_numbers(spaced, len(starts), whole=True)
    if b"/" not in block:
        return indices, np.zeros_like(indices), count_by_line(block, starts)[:-1]
    characters = np.frombuffer(block, np.uint8)
    follows_slash = characters[starts - 1] == _SLASH
    follows_one_slash = np.append(follows_slash & (characters[starts - 2] != _SLASH), False)
    firsts = np.flatnonzero(~follows_slash)
    uv_indices = np.where(follows_one_slash[firsts + 1], indices.take(firsts + 1, mode="clip"), 0)
    return indices[firsts], uv_indices, count_by_line(block, starts[firsts])[:-1]


def _absolute(indices: Ints, face_lines: Ints, sizes: Ints, item_lines: Ints) -> Ints:
    """Negative indices count back from the face's line. One that reaches too far is kept, for the error to quote."""
    if len(relative := np.flatnonzero(indices < 0)):
        resolved = indices[relative] + np.searchsorted(item_lines, face_lines).repeat(sizes)[relative] + 1
        indices[relative[resolved > 0]] = resolved[resolved > 0]
    return indices


def _corner_uvs(rows: Rows, indices: Ints) -> Floats | None:
    if not len(rows) or not indices.any():  # some exporters write UV indices although they write no UVs
        return None
    check_indices(indices[indices != 0], len(rows), 1, "texture coordinates")
    table = np.full((len(rows) + 1, 2), np.nan)
    table[1:, :1] = rows.columns(0, 1, "texture coordinate")
    table[1:, 1] = np.where(rows.sizes > 1, rows.values.take(rows.starts + 1, mode="clip"), 0)
    return table.take(indices, axis=0)


def _material_names(lines: _Lines, face_lines: Ints, defined: Collection[bytes]) -> tuple[list[bytes], Ints]:
    """The materials that faces use, in order of first use, and the (P,) place of each face's among them."""
    switches = [
        name if name in defined else re.sub(rb"\s#\s.*", b"", name).rstrip() for name in lines.arguments(b"usemtl")
    ]
    if not switches:
        return list(defined) if len(defined) == 1 else [], np.zeros(len(face_lines), np.int64)
    switch_of_face = np.searchsorted(lines.find(b"usemtl"), face_lines)  # from 1; 0 is before the first
    used = np.flatnonzero(np.bincount(switch_of_face)[1:])
    places = {name: place for place, name in enumerate(dict.fromkeys(switches[switch] for switch in used))}
    return list(places), np.array([-1, *(places.get(name, -1) for name in switches)])[switch_of_face]


def _object_runs(lines: _Lines, face_lines: Ints) -> tuple[list[tuple[str, int]], bool]:
    """Those of the `o` lines, or of the `g` lines where only they tell parts apart; and whether it is the latter."""

    def runs(keyword: bytes) -> list[tuple[str, int]]:
        names = [re.sub(rb"\s#\s.*", b"", name).rstrip().decode(errors="replace") for name in lines.arguments(keyword)]
        counts = np.diff(np.searchsorted(face_lines, lines.find(keyword)), prepend=0, append=len(face_lines))
        named = zip(["", *names], counts.tolist(), strict=True)
        return [("" if name == UNNAMED else name, count) for name, count in named if count]

    objects, groups = runs(b"o"), runs(b"g")
    object_names, group_names = ({name for name, _ in some} for some in (objects, groups))
    are_groups = len(object_names) == 1 and len(group_names - {""}) > len(object_names - {""})
    return groups if are_groups else objects, are_groups
