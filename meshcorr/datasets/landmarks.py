"""Landmarks as truth: a data set with `landmarks/` beside `shapes/`."""

import re
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from meshcorr.core.errors import MeshcorrError, listed, warn
from meshcorr.core.landmarks import OTHER_SPACE, LandmarkSet, numbered
from meshcorr.core.maps import shares_triangles
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import area_vectors
from meshcorr.core.truth import Marks
from meshcorr.datasets.collection import ShapeCollection
from meshcorr.formats.datasets import Dataset
from meshcorr.formats.landmarks.files import LANDMARK_SUFFIXES, read_landmarks
from meshcorr.geometry.closest_points import ClosestPoints

_OFF_THE_MESH = 0.05  # square roots of the area, for the median: single landmarks may be inside, as a joint's centre is
_CLEARLY_NEARER = 5  # times


class LandmarkedSet(Dataset):
    """Shapes and the landmarks that people placed on them, all under the names that the first file gives them."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.landmark_files = landmark_files(self.landmark_folder, self.names)
        if not self.landmark_files:
            raise MeshcorrError(
                f"{folder}: has no landmarks to score against; expected files named as the shapes are, such as "
                f"landmarks/{self.names[0]}.csv, beside shapes/"
            )
        self.landmarks = cache(lambda name: self.read(self.landmark_files[name], name))
        first, self._first_file = next(iter(self.landmark_files.items()))
        self._first, self._were_renamed = read_landmarks(self._first_file, first), set[Path]()
        self._numbers: dict[str, int] = {}

    def files(self) -> list[Path]:
        return [*super().files(), *self.landmark_files.values()]

    def read(self, path: Path, specimen: str) -> LandmarkSet:
        """A file of this set's landmarks, which may be another tool's."""
        landmarks = read_landmarks(path, specimen)
        own, known = landmarks.names, self._first.names
        # A row that is left out shifts the rest, unless names say which is which.
        is_in_order = not set(own) & set(known) or own == numbered(len(own)) or known == numbered(len(known))
        if is_in_order and set(own) != set(known):
            if len(own) != len(known) or not (_are_numbered(own) or _are_numbered(known)):
                raise MeshcorrError(
                    f"{path}: its {len(own)} landmarks ({listed(own)}) cannot be paired with the {len(known)} of "
                    f"{self._first_file} ({listed(known)}); name them alike, or keep a row of NA for each missing one"
                )
            if path.parent not in self._were_renamed:
                self._were_renamed.add(path.parent)
                warn(f"{path}: names its landmarks otherwise than {self._first_file}, so they are paired by order")
            own = known
        times, known_times = Counter(own), Counter(known)
        if odd := [name for name in times if known_times[name] not in (0, times[name])]:
            raise MeshcorrError(
                f"{path}: has {times[odd[0]]} landmarks named {odd[0]!r}, and {self._first_file} has "
                f"{known_times[odd[0]]}; give each a name of its own"
            )
        names = (name if times[name] == 1 else f"{name} ({own[: n + 1].count(name)})" for n, name in enumerate(own))
        return replace(landmarks, names=tuple(names))

    def marks(self, name: str) -> Marks | None:
        """Each landmark at its nearest vertex."""
        if name not in self.landmark_files or not (landmarks := self.landmarks(name)).is_placed.any():
            return None
        mesh, rows = self.mesh(name), np.flatnonzero(landmarks.is_placed)
        positions = in_space(landmarks, space_under(landmarks, mesh, self.landmark_files[name])).positions[rows]
        points, _ = ClosestPoints(mesh.vertices, mesh.faces).find(positions)
        numbers = [self._numbers.setdefault(landmarks.names[row], len(self._numbers)) for row in rows]
        return Marks("landmarks", points.nearest_vertices(mesh.faces, mesh.vertices), np.array(numbers))


def landmark_files(folder: Path, names: list[str]) -> dict[str, Path]:
    """The file of each of these shapes that has one in `folder`, in any letter case and any format of landmarks."""
    shapes = {f"{name}{suffix}".casefold(): name for name in names for suffix in LANDMARK_SUFFIXES}
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if (name := shapes.get(path.name.casefold())) and files.setdefault(name, path) != path:
            raise MeshcorrError(f"{folder}: {files[name].name} and {path.name} are both of {name}; keep one of them")
    return {name: files[name] for name in names if name in files}


def scored_collection(folder: Path, truth: str) -> ShapeCollection:
    """The shapes with the truth that `eval` scores maps against: landmarks, if they are all that the set has."""
    shapes = ShapeCollection(folder)
    if truth == "identity" or shapes.cache or shapes.has_truth_files:
        return shapes
    if not (landmarks := Dataset(folder).landmark_folder).is_dir():
        return shapes
    first = shapes.mesh(shapes.names[0])
    is_dense = all(shares_triangles(first, shapes.mesh(name)) for name in shapes.names[1:])
    return shapes if is_dense or not landmark_files(landmarks, shapes.names) else ShapeCollection(folder, LandmarkedSet)


def space_under(landmarks: LandmarkSet, mesh: Mesh, path: Path | str) -> str | None:
    """LPS or RAS: what the mesh is in, if its landmarks state a space. Refuses landmarks that do not lie on it."""
    search = ClosestPoints(mesh.vertices, mesh.faces)
    spaces = [None] if landmarks.space is None else [mesh.space] if mesh.space else ["LPS", "RAS"]
    gaps = [np.median(search.find(in_space(landmarks, space).positions[landmarks.is_placed])[1]) for space in spaces]
    best = -1 if _CLEARLY_NEARER * gaps[-1] < gaps[0] else 0  # 3D Slicer opens an unmarked mesh as LPS
    if gaps[best] > _OFF_THE_MESH * np.linalg.norm(area_vectors(mesh.vertices, mesh.faces), axis=1).sum() ** 0.5:
        raise MeshcorrError(
            f"{path}: its landmarks are off the surface of {mesh.name}, half of them by {gaps[best]:.3g} or more; "
            "give them in that mesh's frame and units"
        )
    return spaces[best]


def in_space(landmarks: LandmarkSet, space: str | None) -> LandmarkSet:
    """As they are, if either space is not stated."""
    if None in (landmarks.space, space) or landmarks.space == space:
        return landmarks
    return replace(landmarks, positions=landmarks.positions * OTHER_SPACE, space=space)


def _are_numbered(names: tuple[str, ...]) -> bool:
    """Such as 3D Slicer's F-1, F-2 and on, whose F is the name of the list and so differs from file to file."""
    parts = [re.fullmatch(r"(.*?)([0-9]+)", name) for name in names]
    return all(parts) and len({(part[1], int(part[2]) - row) for row, part in enumerate(parts) if part}) == 1
