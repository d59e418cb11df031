from dataclasses import replace

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.extent import guessed_share, is_cut_from, labelled_share, widest_opening
from meshcorr.geometry.proxy import make_proxy
from tests.shapes import joined, part_of, sphere

BALL = sphere(3000)
WHOLE = clean(BALL)


def cap(height):
    return part_of(BALL, BALL.vertices[:, 2] > height)


def test_a_closed_surface_is_guessed_whole_and_a_hemisphere_half():
    assert guessed_share(WHOLE) == 1
    assert guessed_share(clean(cap(0)[0])) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("height", [0.6, 0, -0.5])
def test_the_labels_give_a_parts_share_despite_noise_and_outliers(height):
    (part, used), random = cap(height), np.random.default_rng(0)
    images = random.normal(WHOLE.vertices[used], 0.004)
    is_wrong = random.random(len(used)) < 0.2
    images[is_wrong] = random.choice(WHOLE.vertices, is_wrong.sum())
    share = labelled_share(clean(part), images, np.where(is_wrong, 0.1, 1))
    assert share == pytest.approx((1 - height) / 2, rel=0.12)


def test_a_small_hole_leaves_a_shape_whole():
    part, used = cap(-0.95)
    assert labelled_share(clean(part), WHOLE.vertices[used], np.ones(len(used))) == 1


def test_a_stated_scale_gives_the_wholes_units_to_the_surface_and_its_proxy():
    top, bottom = cap(0.5)[0], part_of(BALL, BALL.vertices[:, 2] < -0.7)[0]
    surface = clean(replace(joined(top, bottom), scale=WHOLE.scale))
    assert surface.area == pytest.approx(0.4, abs=0.03)
    proxy = make_proxy(surface, 600)
    assert proxy.scale == WHOLE.scale and len(proxy.vertices) == int(600 * surface.area)
    np.testing.assert_allclose(np.linalg.norm(proxy.center + proxy.scale * proxy.vertices, axis=1), 1, atol=0.01)


def test_a_scale_in_other_units_is_refused():
    with pytest.raises(MeshcorrError, match=r"own units; its own is 3\.5"):
        clean(replace(BALL, scale=WHOLE.scale / 1000))


def test_the_widest_opening_is_that_of_one_boundary():
    assert widest_opening(WHOLE) == 0
    assert widest_opening(clean(cap(0)[0])) == pytest.approx(0.5, abs=0.03)
    belt = clean(part_of(BALL, np.abs(BALL.vertices[:, 2]) < 0.8)[0])  # whose two openings cancel in its normals
    assert widest_opening(belt) == pytest.approx(0.36 / 3.2, abs=0.025)


def test_a_cut_is_neither_a_small_hole_nor_an_opening_that_both_shapes_have():
    holed, cut, cut_further = (clean(cap(height)[0]) for height in (-0.99, -0.2, 0))
    assert is_cut_from(cut, WHOLE) and is_cut_from(cut, holed) and not is_cut_from(WHOLE, cut)
    assert widest_opening(holed) > 0 and not is_cut_from(holed, WHOLE) and not is_cut_from(cut_further, cut)
