"""STL, text and binary. It has no vertex numbers, so equal positions are welded in order of first appearance."""

import re
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.batching import batches
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.formats.meshes import limits
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh, truncated
from meshcorr.formats.meshes.space import marked_space
from meshcorr.formats.meshes.text import parse_rows, pieces, plain_lines, quoted
from meshcorr.geometry.welding import number_words

_HEADER_BYTES = 84
_ENDING_BYTES = 4096
_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", 9), ("attribute", "<u2")])


def check_start(start: bytes, size: int) -> None:
    if (count := _binary_count(start, size)) is not None:
        limits.TRIANGLES.check(count, "declares")


def is_binary(start: bytes, size: int) -> bool:
    return _binary_count(start, size) is not None


def read(data: bytes | memoryview, path: Path) -> PolygonMesh:
    count = _binary_count(bytes(data[:1000]), len(data))
    corners, solids = _text_corners(bytes(data)) if count is None else (_binary_corners(data, count, path), [])
    space = marked_space(solids[0][0].encode() if solids else bytes(data[:_HEADER_BYTES]))
    distinct, places = number_words(_axes(corners))
    faces = distinct // 3
    vertices = corners.view(f"V{3 * corners.itemsize}")[faces, distinct - 3 * faces]
    return PolygonMesh(vertices.view(corners.dtype).reshape(-1, 3), places, space=space, object_runs=solids)


def _axes(corners: Floats) -> list[Ints]:
    """The bits of x, y and z, (3F,) each, from (F, 9)."""
    axes = np.empty((3, 3 * len(corners)), corners.dtype)
    for rows in batches(len(corners)):
        # By way of opaque rows, as numpy copies 36 bytes at once much faster than it copies nine numbers.
        packed = corners[rows].view(f"V{9 * corners.itemsize}").copy().view(corners.dtype)
        np.add(packed.reshape(-1, 3).T, 0, out=axes[:, 3 * rows.start : 3 * rows.stop])  # -0.0 becomes 0.0
    return list(axes.view(f"u{corners.itemsize}"))


def _binary_count(start: bytes, size: int) -> int | None:
    """The triangles that a binary file of `size` bytes declares; None for text."""
    # Binary headers may start with "solid" too, but the count after them has a zero byte up to 16 million triangles.
    count = int.from_bytes(start[80:_HEADER_BYTES], "little")
    is_binary = b"\0" in start[:_HEADER_BYTES] or size == _HEADER_BYTES + count * _RECORD.itemsize
    return count if is_binary or b"\0" in start[:1000].rstrip(b"\0") else None


def _binary_corners(data: bytes | memoryview, count: int, path: Path) -> Floats:
    present = (len(data) - _HEADER_BYTES) // _RECORD.itemsize
    if present < count:
        raise truncated(f"the header declares {count} triangles, and {max(present, 0)} follow")
    if present > count:
        warn(f"{path}: the header declares {count} triangles, and there is data for {present}; the rest was ignored")
    return np.frombuffer(data, _RECORD, count, _HEADER_BYTES)["corners"]


def _text_corners(data: bytes) -> tuple[Floats, list[tuple[str, int]]]:
    """(F, 9), and the name and the count of facets of each solid."""
    text = plain_lines(data.rstrip(b"\0"))
    if not re.match(rb"(?i)\s*solid", text):
        raise MeshcorrError(f"starts with {quoted(data[:60])}; expected `solid`, or a binary STL header")
    if not re.search(rb"(?i)end ?solid", _after_last_facet(text)):
        raise truncated("its last solid has no endsolid")
    parts, names, counts = [], [""], [0]
    for piece in pieces(text):
        lower = piece.lower()
        # Names may hold any keyword, so they are taken out first.
        before, *solids = re.split(rb"(?i)(end ?)?solid([^\n]*)", piece) if b"solid" in lower else [lower]
        bodies = [body.lower() for body in (before, *solids[2::3])] if solids else [lower]
        counts[-1] += bodies[0].count(b"endloop")
        names += [name.decode(errors="replace").strip() for name in solids[1::3]]
        counts += [body.count(b"endloop") for body in bodies[1:]]
        parts.append(_positions(re.findall(rb"vertex([^\n]*)", b"".join(bodies))))
    corners, facets = np.concatenate(parts), sum(counts)
    if len(corners) != 3 * facets:
        raise MeshcorrError(f"has {len(corners)} vertex lines for {facets} facets; expected three of x y z in each")
    return corners.reshape(-1, 9), [(name, count) for name, count in zip(names, counts, strict=True) if count]


def _after_last_facet(text: bytes) -> bytes:
    ending = text[-_ENDING_BYTES:].lower()
    return (ending if b"endloop" in ending else text.lower()).rpartition(b"endloop")[2]


def _positions(lines: list[bytes]) -> Floats:
    """(lines, 3). A vertex is spelt out for each of its facets, and reading numbers is the slow part."""
    places = {line: place for place, line in enumerate(dict.fromkeys(lines))}
    rows = parse_rows(b"\n".join(places))
    if len(rows) != len(places) or (rows.sizes != 3).any():
        odd = next((line for line in places if len(line.split()) != 3), b"")
        raise MeshcorrError(f"has the line {quoted(b'vertex' + odd)}; expected three numbers, x y z")
    return rows.values.reshape(-1, 3).take(np.fromiter(map(places.__getitem__, lines), np.intp, len(lines)), axis=0)
