"""A script for `read_in_child`: the arrays of numbers in a MAT file, with those in structs as `struct.field`."""

import io
import struct
import sys
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

_BEST_COMPRESSION = 1100  # deflate's
_HEADER_BYTES, _TAG_BYTES, _COMPRESSED = 128, 8, 15
_OVER_THE_LIMIT = 3


def main() -> None:
    data = sys.stdin.buffer.read()
    arrays = _hdf5_arrays(data) if data.startswith(b"MATLAB 7.3") else _classic_arrays(data)
    numbers: dict[str, Any] = {name: array for name, array in arrays if array.dtype.kind in "iuf"}
    archive = io.BytesIO()
    np.savez(archive, **numbers)
    sys.stdout.buffer.write(archive.getbuffer())


def _classic_arrays(data: bytes) -> Iterator[tuple[str, Any]]:
    unpacked = _unpacked(data)
    from scipy.io import loadmat

    waiting = list(loadmat(io.BytesIO(unpacked), simplify_cells=True).items())
    while waiting:
        name, value = waiting.pop(0)
        if isinstance(value, Mapping):
            waiting += [(f"{name}.{field}", item) for field, item in value.items()]
        elif isinstance(value, np.ndarray):
            yield name, value


def _unpacked(data: bytes) -> bytes:
    """The same file without compression. scipy would unpack any amount, whatever a variable declares."""
    if 0 in data[:4]:  # version 4, which has none
        return data
    tag = struct.Struct("<II" if data[126:_HEADER_BYTES] == b"IM" else ">II")
    variables: list[tuple[memoryview, int | None]] = []
    offset = _HEADER_BYTES
    while offset + _TAG_BYTES <= len(data):
        kind, size = tag.unpack_from(data, offset)
        whole = memoryview(data)[offset : offset + _TAG_BYTES + size]
        if kind == _COMPRESSED:
            inner_tag = zlib.decompressobj().decompress(whole[_TAG_BYTES:4096], _TAG_BYTES)
            variables.append((whole[_TAG_BYTES:], _TAG_BYTES + tag.unpack(inner_tag)[1]))
        else:
            variables.append((whole, None))
        offset += len(whole)
    _check_total(sum(size or len(stored) for stored, size in variables))
    parts = [_inflated(stored, size) if size else stored for stored, size in variables]
    return b"".join([data[:_HEADER_BYTES], *parts, data[offset:]])


def _inflated(stored: memoryview, size: int) -> bytes:
    stream = zlib.decompressobj()
    variable = stream.decompress(stored, size + _TAG_BYTES)  # with room to reach the checksum
    if len(variable) < size or (len(variable) > size and not stream.eof):  # MATLAB does not end every stream
        sys.exit("a compressed variable is not of the size that it declares")
    return variable[:size]


def _check_total(unpacked_bytes: int) -> None:
    if unpacked_bytes > int(sys.argv[1]):
        print(unpacked_bytes)
        sys.exit(_OVER_THE_LIMIT)


def _hdf5_arrays(data: bytes) -> Iterator[tuple[str, Any]]:
    import h5py

    with h5py.File(io.BytesIO(data)) as file:
        names: list[str] = []
        file.visit(names.append)  # follows no link to another file
        items = {name: file[name] for name in names if not name.startswith("#")}
        datasets = {name: item for name, item in items.items() if isinstance(item, h5py.Dataset)}
        _check_total(sum(item.nbytes for item in datasets.values()))
        for name, item in datasets.items():
            if item.external or item.is_virtual or item.nbytes > _BEST_COMPRESSION * len(data):
                sys.exit(f"{name} declares more data than the file holds")
            layout = item.id.get_create_plist()
            if any(layout.get_filter(place)[0] >= h5py.h5z.FILTER_RESERVED for place in range(layout.get_nfilters())):
                sys.exit(f"{name} needs a plugin, which is not loaded")
            yield name.replace("/", "."), np.asarray(item[()]).T  # MATLAB stores columns first


if __name__ == "__main__":
    main()
