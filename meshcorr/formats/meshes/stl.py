"""STL, text and binary. It has no vertex numbers, so equal positions are welded in order of first appearance."""

import re
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh, truncated
from meshcorr.formats.meshes.text import parse_rows, plain_lines, quoted

_HEADER_BYTES = 84
_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def read(data: bytes, path: Path) -> PolygonMesh:
    # Binary headers may start with "solid" too, but the count after them has a zero byte up to 16 million triangles.
    count = int.from_bytes(data[80:_HEADER_BYTES], "little")
    is_binary = b"\0" in data[:_HEADER_BYTES] or len(data) == _HEADER_BYTES + count * _RECORD.itemsize
    if is_binary or b"\0" in data[:1000].rstrip(b"\0"):
        return _welded(_binary_corners(data, count, path))
    return _welded(_text_corners(data))


def _binary_corners(data: bytes, count: int, path: Path) -> Floats:
    present = (len(data) - _HEADER_BYTES) // _RECORD.itemsize
    if present < count:
        raise truncated(f"the header declares {count} triangles, and {max(present, 0)} follow")
    if present > count:
        warn(f"{path}: the header declares {count} triangles, and there is data for {present}; the rest was ignored")
    return np.frombuffer(data, _RECORD, count, _HEADER_BYTES)["corners"].reshape(-1, 3)


def _text_corners(data: bytes) -> Floats:
    text = plain_lines(data.rstrip(b"\0")).lower()
    if not re.match(rb"\s*solid", text):
        raise MeshcorrError(f"starts with {quoted(data[:60])}; expected `solid`, or a binary STL header")
    if not re.search(rb"end ?solid", text[text.rfind(b"endloop") + 1 :]):
        raise truncated("its last solid has no endsolid")
    text = re.sub(rb"solid[^\n]*", b"", text)  # names may hold any keyword
    corners = parse_rows(b"\n".join(re.findall(rb"vertex([^\n]*)", text)))
    facets = text.count(b"endloop")
    if len(corners) != 3 * facets or (corners.sizes > 3).any():
        raise MeshcorrError(f"has {len(corners)} vertex lines for {facets} facets; expected three of x y z in each")
    return corners.columns(0, 3, "vertex")


def _welded(corners: Floats) -> PolygonMesh:
    if not len(corners):
        return PolygonMesh(corners, np.empty(0, np.int64))
    words = (corners + 0).view(np.uint32)  # adding zero turns -0.0 into 0.0
    # Sorting 64-bit keys, one word of the position more each time, is several times faster than sorting rows.
    groups: Ints = words[:, 0]
    for word in words.T[1:]:
        keys, groups = np.unique(groups.astype(np.uint64) << np.uint64(32) | word, return_inverse=True)
    firsts = np.full(len(keys), len(corners))
    np.minimum.at(firsts, groups, np.arange(len(corners)))
    order = np.argsort(firsts)
    return PolygonMesh(corners[firsts[order]], np.argsort(order)[groups])
