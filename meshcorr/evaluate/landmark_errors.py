"""How far predicted landmarks are from those that people placed. S counts specimens, and L landmarks."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from meshcorr.core.arrays import Bools, Floats
from meshcorr.core.landmarks import LandmarkSet


@dataclass(frozen=True)
class LandmarkScore:
    """The figures of some landmarks. Errors are straight distances in the files' units; None if none was placed."""

    mean_error: float | None
    median_error: float | None
    max_error: float | None
    mean_share: float | None
    """The mean of each error over its specimen's centroid size."""
    scored: int
    unplaced: int
    """Those that have a truth and got no position, whether alone or because their specimen was refused."""


@dataclass(frozen=True, eq=False)
class LandmarkResult:
    """One tool's landmarks against the truth."""

    title: str
    specimen_names: tuple[str, ...]
    landmark_names: tuple[str, ...]
    errors: Floats
    """(S, L); NaN without a truth or without a prediction."""
    has_truth: Bools
    """(S, L)"""
    centroid_sizes: Floats
    """(S,)"""
    refused: dict[str, str]
    """Why each specimen without any prediction has none."""

    @classmethod
    def of(
        cls, title: str, truth: Mapping[str, LandmarkSet], found: Mapping[str, LandmarkSet | str], names: Sequence[str]
    ) -> "LandmarkResult":
        """Both go by specimen and are in the same space. Text in `found` is a refusal. Only `names` are scored."""
        true = np.stack([_positions(landmarks, names) for landmarks in truth.values()])
        predicted = np.stack([_positions(found[specimen], names) for specimen in truth])
        sizes = np.array([centroid_size(landmarks) for landmarks in truth.values()])
        refused = {specimen: cause for specimen in truth if isinstance(cause := found[specimen], str)}
        errors, has_truth = np.linalg.norm(predicted - true, axis=2), np.isfinite(true).all(axis=2)
        return cls(title, tuple(truth), tuple(names), errors, has_truth, sizes, refused)

    @cached_property
    def overall(self) -> LandmarkScore:
        return self._score(np.s_[:, :])

    @cached_property
    def specimens(self) -> dict[str, LandmarkScore]:
        return {name: self._score(np.s_[row, :]) for row, name in enumerate(self.specimen_names)}

    @cached_property
    def landmarks(self) -> dict[str, LandmarkScore]:
        return {name: self._score(np.s_[:, column]) for column, name in enumerate(self.landmark_names)}

    def _score(self, cells: Any) -> LandmarkScore:
        is_scored = np.isfinite(self.errors[cells])
        errors, shares = (
            values[cells][is_scored] for values in (self.errors, self.errors / self.centroid_sizes[:, None])
        )
        unplaced = int(self.has_truth[cells].sum()) - len(errors)
        if not len(errors):
            return LandmarkScore(None, None, None, None, 0, unplaced)
        mean, median, largest, share = map(float, (errors.mean(), np.median(errors), errors.max(), shares.mean()))
        return LandmarkScore(mean, median, largest, share, len(errors), unplaced)

    def to_json(self) -> dict[str, Any]:
        specimens = [
            {"name": name, **asdict(score), "centroid_size": float(size), "refusal": self.refused.get(name)}
            | {"errors": [float(error) if np.isfinite(error) else None for error in errors]}
            for (name, score), size, errors in zip(
                self.specimens.items(), self.centroid_sizes, self.errors, strict=True
            )
        ]
        landmarks = [{"name": name, **asdict(score)} for name, score in self.landmarks.items()]
        overall = {"title": self.title, **asdict(self.overall), "refused": len(self.refused)}
        return overall | {"specimens": specimens, "landmarks": landmarks}


@dataclass(frozen=True)
class LandmarkEvaluation:
    """Several tools' landmarks, scored on the same specimens."""

    protocol: str
    results: list[LandmarkResult]

    def to_json(self) -> dict[str, Any]:
        return {"protocol": self.protocol, "results": [result.to_json() for result in self.results]}


def centroid_size(landmarks: LandmarkSet) -> float:
    """The root of the summed squares of the distances from the landmarks that have a position to their mean."""
    positions = landmarks.positions[landmarks.is_placed]
    return float(np.linalg.norm(positions - positions.mean(axis=0))) if len(positions) else 0.0


def _positions(landmarks: LandmarkSet | str, names: Sequence[str]) -> Floats:
    """(L, 3); NaN for what is missing."""
    known = {} if isinstance(landmarks, str) else dict(zip(landmarks.names, landmarks.positions, strict=True))
    return np.array([known.get(name, np.full(3, np.nan)) for name in names])
