import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.core.maps import PointMap, SoftMap
from meshcorr.core.points import UNMATCHED
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.refine.filters import MapFilter
from tests.shapes import BLOB_VERTICES, blob, joined, loose_triangle, shuffled, true_map, with_noise

pytestmark = pytest.mark.parametrize("method", ["pmf", "bayes"])


def refined(source, target, labels, method):
    return workflows.refine(source, target, PointMap(labels), method=method, device="cpu").vertices


def mean_error(target, labels, truth):
    return np.linalg.norm(target.vertices[labels] - target.vertices[truth], axis=1).mean()


def test_on_one_triangulation_a_noisy_map_becomes_the_true_bijection(method):
    source, truth = shuffled(blob(1))
    labels = refined(source, blob(), with_noise(truth, BLOB_VERTICES), method)
    assert sorted(labels) == list(range(BLOB_VERTICES))
    assert (labels == truth).mean() > 0.97


def test_a_true_map_is_left_alone(method):
    source, truth = shuffled(blob(1))
    assert np.array_equal(refined(source, blob(), truth, method), truth)


@pytest.mark.parametrize("count", [150, BLOB_VERTICES, 400])
def test_between_samplings_the_error_falls_and_no_bijection_is_forced(method, count):
    target, truth = blob(), true_map(count, 1)
    noisy = with_noise(truth, BLOB_VERTICES)
    labels = refined(blob(1, count, sampling=1), target, noisy, method)
    assert labels.min() >= 0 and len(set(labels)) < min(count, BLOB_VERTICES)
    assert mean_error(target, labels, truth) < 0.6 * mean_error(target, noisy, truth)


def test_scattered_gaps_are_filled(method):
    source, truth = shuffled(blob(1))
    with_gaps = np.where(np.arange(BLOB_VERTICES) % 4, truth, UNMATCHED)
    map_filter = MapFilter(Geodesics(clean(blob())), "cpu")
    assert (map_filter.refine(Geodesics(clean(source)), SoftMap.certain(with_gaps), method) == truth).mean() > 0.97


def test_a_component_without_any_match_stays_unmatched(method):
    source, target = (joined(loose_triangle(), blob(pose)) for pose in (1, 0))
    truth = np.array([UNMATCHED] * 3 + list(range(3, 3 + BLOB_VERTICES)))
    assert np.array_equal(refined(source, target, truth, method), truth)


def test_a_collapsed_map_loses_no_vertex(method):
    labels = refined(blob(1, 1000), blob(0, 1000), np.zeros(1000, int), method)
    assert sorted(labels) == list(range(1000))
