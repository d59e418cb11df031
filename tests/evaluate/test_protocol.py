from dataclasses import replace

import numpy as np
import pytest

from meshcorr.core.maps import GroundTruth
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.evaluate.protocol import Case, Protocol, coverage, dirichlet_energy
from meshcorr.evaluate.results import score
from meshcorr.geometry.cleaning import clean
from tests.shapes import blob, moved, plane, shuffled
from tests.views import view_and_truth

SQUARE = Mesh(np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0.0]]), np.array([[0, 1, 2], [0, 2, 3]]))


@pytest.mark.parametrize(
    ("labels", "expected"), [([3, 2, 1, 0], 1), ([0, 0, 1, 1], 1 / 3 + 1 / 6), ([1, 1, 1, UNMATCHED], 1 / 6)]
)
def test_coverage_is_the_area_of_the_vertices_that_are_hit(labels, expected):
    assert coverage(np.array(labels), clean(SQUARE)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([0, 1, 2, 3], (4 + 1 / 4) / 2),
        ([0, 1, 2, UNMATCHED], (4 + 1 / 4) / 2),
        ([0, 1, 1, 0], 4 / 2),
        ([2, 2, 2, 2], 0),
    ],
)
def test_smoothness_is_the_mean_squared_stretch(labels, expected):
    strip = clean(replace(SQUARE, vertices=SQUARE.vertices * [2, 0.5, 1]))
    assert dirichlet_energy(np.array(labels), clean(SQUARE), strip) == pytest.approx(expected)


def test_an_isometry_has_smoothness_1_and_a_scattered_map_far_more():
    mesh, order = shuffled(moved(blob()))
    assert dirichlet_energy(order, clean(mesh), clean(blob())) == pytest.approx(1)
    assert dirichlet_energy(np.sort(order), clean(mesh), clean(blob())) > 20


def test_a_part_is_measured_against_what_it_shows_and_its_unmatched_vertices_are_counted():
    view, truth = view_and_truth(blob())
    source, target, rows = clean(view), clean(blob()), np.arange(len(truth))
    half = np.where(view.vertices[:, 0] > 0, truth, UNMATCHED)
    cases = [Case(source, labels, None, GroundTruth(rows, truth), None) for labels in (truth, half)]
    perfect, halved = (score([one]) for one in Protocol("diameter", "geodesic", False).measure(target, cases))
    assert (perfect.coverage, perfect.within_5, perfect.unmatched) == (1, 1, 0)
    assert halved.unmatched == (half == UNMATCHED).mean() == pytest.approx(1 - halved.within_5)
    assert halved.mean_error == pytest.approx(halved.unmatched) and halved.coverage == pytest.approx(0.5, abs=0.15)


def test_a_map_is_not_flipped_by_errors_that_only_look_short_through_the_air():
    sheet = plane(21)
    x, y = (sheet.vertices[:, :2] - sheet.vertices[:, :2].min(axis=0)).T / np.ptp(sheet.vertices[:, 0])
    folded = clean(replace(sheet, vertices=np.column_stack([np.abs(x - 0.5), y, 0.02 * x])))
    start, beside, opposite = (np.hypot(x - at, y).argmin(keepdims=True) for at in (0, 0.2, 1))
    labels, truth, mirrored = start.repeat(len(x)), GroundTruth(start, beside), GroundTruth(start, opposite)
    cases = [Case(folded, labels, None, *truths) for truths in ((truth, mirrored), (mirrored, truth))]
    right, flipped = Protocol("area", "geodesic", False).measure(folded, cases)
    assert (right.flipped, flipped.flipped) == (False, True)
    assert (right.errors[0], flipped.errors[0]) == pytest.approx((0.2, 1), rel=0.01)
