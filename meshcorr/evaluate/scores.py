"""The figures made from a map's errors."""

from dataclasses import dataclass

import numpy as np

from meshcorr.core.arrays import Floats

CURVE_THRESHOLDS = np.linspace(0, 0.1, 101)
NEAR = 0.05


@dataclass(frozen=True)
class Score:
    """The figures of one map, or of several pooled."""

    accuracy: float
    """The share of vertices that are exactly right."""
    mean_error: float
    auc: float
    """The area under the curve up to the last of CURVE_THRESHOLDS, from 0 to 1."""
    within_5: float
    """The share of vertices whose error is at most NEAR."""
    unmatched: float
    """The share of vertices that have a truth but no match."""
    coverage: float
    smoothness: float
    """The Dirichlet energy: 1 for an isometry, and more for a rough map."""
    flipped: float | None
    """The share of maps that are nearer to the mirrored truth than to the truth, if that is known."""
    doubt_ratio: float | None
    """The mean error of the least confident tenth of the vertices over that of all, if there are confidences."""


def area_under_curve(errors: Floats) -> float:
    limit = CURVE_THRESHOLDS[-1]
    return float(1 - np.minimum(errors, limit).mean() / limit)


def doubt_ratio(errors: Floats, confidence: Floats) -> float | None:
    doubtful = np.argpartition(confidence, len(errors) // 10)[: max(1, len(errors) // 10)]
    return float(errors[doubtful].mean() / errors.mean()) if errors.any() else None


def curve(errors: Floats) -> Floats:
    """The share of `errors` within each of CURVE_THRESHOLDS (Kim, Lipman and Funkhouser 2011)."""
    return np.searchsorted(np.sort(errors), CURVE_THRESHOLDS, side="right") / len(errors)
