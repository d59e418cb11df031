"""The outcome of an evaluation, and its forms as JSON and CSV."""

import csv
import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.spreadsheets import as_text
from meshcorr.evaluate.scores import CURVE_THRESHOLDS, NEAR, Score, area_under_curve, curve, doubt_ratio

_NOWHERE = np.empty(0, np.int64)


class Measured(NamedTuple):
    """One map against its truth."""

    errors: Floats
    """(pairs,) in the protocol's unit."""
    confidence: Floats | None
    """(pairs,)"""
    coverage: float
    smoothness: float
    flipped: bool | None
    vertices: Ints = _NOWHERE
    """(pairs,) where on the source's surface each error is."""
    diameter: float = 1.0
    """Of the target, in the protocol's unit, if the errors are to be drawn."""
    unmatched: int = 0
    """How many of the errors are those of vertices without a match."""
    is_approximate: bool = False
    """Whether long errors were measured with a coarser copy of the target."""


def score(maps: Sequence[Measured]) -> Score:
    """Errors and unmatched vertices are pooled over all maps, and the other figures are means over them."""
    errors = np.concatenate([one.errors for one in maps])
    confidences = [one.confidence for one in maps if one.confidence is not None]
    flips = [one.flipped for one in maps if one.flipped is not None]
    return Score(
        float((errors == 0).mean()),
        float(errors.mean()),
        area_under_curve(errors),
        float((errors <= NEAR).mean()),
        sum(one.unmatched for one in maps) / len(errors),
        fmean(one.coverage for one in maps),
        fmean(one.smoothness for one in maps),
        fmean(flips) if flips else None,
        doubt_ratio(errors, np.concatenate(confidences)) if len(confidences) == len(maps) else None,
    )


@dataclass(frozen=True, eq=False)
class Result:
    """One model with one refinement, or one folder of maps."""

    model: str
    refinement: str
    """`none` for the network's raw labels, and `given` for a folder."""
    maps: dict[str, Measured]
    """By the name of the shape, or `<source>_to_<target>`."""

    @property
    def stage(self) -> str:
        return "raw" if self.refinement == "none" else self.refinement

    @property
    def title(self) -> str:
        return self.model if self.refinement == "given" else f"{self.model}, {self.stage}"

    @cached_property
    def overall(self) -> Score:
        return score(list(self.maps.values()))

    @cached_property
    def shapes(self) -> dict[str, Score]:
        return {name: score([one]) for name, one in self.maps.items()}

    @cached_property
    def curve(self) -> Floats:
        """The share of vertices within each of CURVE_THRESHOLDS."""
        return curve(np.concatenate([one.errors for one in self.maps.values()]))


@dataclass(frozen=True)
class Evaluation:
    """The scores of all the models and folders of one run, with the protocol that they share."""

    protocol: str
    unit: str
    """What errors are shares of: `diameter`, or `area` for its square root."""
    results: list[Result]

    def to_json(self) -> dict[str, Any]:
        results = [
            {"model": result.model, "refinement": result.refinement, **asdict(result.overall)}
            | {"shapes": [{"name": name, **asdict(figures)} for name, figures in result.shapes.items()]}
            for result in self.results
        ]
        return {"protocol": self.protocol, "unit": self.unit, "results": results}

    def curves_csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(["error", *(as_text(result.title) for result in self.results)])
        writer.writerows(np.column_stack([CURVE_THRESHOLDS, *(result.curve for result in self.results)]).round(6))
        return text.getvalue()
