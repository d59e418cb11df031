from dataclasses import replace

import numpy as np
import pytest

from meshcorr.core.surface import area_vectors
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.components import face_components
from meshcorr.synthesize.depth_views import Camera, Turntable
from tests.shapes import blob, joined, plane, sphere
from tests.views import view_of

UPS = {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1), "-x": (-1, 0, 0), "-y": (0, -1, 0), "-z": (0, 0, -1)}


def shifted(mesh, offset, factor=1):
    return replace(mesh, vertices=factor * mesh.vertices + offset)


@pytest.mark.parametrize("up", UPS)
def test_the_camera_turns_anticlockwise_about_the_up_axis_and_never_mirrors(up):
    first, quarter = (Camera(16, 16, up).axes(degrees) for degrees in (0, 90))
    assert np.allclose(first[1], UPS[up]) and np.allclose(quarter[1], UPS[up])
    assert np.allclose(quarter[2], np.cross(UPS[up], first[2]))
    assert np.linalg.det(first) == pytest.approx(1) and np.linalg.det(quarter) == pytest.approx(1)


@pytest.mark.parametrize("degrees", [0, 36, 200])
def test_a_view_is_a_rigid_copy_of_the_side_that_faces_the_camera(degrees):
    surface, camera = clean(blob()), Camera(30, 40, "z")
    view = Turntable(surface, camera).view(degrees, 0, np.random.default_rng(0))
    seen = view.origins.interpolate(surface.faces, surface.vertices) @ camera.axes(degrees).T
    assert np.ptp(seen - view.vertices, axis=0).max() < 1e-5
    assert (surface.face_vectors[view.origins.faces] @ camera.axes(degrees)[2] > 0).all()
    assert np.allclose(area_vectors(view.vertices, view.faces)[:, 2], view.pixel**2 / 2)
    assert view.vertices[:, 2].max() < 0 and len(np.unique(view.faces)) == len(view.vertices)


@pytest.mark.parametrize(("stretch", "full"), [((1, 3, 1), 1), ((3, 1, 1), 0)])
def test_the_shape_fills_the_image_one_way_and_is_not_clipped(stretch, full):
    surface = clean(shifted(sphere(300), 0, np.array(stretch)))
    view = Turntable(surface, Camera(50, 90, "y")).view(0, 0, np.random.default_rng(0))
    spare = (np.array([50, 90]) - 1) / 2 - np.abs(view.vertices[:, :2] / view.pixel).max(axis=0)
    assert spare.min() > 0.99 and spare[full] < 3.5


def test_no_triangle_spans_a_jump_and_specks_go():
    front, speck = shifted(plane(3), (0.3, 0.3, 1), 0.4), shifted(plane(3), (1.2, 0, 0), 0.09)
    view = view_of(joined(plane(3), front, speck), size=(42, 42))
    assert np.ptp(view.vertices[view.faces, 2], axis=1).max() < 1e-5
    assert len(np.unique(face_components(view.faces))) == 2 and np.ptp(view.vertices[:, 0]) < 1


def test_noise_moves_only_the_depth():
    exact, noisy = (view_of(plane(3), size=(40, 40), noise=noise).vertices for noise in (0, 0.004))
    assert np.array_equal(exact[:, :2], noisy[:, :2])
    assert (noisy - exact)[:, 2].std() == pytest.approx(0.004, rel=0.1)
