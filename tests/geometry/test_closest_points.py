import numpy as np
import pytest
import trimesh

from meshcorr.core.errors import MeshcorrError
from meshcorr.geometry.closest_points import ClosestPoints


@pytest.mark.parametrize("turn_cost", [0, 0.4])
def test_agrees_with_trying_every_triangle(turn_cost):
    random = np.random.default_rng(0)
    triangles = random.normal(size=(300, 1, 3)) + 0.2 * random.normal(size=(300, 3, 3))
    triangles[:10, 0] *= 30
    vertices, faces = triangles.reshape(-1, 3), np.arange(900).reshape(-1, 3)
    points, normals = 1.5 * random.normal(size=(200, 3)), trimesh.unitize(random.normal(size=(200, 3)))
    feet = trimesh.triangles.closest_point(np.tile(triangles, (200, 1, 1)), points.repeat(300, 0)).reshape(200, 300, 3)
    gaps = np.linalg.norm(feet - points[:, None], axis=2)
    turns = np.maximum(0, 0.5 - normals @ trimesh.triangles.normals(triangles)[0].T)
    best = np.hypot(gaps, turn_cost * turns).argmin(axis=1)

    found, distances = ClosestPoints(vertices, faces).find(points, normals, turn_cost)
    np.testing.assert_array_equal(found.faces, best)
    np.testing.assert_allclose(distances, gaps[np.arange(200), best], atol=1e-9)
    np.testing.assert_allclose(found.interpolate(faces, vertices), feet[np.arange(200), best], atol=1e-9)


def test_empty_and_repeated_triangles_count_as_segments_and_points():
    vertices = np.array([[0, 0, 0], [1, 0, 0], [3, 0, 0], [0, 9, 0]])
    faces = np.array([[0, 1, 2]] + 50 * [[3, 3, 3]])
    found, distances = ClosestPoints(vertices, faces).find(np.array([[2, 1, 0], [0, 9, 2]]))
    np.testing.assert_allclose(found.interpolate(faces, vertices), [[2, 0, 0], [0, 9, 0]])
    np.testing.assert_allclose(distances, [1, 2])


def test_no_points_give_no_results_and_bad_input_is_refused():
    search = ClosestPoints(np.eye(3), np.array([[0, 1, 2]]))
    assert search.find(np.empty((0, 3)))[0].barycentric.shape == (0, 3)
    with pytest.raises(MeshcorrError, match="finite"):
        search.find(np.full((1, 3), np.nan))
    with pytest.raises(MeshcorrError, match="at least one triangle"):
        ClosestPoints(np.eye(3), np.empty((0, 3), int))
