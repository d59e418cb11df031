import numpy as np
import pytest

from meshcorr.core.mesh import Mesh
from meshcorr.synthesize.collisions import buried, deepest_overlap
from tests.shapes import joined, sphere


@pytest.mark.parametrize("direction", [(1, 0, 0), (0.0, 0.6, 0.8), (0.6, 0, -0.8)])
def test_the_caps_of_two_overlapping_balls_are_buried(direction):
    ball, shift = sphere(2000), 1.6 * np.array(direction)
    both = joined(ball, Mesh(ball.vertices + shift, ball.faces))
    to_other = np.linalg.norm(np.vstack([ball.vertices - shift, ball.vertices + shift]), axis=1)
    is_clear = np.abs(to_other - 1) > 0.01
    assert np.array_equal(buried(both.vertices, both.faces)[is_clear], (to_other < 1)[is_clear])
    assert deepest_overlap(both.vertices, both.faces) == pytest.approx(np.hypot(0.6, 0.2), abs=0.05)


def test_a_surface_that_only_comes_near_itself_has_no_overlap():
    ball = sphere(500)
    both = joined(ball, Mesh(ball.vertices + np.array([0.01, 0, 2.02]), ball.faces))
    assert deepest_overlap(both.vertices, both.faces) == 0
