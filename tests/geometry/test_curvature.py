import numpy as np
import pytest

from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.curvature import curvature_frames
from tests.shapes import cylinder, moved, plane


@pytest.mark.parametrize("up", [1, -1])
def test_on_a_cylinder_the_first_axis_goes_around_and_the_second_uphill(up):
    tube = cylinder(32, 24)
    frames = curvature_frames(clean(tube), up * tube.vertices[:, 2])
    around = up * np.cross([0, 0, 1], tube.vertices)
    cosines = np.minimum(np.einsum("vi,vi->v", frames[:, 0], around), up * frames[:, 1, 2])
    degrees = np.degrees(np.arccos(cosines))
    assert degrees.mean() < 2 and degrees.max() < 5  # the worst are on the boundaries, where normals are one-sided


def test_frames_are_right_handed_even_without_curvature_or_slope():
    surface = clean(moved(plane(6)))
    frames = curvature_frames(surface, np.zeros(36))
    np.testing.assert_allclose(np.linalg.norm(frames, axis=2), 1)
    np.testing.assert_allclose(np.cross(frames[:, 0], frames[:, 1]), surface.normals, atol=1e-9)
