import numpy as np
from trimesh import Trimesh

from meshcorr.synthesize.solids import Grid, Piece, capsule, closing_faces, joined, lump


def as_trimesh(piece):
    return Trimesh(*piece, process=False)


def test_overlapping_balls_become_one_surface_with_the_volume_of_their_union():
    grid = Grid(np.array([-1.0, -1, -1]), np.array([2.0, 1, 1]), 0.06)
    balls = joined([lump((x, 0, 0), (1, 1, 1), fineness=4) for x in (0, 1)])
    union = as_trimesh(grid.surface(grid.inside(balls)))
    assert union.is_watertight and union.euler_number == 2
    np.testing.assert_allclose(union.volume, 8 * np.pi / 3 - 5 * np.pi / 12, rtol=0.02)


def test_a_cut_is_capped_and_the_ball_may_leave_the_grid():
    grid = Grid(np.array([-1.0, -1, 0]), np.ones(3), 0.05)
    solid = np.minimum(grid.inside(lump((0, 0, 0), (1, 1, 1), fineness=4)), grid.within(grid.axes[2]))
    np.testing.assert_allclose(as_trimesh(grid.surface(solid)).volume, 2 * np.pi / 3, rtol=0.02)


def test_faces_without_area_fill_nothing():
    points = np.random.default_rng(0).random((300, 3))
    collapsed = Piece(points, np.arange(300).repeat(3).reshape(-1, 3))
    assert not Grid(np.zeros(3), np.ones(3), 0.1).inside(collapsed).any()


def test_a_capsule_is_a_cylinder_and_a_ball():
    piece = capsule(np.zeros(3), np.array([0, 3.0, 4]), (1, 1), np.eye(3)[0])
    np.testing.assert_allclose(as_trimesh(piece).volume, 5 * np.pi + 4 * np.pi / 3, rtol=0.05)


def test_a_fan_closes_an_opening():
    ball = lump((0, 0, 0), (1, 1, 1))
    vertices, faces = ball.where(ball.vertices[:, 1] > -0.5)[0]
    closed = Trimesh([*vertices, (0, -1, 0)], np.vstack([faces, closing_faces(faces, len(vertices))]), process=False)
    assert closed.is_watertight and closed.is_winding_consistent
