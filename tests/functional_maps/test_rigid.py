from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from meshcorr.functional_maps.rigid import rigid_alignments, stretched, transformed
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.sampling import farthest_points
from tests.shapes import gaps, knobbly, mirrored, moved, sphere

SHAPE = knobbly(0, 600)


def search(source, target, pins=None):
    """The arguments of `stretched` with the best alignment, and the gaps of all."""
    source, target = clean(source), clean(target)
    given = source, target, ClosestPoints(target.vertices, target.faces), farthest_points(source.vertices, 256)[0]
    transforms, left = rigid_alignments(*given, pins)
    return (*given, transforms[:1]), left


@pytest.mark.parametrize("seed", range(3))
def test_a_known_rotation_is_found_between_two_samplings(seed):
    (*_, best), left = search(SHAPE, moved(knobbly(0, 700, sampling=1), seed))
    miss = Rotation.from_matrix(best[0, :3].T) * Rotation.random(rng=seed).inv()
    assert np.degrees(miss.magnitude()) < 1 and np.abs(best[0, 3]).max() < 0.003
    assert left[0] < 0.002 and (np.diff(left) >= 0).all()


def test_a_mirror_image_is_never_reached():
    (*_, best), left = search(SHAPE, mirrored(SHAPE))
    assert np.linalg.det(best[0, :3]) == pytest.approx(1) and left[0] > 0.005


@pytest.mark.parametrize("turn", [(1, 1, 1), (-1, -1, 1), (1, -1, -1), (-1, 1, -1)])
def test_pins_choose_among_the_turns_that_fit_an_ellipsoid(turn):
    source = replace(sphere(600), vertices=sphere(600).vertices * [2, 1.3, 1])
    rows = np.array([50, 300, 550])
    pins = np.column_stack([rows, gaps(source.vertices[rows, None] * turn, source.vertices).argmin(axis=1)])
    (*_, best), _ = search(source, source, pins)
    np.testing.assert_allclose(best[0, :3], np.diag(turn), atol=0.02)


def test_other_proportions_are_recovered():
    given, _ = search(SHAPE, moved(replace(SHAPE, vertices=SHAPE.vertices * [1.15, 1, 0.9])))
    source, target, *_, rigid = given
    before, after = (
        gaps(transformed(source, one, slice(None))[0][0], target.vertices).mean() for one in (rigid, stretched(*given))
    )
    assert before > 0.015 and after < 1e-4
