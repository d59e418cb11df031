import numpy as np

from meshcorr.geometry.walking import Fans
from tests.shapes import joined, plane

SHEET = plane(8)
GOALS = np.array([[0.9, 0.8, 0.3], [0.45, 0.7, -0.2], [1.5, 0.6, 0]])


def ends(faces, triangles):
    """Of walks from the face at the origin."""
    return Fans.of(faces, triangles).walk(np.zeros(len(GOALS), int), GOALS).mix(triangles)


def test_a_walk_ends_under_its_goal_or_at_the_boundary():
    expected = [[0.9, 0.8, 0], [0.45, 0.7, 0], [1, 0.6, 0]]
    np.testing.assert_allclose(ends(SHEET.faces, SHEET.vertices[SHEET.faces]), expected, atol=1e-12)


def test_a_walk_does_not_jump_to_a_nearer_sheet():
    both = joined(SHEET, SHEET)
    both.vertices[len(SHEET.vertices) :, 2] = 0.3
    np.testing.assert_array_equal(ends(both.faces, both.vertices[both.faces])[:, 2], 0)


def test_a_seam_is_a_wall():
    is_beyond = np.arange(len(SHEET.faces)) // 2 % 7 >= 3  # the columns of squares from the fourth on
    seam = SHEET.vertices[3::8]
    found = ends(SHEET.faces + 100 * is_beyond[:, None], SHEET.vertices[SHEET.faces])
    np.testing.assert_allclose(found[:, 0], np.interp(found[:, 1], seam[:, 1], seam[:, 0]), atol=1e-12)
