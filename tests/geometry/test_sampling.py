import numpy as np

from meshcorr.geometry.sampling import farthest_points

POINTS = np.outer([1.0, 10, -4, 3, 8], [1, 0, 0])


def test_each_pick_is_the_farthest_from_those_before():
    picks, nearest = farthest_points(POINTS, 3)
    assert (picks.tolist(), nearest.tolist()) == ([1, 2, 3], [2, 0, 1, 2, 0])


def test_no_more_picks_than_points():
    assert sorted(farthest_points(POINTS, 32)[0]) == [0, 1, 2, 3, 4]
