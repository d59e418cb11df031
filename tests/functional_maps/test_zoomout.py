import numpy as np
import pytest

from meshcorr.functional_maps.samples import Sampler
from meshcorr.functional_maps.zoomout import FunctionalMaps, Matches, functional_maps, matching_costs, zoom_out
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.spectrum import laplace_spectrum
from tests.shapes import knobbly, mirrored, moved, shuffled, with_noise

COUNT, SIZE = 300, 30


def samples_of(mesh):
    """Every vertex, with no descriptor to go by."""
    surface = clean(mesh)
    return Sampler(surface, laplace_spectrum(surface, SIZE), np.zeros((COUNT, 1)), COUNT).everywhere()


@pytest.fixture(scope="module")
def copies():
    """A shape, a moved and shuffled copy, and the copy's vertex for each of the shape's."""
    copy, order = shuffled(moved(knobbly(0, COUNT)))
    return samples_of(knobbly(0, COUNT)), samples_of(copy), np.argsort(order)


def maps_of(source, target, forward, backward, size):
    return functional_maps(
        source, target, Matches(target.functions[forward][None], source.functions[backward][None]), size
    )


def test_the_map_of_an_isometry_is_a_diagonal_of_signs_and_costs_nothing(copies):
    source, target, truth = copies
    maps = maps_of(source, target, truth, np.argsort(truth), SIZE)
    for matrix in maps:
        np.testing.assert_allclose(np.abs(matrix[0]), np.eye(SIZE), atol=0.02)
    costs = matching_costs(source, target, maps)[0]
    np.testing.assert_array_equal(costs.argmin(axis=1), truth)
    np.testing.assert_allclose(costs.min(axis=1), 0, atol=0.01)


def test_a_small_noisy_map_grows_into_the_true_one(copies):
    source, target, truth = copies
    start = maps_of(source, target, with_noise(truth, COUNT, 0.8), with_noise(np.argsort(truth), COUNT, 0.8), 4)
    grown, _ = zoom_out(source, target, start, range(5, SIZE + 1, 2))
    before, after = (np.mean(matching_costs(source, target, one)[0].argmin(axis=1) == truth) for one in (start, grown))
    assert before < 0.5 and after > 0.99


def test_of_several_candidates_the_true_one_is_cheapest(copies):
    source, target, truth = copies
    true = maps_of(source, target, truth, np.argsort(truth), 6)
    signs = np.array([[1, -1, 1, -1, 1, -1], [1] * 6, [1, -1, -1, 1, 1, 1]], np.float32)
    candidates = FunctionalMaps(true.of_target * signs[:, None], true.of_source * signs[:, :, None])
    _, costs = zoom_out(source, target, candidates, (8, 12, 16))
    assert 2 * costs[1] < min(costs[0], costs[2])


def test_a_mirror_image_has_the_same_spectrum_and_is_told_apart_by_its_orientation(copies):
    source, same = copies[0], np.arange(COUNT)
    image = samples_of(mirrored(knobbly(0, COUNT)))
    costs = matching_costs(source, image, maps_of(source, image, same, same, SIZE))[0]
    np.testing.assert_allclose(np.diag(costs), 2 * 1.2, atol=0.02)  # the weight of orientation, times 1 - cos(180°)
