import numpy as np

from meshcorr.core.maps import MeshIdentity, PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.core.truth import Marks
from meshcorr.geometry.cleaning import clean
from tests.shapes import blob, shuffled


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
