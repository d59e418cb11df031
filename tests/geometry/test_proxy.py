import numpy as np
import pytest

from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import side_lengths
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.components import face_components
from meshcorr.geometry.proxy import make_proxy
from meshcorr.geometry.reconstruction import reconstruct
from meshcorr.geometry.remeshing import remesh
from tests.shapes import blob, joined, loose_triangle, moved, sphere


def uneven():
    surface = clean(blob(0, 3000))
    return Mesh(*remesh(surface, 600, np.random.default_rng(0), np.exp(18 * surface.vertices[:, 0]))[:2])


def overlapping():
    return joined(sphere(300), Mesh(sphere(300).vertices + 0.8, sphere(300).faces))


def test_an_even_mesh_of_the_right_size_stands_for_itself():
    surface = clean(blob(0, 700))
    assert make_proxy(surface, 600) is surface


@pytest.mark.parametrize(
    "make", [lambda: blob(0, 100), lambda: joined(blob(0, 8000), loose_triangle()), uneven, overlapping]
)
def test_any_other_gets_one_even_component_that_lies_on_it(make):
    surface = clean(moved(make()))
    proxy = make_proxy(surface, 600)
    assert len(proxy.vertices) == 600 and not face_components(proxy.faces).any()
    sides = side_lengths(proxy.vertices, proxy.faces)
    assert sides.std() < 0.25 * sides.mean()
    assert ClosestPoints(surface.vertices, surface.faces).find(proxy.into(surface, proxy.vertices))[1].mean() < 0.002


def test_points_on_a_sphere_give_that_sphere():
    points = sphere(6000).vertices
    vertices, faces = reconstruct(points, points * 4 * np.pi / len(points), 0.08)
    np.testing.assert_allclose(np.linalg.norm(vertices, axis=1), 1, atol=0.02)
    assert len(faces) == 2 * len(vertices) - 4
