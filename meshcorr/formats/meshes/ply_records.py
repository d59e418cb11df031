"""The container under PLY: a header that declares elements, then their records, as text or binary."""

import re
import struct
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.formats.meshes import limits
from meshcorr.formats.meshes.polygon_mesh import truncated
from meshcorr.formats.meshes.text import Rows, parse_rows, plain_lines, quoted, without_comments
from meshcorr.geometry.polygons import ranges

_Data: TypeAlias = bytes | memoryview

_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPE_NAMES = {
    "b": "char int8",
    "B": "uchar uint8",
    "h": "short int16",
    "H": "ushort uint16",
    "i": "int int32",
    "I": "uint uint32",
    "q": "int64",
    "Q": "uint64",
    "f": "float float32",
    "d": "double float64",
}
_TYPE_CODES = {name: code for code, names in _TYPE_NAMES.items() for name in names.split()}
_SHORT_LIST = 4
_BATCH = 2**14  # records, which stay in the processor's cache


@dataclass(frozen=True)
class _Property:
    name: str
    value_type: str
    """A byte order and a code that both numpy and `struct` know."""
    size_type: str | None
    """The same for the length of a list; None for a single value."""


@dataclass(eq=False)
class Element:
    """All records of one kind, such as vertices, by property."""

    name: str
    count: int
    properties: list[_Property] = field(default_factory=list)
    values: dict[str, Floats] = field(default_factory=dict)
    """(count,) for single values; for lists, all of them in a row."""
    sizes: dict[str, Ints] = field(default_factory=dict)
    """(count,) the length of each list, of any integer type."""
    records: Floats | None = None
    """(count, properties) where a binary file has only single values, all of one type."""

    def declared_type(self, name: str) -> np.dtype[Any]:
        return next(np.dtype(item.value_type) for item in self.properties if item.name == name)

    def columns(self, *spellings: str, dtype: type | None = None) -> Floats | None:
        """(count, names) the properties of the first spelling that it has, each a string of names."""
        for names in map(str.split, spellings):
            if all(name in self.values and name not in self.sizes for name in names):
                if self.records is not None and names == [item.name for item in self.properties]:
                    return self.records.astype(dtype or self.records.dtype)
                return np.stack([self.values[name] for name in names], axis=1, dtype=dtype)
        return None


def read_elements(data: _Data, path: Path) -> tuple[dict[str, Element], bytes]:
    """The elements by name, and the header's text."""
    if not re.match(rb"(?i)(?:\xef\xbb\xbf)?\s*ply\s", data):
        raise MeshcorrError(f"starts with {quoted(bytes(data[:60]))}; expected a PLY header")
    end = re.search(rb"[\r\n][ \t]*end_header[ \t]*(?:\r\n|\n|\r|\Z)", data)
    if end is None:
        raise truncated("the header has no end_header line")
    limits.DESCRIPTION_BYTES.check(end.start(), "has a header of")
    header = plain_lines(bytes(data[: end.start()]))
    is_text, elements = _parse_header(header)
    elements = [element for element in elements if element.properties]
    if is_text:
        _read_text(elements, parse_rows(without_comments(plain_lines(bytes(data[end.end() :])))))
    else:
        offset = end.end()
        for element in elements:
            offset = _read_records(element, element.properties, data, offset)
        if bytes(data[offset:]).strip(b"\0 \r\n"):
            warn(f"{path}: holds {len(data) - offset} more bytes than its header declares; they were ignored")
    return {element.name: element for element in elements}, header


def _parse_header(header: bytes) -> tuple[bool, list[Element]]:
    encoding = ""
    elements: list[Element] = []
    for line in header.splitlines():
        try:
            match line.decode("latin-1").lower().split():
                case ["format", name, *_] if name in _BYTE_ORDERS:
                    encoding = name
                case ["element", name, count] if int(count) >= 0:
                    elements.append(Element(name, int(count)))
                case ["property", "list", size, value, name]:
                    order = _BYTE_ORDERS[encoding]
                    elements[-1].properties.append(
                        _Property(name, order + _TYPE_CODES[value], order + _TYPE_CODES[size])
                    )
                case ["property", value, name, *_]:
                    elements[-1].properties.append(_Property(name, _BYTE_ORDERS[encoding] + _TYPE_CODES[value], None))
                case ["format" | "element" | "property", *_]:
                    raise ValueError
        except (LookupError, ValueError):
            raise MeshcorrError(f"the header line {quoted(line)} is not valid PLY, or is out of place") from None
    return encoding == "ascii", elements


def _read_text(elements: list[Element], rows: Rows) -> None:
    """Lines are records if there is one for each, as MeshLab ends some with undeclared values. Else they may wrap."""
    if len(rows) == sum(element.count for element in elements):
        first = 0
        for element in elements:
            _read_lines(element, rows.part(first, first + element.count))
            first += element.count
        return
    data, offset = rows.values.tobytes(), 0  # as an array of doubles, text is one more binary layout
    for element in elements:
        layout = [replace(item, value_type="=d", size_type=item.size_type and "=d") for item in element.properties]
        offset = _read_records(element, layout, data, offset)
    if offset < len(data):
        raise MeshcorrError(
            f"holds {(len(data) - offset) // 8} more numbers than its header declares; correct the header's counts"
        )


def _read_table(element: Element, rows: Rows) -> bool:
    """Fill `element` from lines of one length, if all of them are laid out like the first."""
    table, column = rows.values.reshape(len(rows), -1), 0
    for item in element.properties:
        size = 1
        if item.size_type:
            if column >= table.shape[1] or (table[:, column] != table[0, column]).any():
                return False
            if table[0, column] < 0 or not table[0, column].is_integer():
                return False
            size, column = int(table[0, column]), column + 1
        if column + size > table.shape[1]:
            return False
        if item.size_type:
            element.sizes[item.name] = np.full(element.count, size)
        element.values[item.name] = table[:, column : column + size].flatten()
        column += size
    return True


def _read_lines(element: Element, rows: Rows) -> None:
    if element.count and (rows.sizes == rows.sizes[0]).all() and _read_table(element, rows):
        return
    starts, ends = rows.starts, rows.starts + rows.sizes
    for item in element.properties:
        sizes = np.ones(element.count)
        if item.size_type:
            sizes, starts = rows.values.take(starts, mode="clip"), starts + 1
        if not (is_sound := (sizes >= 0) & (sizes == np.floor(sizes)) & (starts + sizes <= ends)).all():
            record = int(is_sound.argmin()) + 1
            detail = f"the line of {element.name} {record} of {element.count} lacks a whole {item.name}"
            raise truncated(detail) if record == element.count else MeshcorrError(f"{detail}; check the header")
        sizes = sizes.astype(np.int64)
        if item.size_type:
            element.sizes[item.name] = sizes
        element.values[item.name] = rows.values[ranges(starts, sizes)]
        starts = starts + sizes


def _read_records(element: Element, layout: list[_Property], data: _Data, offset: int) -> int:
    """Fill `element` from the records at `offset`, and return where they end."""
    shortest_record = sum(struct.calcsize(item.size_type or item.value_type) for item in layout)
    if offset + element.count * shortest_record > len(data):
        raise _cut_short(element)
    if element.count and (end := _read_equal_records(element, layout, data, offset)):
        return end
    starts, end = _walk(element, layout, data, offset, element.count)
    for item in layout:
        sizes = np.ones(element.count, np.int64)
        if item.size_type:
            sizes = element.sizes[item.name] = _at_each_byte(data, item.size_type)[starts].astype(np.int64)
            starts = starts + struct.calcsize(item.size_type)
        width = struct.calcsize(item.value_type)
        element.values[item.name] = _at_each_byte(data, item.value_type)[ranges(starts, sizes, width)]
        starts = starts + sizes * width
    return end


def _read_equal_records(element: Element, layout: list[_Property], data: _Data, offset: int) -> int | None:
    """The usual case, in which every list is as long as in the first record, needs only strided views."""
    stride = _walk(element, layout, data, offset, 1)[1] - offset
    end = offset + stride * element.count
    if end > len(data):
        return None
    if all(item.value_type == layout[0].value_type and not item.size_type for item in layout):
        element.records = np.ndarray((element.count, len(layout)), layout[0].value_type, data, offset)
    for item in layout:
        size, width = 1, struct.calcsize(item.value_type)
        if item.size_type:
            sizes: Ints = np.ndarray(element.count, item.size_type, data, offset, (stride,)).copy()
            if (sizes != sizes[0]).any():
                return None
            size = int(sizes[0])
            element.sizes[item.name] = sizes if sizes.dtype.kind in "iu" else sizes.astype(np.int64)
            offset += sizes.itemsize
        values: Floats = np.ndarray((element.count, size), item.value_type, data, offset, (stride, width))
        element.values[item.name] = (_widened(values) if size > 1 else values).reshape(-1)
        offset += size * width
    return end


def _widened(lists: Floats) -> Floats:
    """(count, size) `lists` in 64 bits. numpy copies long columns faster than it copies short rows."""
    dtype = np.promote_types(lists.dtype, np.int64)
    if lists.shape[1] > _SHORT_LIST:
        return lists.astype(dtype)
    values = np.empty(lists.shape, dtype)
    for start in range(0, len(lists), _BATCH):
        for column in range(lists.shape[1]):
            values[start : start + _BATCH, column] = lists[start : start + _BATCH, column]
    return values


def _walk(element: Element, layout: list[_Property], data: _Data, offset: int, count: int) -> tuple[Ints, int]:
    """Where each of `count` records starts, and where the last ends. Each start depends on the lists before it."""
    lists, fixed = [], 0
    for item in layout:
        if item.size_type:
            size_format = struct.Struct(item.size_type)
            lists.append((fixed, size_format.unpack_from, size_format.size, struct.calcsize(item.value_type)))
            fixed = 0
        else:
            fixed += struct.calcsize(item.value_type)
    starts = []
    try:
        for record in range(count):
            starts.append(offset)
            for before, unpack, size_width, width in lists:
                (size,) = unpack(data, offset + before)
                if size < 0 or size % 1:
                    raise MeshcorrError(
                        f"{element.name} {record + 1} has a list of length {size}; the data do not fit the header"
                    )
                offset += before + size_width + int(size) * width
            offset += fixed
    except (struct.error, OverflowError):
        raise _cut_short(element) from None
    if offset > len(data):
        raise _cut_short(element)
    return np.array(starts, np.int64), offset


def _at_each_byte(data: _Data, dtype: str) -> Floats:
    """A view whose item i is the value that starts at byte i."""
    return np.ndarray(max(len(data) - struct.calcsize(dtype) + 1, 0), dtype, data, 0, (1,))


def _cut_short(element: Element) -> MeshcorrError:
    return truncated(f"it ends before the last of the {element.count} {element.name} records that its header declares")
