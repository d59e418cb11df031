"""What a VTK file claims to hold. VTK allocates that much before it looks for the data."""

import base64
import re
import struct
from collections import Counter

from meshcorr.formats.meshes import limits
from meshcorr.formats.meshes.polygon_mesh import truncated

_LEGACY_COUNTS = re.compile(
    rb"(?i)\n[ \t]*(POINTS|VERTICES|LINES|POLYGONS|TRIANGLE_STRIPS|CELLS|CELL_TYPES|POINT_DATA|CELL_DATA)"
    rb"[ \t]+(\d{1,30})(?:[ \t]+(\d{1,30}))?"
)
_XML_COUNTS = re.compile(rb"(NumberOf(?:Points|Verts|Lines|Strips|Polys|Tuples|Components))\s*=\s*[\"']\s*(\d{1,30})()")
_ARRAY = re.compile(rb"<DataArray\s([^<>]*)>\s*([A-Za-z0-9+/]{0,32})")
_APPENDED = re.compile(rb"<AppendedData\s([^<>]*)>\s*_")
_BEST_COMPRESSION = 1000


def check_claims(data: bytes, is_legacy: bool) -> None:
    is_compressed = not is_legacy and b"compressor" in data[:4096]
    claims = (_LEGACY_COUNTS if is_legacy else _XML_COUNTS).findall(data)
    totals: Counter[bytes] = Counter()
    for name, count, _ in claims:
        totals[name.lower()] += int(count)
    limits.VERTICES.check(totals[b"points"] + totals[b"numberofpoints"], "declares")
    limits.TRIANGLES.check(totals[b"polygons"] + totals[b"numberofpolys"], "declares")
    for name, *counts in claims:
        if (count := max(int(count or 0) for count in counts)) > len(data) * (
            _BEST_COMPRESSION if is_compressed else 1
        ):
            raise truncated(f"{name.decode()} declares {count} items, more than its {len(data)} bytes can hold")
    if is_compressed:
        limits.BYTES.check(_unpacked_bytes(data), "unpacks to")


def _unpacked_bytes(data: bytes) -> int:
    """Each compressed array begins with the number of its blocks and the size of one."""
    order = ">" if _setting(data[:4096], b"byte_order") == b"BigEndian" else "<"
    blocks = struct.Struct(order + ("QQ" if _setting(data[:4096], b"header_type") == b"UInt64" else "II"))
    appended = _APPENDED.search(data)
    is_raw = appended is not None and _setting(appended[1], b"encoding") == b"raw"
    total = 0
    for tag, start in _ARRAY.findall(data, 0, appended.start() if appended else len(data)):
        layout, offset = _setting(tag, b"format"), _setting(tag, b"offset")
        if layout == b"appended" and appended and offset.isdigit():
            start = data[(first := appended.end() + int(offset)) : first + 32]
        elif layout != b"binary":
            continue
        try:
            count, size = blocks.unpack_from(start if is_raw and layout == b"appended" else base64.b64decode(start))
        except (ValueError, struct.error):  # damaged, which VTK will report
            continue
        total += count * size
    return total


def _setting(tag: bytes, name: bytes) -> bytes:
    found = re.search(rb"\b" + name + rb"\s*=\s*[\"']\s*(\w{0,30})", tag)
    return found[1] if found else b""
