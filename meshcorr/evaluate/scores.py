"""Geodesic errors of a map, and the figures made from them."""

from dataclasses import dataclass

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.maps import UNMATCHED, GroundTruth
from meshcorr.geometry.geodesics import Geodesics

CURVE_THRESHOLDS = np.linspace(0, 0.1, 101)


@dataclass(frozen=True)
class Score:
    accuracy: float
    """The share of vertices that are exactly right."""
    mean_error: float
    auc: float
    """The area under the curve up to the last of CURVE_THRESHOLDS, from 0 to 1."""


def geodesic_errors(labels: Ints, truth: GroundTruth, target: Geodesics) -> Floats:
    """(pairs,) distance on the target from each true vertex to its label.

    No label, or one on another piece of the target, scores the diameter.
    """
    given = labels[truth.source]
    distances = target.between(truth.target, np.where(given == UNMATCHED, truth.target, given))
    return np.where((given == UNMATCHED) | np.isinf(distances), target.diameter, distances)


def score(errors: Floats) -> Score:
    limit = CURVE_THRESHOLDS[-1]
    return Score(float((errors == 0).mean()), float(errors.mean()), float(1 - np.minimum(errors, limit).mean() / limit))


def curve(errors: Floats) -> Floats:
    """The share of `errors` within each of CURVE_THRESHOLDS (Kim, Lipman and Funkhouser 2011)."""
    return np.searchsorted(np.sort(errors), CURVE_THRESHOLDS, side="right") / len(errors)
