"""Gathering predicted landmarks and their truth for `eval --template` and `eval --predicted`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from meshcorr.core.errors import MeshcorrError, listed, warn
from meshcorr.core.landmarks import LandmarkSet
from meshcorr.datasets.collection import Selection, find_name, select_names
from meshcorr.datasets.landmarks import LandmarkedSet, in_space, landmark_files, space_under
from meshcorr.evaluate.landmark_errors import LandmarkResult, centroid_size


class LandmarkScorer:
    """Fixes the specimens and the landmarks to score, so that every tool is held to the same ones."""

    def __init__(self, data: LandmarkedSet, template: str | None, shapes: Selection | None) -> None:
        self._data = data
        self.template = None if template is None else find_name(template, data.names, data.folder)
        if self.template is not None and self.template not in data.landmark_files:
            raise MeshcorrError(f"{data.landmark_folder}: has no file for {template}; choose another --template")
        chosen = data.names if shapes is None else select_names(shapes, data.names, data.folder)
        others = [name for name in chosen if name != self.template]
        truth = {name: data.landmarks(name) for name in others if name in data.landmark_files}
        self.truth = {name: landmarks for name, landmarks in truth.items() if centroid_size(landmarks) > 0}
        if not self.truth:
            raise MeshcorrError(f"{data.folder}: no test shape but the template has landmarks; choose some with --test")
        if left_out := [name for name in others if name not in self.truth]:
            warn(f"{data.folder}: {listed(left_out)} cannot be scored, with no landmarks or only one")

        self._names = list(dict.fromkeys(name for one in self.truth.values() for name in _placed(one)))
        if self.template is not None:
            given = _placed(data.landmarks(self.template))
            if lacking := [name for name in self._names if name not in given]:
                warn(f"{data.landmark_files[self.template]}: has no {listed(lacking)}, which are not scored")
            self._names = given

    @property
    def protocol(self) -> str:
        origin = "" if self.template is None else f" of {self.template}"
        return (
            f"{len(self._names)} landmarks{origin} on {len(self.truth)} specimens; straight distance in the files' "
            "units, and over each specimen's centroid size; those without a position are counted apart"
        )

    def check_frames(self) -> None:
        """Refuse a truth that is not on its mesh, before any time goes into matching."""
        for name, landmarks in self.truth.items():
            try:
                mesh = self._data.mesh(name)
            except MeshcorrError:  # `transfer` fails on it in its turn, and that is counted
                continue
            space_under(landmarks, mesh, self._data.landmark_files[name])

    def carried(self, title: str, results: Mapping[int, LandmarkSet], failures: Mapping[int, str]) -> LandmarkResult:
        """What `transfer` made of the template's landmarks, by position among the specimens."""
        assert self.template is not None
        names = self._data.landmarks(self.template).names
        found = {
            specimen: replace(results[place], names=names) if place in results else failures[place]
            for place, specimen in enumerate(self.truth)
        }
        return self._scored(title, found)

    def files(self, title: str, folder: Path) -> LandmarkResult:
        if not (files := landmark_files(folder, list(self.truth))):
            raise MeshcorrError(
                f"{folder}: has no landmarks of the test shapes; expected a folder of files named as the shapes are, "
                f"such as {next(iter(self.truth))}.csv"
            )
        found = {
            name: self._data.read(files[name], name) if name in files else f"{folder}: has no file for {name}"
            for name in self.truth
        }
        return self._scored(title, found)

    def _scored(self, title: str, found: Mapping[str, LandmarkSet | str]) -> LandmarkResult:
        alike = {name: one if isinstance(one, str) else self._as_truth(name, one) for name, one in found.items()}
        return LandmarkResult.of(title, self.truth, alike, self._names)

    def _as_truth(self, name: str, found: LandmarkSet) -> LandmarkSet:
        """In the space of the truth. Coordinates that state no space are those of the mesh's file."""
        true, data = self.truth[name], self._data
        if (found.space is None) == (true.space is None) or not found.is_placed.any():
            return in_space(found, true.space)
        if found.space is None:
            space = space_under(true, data.mesh(name), data.landmark_files[name])
            return in_space(replace(found, space=space), true.space)
        return in_space(found, space_under(found, data.mesh(name), f"the prediction for {name}"))


def _placed(landmarks: LandmarkSet) -> list[str]:
    return [name for name, is_placed in zip(landmarks.names, landmarks.is_placed, strict=True) if is_placed]
