from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree

from meshcorr import workflows
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Material, Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.transfer import uv_copy
from meshcorr.transfer.overlay import Overlay
from meshcorr.transfer.uv_copy import UvCopy


def sheet(columns, rows):
    """The unit square, with its own coordinates as UVs."""
    x, y = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1), indexing="ij")
    number = np.arange(x.size).reshape(x.shape)
    a, b, c, d = (part.ravel() for part in (number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]))
    faces = np.concatenate([np.stack([a, b, c], 1), np.stack([a, c, d], 1)])
    vertices = np.stack([x.ravel(), y.ravel(), np.zeros(x.size)], 1)
    return Mesh(vertices, faces, "sheet", vertices[faces][..., :2], (Material("skin"),), np.zeros(len(faces), int))


def cylinder(columns, rows, turn=0.0):
    """One chart, whose left and right borders meet."""
    flat = sheet(columns, rows)
    x, y, _ = flat.vertices[: columns * (rows + 1)].T
    angle = 2 * np.pi * (x + turn)
    return replace(flat, vertices=np.stack([np.cos(angle), np.sin(angle), 4 * y], 1), faces=flat.faces % len(x))


def split_at_seams(mesh):
    corners = np.column_stack([mesh.faces.ravel(), mesh.corner_uvs.reshape(-1, 2)])
    distinct, faces = np.unique(corners, axis=0, return_inverse=True)
    return replace(mesh, vertices=mesh.vertices[distinct[:, 0].astype(int)], faces=faces.reshape(-1, 3))


def nearest(mesh, textured):
    return KDTree(textured.vertices).query(mesh.vertices)[1]


def copied(mesh, textured, matches=None):
    matches = nearest(mesh, textured) if matches is None else matches
    return UvCopy(Overlay(Mesh(mesh.vertices, mesh.faces), textured, PointMap(matches), torch.device("cpu"))).result()


def uv_spans(mesh):
    return np.ptp(mesh.corner_uvs, axis=1).max(axis=1)


@pytest.mark.parametrize("winding", [[1, 2, 0], [2, 1, 0]])
@pytest.mark.parametrize("split", [False, True])
def test_true_permutation_gives_the_exact_uvs(split, winding):
    random = np.random.default_rng(0)
    source = cylinder(8, 5)
    source = replace(source, corner_uvs=random.random(source.corner_uvs.shape))
    vertex_order, face_order = random.permutation(len(source.vertices)), random.permutation(len(source.faces))
    posed = source.vertices[vertex_order] * random.uniform(0.1, 50, (len(vertex_order), 3))
    mesh = Mesh(posed, np.argsort(vertex_order)[source.faces][face_order][:, winding])
    textured = split_at_seams(source) if split else source
    result = copied(mesh, textured, nearest(source, textured)[vertex_order])
    np.testing.assert_array_equal(result.corner_uvs, source.corner_uvs[face_order][:, winding])
    assert result.fingerprint == mesh.fingerprint and result.materials == source.materials


def test_repeated_reversed_and_empty_faces_keep_their_own_uvs():
    source = sheet(3, 3)
    faces = np.concatenate([source.faces, source.faces[:2], source.faces[:, ::-1], [[0, 0, 1]]])
    source = Mesh(source.vertices, faces, corner_uvs=np.random.default_rng(0).random((len(faces), 3, 2)))
    np.testing.assert_array_equal(copied(source, source).corner_uvs, source.corner_uvs)


def test_without_seams_corners_take_the_uvs_of_their_matches():
    mesh, source = sheet(17, 13), sheet(30, 30)
    expected = source.vertices[nearest(mesh, source)][mesh.faces][..., :2]
    np.testing.assert_array_equal(copied(mesh, source).corner_uvs, expected)


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("columns", [9, 23, 70])
def test_no_face_wraps_around_a_cylinder(columns, split):
    source = split_at_seams(cylinder(32, 12)) if split else cylinder(32, 12)
    mesh = cylinder(columns, 15, turn=0.37 / columns)
    result = copied(mesh, source)
    assert np.ptp(result.corner_uvs[..., 0], axis=1).max() <= 1 / columns + 1 / 32
    assert result.corner_uvs.min() >= 0 and result.corner_uvs.max() <= 1
    true_u = mesh.corner_uvs[..., 0] + 0.37 / columns
    errors = np.abs((result.corner_uvs[..., 0] - true_u + 0.5) % 1 - 0.5)
    assert errors[true_u.max(axis=1) < 1].max() <= 0.5 / 32
    assert errors.max() <= 2 / 3 / columns + 0.5 / 32  # a corner is at most that far from its face's middle


def test_no_face_bridges_a_narrow_dart():
    source = sheet(20, 20)
    x, y = source.corner_uvs.transpose(2, 0, 1)
    x += np.sign(x.mean(axis=1, keepdims=True) - 0.5) * 0.01 * np.maximum(y - 0.3, 0)
    u, v = copied(sheet(7, 9), source).corner_uvs.transpose(2, 0, 1)
    beside_dart = u[v.min(axis=1) > 0.35]
    assert len(beside_dart) and ((beside_dart < 0.5).all(axis=1) | (beside_dart > 0.5).all(axis=1)).all()


def test_faces_stay_within_the_material_under_their_middle():
    mesh, source = sheet(5, 7), sheet(20, 21)
    halves = (source.corner_uvs[..., 0].mean(axis=1) > 0.5).astype(int)
    result = copied(mesh, replace(source, materials=(Material("left"), Material("right")), face_materials=halves))
    is_right = mesh.corner_uvs[..., 0].mean(axis=1) > 0.5
    np.testing.assert_array_equal(result.face_materials, is_right)
    u = mesh.corner_uvs[..., 0]
    expected = np.where(is_right[:, None], np.maximum(u, 0.5), np.minimum(u, 0.5))
    np.testing.assert_allclose(result.corner_uvs[..., 0], expected, atol=1e-12)


def test_lone_outliers_are_replaced():
    source = sheet(20, 20)
    source = replace(source, colors=np.column_stack([source.vertices, np.ones(441)]).astype("f4"))
    matches = np.arange(441)
    matches[[66, 300]] = [400, 30]
    result = copied(source, source, matches)
    np.testing.assert_allclose(result.corner_uvs, source.corner_uvs, atol=1e-9)
    np.testing.assert_allclose(result.colors, source.colors, atol=1e-6)


def test_wrongly_matched_region_stretches_no_face():
    source = sheet(20, 20)
    is_wrong = (source.vertices[:, :2] < 0.28).all(axis=1)
    result = copied(source, source, np.where(is_wrong, 440 - np.arange(441), np.arange(441)))
    assert uv_spans(result).max() < 0.11
    untouched = ~is_wrong[source.faces].any(axis=1)
    np.testing.assert_array_equal(result.corner_uvs[untouched], source.corner_uvs[untouched])


def test_match_on_a_nearby_fold_stretches_no_face():
    flat = sheet(40, 40)
    x, y, _ = flat.vertices.T
    folded = replace(flat, vertices=np.stack([np.abs(x - 0.5), y, 0.02 * (x - 0.5)], 1))
    matches = np.arange(len(x))
    matches[10 * 41 + 20] = 30 * 41 + 20
    assert uv_spans(copied(folded, folded, matches)).max() < 0.06


@pytest.mark.parametrize("unmatched", [[7], slice(None)])
def test_unmatched_corners_get_nothing(unmatched):
    source = replace(sheet(4, 4), colors=np.ones((25, 4), "f4"))
    matches = np.arange(25)
    matches[unmatched] = UNMATCHED
    result, is_bare = copied(source, source, matches), (matches[source.faces] < 0).any(axis=1)
    np.testing.assert_array_equal(result.corner_uvs, np.where(is_bare[:, None, None], np.nan, source.corner_uvs))
    np.testing.assert_array_equal(result.face_materials, np.where(is_bare, -1, 0))
    np.testing.assert_array_equal(result.colors[:, 0], matches >= 0)


def test_source_faces_without_uvs_do_not_spoil_their_neighbours():
    mesh, source = sheet(5, 7), sheet(20, 21)
    source.corner_uvs[source.corner_uvs[..., 0].mean(axis=1) > 0.5] = np.nan
    is_missing = np.isnan(copied(mesh, source).corner_uvs).reshape(-1, 6)
    assert (is_missing == (mesh.corner_uvs[..., 0].mean(axis=1) > 0.5)[:, None]).all()


def test_match_to_an_unused_vertex_means_the_nearest_used_one():
    mesh = sheet(4, 4)
    source = replace(mesh, vertices=np.vstack([mesh.vertices, mesh.vertices + 0.01]))
    np.testing.assert_array_equal(copied(mesh, source, np.arange(25, 50)).corner_uvs, mesh.corner_uvs)


@pytest.mark.parametrize(("matches", "cause"), [([0] * 3, "3 rows"), ([0, 1, 2, 4], "vertex 4"), ([0, 1, 2, -2], "-2")])
def test_map_for_other_meshes_is_refused(matches, cause):
    with pytest.raises(MeshcorrError, match=cause):
        workflows.retarget_texture(sheet(1, 1), sheet(1, 1), point_map=PointMap(np.array(matches)))


def test_result_depends_on_neither_batch_size_nor_default_device(monkeypatch):
    mesh, source = cylinder(23, 15, turn=0.01), cylinder(32, 12)
    matches = nearest(mesh, source)
    matches[5] = 200
    expected = copied(mesh, source, matches).corner_uvs
    monkeypatch.setattr(uv_copy, "_FACES_AT_ONCE", 100)
    with torch.device("meta"):  # a tensor made without naming its device now holds no data
        np.testing.assert_array_equal(copied(mesh, source, matches).corner_uvs, expected)
