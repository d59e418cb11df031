import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import area_vectors
from meshcorr.geometry.clouds import thinning, triangulate_cloud
from meshcorr.geometry.summary import summarize

TORUS_AREA = 4 * np.pi**2 * 0.4


def torus(count=3000, crowding=1.0):
    """Random points and their normals. A torus has saddles, on which no normal points away from the middle."""
    random = np.random.default_rng(0)
    around, across = 2 * np.pi * random.random(count) ** crowding, 2 * np.pi * random.random(count)
    outward = np.stack([np.cos(around), np.sin(around), np.zeros(count)], axis=1)
    normals = np.cos(across)[:, None] * outward + np.sin(across)[:, None] * [0, 0, 1]
    return outward + 0.4 * normals, normals


def share_facing(points, faces, normals):
    return np.mean(np.einsum("fi,fci->f", area_vectors(points, faces), normals[faces]) > 0)


GIVEN = {
    "none": lambda normals, random: None,
    "true": lambda normals, random: normals,
    "zero": lambda normals, random: 0 * normals,
    "some zero": lambda normals, random: normals * (random.random((len(normals), 1)) < 0.5),
    "some not finite": lambda normals, random: np.where(random.random((len(normals), 1)) < 0.1, np.nan, normals),
    "any length": lambda normals, random: normals * random.uniform(0.01, 50, (len(normals), 1)),
    "any sign": lambda normals, random: normals * random.choice([-1, 1], (len(normals), 1)),
    "towards a scanner": lambda normals, random: normals * np.sign(normals[:, :1]),
    "constant": lambda normals, random: 0 * normals + [0, 0, 1],
}


@pytest.mark.parametrize("given", GIVEN)
def test_a_closed_cloud_gets_a_closed_surface_that_faces_out(given):
    points, normals = torus()
    faces = triangulate_cloud(points, GIVEN[given](normals, np.random.default_rng(1)))
    summary = summarize(Mesh(points, faces))
    assert summary.holes == 0 and summary.components == 1 and summary.unused_vertices < 0.2 * len(points)
    assert summary.area == pytest.approx(TORUS_AREA, rel=0.02) and share_facing(points, faces, normals) > 0.995


def test_outliers_and_duplicates_get_no_triangle():
    points, _ = torus()
    outliers = np.random.default_rng(1).uniform(-4, 4, (150, 3))
    outliers = outliers[np.linalg.norm(outliers, axis=1) > 1.9]
    cloud = np.concatenate([points, points[:500], outliers, np.zeros((4000, 3)), [[1e9, 0, 0]]])
    faces = triangulate_cloud(cloud)
    assert faces.max() < len(points) and summarize(Mesh(cloud, faces)).area == pytest.approx(TORUS_AREA, rel=0.02)


def test_noise_does_not_swell_the_area():
    points, normals = torus(30_000)
    points += np.random.default_rng(1).normal(0, 0.015, points.shape)  # two thirds of their spacing
    faces = triangulate_cloud(points)
    assert summarize(Mesh(points, faces)).area == pytest.approx(TORUS_AREA, rel=0.12)
    assert share_facing(points, faces, normals) > 0.99


def test_uneven_density_leaves_no_hole_and_a_dense_cloud_is_thinned(monkeypatch):
    monkeypatch.setattr(thinning, "MOST_VERTICES", 4000)
    points, _ = torus(10_000, crowding=3)
    summary = summarize(Mesh(points, triangulate_cloud(points)))
    assert summary.area == pytest.approx(TORUS_AREA, rel=0.03) and summary.vertices - summary.unused_vertices < 4400


@pytest.mark.parametrize("side", [1, -1])
def test_one_view_stays_open_and_all_its_components_face_the_camera(side):
    x, y = np.mgrid[-1:1:50j, -1:1:50j].reshape(2, -1)
    x, y = x[x**2 + y**2 < 0.95], y[x**2 + y**2 < 0.95]
    dome = np.stack([x, y, np.sqrt(1 - x**2 - y**2)], axis=1)
    dish = dome[dome[:, 2] > 0.9] * [1, 1, -1] + [2, 0, 1]  # alone, it would be taken to face away
    points = np.concatenate([dome, dish]) * [1, 1, side]
    faces = triangulate_cloud(points)
    summary = summarize(Mesh(points, faces))
    assert (summary.components, summary.holes) == (2, 2) and summary.unused_vertices < 0.02 * len(points)
    assert np.mean(side * area_vectors(points, faces)[:, 2] > 0) > 0.98


def test_the_files_normals_decide_which_way_a_flat_lattice_faces():
    points = np.mgrid[:20, :20, :1].reshape(3, -1).T * 1.0
    for side in (1, -1):
        vectors = area_vectors(points, triangulate_cloud(points, 0 * points + [0, 0, side]))
        assert vectors[:, 2].sum() == pytest.approx(side * 19**2, rel=0.02) and (side * vectors[:, 2] >= 0).all()


def test_units_and_origin_do_not_matter():
    points, _ = torus()
    far = 1000 * points + [4e6, 5e6, 0]
    assert summarize(Mesh(far, triangulate_cloud(far))).area == pytest.approx(1e6 * TORUS_AREA, rel=0.02)


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (np.random.default_rng(0).random((3000, 3)), "do not lie on a surface"),
        (np.arange(500.0)[:, None] * [1, 2, 3], "do not lie on a surface"),
        (np.ones((500, 3)), "only 1 distinct"),
        (np.empty((0, 3)), "only 0 distinct"),
    ],
)
def test_points_that_are_no_surface_are_refused(points, cause):
    with pytest.raises(MeshcorrError, match=cause):
        triangulate_cloud(points)
