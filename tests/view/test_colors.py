import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Material, Texture
from meshcorr.geometry.cleaning import clean
from meshcorr.view.colors import error_colors, position_colors
from meshcorr.view.materials import own_face_groups
from meshcorr.view.painter import front_and_back
from meshcorr.view.picking import matches_of
from meshcorr.view.scene import UNKNOWN, Posed
from tests.shapes import blob, plane, sphere, textured, untidy


def posed(mesh):
    return Posed(mesh, clean(mesh), np.eye(3))


def test_errors_go_from_white_to_black_at_seven_and_a_half_percent():
    exact, half, nearly, full, beyond = error_colors(
        clean(blob()), np.arange(5), np.array([0, 0.0375, 0.07, 0.075, 1])
    )[:5]
    assert exact == pytest.approx(1) and half[0] == 1 and half[2] == 0
    assert nearly[0] > 0.15 and full.max() < 0.05 and (full == beyond).all()


def test_skipped_vertices_take_their_neighbours_error_and_distant_ones_are_unknown():
    surface = clean(plane(12))
    colors = error_colors(surface, np.array([0, 0]), np.array([0.01, 0.03]))
    neighbours = np.unique(surface.faces[(surface.faces == 0).any(axis=1)])
    assert np.allclose(colors[neighbours], error_colors(surface, np.array([0]), np.array([0.02]))[0], atol=0.02)
    assert tuple(colors[-1]) == UNKNOWN


def test_places_get_distinct_colours_even_on_a_sheet():
    vertices = plane(8).vertices
    colors = position_colors(np.vstack([vertices, [np.nan] * 3]), vertices)
    assert len(np.unique(colors.round(2), axis=0)) == len(colors) and tuple(colors[-1]) == UNKNOWN


def test_each_corner_keeps_its_uv_where_faces_are_wound_anew():
    mesh = textured(untidy(blob(), "inward"))
    (group,) = own_face_groups(posed(replace(mesh, corner_uvs=mesh.vertices[mesh.faces, :2])))
    assert (group.faces == blob().faces).all() and (group.corner_uvs == mesh.vertices[group.faces, :2]).all()


def test_every_face_gets_its_own_material():
    mesh = textured(blob())
    mesh.corner_uvs[:3], mesh.face_materials[3:10], mesh.face_materials[10:12] = np.nan, 1, -1
    face_groups = own_face_groups(posed(replace(mesh, materials=(*mesh.materials, Material("paint", (0, 0, 1, 1))))))
    bare, mapped, unmapped, painted = face_groups
    assert [len(group.faces) for group in face_groups] == [2, len(mesh.faces) - 12, 3, 7]
    assert mapped.image[0, 0].tolist() == [255, 0, 0] and bare.image is unmapped.image is None
    assert painted.colors[0] == pytest.approx([0, 0, 1])


def test_a_damaged_image_is_named():
    broken = Material("skin", textures={"base_color": Texture("skin.png", b"\x89PNG")})
    with pytest.raises(MeshcorrError, match=r"skin\.png: cannot be read"):
        own_face_groups(posed(replace(textured(blob()), materials=(broken,))))


def test_the_painter_hides_the_far_side_and_then_shows_it():
    ball = sphere(200)
    colors = np.where(ball.vertices[:, 2:] > 0, [1.0, 0, 0], [0, 0, 1.0])
    image = np.asarray(Image.open(io.BytesIO(front_and_back(posed(ball), colors))))
    height, width, _ = image.shape
    front, back = image[height // 2, [width // 4, 3 * width // 4]]
    assert front[0] > 150 and front[2] == 0 and back[2] > 150 and back[0] == 0 and (image[0, 0] == 255).all()


def test_a_pick_on_any_mesh_finds_the_others():
    target = np.eye(3)
    places = [np.vstack([target[[2, 0]], [np.nan] * 3]), target[[1, 2, 2, 0]] + 0.01, target]
    assert matches_of(places, 0, 1) == {0: 1, 1: 3, 2: 0}
    assert matches_of(places, 1, 2) == {0: 0, 1: 2, 2: 2}
    assert matches_of(places, 2, 0) == {0: 1, 1: 3, 2: 0}
    assert matches_of(places, 0, 2) == {0: 2}
