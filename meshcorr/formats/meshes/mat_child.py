"""A script for `read_in_child`: the arrays of numbers in a MAT file, with those in structs as `struct.field`."""

import io
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

_BEST_COMPRESSION = 1100  # deflate's


def main() -> None:
    data = sys.stdin.buffer.read()
    arrays = _hdf5_arrays(data) if data.startswith(b"MATLAB 7.3") else _classic_arrays(data)
    numbers: dict[str, Any] = {name: array for name, array in arrays if array.dtype.kind in "iuf"}
    archive = io.BytesIO()
    np.savez(archive, **numbers)
    sys.stdout.buffer.write(archive.getbuffer())


def _classic_arrays(data: bytes) -> Iterator[tuple[str, Any]]:
    from scipy.io import loadmat

    waiting = list(loadmat(io.BytesIO(data), simplify_cells=True).items())
    while waiting:
        name, value = waiting.pop(0)
        if isinstance(value, Mapping):
            waiting += [(f"{name}.{field}", item) for field, item in value.items()]
        elif isinstance(value, np.ndarray):
            yield name, value


def _hdf5_arrays(data: bytes) -> Iterator[tuple[str, Any]]:
    import h5py

    with h5py.File(io.BytesIO(data)) as file:
        names: list[str] = []
        file.visit(names.append)  # follows no link to another file
        for name in names:
            item = file[name]
            if isinstance(item, h5py.Dataset) and not name.startswith("#"):
                if item.external or item.is_virtual or item.nbytes > _BEST_COMPRESSION * len(data):
                    sys.exit(f"{name} declares more data than the file holds")
                yield name.replace("/", "."), np.asarray(item[()]).T  # MATLAB stores columns first


if __name__ == "__main__":
    main()
