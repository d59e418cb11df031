"""HDF5 files in which damage shows, and from which nothing leads to another file or to a plugin."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np
from h5py import h5d, h5l, h5p, h5z

from meshcorr.formats.stored.versions import check_stamp, reading, stamp

_BUILT_IN_FILTERS = {h5z.FILTER_DEFLATE, h5z.FILTER_FLETCHER32, h5z.FILTER_SHUFFLE}
_CHUNK_BYTES = 2**24  # HDF5 copies a chunk in memory, and takes none above 4 GB


@contextmanager
def new_file(destination: Path | BinaryIO, kind: str) -> Iterator[h5py.File]:
    # From this version on, headers have checksums, which cover the attributes and scalars in them.
    with h5py.File(destination, "w", libver=("v110", "v110")) as file:
        set_attributes(file, stamp(kind))
        yield file


def set_attributes(item: h5py.Group, attributes: Mapping[str, Any]) -> None:
    item.attrs.update({name: _fixed(value) for name, value in attributes.items()})


def store(file: h5py.File, name: str, value: Any) -> None:
    array = _fixed(value)
    if array.ndim and array.size:
        # Level 0 only adds zlib's checksum. HDF5's own, Fletcher-32, passes a chunk that is all zeros.
        chunk = math.ceil(len(array) / math.ceil(array.nbytes / _CHUNK_BYTES)), *array.shape[1:]
        file.create_dataset(name, data=array, chunks=chunk, compression="gzip", compression_opts=0)
    else:
        in_header = h5p.create(h5p.DATASET_CREATE)
        in_header.set_layout(h5d.COMPACT)
        file.create_dataset(name, data=array, dcpl=in_header)


def _fixed(value: Any) -> Any:
    """Text of variable length would go on a heap that has no checksum."""
    return np.asarray(value.encode() if isinstance(value, str) else value)


@contextmanager
def opened(path: Path, kind: str, what: str) -> Iterator[h5py.File]:
    """Take arrays from it only with `load`."""
    with reading(path, what), h5py.File(path, locking=False) as file:
        check_stamp({name: _plain(file.attrs.get(name)) for name in stamp(kind)}, kind, path)
        if link := file.id.links.visit(lambda name, info: name if info.type != h5l.TYPE_HARD else None, info=True):
            raise ValueError(f"{link.decode()} is a link, and links are not followed")
        yield file


def load(group: h5py.Group, name: str) -> Any:
    dataset = group[name]
    layout = dataset.id.get_create_plist()
    if layout.get_layout() == h5d.VIRTUAL or layout.get_external_count():
        raise ValueError(f"{name} is kept in another file, which is not read")
    if not {layout.get_filter(place)[0] for place in range(layout.get_nfilters())} <= _BUILT_IN_FILTERS:
        raise ValueError(f"{name} needs a plugin, which is not loaded")
    if dataset.dtype.kind not in "biuf" and (dataset.shape or not h5py.check_string_dtype(dataset.dtype)):
        raise ValueError(f"{name} holds no numbers")
    declared = max(dataset.nbytes, math.prod(dataset.chunks or [0]) * dataset.dtype.itemsize)
    if not declared <= dataset.id.get_storage_size() <= group.file.id.get_filesize():
        raise ValueError(f"{name} is compressed, or declares more data than the file holds")
    return _plain(dataset[()])


def load_all(group: h5py.Group) -> dict[str, Any]:
    return {name: load(group, name) for name in group}


def _plain(value: Any) -> Any:
    return value.decode() if isinstance(value, bytes) else value
