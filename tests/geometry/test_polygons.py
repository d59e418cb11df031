import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from meshcorr.core.surface import area_vectors
from meshcorr.geometry.polygons import triangulate, unstrip
from meshcorr.geometry.topology import undirected_edges

# Anticlockwise outlines, and their areas.
OUTLINES = {
    "dart": ([(0, 0), (2, 1), (4, 0), (2, 3)], 4),
    "triangle with a straight corner": ([(0, 0), (1, 0), (2, 0), (0, 2)], 2),
    "triangle with three straight corners": ([(0, 0), (1, 0), (2, 0), (3, 0), (4, 0), (0, 1)], 2),
    "L": ([(0, 0), (1, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 1)], 3),
    "U": ([(0, 0), (1, 0), (2, 0), (3, 0), (3, 1), (3, 2), (2, 2), (2, 1), (1, 1), (1, 2), (0, 2), (0, 1)], 5),
}


@pytest.mark.parametrize("turn", [(0, 0, 0), (np.pi, 0, 0), (0.3, 1.1, -2)])
@pytest.mark.parametrize("name", OUTLINES)
def test_triangles_cover_the_polygon_from_any_first_corner(name, turn):
    outline, area = OUTLINES[name]
    size, rotation = len(outline), Rotation.from_rotvec(turn)
    vertices = rotation.apply(np.pad(np.array(outline, float), ((0, 0), (0, 1))))
    for first in range(size):
        corners = np.roll(np.arange(size), first)
        triangles, _ = triangulate(vertices, corners, np.array([size]))
        areas = area_vectors(vertices, corners[triangles]) @ rotation.apply([0, 0, 1])
        assert len(areas) == size - 2 and areas.min() > 0.1
        assert areas.sum() == pytest.approx(area)
        assert (undirected_edges(triangles)[2] == 1).sum() == size


def test_convex_and_empty_polygons_are_fans_in_the_order_given():
    vertices = np.array([[0.0, 0, 0], [1, 0, 0], [1, 1, 0.2], [0, 1, 0]])
    corners = np.array([0, 1, 2, 3, 0, 1, 2, 2, 2, 2, 2, 3, 2, 1])
    triangles, polygons = triangulate(vertices, corners, np.array([4, 2, 5, 3]))
    assert triangles.tolist() == [[0, 1, 2], [0, 2, 3], [6, 7, 8], [6, 8, 9], [6, 9, 10], [11, 12, 13]]
    assert polygons.tolist() == [0, 0, 2, 2, 2, 3]


def test_tangled_polygons_still_give_n_minus_2_triangles():
    vertices = np.random.default_rng(0).integers(0, 3, (450, 3)).astype(float)
    triangles, polygons = triangulate(vertices, np.arange(450), np.full(50, 9))
    assert len(triangles) == 50 * 7 and (triangles // 9 == polygons[:, None]).all()
    assert len(np.unique(triangles)) == 450


def test_strips_alternate_and_lose_their_joints():
    triangles = unstrip(np.array([0, 1, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9]), np.array([9, 3]))
    assert triangles.tolist() == [[0, 1, 2], [2, 1, 3], [4, 5, 6], [7, 8, 9]]
