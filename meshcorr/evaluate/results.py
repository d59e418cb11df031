"""The outcome of an evaluation, and its forms as JSON and CSV."""

import csv
import io
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.evaluate.scores import CURVE_THRESHOLDS, Score, curve, score


@dataclass(frozen=True, eq=False)
class Result:
    """One model with one refinement."""

    model: str
    refinement: str
    """`none` for the network's raw labels."""
    errors: dict[str, Floats]
    """For each shape, the error at each vertex that has a truth, as a share of the reference's diameter."""

    @property
    def stage(self) -> str:
        return "raw" if self.refinement == "none" else self.refinement

    @property
    def title(self) -> str:
        return f"{self.model}, {self.stage}"

    @cached_property
    def overall(self) -> Score:
        return score(np.concatenate(list(self.errors.values())))

    @cached_property
    def shapes(self) -> dict[str, Score]:
        return {name: score(errors) for name, errors in self.errors.items()}

    @cached_property
    def curve(self) -> Floats:
        """The share of vertices within each of CURVE_THRESHOLDS."""
        return curve(np.concatenate(list(self.errors.values())))


@dataclass(frozen=True)
class Evaluation:
    protocol: str
    results: list[Result]

    def to_json(self) -> dict[str, Any]:
        results = [
            {"model": result.model, "refinement": result.refinement, **asdict(result.overall)}
            | {"shapes": [{"name": name, **asdict(figures)} for name, figures in result.shapes.items()]}
            for result in self.results
        ]
        return {"protocol": self.protocol, "results": results}

    def curves_csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text)
        # A leading apostrophe keeps a spreadsheet from running a model's name as a formula.
        titles = [("'" if result.title[0] in "=+-@\t\r" else "") + result.title for result in self.results]
        writer.writerow(["error", *titles])
        writer.writerows(np.column_stack([CURVE_THRESHOLDS, *(result.curve for result in self.results)]).round(6))
        return text.getvalue()
