import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from meshcorr.core.errors import MeshcorrError
from meshcorr.preprocess.shot import shot_descriptors


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def lattice(xs, ys):
    return np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2).T


def hills(x, y):
    slopes = [-0.6 * np.cos(3 * x + 2 * y**2), -0.8 * y * np.cos(3 * x + 2 * y**2), np.ones_like(x)]
    return np.stack([x, y, 0.2 * np.sin(3 * x + 2 * y**2)], axis=1), unit(np.stack(slopes, axis=1))


def scattered_hills():
    return *hills(*np.random.default_rng(0).uniform(-1, 1, (2, 400))), 0.4


def mirrored_hills():
    points, normals = hills(*np.random.default_rng(1).uniform(0, 1, (2, 100)))
    boundary_points, boundary_normals = hills(np.linspace(0, 1, 12), np.zeros(12))
    mirror = [1, -1, 1]
    return (
        np.vstack([points, points * mirror, boundary_points]),
        np.vstack([normals, normals * mirror, boundary_normals]),
        0.3,
    )


def square_grid():
    x, y = lattice(np.arange(11.0), np.arange(11.0))
    return np.stack([x, y, 0 * x], axis=1), np.tile([0.0, 0.0, 1.0], (len(x), 1)), 4.0


def cylinder():
    angle, height = lattice(np.arange(24) * np.pi / 12, np.arange(9) / 4)
    normals = np.stack([np.cos(angle), np.sin(angle), 0 * angle], axis=1)
    return normals + np.outer(height, [0, 0, 1]), normals, 0.75


def line():
    return np.outer(np.arange(12.0), [1, 0, 0]), np.tile([0.0, 0.0, 1.0], (12, 1)), 3.5


def sparse_hills():
    """Most points have fewer than the five neighbours that PCL asks for, and some have none."""
    points, normals, _ = scattered_hills()
    return points, normals, 0.1


def plain_shot(points, normals, radius, bins, weights, center):
    """The method written out for one point in general position."""
    offsets = (points - points[center]) / radius
    distances = np.linalg.norm(offsets, axis=1)
    near = [k for k in np.argsort(distances) if 0 < distances[k] < 1]
    offsets, distances, normals, weights = offsets[near], distances[near], normals[near], weights[near]
    z, _, x = np.linalg.eigh(offsets.T * weights * (1 - distances) @ offsets)[1].T
    middle = slice(len(near) // 2 - 2, len(near) // 2 + 3)
    x, z = (a * np.sign(weights @ np.sign(offsets @ a) or np.sign(offsets[middle] @ a).sum()) for a in (x, z))

    histogram = np.zeros((8, 2, 2, bins + 1))
    for offset, distance, normal, weight in zip(offsets, distances, normals, weights, strict=True):
        azimuth, elevation = np.arctan2(offset @ np.cross(z, x), offset @ x), np.arcsin(offset @ z / distance)
        place = [4 + 4 * azimuth / np.pi, 2 * distance, 1 + 2 * elevation / np.pi, (1 + normal @ z) * bins / 2 + 0.5]
        cell = [int(value) for value in place]
        for dimension, period in enumerate([8, None, None, bins]):
            share = place[dimension] - cell[dimension] - 0.5
            histogram[tuple(cell)] += weight * (1 - abs(share))
            other = cell.copy()
            other[dimension] += 1 if share > 0 else -1
            if period:
                other[dimension] %= period
            if period or other[dimension] in (0, 1):
                histogram[tuple(other)] += weight * abs(share)
    return unit(histogram.ravel())


@pytest.mark.parametrize(("bins", "weighted"), [(10, False), (16, True)])
def test_agrees_with_a_plain_loop(bins, weighted):
    points, normals, radius = scattered_hills()
    weights = np.random.default_rng(2).uniform(0.1, 2, len(points)) if weighted else np.ones(len(points))
    found = shot_descriptors(points, normals, radius, bins, weights=weights if weighted else None)
    expected = np.stack([plain_shot(points, normals, radius, bins, weights, v) for v in range(len(points))])
    assert found.dtype == np.float32
    # A neighbour within rounding of a cell's border may fall on either side.
    assert np.mean(np.abs(found - expected).max(axis=1) < 1e-4) > 0.97


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", [scattered_hills, mirrored_hills, square_grid, cylinder, line, sparse_hills])
def test_ignores_position_size_and_numbering(shape, dtype):
    points, normals, radius = shape()
    rng = np.random.default_rng(3)
    turn, order = Rotation.random(rng=rng), rng.permutation(len(points))
    moved_points, moved_normals = 37 * turn.apply(points + np.array([0.3, -0.2, 0.1])), turn.apply(normals)
    moved = shot_descriptors(moved_points[order].astype(dtype), moved_normals[order].astype(dtype), 37 * radius)
    np.testing.assert_allclose(moved, shot_descriptors(points, normals, radius)[order], atol=1e-3)


def test_a_plane_fills_only_the_level_of_parallel_normals():
    histograms = shot_descriptors(*square_grid()).reshape(-1, 32, 17)
    np.testing.assert_allclose(np.linalg.norm(histograms[..., -1], axis=1), 1, atol=1e-6)


def test_areas_make_up_for_uneven_sampling():
    probes = np.random.default_rng(4).uniform(-0.4, 0.4, (2, 30))

    def describe(crowding, weighted):
        u, v = lattice(np.linspace(-1, 1, 70), np.linspace(-1, 1, 70))
        x, areas = u + crowding * np.sin(5 * u) / 5, 1 + crowding * np.cos(5 * u)
        weights = np.concatenate([np.zeros(30), areas]) if weighted else None
        return shot_descriptors(*hills(*np.hstack([probes, [x, v]])), 0.5, weights=weights)[:30]

    agreement = {flag: np.median((describe(0.7, flag) * describe(-0.7, flag)).sum(axis=1)) for flag in (False, True)}
    assert agreement[True] > 0.95
    assert agreement[False] < 0.8


def test_equal_weights_of_any_size_change_nothing():
    points, normals, radius = scattered_hills()
    weighted = shot_descriptors(points, normals, radius, weights=np.full(len(points), 1e-9))
    np.testing.assert_allclose(weighted, shot_descriptors(points, normals, radius), atol=1e-6)


def test_only_points_without_a_distinct_neighbour_are_zero():
    points = np.array([[0, 0, 0], [0, 0, 0], [1e12, -1e12, 1e12], [5, 0, 0], [5, 0, 0.5], [5, 0, 0.5]])
    for normals in (np.tile([0.0, 0.0, 1.0], (6, 1)), np.zeros((6, 3))):
        lengths = np.linalg.norm(shot_descriptors(points, normals, 1.0), axis=1)
        np.testing.assert_allclose(lengths, [0, 0, 0, 1, 1, 1], atol=1e-6)


def test_no_weight_or_no_points_give_nothing():
    points, normals, radius = line()
    assert not shot_descriptors(points, normals, radius, weights=np.zeros(len(points))).any()
    assert shot_descriptors(points[:0], normals[:0], radius).shape == (0, 544)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"radius": 0.0}, "radius is 0.0"),
        ({"radius": np.nan}, "radius is nan"),
        ({"bins": 0}, "0 bins"),
        ({"points": np.full((12, 3), np.inf)}, "points .* infinity"),
        ({"normals": np.full((12, 3), np.nan)}, "normals .* NaN"),
        ({"normals": np.ones((5, 3))}, r"normals .* expected \(12, 3\)"),
        ({"weights": -np.ones(12)}, "weights .* below 0"),
    ],
)
def test_refuses_bad_input(change, message):
    points, normals, radius = line()
    with pytest.raises(MeshcorrError, match=message):
        shot_descriptors(**{"points": points, "normals": normals, "radius": radius} | change)


def test_a_sample_of_a_fine_surface_gives_nearly_the_same_descriptors(monkeypatch):
    points, normals = hills(*np.random.default_rng(0).uniform(-1, 1, (2, 8000)))
    expected = shot_descriptors(points, normals, 0.4)
    monkeypatch.setattr("meshcorr.preprocess.shot.MOST_NEIGHBORS", 4000)
    assert 0.9 < np.median((shot_descriptors(points, normals, 0.4) * expected).sum(axis=1)) < 0.9999
