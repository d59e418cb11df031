"""What goes with each of several meshes: its landmarks, or its file in a folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.formats.inputs import PathLike, paths_among, stem_of
from meshcorr.formats.landmarks.pins import pin_pairs, read_landmark_pairs
from meshcorr.formats.tables.text import TABLE_SUFFIXES

Landmarks: TypeAlias = PathLike | Ints | Floats | None
"""A file, a folder with a file for each mesh, (P, 2) vertex numbers or (P, 6) points."""


def check_landmarks(landmarks: Landmarks, mesh_count: int) -> None:
    if landmarks is not None and mesh_count > 1 and not any(map(Path.is_dir, paths_among(landmarks))):
        raise MeshcorrError("--landmarks holds the pins of one pair; for several meshes, give a folder of <mesh>.csv")


def pins_for(landmarks: Landmarks, source: Mesh, target: Mesh) -> Ints | None:
    if landmarks is None:
        return None
    if not (paths := paths_among(landmarks)):
        return pin_pairs(np.asarray(landmarks, np.float64), source, target, "the landmarks").vertices
    path = file_for(source, paths[0], [stem_of(source)], TABLE_SUFFIXES) if paths[0].is_dir() else paths[0]
    return read_landmark_pairs(path, source, target).vertices


def file_for(mesh: Mesh, folder: Path, stems: Sequence[str], suffixes: Sequence[str]) -> Path:
    """The one file in `folder` that goes with `mesh`."""
    paths = files_named(folder, stems, suffixes)
    if len(paths) != 1:
        raise MeshcorrError(f"{mesh.name}: {folder} has {len(paths)} files like {stems[0]}{suffixes[0]}; expected one")
    return paths[0]


def files_named(folder: Path, stems: Sequence[str], suffixes: Sequence[str]) -> list[Path]:
    """In any letter case."""
    wanted = {f"{stem}{suffix}".casefold() for stem in stems for suffix in suffixes}
    return [path for path in folder.iterdir() if path.name.casefold() in wanted]
