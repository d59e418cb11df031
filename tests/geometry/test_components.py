import numpy as np
import pytest

from meshcorr.geometry.components import vertex_components
from meshcorr.geometry.topology import half_edges, label_components


@pytest.mark.parametrize("face_count", [1, 100, 300, 3000])
def test_components_are_those_of_the_edge_graph_and_numbered_alike(face_count):
    faces = np.random.default_rng(0).integers(1000, size=(face_count, 3))
    np.testing.assert_array_equal(vertex_components(faces), label_components(half_edges(faces), faces.max() + 1))
