from dataclasses import replace

import numpy as np
import pytest

from meshcorr.core.mesh import Mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.curvature import tangent_bases
from meshcorr.geometry.spectrum import laplace_spectrum
from tests.shapes import blob, joined, loose_triangle, plane, sphere


def gram(spectrum):
    return spectrum.vectors.T @ (spectrum.masses[:, None] * spectrum.vectors)


@pytest.mark.parametrize("count", [16, 160], ids=["iterative", "dense"])
def test_a_sphere_has_the_spherical_harmonics(count):
    surface = clean(sphere(600))
    spectrum, degrees = laplace_spectrum(surface, count), np.arange(4).repeat([1, 3, 5, 7])
    np.testing.assert_allclose(spectrum.values[:16], 4 * np.pi * degrees * (degrees + 1), rtol=0.03, atol=0.01)
    np.testing.assert_allclose(gram(spectrum), np.eye(count), atol=1e-3)
    # The coordinates are harmonics of degree 1, and their gradients are the tangent axes themselves.
    coefficients = spectrum.vectors[:, 1:4].T @ (spectrum.masses[:, None] * surface.vertices)
    np.testing.assert_allclose(spectrum.vectors[:, 1:4] @ coefficients, surface.vertices, atol=0.003)
    axes = np.concatenate(tangent_bases(surface.normals).transpose(1, 0, 2))
    np.testing.assert_allclose(spectrum.gradients[:, 1:4] @ coefficients, axes, atol=0.04)


def test_a_small_component_takes_no_eigenvector_and_borrows_its_values():
    alone, surface = laplace_spectrum(clean(blob()), 10), clean(joined(loose_triangle(), blob()))
    spectrum = laplace_spectrum(surface, 10)
    np.testing.assert_allclose(spectrum.values, alone.values, rtol=1e-3, atol=0.01)
    nearest = 3 + np.linalg.norm(surface.vertices[3:] - surface.vertices[:3, None], axis=2).argmin(axis=1)
    assert not spectrum.masses[:3].any() and np.array_equal(spectrum.vectors[:3], spectrum.vectors[nearest])


@pytest.mark.parametrize("mesh", [loose_triangle(), sphere(4), sphere(9)])
def test_a_tiny_mesh_gets_zero_vectors_for_those_that_it_lacks(mesh):
    spectrum, count = laplace_spectrum(clean(mesh), 12), len(mesh.vertices)
    assert spectrum.gradients.shape == (2 * count, 12) and np.isfinite(spectrum.gradients).all()
    assert spectrum.values.shape == (12,) and (np.diff(spectrum.values) >= 0).all()
    np.testing.assert_allclose(gram(spectrum), np.diag(np.arange(12) < count), atol=1e-5)


def test_components_are_linked_so_that_heat_passes_between_them():
    ball = sphere(400)
    values = laplace_spectrum(clean(joined(ball, replace(ball, vertices=ball.vertices + 2))), 4).values
    assert values[0] < 1e-3 and 0.3 < values[1] < 0.1 * values[2]


def test_a_sliver_at_the_boundary_keeps_the_gradients_within_range():
    sheet = plane(8)
    tip = sheet.vertices[:2].mean(axis=0) + 1e-9 * np.cross(sheet.vertices[1] - sheet.vertices[0], [0, 0, 1])
    surface = clean(Mesh(np.vstack([sheet.vertices, tip]), np.vstack([sheet.faces, [0, 1, 64]])))
    assert len(surface.vertices) == 65 and np.abs(laplace_spectrum(surface, 128).gradients).max() < 1e7
