import csv

import numpy as np
import pytest

from meshcorr.core.maps import GroundTruth
from meshcorr.core.points import UNMATCHED
from meshcorr.evaluate.figure import draw_curves
from meshcorr.evaluate.results import Evaluation, Measured, Result, score
from meshcorr.evaluate.scores import CURVE_THRESHOLDS, curve, doubt_ratio
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.geodesics import Geodesics
from tests.shapes import joined, loose_triangle, plane

ERRORS = np.array([0, 0, 0.0255, 0.0745, 0.4])


def measured(errors, confidence=None, coverage=1.0, smoothness=1.0, flipped=None):
    return Measured(errors, confidence, coverage, smoothness, flipped)


def test_errors_on_a_square_where_no_answer_or_another_component_scores_the_diagonal():
    target = Geodesics(clean(joined(plane(5), loose_triangle())))
    truth = GroundTruth(np.array([0, 1, 1, 3, 4]), np.array([7, 0, 3, 5, 5]))  # repeats vertex 1 and skips 2
    errors = target.errors(np.array([7, 4, 0, UNMATCHED, 26])[truth.source], truth.target)
    assert errors * target.surface.scale == pytest.approx([0, 1, 0.25, 2**0.5, 2**0.5], rel=1e-3)


def test_score():
    found = score([measured(ERRORS)])
    assert (found.accuracy, found.mean_error, found.auc) == pytest.approx((0.4, 0.1, (1 + 1 + 0.745 + 0.255 + 0) / 5))
    assert found.flipped is None and found.doubt_ratio is None


def test_coverage_smoothness_and_flips_are_means_over_the_maps():
    found = score([measured(ERRORS, None, 0.5, 1, True), measured(ERRORS[:1], None, 1, 4, False)])
    assert (found.coverage, found.smoothness, found.flipped) == (0.75, 2.5, 0.5)


def test_doubt_ratio_takes_the_least_confident_tenth():
    errors, confidence = np.ones(20), np.linspace(0.5, 1, 20)
    errors[[7, 12]], confidence[[7, 12]] = [9, 13], [0.1, 0.2]
    assert doubt_ratio(errors, confidence) == pytest.approx(11 / 2)
    assert doubt_ratio(0 * errors, confidence) is None


def test_the_curve_starts_at_the_accuracy_and_has_the_scores_area():
    shares = curve(ERRORS)
    assert shares.tolist() == [0.4] * 26 + [0.6] * 49 + [0.8] * 26
    assert np.trapezoid(shares, CURVE_THRESHOLDS) / CURVE_THRESHOLDS[-1] == pytest.approx(score([measured(ERRORS)]).auc)


def test_overall_counts_vertices_and_not_shapes():
    result = Result("m", "none", {"a": measured(np.zeros(3)), "b": measured(np.ones(1))})
    assert (result.shapes["a"].accuracy, result.shapes["b"].accuracy, result.overall.accuracy) == (1, 0, 0.75)


def test_a_models_name_stays_text_in_the_csv_and_the_figure():
    results = [Result(name, "none", {"a": measured(ERRORS)}) for name in ("=1+1", r"_$\frac$")]
    evaluation = Evaluation("", "area", results)
    header, first, *_ = csv.reader(evaluation.curves_csv().splitlines())
    assert (header, first) == (["error", "'=1+1, raw", r"_$\frac$, raw"], ["0.0", "0.4", "0.4"])
    assert rb"_$\frac$, raw (40.0% exact, mean 10.00%)" in draw_curves(evaluation, "svg")
