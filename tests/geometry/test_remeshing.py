from pathlib import Path

import numpy as np
import pytest
import trimesh

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.surface import Surface
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.remeshing import collapsing, decimate, remesh
from meshcorr.geometry.welding import distinct_faces

both = pytest.mark.parametrize("method", [remesh, decimate])
SPHERE = trimesh.creation.icosphere(3)


def as_surface(vertices, faces):
    numbers = np.arange(len(vertices))
    return Surface(
        np.array(vertices, float), np.array(faces), numbers, numbers, np.arange(len(faces)), np.zeros(3), 1.0
    )


def run(method, mesh, count, seed=0, **options):
    surface = as_surface(mesh.vertices, mesh.faces)
    vertices, faces, points = method(surface, count, np.random.default_rng(seed), **options)
    np.testing.assert_allclose(points.interpolate(surface.faces, surface.vertices), vertices, atol=1e-12)
    assert points.barycentric.min() >= 0
    np.testing.assert_array_equal(np.unique(faces), np.arange(len(vertices)))
    return trimesh.Trimesh(vertices, faces, process=False), points


@pytest.mark.parametrize(
    ("mesh", "count"),
    [
        (trimesh.creation.torus(1, 0.4), 300),
        (trimesh.creation.torus(1, 0.4), 2000),
        (trimesh.creation.box(), 800),
        (trimesh.creation.cylinder(1, 10), 800),
    ],
    ids=["fewer", "more", "box", "needles"],
)
def test_count_genus_and_shape_hold_on_good_triangles(mesh, count):
    result, _ = run(remesh, mesh, count)
    assert len(result.vertices) == count
    assert result.is_volume and result.euler_number == mesh.euler_number
    assert result.area == pytest.approx(mesh.area, rel=0.04)
    assert np.degrees(result.face_angles.min()) > 20
    assert result.edges_unique_length.std() < 0.2 * result.edges_unique_length.mean()


def test_an_even_mesh_is_forgotten_even_at_its_own_count():
    result, points = run(remesh, SPHERE, len(SPHERE.vertices))
    # The mean largest weight is 1 at the old vertices, and 0.61 for points that are spread evenly.
    assert points.barycentric.max(axis=1).mean() < 0.7
    assert result.is_volume


@both
def test_the_seed_decides_the_result(method):
    first, again, other = (run(method, SPHERE, 200, seed)[0].vertices for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert np.median(np.linalg.norm(first[:, None] - other, axis=2).min(axis=1)) > 0.03


def test_a_large_mesh_is_decimated_as_well_in_the_order_that_it_is_stored(monkeypatch):
    torus = trimesh.creation.torus(1, 0.4, major_sections=400, minor_sections=200)
    result, _ = run(decimate, torus, 3000)
    monkeypatch.setattr(collapsing, "_MOST_CACHED_VERTICES", np.inf)
    by_cost, _ = run(decimate, torus, 3000)
    assert len(result.vertices) == 3000 and result.is_volume and result.euler_number == 0
    gaps = [ClosestPoints(one.vertices, one.faces).find(torus.vertices)[1].mean() for one in (result, by_cost)]
    assert gaps[0] != gaps[1] and gaps[0] < 1.05 * gaps[1]


def test_vertices_follow_the_density():
    result, _ = run(remesh, SPHERE, 3000, density=np.where(SPHERE.vertices[:, 2] > 0, 30.0, 1.0))
    heights = result.vertices[:, 2]
    assert (heights > 0.3).sum() / (heights < -0.3).sum() == pytest.approx(30, rel=0.2)


@both
def test_points_keep_to_their_own_layer_of_a_tight_roll(method):
    angles, heights = np.mgrid[0 : 4 * np.pi : 80j, 0:2:14j].reshape(2, -1)
    radii = 1 + 1e-4 * angles
    corner = np.arange(80 * 14).reshape(80, 14)[:-1, :-1].reshape(-1, 1)
    faces = np.concatenate([np.add(corner, [0, 14, 15]), np.add(corner, [0, 15, 1])])
    roll = trimesh.Trimesh(np.c_[radii * np.cos(angles), radii * np.sin(angles), heights], faces, process=False)
    result, points = run(method, roll, 400)
    unrolled = points.interpolate(faces, np.c_[angles, heights, 0 * angles])
    flat = trimesh.Trimesh(unrolled, result.faces, process=False)
    assert len(result.vertices) == 400 and result.euler_number == 1
    assert flat.face_normals[:, 2].min() > 0
    assert flat.area == pytest.approx(8 * np.pi, rel=0.005)


@both
def test_components_survive_however_few_vertices_are_asked_for(method):
    triangle = trimesh.Trimesh(np.eye(3), [[0, 1, 2]])
    result, _ = run(method, SPHERE + trimesh.creation.torus(1, 0.4) + triangle, 4)
    assert result.body_count == 3 and result.euler_number == 3
    assert len(result.vertices) < 50


@both
@pytest.mark.parametrize("seed", range(5))
def test_a_non_manifold_tangle_is_worked_through(method, seed):
    random = np.random.default_rng(seed)
    faces = np.array([random.choice(12, 3, replace=False) for _ in range(40)])
    faces = faces[distinct_faces(faces)]
    tangle = trimesh.Trimesh(random.normal(size=(12, 3)), faces, process=False)
    result, _ = run(method, tangle, 600 if method is remesh else 100)
    assert result.area == pytest.approx(tangle.area, rel=0.15)


@pytest.mark.parametrize(("method", "count", "gap"), [(remesh, 5000, 0.015), (decimate, 2500, 0.008)])
def test_a_body_keeps_its_fingers(method, count, gap):
    body = clean(read_mesh(Path(__file__).parents[2] / "sample_data/bodies/body_00.ply"))
    result, _ = run(method, body, count)
    assert len(result.vertices) == count and result.is_volume
    assert ClosestPoints(result.vertices, result.faces).find(body.vertices)[1].max() < gap


def test_impossible_requests_are_refused():
    with pytest.raises(MeshcorrError, match="at least 4"):
        run(decimate, SPHERE, 3)
    with pytest.raises(MeshcorrError, match="positive number"):
        run(remesh, SPHERE, 100, density=SPHERE.vertices[:, 0])
