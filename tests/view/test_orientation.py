from dataclasses import replace

import numpy as np
import pytest

from meshcorr.geometry.cleaning import clean
from meshcorr.view.orientation import broadside, like, turned
from tests.shapes import BLOB_VERTICES, blob, mirrored, moved, plane, twin_blob

SAME = np.arange(BLOB_VERTICES)


def stretched(mesh, factors):
    return replace(mesh, vertices=mesh.vertices * factors)


def test_a_turned_copy_is_turned_back():
    source, target = clean(moved(blob())), clean(blob())
    view = turned(np.eye(3), 30)
    assert source.vertices @ like(source, SAME, target, view).T == pytest.approx(target.vertices @ view.T, abs=1e-6)


def test_a_mirror_image_is_shown_as_one_and_not_from_behind():
    source, target = clean(moved(mirrored(blob()))), clean(blob())
    rotation = like(source, SAME, target, np.eye(3))
    assert source.vertices @ rotation.T == pytest.approx(target.vertices * [-1, 1, 1], abs=1e-6)


def test_another_pose_in_the_same_frame_is_not_tipped():
    assert (like(clean(stretched(blob(1), [1.3, 1, 0.8])), SAME, clean(blob()), np.eye(3)) == np.eye(3)).all()


def test_a_shape_in_any_orientation_shows_its_broad_side():
    surface = clean(moved(stretched(blob(), [1, 6, 3])))
    rotation = broadside(surface)
    width, height, depth = (surface.vertices @ rotation.T).std(axis=0)
    assert width > 1.5 * height > 3 * depth and np.linalg.det(rotation) == pytest.approx(1)


@pytest.mark.parametrize(("factors", "up"), [([1, 2, 5], [0, 1, 0]), ([1, 5, 2], [0, 0, 1]), ([2, 5, 1], [0, 1, 0])])
def test_animals_stand_on_their_feet_and_statues_upright(factors, up):
    assert broadside(clean(stretched(twin_blob()[0], factors)))[1].tolist() == up


@pytest.mark.parametrize("axes", [[0, 1, 2], [0, 2, 1], [2, 0, 1]])
def test_a_sheet_is_not_seen_edge_on(axes):
    surface = clean(replace(plane(6), vertices=plane(6).vertices[:, axes]))
    assert np.ptp(surface.vertices @ broadside(surface)[2]) < 1e-9


@pytest.mark.parametrize("up", [*np.eye(3), *-np.eye(3)])
def test_a_named_axis_is_up(up):
    rotation = broadside(clean(blob()), up)
    assert (rotation[1] == up).all() and np.linalg.det(rotation) == pytest.approx(1)
