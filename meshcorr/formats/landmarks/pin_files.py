"""Finding each mesh's pins: in an array, a file, or a folder of files."""

from pathlib import Path
from typing import TypeAlias

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.landmarks import PinPairs
from meshcorr.core.mesh import Mesh
from meshcorr.formats.inputs import PathLike, file_for, paths_among, stem_of
from meshcorr.formats.landmarks.pins import pin_pairs, read_landmark_pairs
from meshcorr.formats.tables.text import TABLE_SUFFIXES

Landmarks: TypeAlias = PathLike | Ints | Floats | None
"""A file, a folder with a file for each mesh, (P, 2) vertex numbers or (P, 6) points."""


def check_landmarks(landmarks: Landmarks, mesh_count: int) -> None:
    if landmarks is not None and mesh_count > 1 and not any(map(Path.is_dir, paths_among(landmarks))):
        raise MeshcorrError("--landmarks holds the pins of one pair; for several meshes, give a folder of <mesh>.csv")


def pins_for(landmarks: Landmarks, source: Mesh, target: Mesh, carries_back: bool = False) -> PinPairs | None:
    if landmarks is None:
        return None
    if not (paths := paths_among(landmarks)):
        return pin_pairs(np.asarray(landmarks, np.float64), source, target, "the landmarks")
    path = file_for(source, paths[0], [stem_of(source)], TABLE_SUFFIXES) if paths[0].is_dir() else paths[0]
    return read_landmark_pairs(path, source, target, carries_back)
