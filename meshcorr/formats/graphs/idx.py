"""Images and labels in MNIST's IDX files, plain or gzipped."""

import gzip
import math
import re
import struct
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Ints
from meshcorr.core.errors import MeshcorrError, listed
from meshcorr.core.graph_data import LabelledImages
from meshcorr.core.graph_settings import IMAGE_SIDES
from meshcorr.formats.stored.versions import reading

_UNSIGNED_BYTES = b"\0\0\x08"
_MOST_BYTES = 2**31
_PIECE = 2**24
_PARTS = {"train": "train", "test": "t10k|test"}


def read_images(folder: Path, part: str) -> LabelledImages:
    """The `train` or the `test` part of a folder with names like MNIST's."""
    image_file, label_file = (_find(folder, part, kind) for kind in ("images", "labels"))
    images, labels = _read_idx(image_file, 3, "images"), _read_idx(label_file, 1, "labels")
    if len(images) != len(labels):
        raise MeshcorrError(f"{label_file}: has {len(labels)} labels, but {image_file.name} has {len(images)} images")
    return LabelledImages(images, labels)


def _find(folder: Path, part: str, kind: str) -> Path:
    if not folder.is_dir():
        raise MeshcorrError(f"{folder}: is not a folder; expected one with IDX files, such as train-images-idx3-ubyte")
    pattern = re.compile(rf"([^.].*[-_])?({_PARTS[part]})[-_]{kind}[-_.]idx\d[-_]ubyte(\.gz)?", re.IGNORECASE)
    places = (place for place in (folder, folder / "raw") if place.is_dir())  # torchvision keeps them in raw/
    found = sorted(path for place in places for path in place.iterdir() if pattern.fullmatch(path.name))
    found = [path for path in found if path.is_file()]
    if not found:
        example = f"{_PARTS[part].split('|')[0]}-{kind}-idx{3 if kind == 'images' else 1}-ubyte"
        raise MeshcorrError(f"{folder}: has no {part} {kind}; expected {example}, plain or with .gz")
    if len({path.name.lower().removesuffix(".gz") for path in found}) > 1:
        names = listed([path.name for path in found])
        raise MeshcorrError(f"{folder}: has several sets of {part} {kind} ({names}); give each a folder of its own")
    return found[0]


def _read_idx(path: Path, axes: int, kind: str) -> Ints:
    opened = gzip.open if path.suffix.lower() == ".gz" else open
    with reading(path, f"an IDX file of {kind}"), opened(path, "rb") as file:
        if (start := file.read(4)) != _UNSIGNED_BYTES + bytes([axes]):
            raise MeshcorrError(
                f"{path}: starts with {start.hex() or 'nothing'}; IDX {kind} in unsigned bytes start with 0000080{axes}"
            )
        shape = struct.unpack(f">{axes}I", file.read(4 * axes))
        size, (least, most) = math.prod(shape), IMAGE_SIDES
        if not all(least <= side <= most for side in shape[1:]):
            raise MeshcorrError(f"{path}: its images are {shape[1]} by {shape[2]}; scale them to {least}-{most} pixels")
        if not 0 < size <= _MOST_BYTES:
            raise MeshcorrError(f"{path}: declares {shape[0]} {kind}; expected at least one, and at most 2 GiB of them")
        data = bytearray()
        while piece := file.read(min(_PIECE, size + 1 - len(data))):  # one read would set aside all that is declared
            data += piece
    if len(data) != size:
        found = "more" if len(data) > size else f"only {len(data)}"
        raise MeshcorrError(f"{path}: is damaged: it declares {size} bytes of {kind} and has {found}")
    return np.frombuffer(data, np.uint8).reshape(shape)
