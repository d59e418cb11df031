import numpy as np
import pytest
import trimesh

from meshcorr.core.errors import MeshcorrError
from meshcorr.synthesize.reduction import reduce_surface


def reduced(mesh, count, spacing=None):
    spacing = np.ones(len(mesh.vertices)) if spacing is None else spacing
    stencil, faces = reduce_surface(np.array(mesh.vertices), np.array(mesh.faces), count, spacing)
    return stencil, trimesh.Trimesh(stencil @ mesh.vertices, faces, process=False)


@pytest.mark.parametrize(
    "mesh", [trimesh.creation.uv_sphere(count=(16, 32)), trimesh.creation.torus(1, 0.4)], ids=["sphere", "torus"]
)
def test_count_genus_and_shape_hold_on_good_triangles(mesh):
    stencil, result = reduced(mesh, 301)
    assert len(np.unique(result.faces)) == len(result.vertices) == 301
    assert result.is_volume and result.euler_number == mesh.euler_number
    assert result.area == pytest.approx(mesh.area, rel=0.03)
    assert np.degrees(result.face_angles.min()) > 25
    np.testing.assert_allclose(stencil.sum(axis=1), 1)
    assert stencil.min() > -1e-9


def test_edge_lengths_follow_the_spacing():
    sphere = trimesh.creation.icosphere(4)
    _, result = reduced(sphere, 400, np.where(sphere.vertices[:, 2] > 0, 1.0, 2.0))
    heights, lengths = result.vertices[result.edges_unique, 2].mean(axis=1), result.edges_unique_length
    assert lengths[heights < -0.3].mean() / lengths[heights > 0.3].mean() == pytest.approx(2, rel=0.2)


@pytest.mark.parametrize(("count", "message"), [(3, "ask for 4 to 64"), (65, "ask for 4 to 64"), (5, "tearing")])
def test_impossible_counts_are_refused(count, message):
    with pytest.raises(MeshcorrError, match=message):
        reduced(trimesh.creation.torus(1, 0.4, 8, 8), count)
