"""Maps in which half of the mesh has no counterpart, through every command that takes a map."""

from dataclasses import replace

import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.core.maps import MeshIdentity, PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.formats.maps.files import read_map, write_map
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.view.materials import own_face_groups
from meshcorr.view.scene import UNKNOWN, Posed
from tests.shapes import blob, textured

MESH, OTHER = blob(1), blob(0)
IS_MATCHED = MESH.vertices[:, 0] > 0
IS_MAPPED = IS_MATCHED[MESH.faces].all(axis=1)
LABELS = np.where(IS_MATCHED, np.arange(len(IS_MATCHED)), UNMATCHED)
EXACT = PointMap(LABELS, MeshIdentity.of(MESH), MeshIdentity.of(OTHER), FacePoints.at_vertices(OTHER.faces, LABELS))
GREEN = replace(OTHER, colors=np.tile(np.float32([0, 1, 0, 1]), (len(LABELS), 1)))
ONE_LINE = rf"{(~IS_MATCHED).sum()} vertices have no match \({(~IS_MATCHED).mean():.1%} of"


@pytest.mark.parametrize("suffix", [".txt", ".npy", ".mat", ".h5"])
def test_every_map_format_keeps_them(tmp_path, suffix):
    write_map(EXACT, tmp_path / f"map{suffix}")
    np.testing.assert_array_equal(read_map(tmp_path / f"map{suffix}", MESH, OTHER).vertices, LABELS)


def test_a_row_is_unmatched_if_its_face_alone_says_so(tmp_path):
    weights = np.where(IS_MATCHED[:, None], EXACT.points.barycentric, np.nan)
    write_map(
        replace(EXACT, vertices=LABELS.clip(0), points=EXACT.points._replace(barycentric=weights)), tmp_path / "a.h5"
    )
    found = read_map(tmp_path / "a.h5", MESH, OTHER)
    assert (found.vertices == LABELS).all() and np.isfinite(found.points.barycentric).all()


@pytest.mark.parametrize("method", ["pmf", "bayes"])
def test_refining_does_not_spread_the_map_over_them(method):
    refined = workflows.refine(MESH, OTHER, PointMap(LABELS), method=method).vertices
    np.testing.assert_array_equal(refined != UNMATCHED, IS_MATCHED)
    assert np.mean(refined[IS_MATCHED] == LABELS[IS_MATCHED]) > 0.9


@pytest.mark.parametrize("suffix", [".obj", ".glb"])
@pytest.mark.parametrize(
    ("source", "options"),
    [
        (textured(OTHER), {"mode": "copy"}),
        (textured(OTHER), {"mode": "bake", "size": 128}),
        (GREEN, {"vertex_colors": True}),
    ],
    ids=["copy", "bake", "vertex colours"],
)
def test_their_faces_have_a_material_of_their_own(tmp_path, source, options, suffix):
    with pytest.warns(MeshcorrWarning, match=ONE_LINE):
        workflows.retarget_texture(MESH, source, tmp_path / f"out{suffix}", point_map=EXACT, **options)
    result = read_mesh(tmp_path / f"out{suffix}")
    (number,) = [number for number, material in enumerate(result.materials) if material.name == "unmatched"]
    assert not result.materials[number].textures and result.materials[number].base_color == (0, 0, 0, 1)
    np.testing.assert_array_equal(result.face_materials == number, (result.vertices[result.faces, 0] <= 0).any(axis=1))
    face_groups = own_face_groups(Posed(result, clean(result), np.eye(3)))
    assert sum(len(group.faces) for group in face_groups if np.allclose(group.colors, UNKNOWN)) == (~IS_MAPPED).sum()


@pytest.mark.parametrize("command", ["retarget", "transfer"])
def test_in_a_ply_they_are_transparent_and_no_colour_crosses_the_border(tmp_path, command):
    with pytest.warns(MeshcorrWarning, match=ONE_LINE):
        if command == "retarget":
            workflows.retarget_texture(MESH, GREEN, tmp_path / "out.ply", point_map=EXACT)
        else:
            workflows.transfer(MESH, OTHER, GREEN, tmp_path / "out.ply", point_map=EXACT)
    result = read_mesh(tmp_path / "out.ply")
    np.testing.assert_array_equal(result.colors, GREEN.colors * IS_MATCHED[:, None])
    np.testing.assert_array_equal(result.attributes["matched"][:, 0], IS_MATCHED)


@pytest.mark.parametrize("point_map", [EXACT, PointMap(LABELS)], ids=["exact", "rounded"])
def test_landmarks_on_the_unmatched_half_get_no_position(point_map):
    is_inner = np.isin(np.arange(len(LABELS)), MESH.faces[IS_MAPPED])
    rows = np.flatnonzero(is_inner | ~IS_MATCHED)
    with pytest.warns(MeshcorrWarning, match="left without a position"):
        (found,) = workflows.transfer(MESH, OTHER, OTHER.vertices[rows], kind="landmarks", point_map=point_map)
    np.testing.assert_array_equal(found.is_placed, IS_MATCHED[rows])
    np.testing.assert_allclose(found.positions[found.is_placed], MESH.vertices[is_inner], atol=1e-4)


def test_landmarks_are_found_when_the_target_is_a_small_part():
    used, faces = np.unique(OTHER.faces[(OTHER.vertices[OTHER.faces, 0] > 0.7).all(axis=1)], return_inverse=True)
    part, labels = Mesh(OTHER.vertices[used], faces.reshape(-1, 3)), np.full(len(LABELS), UNMATCHED)
    labels[used] = np.arange(len(used))
    (found,) = workflows.transfer(MESH, part, part.vertices[::2], point_map=PointMap(labels))
    np.testing.assert_allclose(found.positions, MESH.vertices[used[::2]], atol=1e-4)


def test_scale_is_an_option_of_matching():
    with pytest.raises(MeshcorrError, match="not both"):
        workflows.transfer(MESH, OTHER, GREEN, point_map=EXACT, scale=2)
    with pytest.raises(MeshcorrError, match="--scale must be above 0"):  # though the two have the same triangles
        workflows.retarget_texture(MESH, GREEN, scale=-1)
