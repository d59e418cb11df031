"""Reading and writing landmarks in whichever format a file's name gives."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.landmarks import OTHER_SPACE, LandmarkSet, numbered
from meshcorr.formats.landmarks.morphologika import Morphologika, is_morphologika, read_morphologika
from meshcorr.formats.landmarks.nts import Nts, read_nts
from meshcorr.formats.landmarks.picked_points import PickedPoints, read_picked_points
from meshcorr.formats.landmarks.pts import Pts, read_pts
from meshcorr.formats.landmarks.slicer import Fcsv, MarkupsJson, read_fcsv, read_markups_json
from meshcorr.formats.landmarks.tables import LandmarkTable, read_landmark_table
from meshcorr.formats.landmarks.tps import Tps, read_tps
from meshcorr.formats.npy import read_array
from meshcorr.formats.tables.text import TABLE_SUFFIXES, read_table

Layout: TypeAlias = LandmarkTable | Fcsv | MarkupsJson | Tps | Nts | Pts | PickedPoints | Morphologika
"""What a file says besides its positions, which results in the same format repeat."""


class _Format(NamedTuple):
    layout: type[Layout]
    read: Callable[[Path, str | None], tuple[LandmarkSet, Layout]]


_TABLE = _Format(LandmarkTable, lambda path, _: read_landmark_table(read_table(path, "a table of landmarks")))
_MARKUPS = _Format(MarkupsJson, lambda path, _: read_markups_json(path))
_MORPHOLOGIKA = _Format(Morphologika, read_morphologika)
_FORMATS = {
    **dict.fromkeys(TABLE_SUFFIXES, _TABLE),
    ".mrk.json": _MARKUPS,
    ".json": _MARKUPS,
    ".fcsv": _Format(Fcsv, lambda path, _: read_fcsv(path)),
    ".tps": _Format(Tps, read_tps),
    ".nts": _Format(Nts, read_nts),
    ".dta": _Format(Nts, read_nts),
    ".pts": _Format(Pts, lambda path, _: read_pts(path)),
    ".pp": _Format(PickedPoints, lambda path, _: read_picked_points(path)),
}
_WITH_SPACE = (LandmarkTable, Fcsv, MarkupsJson)  # and with descriptions
_WITHOUT_NAMES = (Tps, Morphologika)

LANDMARK_SUFFIXES = (*_FORMATS, ".npy")
"""Of the files that `read_landmarks` takes. `.mrk.json` comes before `.json`, so the first that ends a name is it."""


def read_landmarks(path: Path, specimen: str | None = None) -> LandmarkSet:
    """From any landmark file. Of several specimens it takes the one named `specimen`, the stem of a mesh's file."""
    if path.suffix.lower() != ".npy":
        return read_landmark_file(path, specimen)[0]
    array = read_array(path, "a NumPy array of landmarks")
    if array.shape[1:] != (3,) or array.dtype.kind not in "iuf":
        raise MeshcorrError(f"{path}: holds {array.shape} {array.dtype}; expected (P, 3) coordinates")
    return LandmarkSet(numbered(len(array)), array.astype(np.float64))


def read_landmark_file(path: Path, specimen: str | None = None) -> tuple[LandmarkSet, Layout]:
    found = _format(path)
    return (_MORPHOLOGIKA if found is _TABLE and is_morphologika(path) else found).read(path, specimen)


def holds_only_landmarks(path: Path) -> bool:
    """Whether its format is one for landmarks alone. Tables and arrays may also hold per-vertex data."""
    found = _FORMATS.get(path.suffix.lower())
    return is_morphologika(path) if found is _TABLE else found is not None


def layout_for(path: Path, landmarks: LandmarkSet, layout: Layout) -> Layout:
    """The one to write `path` in, for `landmarks` that were read in `layout`. Says what its format has no place for."""
    wanted = _format(path).layout
    is_own_text = isinstance(layout, Morphologika) and path.suffix.lower() == ".txt"
    if is_own_text or path.name.lower().endswith("morphologika.txt"):
        wanted = Morphologika
    if isinstance(layout, wanted):
        return layout
    lost = ["names"] * (wanted in _WITHOUT_NAMES and landmarks.names != numbered(len(landmarks.names)))
    if lost := lost + ["descriptions"] * (wanted not in _WITH_SPACE and any(landmarks.descriptions)):
        warn(f"{path}: its format has no place for the landmarks' {' or '.join(lost)}; their order is kept")
    return wanted.of(landmarks)


def encode_landmarks(landmarks: LandmarkSet, layout: Layout, path: Path) -> bytes:
    """A format that cannot name a space gets the plain coordinates of the mesh's file."""
    if landmarks.space is None and isinstance(layout, Fcsv | MarkupsJson):
        landmarks = replace(landmarks, space=landmarks.mesh_space or "LPS")  # as Slicer opens an unmarked mesh
    elif (
        not isinstance(layout, _WITH_SPACE) and landmarks.space and landmarks.mesh_space not in (None, landmarks.space)
    ):
        landmarks = replace(landmarks, positions=landmarks.positions * OTHER_SPACE, space=None)
    return layout.encode(landmarks, path)


def _format(path: Path) -> _Format:
    if (found := _FORMATS.get(path.suffix.lower())) is None:
        raise MeshcorrError(f"{path}: the name of a file of landmarks must end in one of {', '.join(_FORMATS)}")
    return found
