import numpy as np
import pytest
from scipy.sparse import eye_array
from scipy.spatial.transform import Rotation

from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.deformation import Deformer
from tests.shapes import blob, gaps, joined, loose_triangle, plane


def deformed(surface, rows, targets, stiffness, steps):
    deformer, pulls = Deformer(surface), eye_array(len(surface.vertices), format="csr")[rows]
    problem = pulls, targets, np.full(len(rows), 1 / len(rows)), stiffness
    start = deformer.membrane(*problem)
    return start, deformer.deform(start, *problem, steps)


@pytest.mark.parametrize("mesh", [blob(), plane(12)], ids=["closed", "flat"])
def test_a_similarity_is_recovered_from_every_fifth_vertex(mesh):
    surface, rows = clean(mesh), np.arange(0, len(mesh.vertices), 5)
    expected = 1.2 * Rotation.from_rotvec([2, 1, -1.5]).apply(surface.vertices) + [1, 2, 3]
    start, found = deformed(surface, rows, expected[rows], 0.04, 30)
    assert gaps(found, expected).max() < 1e-3 < gaps(start, expected).mean()


def test_noise_on_the_targets_of_a_bend_is_averaged_out():
    surface = clean(blob(count=600))
    expected = Rotation.from_rotvec(surface.vertices[:, :1] * [1, 0, 1]).apply(surface.vertices)
    noisy = expected + np.random.default_rng(0).normal(0, 0.02, expected.shape)
    _, found = deformed(surface, np.arange(600), noisy, 0.06, 8)
    assert gaps(found, expected).mean() < 0.3 * gaps(noisy, expected).mean()


def test_a_component_that_nothing_pulls_on_stays_where_it_is():
    surface, rows = clean(joined(loose_triangle(), blob())), np.arange(3, 243)
    _, found = deformed(surface, rows, surface.vertices[rows] + 1, 0.04, 3)
    assert gaps(found[:3], surface.vertices[:3]).max() < 0.02
