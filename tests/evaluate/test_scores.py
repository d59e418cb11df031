import csv
from dataclasses import astuple

import numpy as np
import pytest

from meshcorr.core.maps import GroundTruth
from meshcorr.core.points import UNMATCHED
from meshcorr.evaluate.figure import draw_curves
from meshcorr.evaluate.results import Evaluation, Result
from meshcorr.evaluate.scores import CURVE_THRESHOLDS, curve, geodesic_errors, score
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.geodesics import Geodesics
from tests.shapes import joined, loose_triangle, plane

ERRORS = np.array([0, 0, 0.0255, 0.0745, 0.4])


def test_errors_on_a_square_where_no_answer_or_another_piece_scores_the_diagonal():
    target = Geodesics(clean(joined(plane(5), loose_triangle())))
    truth = GroundTruth(np.array([0, 1, 1, 3, 4]), np.array([7, 0, 3, 5, 5]))  # repeats vertex 1 and skips 2
    errors = geodesic_errors(np.array([7, 4, 0, UNMATCHED, 26]), truth, target)
    assert errors * target.surface.scale == pytest.approx([0, 1, 0.25, 2**0.5, 2**0.5], rel=1e-3)


def test_score():
    assert astuple(score(ERRORS)) == pytest.approx((0.4, 0.1, (1 + 1 + 0.745 + 0.255 + 0) / 5))


def test_the_curve_starts_at_the_accuracy_and_has_the_scores_area():
    shares = curve(ERRORS)
    assert shares.tolist() == [0.4] * 26 + [0.6] * 49 + [0.8] * 26
    assert np.trapezoid(shares, CURVE_THRESHOLDS) / CURVE_THRESHOLDS[-1] == pytest.approx(score(ERRORS).auc)


def test_overall_counts_vertices_and_not_shapes():
    result = Result("m", "none", {"a": np.zeros(3), "b": np.ones(1)})
    assert (result.shapes["a"].accuracy, result.shapes["b"].accuracy, result.overall.accuracy) == (1, 0, 0.75)


def test_a_models_name_stays_text_in_the_csv_and_the_figure():
    evaluation = Evaluation("", [Result(name, "none", {"a": ERRORS}) for name in ("=1+1", r"_$\frac$")])
    header, first, *_ = csv.reader(evaluation.curves_csv().splitlines())
    assert (header, first) == (["error", "'=1+1, raw", r"_$\frac$, raw"], ["0.0", "0.4", "0.4"])
    assert rb"_$\frac$, raw (40.0% exact)" in draw_curves(evaluation, "svg")
