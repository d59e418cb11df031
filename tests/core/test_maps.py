import numpy as np
import pytest

from meshcorr.core.maps import MeshIdentity, PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.truth import Marks
from meshcorr.geometry.cleaning import clean
from tests.shapes import UNTIDY, blob, gaps, joined, shuffled, untidy


def test_numbering_depends_on_the_triangles_alone():
    posed = blob(1)
    original, same = MeshIdentity.of(blob()), MeshIdentity.of(Mesh(posed.vertices, posed.faces[::-1, [1, 0, 2]]))
    assert same.numbering == original.numbering and same.geometry != original.geometry
    for other in (shuffled(blob())[0], blob(sampling=1)):
        assert MeshIdentity.of(other).numbering != original.numbering


def test_maps_count_the_vertices_that_cleaning_drops():
    mesh = Mesh(np.array([[0, 2, 0], [0, 0, 0], [1, 0, 0], [0, 1, 0.0]]), np.array([[1, 2, 3]]))
    surface = clean(mesh)
    point_map = PointMap.from_labels(np.array([2, UNMATCHED, 0]), mesh, surface, mesh, surface)
    assert point_map.vertices.tolist() == [1, 3, UNMATCHED, 1]
    assert point_map.labels(surface, surface).tolist() == [2, UNMATCHED, 0]


def test_marks_pair_up_despite_repeats_and_gaps():
    source = Marks("labels", np.array([0, 1, 1, 2, 3]), np.array([5, 2, 7, 3, 9]))
    pairs = source.pairs_with(Marks("labels", np.array([10, 11, 12, 13]), np.array([7, 5, 5, 2])))
    assert (pairs.source.tolist(), pairs.target.tolist()) == ([0, 1, 1], [11, 13, 10])


def touching_at_a_seam():
    """A closed part that touches a vertex of a second part, which is cut into its triangles."""
    body = blob(count=12)
    return joined(Mesh(2 * body.vertices[0] - body.vertices, body.faces), untidy(body, "seams"))


@pytest.mark.parametrize("kind", [*UNTIDY, "touching"])
def test_points_on_the_surface_keep_their_place_on_the_files_triangles(kind):
    target = touching_at_a_seam() if kind == "touching" else untidy(blob(count=12), kind)
    source, random = blob(count=200), np.random.default_rng(0)
    surface = clean(target)
    points = FacePoints(random.integers(len(surface.faces), size=200), random.dirichlet([1, 1, 1], 200))
    points.faces[0] = UNMATCHED
    point_map = PointMap.from_points(points, np.ones(200), source, clean(source), target, surface)
    assert point_map.vertices[0] == point_map.points.faces[0] == UNMATCHED
    expected = surface.center + surface.scale * points.interpolate(surface.faces, surface.vertices)[1:]
    np.testing.assert_allclose(point_map.points.interpolate(target.faces, target.vertices)[1:], expected, atol=1e-12)
    corners = target.vertices[target.faces[point_map.points.faces[1:]]]
    nearest = gaps(corners, expected[:, None]).min(axis=1)
    np.testing.assert_allclose(gaps(target.vertices[point_map.vertices[1:]], expected), nearest)
