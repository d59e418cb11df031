"""Distances and polar coordinates against those known on paper."""

from functools import cache

import numpy as np
import pytest

from meshcorr.core.mesh import Mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.curvature import tangent_bases
from meshcorr.geometry.geodesics import Geodesics
from tests.shapes import blob, cylinder, joined, loose_triangle, plane, sphere


def plane_log(origins, ends):
    return ends - origins


def sphere_log(origins, ends):
    cosines = (origins * ends).sum(axis=-1, keepdims=True).clip(-1, 1)
    return (ends - cosines * origins) / np.sinc(np.arccos(cosines) / np.pi)


def cylinder_log(origins, ends):
    turns = np.angle((ends[..., 0] + 1j * ends[..., 1]) / (origins[..., 0] + 1j * origins[..., 1]))
    return turns[..., None] * np.cross([0, 0, 1], origins) + (ends - origins) * [0, 0, 1]


# Each mesh with its exact logarithmic map: the tangent vector that leads from an origin to an end.
KNOWN = {
    "plane": (plane(24), plane_log),
    "sphere": (sphere(1500), sphere_log),
    "cylinder": (cylinder(40, 20), cylinder_log),
}


@cache
def solver(name):
    return Geodesics(clean(KNOWN[name][0]))


@pytest.mark.parametrize("name", KNOWN)
def test_all_pairs_are_within_half_a_percent(name):
    (mesh, log), geodesics = KNOWN[name], solver(name)
    exact = np.linalg.norm(log(mesh.vertices[:, None], mesh.vertices), axis=2) / geodesics.surface.scale
    distances, apart = geodesics.all_pairs(), ~np.eye(len(exact), dtype=bool)
    assert not distances.diagonal().any()
    assert np.abs(distances[apart] / exact[apart] - 1).mean() < 0.005
    assert geodesics.diameter == pytest.approx(exact.max(), rel=0.02)


@pytest.mark.parametrize("radius", [None, 0.12])
@pytest.mark.parametrize("name", KNOWN)
def test_polar_coordinates_match_the_logarithmic_map(name, radius):
    (mesh, log), geodesics = KNOWN[name], solver(name)
    frames = tangent_bases(geodesics.surface.normals)
    discs = geodesics.nearest(24, frames) if radius is None else geodesics.within(radius, 24, frames)
    assert np.array_equal(discs.neighbors[:, 0], np.arange(len(mesh.vertices)))
    vectors = log(mesh.vertices[:, None], mesh.vertices[discs.neighbors]) / geodesics.surface.scale
    present = np.isfinite(discs.distances) & (discs.distances > 0)
    assert present.mean() > 0.7
    assert np.abs(discs.distances[present] / np.linalg.norm(vectors, axis=2)[present] - 1).mean() < 0.005

    exact = np.einsum("vki,vi->vk", vectors, frames[:, 0] + 1j * frames[:, 1])
    offsets = np.exp(1j * (discs.angles - np.angle(exact))) * present
    rotations = offsets.sum(axis=1, keepdims=True)
    assert np.abs(np.angle(offsets / rotations, deg=True))[present].mean() < 2
    assert np.abs(np.angle(rotations, deg=True)).mean() < 2  # angles start from the frame's first axis


def test_nearest_goes_along_the_surface_where_a_straight_line_is_shorter():
    tube = cylinder(30, 10)
    tube.vertices[:, 1] *= 0.02  # flattened, so that its two sides nearly touch
    geodesics = Geodesics(clean(tube))
    expected = np.sort(geodesics.all_pairs(), axis=1)[:, :16]
    assert np.abs(geodesics.nearest(16).distances[:, 1:] / expected[:, 1:] - 1).mean() < 0.005


def test_a_crowded_disc_is_sampled_out_to_its_boundary():
    geodesics, middle = solver("plane"), 12 * 24 + 12
    discs = geodesics.within(0.35, 16, tangent_bases(geodesics.surface.normals))
    assert len(set(discs.neighbors[middle])) == 16
    # Equal areas between one sample and the next.
    np.testing.assert_allclose((discs.distances[middle] / 0.35) ** 2, np.linspace(0, 1, 16), atol=0.05)
    assert np.histogram(discs.angles[middle, 1:], 4, (-np.pi, np.pi))[0].all()


def test_components_are_infinitely_far_apart_and_tiny_ones_are_padded():
    geodesics = Geodesics(clean(joined(loose_triangle(), blob())))
    distances, discs = geodesics.all_pairs(), geodesics.nearest(8)
    assert np.isinf(distances[:3, 3:]).all() and np.isfinite(distances[3:, 3:]).all()
    assert discs.neighbors[1].tolist() == [1, 0, 2, 1, 1, 1, 1, 1]
    assert discs.distances[1] * geodesics.surface.scale == pytest.approx([0, 0.1, 0.02**0.5, *[np.inf] * 5], rel=1e-4)
    assert geodesics.diameter == pytest.approx(distances[3:, 3:].max(), rel=0.01)


@pytest.mark.parametrize("stored", [False, True])
def test_between_picks_entries_of_the_matrix(stored):
    surface = clean(blob())
    distances = Geodesics(surface).all_pairs()
    geodesics = Geodesics(surface, distances.astype(np.float16) if stored else None)
    firsts, seconds = np.random.default_rng(0).integers(len(distances), size=(2, 500))
    np.testing.assert_allclose(geodesics.between(firsts, seconds), distances[firsts, seconds], rtol=0.02)
    assert not geodesics.between(firsts, firsts).any()


@pytest.mark.parametrize("roughness", [0, 0.002])
def test_long_thin_triangles_do_not_shorten_distances(roughness):
    tube = cylinder(200, 12)
    vertices = tube.vertices * [1, 1, 10]
    bumps = np.random.default_rng(0).normal(0, roughness, vertices.shape)
    surface, turns = (
        clean(Mesh(vertices + bumps, tube.faces)),
        np.angle(vertices[:, :2] @ [1, 1j] / (vertices[0, :2] @ [1, 1j])),
    )
    expected = np.hypot(turns * np.hypot(*vertices[0, :2]), vertices[:, 2] - vertices[0, 2])
    found = Geodesics(surface).from_sources(np.array([0]))[0] * surface.scale
    assert found.sum() == pytest.approx(expected.sum(), rel=0.003)


@pytest.mark.parametrize("edges_only", [False, True])
def test_a_march_that_stops_early_finds_the_same_short_distances(edges_only):
    geodesics = Geodesics(clean(blob(count=3000)), edges_only=edges_only)
    distances, random = geodesics.all_pairs(), np.random.default_rng(0)
    firsts, seconds = random.permutation(np.argwhere(distances < 0.15))[:5000].T
    found = geodesics.between(firsts, seconds)
    # The order of a march matters a little, and depends on which sources share it.
    np.testing.assert_allclose(found, distances[firsts, seconds], rtol=1e-3 if edges_only else 0.06)
    assert found.sum() == pytest.approx(distances[firsts, seconds].sum(), rel=1e-3)
    assert (geodesics.least_errors(firsts, seconds) <= 1.0001 * found).all()


def test_distances_on_a_fine_surface_go_by_a_copy_and_stay_true(monkeypatch):
    for name, value in {"MOST_MARCHED_VERTICES": 2000, "_COPY_VERTICES": 1000, "_MARCHED_DISC": 60}.items():
        monkeypatch.setattr(f"meshcorr.geometry.geodesics.{name}", value)
    surface, random = clean(joined(sphere(6000), loose_triangle())), np.random.default_rng(0)
    geodesics, (firsts, seconds) = Geodesics(surface), random.integers(6000, size=(2, 20_000))
    directions = sphere(6000).vertices
    expected = np.arccos((directions[firsts] * directions[seconds]).sum(axis=1).clip(-1, 1)) / surface.scale
    misses = np.abs(geodesics.between(firsts, seconds) - expected)
    assert misses.max() < 0.05 and misses.sum() < 0.01 * expected.sum()  # an edge of the copy is 0.034
    assert misses[expected < 0.05].max() < 5e-4  # the copy alone would miss by ten times that
    assert geodesics.diameter == pytest.approx(np.pi / surface.scale, rel=0.02)  # any march is short at an antipode
    assert len(geodesics._coarse[0].surface.vertices) == 1000
    assert Geodesics(surface, edges_only=True)._coarse is None
    fine = clean(blob(count=4000))
    by_copy = Geodesics(fine).remoteness()
    monkeypatch.undo()
    np.testing.assert_allclose(by_copy, Geodesics(fine).remoteness(), rtol=0.15)
    assert np.corrcoef(by_copy, Geodesics(fine).remoteness())[0, 1] > 0.9
    apart, within = geodesics.between(np.array([0, 6000]), np.array([6001, 6001]))
    assert apart == np.inf and within == pytest.approx(np.linalg.norm(np.subtract(*surface.vertices[6000:6002])))


def test_parts_of_a_fine_surface_that_meet_in_one_vertex_stay_joined(monkeypatch):
    monkeypatch.setattr("meshcorr.geometry.geodesics.MOST_MARCHED_VERTICES", 1000)
    monkeypatch.setattr("meshcorr.geometry.geodesics._COPY_VERTICES", 500)
    monkeypatch.setattr("meshcorr.geometry.geodesics._MARCHED_DISC", 10)
    ball = sphere(800)
    other_faces = np.where(ball.faces == 0, 0, ball.faces + 799)[:, ::-1]
    pair = Mesh(
        np.vstack([ball.vertices, 2 * ball.vertices[0] - ball.vertices[1:]]), np.vstack([ball.faces, other_faces])
    )
    geodesics = Geodesics(clean(pair))
    expected = geodesics.from_sources(np.array([400]))[0, 1200]
    assert geodesics.between(np.array([400]), np.array([1200]))[0] == pytest.approx(expected, rel=0.01)
    assert geodesics.diameter == pytest.approx(2 * np.pi / geodesics.surface.scale, rel=0.05)
