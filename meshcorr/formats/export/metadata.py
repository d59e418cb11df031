"""Taking out of an image file all that is not its picture, such as where and by whom it was taken.

Each function keeps what decoding and colour need, byte for byte, and so drops kinds of metadata that it does not know.
"""

import re
import struct

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Texture

_PNG_CHUNKS = b"IHDR PLTE IDAT IEND tRNS gAMA cHRM sRGB iCCP cICP sBIT bKGD pHYs".split()
_WEBP_CHUNKS = (b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ICCP", b"ANIM", b"ANMF")
_WEBP_METADATA_FLAGS = 0x0C
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # those that a length follows, and the end
_JPEG_END, _JPEG_SCAN, _JPEG_COMMENT, _JFIF = 0xD9, 0xDA, 0xFE, 0xE0
_JPEG_APPLICATIONS = {_JFIF: b"JFIF\0", 0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}
_TIFF_TAGS = {254, 256, 257, 258, 259, 262, 266, 273, 274, 277, 278, 279, 282, 283, 284, 292, 293, 296, 317, 320, 322}
_TIFF_TAGS |= {323, 324, 325, 338, 339, 347, 529, 530, 531, 532, 34675}
_TIFF_PIECES = {273: 279, 324: 325}  # the offsets of strips and of tiles, and their lengths
_TIFF_TYPES = {1: "B", 2: "B", 3: "H", 4: "I", 5: "Q", 7: "B", 8: "H", 9: "I", 10: "Q", 11: "I", 12: "Q"}
_TGA_HEADER, _TGA_TEXTS = 18, 467  # the extension area begins with an author, comments, a date, a job and a program


def without_metadata(texture: Texture) -> tuple[bytes, str] | None:
    """The file's bytes and its usual suffix; None for a format whose metadata only decoding leaves behind."""
    data = texture.data
    try:
        if data.startswith(b"\x89PNG\r\n\x1a\n"):
            return _png(data), ".png"
        if data.startswith(b"\xff\xd8\xff"):
            return _jpeg(data), ".jpg"
        if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
            return _webp(data), ".webp"
        if data.startswith((b"II*\0", b"MM\0*")):
            return _tiff(data), ".tif"
        if texture.name.lower().endswith(".tga"):
            return _tga(data), ".tga"
    except (struct.error, LookupError, ValueError) as error:
        raise MeshcorrError(f"{texture.name}: is a damaged image; save the texture again as PNG or JPEG") from error
    return (data, ".bmp") if data.startswith(b"BM") else (data, ".dds") if data.startswith(b"DDS ") else None


def _png(data: bytes) -> bytes:
    kept, start, kind = [data[:8]], 8, b""
    while start < len(data) and kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", data, start)
        if kind in _PNG_CHUNKS:
            kept.append(data[start : start + length + 12])
        start += length + 12
    return b"".join(kept)


def _jpeg(data: bytes) -> bytes:
    """Phones put previews, depth maps and videos after the picture's end."""
    kept, start, is_in_scan = [data[:2]], 2, False
    while found := _JPEG_MARKER.search(data, start):
        if is_in_scan:
            kept.append(data[start : found.start()])
        if (marker := found[0][1]) == _JPEG_END:
            return b"".join([*kept, found[0]])
        start, is_in_scan = found.end() + struct.unpack_from(">H", data, found.end())[0], marker == _JPEG_SCAN
        segment = data[found.start() : start]
        is_picture = not (_JFIF <= marker <= _JFIF + 15 or marker == _JPEG_COMMENT)
        if is_picture or (marker in _JPEG_APPLICATIONS and segment[4:].startswith(_JPEG_APPLICATIONS[marker])):
            kept.append(b"\xff\xe0\0\x10" + segment[4:16] + b"\0\0" if marker == _JFIF else segment)  # no thumbnail
    return b"".join([*kept, data[start:] * is_in_scan])


def _webp(data: bytes) -> bytes:
    kept, start, end = [b"WEBP"], 12, min(len(data), 8 + struct.unpack_from("<I", data, 4)[0])
    while start < end:
        kind, length = struct.unpack_from("<4sI", data, start)
        chunk = data[start : (start := start + 8 + length + length % 2)]
        if kind == b"VP8X":
            chunk = chunk[:8] + bytes([chunk[8] & ~_WEBP_METADATA_FLAGS]) + chunk[9:]
        kept += [chunk] * (kind in _WEBP_CHUNKS)
    return b"".join([b"RIFF", struct.pack("<I", sum(map(len, kept))), *kept])


def _tiff(data: bytes) -> bytes:
    """The first picture. What is kept stays at its offset, and the rest becomes zeros."""
    order = "<" if data.startswith(b"II") else ">"
    (directory,) = struct.unpack_from(order + "I", data, 4)
    (count,) = struct.unpack_from(order + "H", data, directory)
    entries, spans, values = [], [(0, 8)], {}
    for start in range(directory + 2, directory + 2 + 12 * count, 12):
        tag, kind, length, offset = struct.unpack_from(order + "HHII", data, start)
        if tag in _TIFF_TAGS and tag not in values:
            layout = struct.Struct(f"{order}{length}{_TIFF_TYPES[kind]}")
            values[tag] = layout.unpack_from(data, offset if layout.size > 4 else start + 8)
            entries.append(data[start : start + 12])
            spans += [(offset, layout.size)] * (layout.size > 4)
    for offsets, lengths in _TIFF_PIECES.items():
        spans += zip(values.get(offsets, ()), values.get(lengths, ()), strict=True)
    if sum(length for _, length in spans) > 2 * len(data):
        raise ValueError("its strips overlap")
    result = bytearray(len(data))
    for start, length in spans:
        result[start : start + length] = data[start : start + length]
    table = struct.pack(order + "H", len(entries)) + b"".join(entries) + bytes(4)
    result[directory : directory + len(table)] = table
    return bytes(result)


def _tga(data: bytes) -> bytes:
    result = bytearray(data[:_TGA_HEADER] + bytes(data[0]) + data[_TGA_HEADER + data[0] :])
    if data.endswith(b"TRUEVISION-XFILE.\0") and (area := struct.unpack_from("<I", data, len(data) - 26)[0]):
        result[area + 2 : area + _TGA_TEXTS] = bytes(len(result[area + 2 : area + _TGA_TEXTS]))
    return bytes(result)
