import io
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from meshcorr.core.errors import MeshcorrWarning
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Material, Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.core.srgb import to_linear
from meshcorr.formats.export.images import as_png
from meshcorr.geometry import raster
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.transfer import bake
from meshcorr.transfer.bake import Baker
from meshcorr.transfer.overlay import Overlay
from tests.transfer.test_uv_copy import cylinder, sheet, split_at_seams

NOISE = np.random.default_rng(0).integers(256, size=(32, 32, 3))
CHECKS = 255 * (np.indices((128, 128)).sum(axis=0) % 2)


def image(pixels):
    return as_png("image", Image.fromarray(np.asarray(pixels, np.uint8)))


def painted(mesh, wrap="clamp", **maps):
    textures = {slot: image(pixels) for slot, pixels in maps.items()}
    return replace(mesh, materials=(Material("skin", textures=textures, wrap=(wrap, wrap)),))


def closest(mesh, source):
    points, _ = ClosestPoints(source.vertices, source.faces).find(mesh.vertices)
    return PointMap(points.nearest_vertices(source.faces, source.vertices), points=points)


def baker(mesh, source, point_map=None):
    return Baker(Overlay(mesh, source, point_map or closest(mesh, source), torch.device("cpu")))


def baked(mesh, source, size=32, padding=2, point_map=None):
    return baker(mesh, source, point_map).bake(mesh.corner_uvs, size, padding)


def pixels(mesh, slot="base_color", material=0):
    return np.asarray(Image.open(io.BytesIO(mesh.materials[material].textures[slot].data))).astype(int)


def halves(mesh):
    return (mesh.vertices[mesh.faces][..., 0].mean(axis=1) > 0.5).astype(int)


@pytest.mark.parametrize("shift", [0, 3])
def test_the_same_layout_on_other_triangles_gives_the_same_image(shift):
    mesh = replace(sheet(3, 2), corner_uvs=sheet(3, 2).corner_uvs + shift)
    np.testing.assert_array_equal(pixels(baked(mesh, painted(sheet(11, 7), base_color=NOISE))), NOISE)


def test_each_texel_finds_its_side_of_a_seam_inside_one_triangle():
    source = painted(sheet(8, 8), base_color=NOISE)
    source.corner_uvs[..., 0] += np.where(halves(source), -0.5, 0.5)[:, None]
    for textured in (source, split_at_seams(source)):
        np.testing.assert_array_equal(pixels(baked(sheet(1, 1), textured)), np.roll(NOISE, 16, axis=1))


def test_texels_follow_a_curved_surface_across_its_seam():
    ramp = np.arange(256)[None].repeat(2, axis=0)
    found = pixels(baked(cylinder(13, 3, turn=0.25), painted(cylinder(40, 9), roughness=ramp), 64), "roughness")
    assert np.abs(found - np.roll(4 * np.arange(64) + 1.5, -16)).max() < 2


def test_shrinking_averages_colour_in_linear_light_and_data_as_it_is():
    result = baked(sheet(2, 2), painted(sheet(3, 3), base_color=CHECKS, emissive=CHECKS, roughness=CHECKS), 20)
    for slot, expected in {"base_color": 188, "emissive": 188, "roughness": 128}.items():
        assert np.abs(pixels(result, slot) - expected).max() <= 1


def test_shrinking_takes_nothing_from_between_the_charts():
    source = painted(sheet(3, 3), roughness=np.pad(np.full((300, 300), 200), 106))
    source = replace(source, corner_uvs=(106 + 300 * source.corner_uvs) / 512)
    assert np.abs(pixels(baked(sheet(2, 2), source, 16), "roughness") - 200).max() <= 1


@pytest.mark.parametrize(("wrap", "mode"), [("repeat", "wrap"), ("clamp", "edge"), ("mirror", "symmetric")])
def test_the_sources_wrap_mode_is_followed(wrap, mode):
    source = painted(replace(sheet(3, 3), corner_uvs=2 * sheet(3, 3).corner_uvs), wrap, base_color=NOISE)
    np.testing.assert_array_equal(
        pixels(baked(sheet(2, 2), source, 64)), np.pad(NOISE, [(32, 0), (0, 32), (0, 0)], mode)
    )


@pytest.mark.parametrize("padding", [0, 1, 5])
def test_padding_surrounds_the_charts(padding):
    mesh = replace(sheet(2, 2), corner_uvs=0.25 + sheet(2, 2).corner_uvs / 2)
    is_black = pixels(baked(mesh, painted(sheet(3, 3), roughness=[[0]]), padding=padding), "roughness") == 0
    np.testing.assert_array_equal(is_black, np.pad(np.ones((16 + 2 * padding,) * 2, bool), 8 - padding))


def test_materials_keep_their_settings_and_meet_at_the_right_texel():
    packed = {"metallic_roughness": image([[[0, 100, 200]]]), "occlusion": image([[[50, 0, 0]]])}
    steel = Material("steel", (0.5, 0.5, 0.5, 1), packed, metallic=0.5, roughness=0.8, double_sided=False)
    leaf = Material("leaf", textures={"base_color": image([[[0, 255, 0, 60]]])}, roughness=0.4, alpha_mode="mask")
    source = replace(
        sheet(8, 8), materials=(steel, replace(leaf, emissive=(2, 0, 0))), face_materials=halves(sheet(8, 8))
    )
    result = baked(sheet(3, 3), source)
    settings = [(one.name, one.double_sided, one.transparency) for one in result.materials]
    assert settings == [("steel", False, "opaque"), ("leaf", True, "mask")]
    np.testing.assert_array_equal(result.face_materials, halves(result))
    one = result.materials[0]
    for slot, factor, left, right in [
        ("metallic", one.metallic, 100 / 255, 0),
        ("roughness", one.roughness, 80 / 255, 0.4),
        ("occlusion", 1, 50 / 255, 1),
    ]:
        np.testing.assert_allclose(factor * pixels(result, slot)[5] / 255, np.repeat([left, right], 16), atol=0.004)
    assert pixels(result)[5, 15:17].tolist() == [[188, 188, 188, 255], [0, 255, 0, 60]]
    assert (one.emissive * to_linear(pixels(result, "emissive")[5, 15:17] / 255)).round(3).tolist() == [
        [0] * 3,
        [2, 0, 0],
    ]


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        (lambda u, v: (u, v), (0.6, 0.2)),
        (lambda u, v: (v, 1 - u), (0.2, -0.6)),
        (lambda u, v: (1 - u, v), (-0.6, 0.2)),
        (lambda u, v: (v, u), (0.2, 0.6)),
    ],
)
@pytest.mark.parametrize("pose", [np.eye(3), [[0, 0, 2], [2, 0, 0], [0, 2, 0]], np.diag([-1, 1, 1])])
@pytest.mark.parametrize("source_is_mirrored", [False, True])
def test_normals_lean_the_same_way_over_the_surface(layout, expected, pose, source_is_mirrored):
    sign, flat = -1 if source_is_mirrored else 1, sheet(3, 2)
    source = painted(sheet(4, 4), normal=[[np.rint(127.5 * (1 + np.array([0.6 * sign, 0.2, 0.6**0.5])))]])
    source.corner_uvs[..., 0] *= sign
    mesh = replace(
        flat, vertices=flat.vertices @ pose, corner_uvs=np.dstack(layout(*flat.corner_uvs.transpose(2, 0, 1)))
    )
    found = pixels(baked(mesh, source, point_map=closest(flat, source)), "normal") / 127.5 - 1
    assert np.abs(found - [*expected, 0.6**0.5]).max() < 0.012


def test_vertex_colors_are_baked_in_linear_light():
    source = sheet(1, 1)
    source = Mesh(source.vertices, source.faces, colors=np.column_stack([source.vertices, np.ones(4)]).astype("f4"))
    result = baked(sheet(3, 3), source)
    assert result.colors is None
    np.testing.assert_allclose(to_linear(pixels(result)[7, :, 0] / 255), (np.arange(32) + 0.5) / 32, atol=0.005)


def test_a_vertex_takes_the_mean_colour_around_it():
    source = painted(sheet(3, 3), base_color=CHECKS)
    source = replace(source, materials=(replace(source.materials[0], base_color=(1, 0.5, 0, 1)),))
    result = baker(sheet(5, 5), source).vertex_colors()
    assert not result.materials
    np.testing.assert_allclose(to_linear(result.colors), [[0.5, 0.25, 0, 1]] * 36, atol=0.003)


def test_overlapping_uvs_get_an_image_for_each_material_or_a_warning():
    mesh, source = sheet(2, 2), painted(sheet(3, 3), roughness=[[0] * 16 + [255] * 16])
    mesh.corner_uvs[..., 0] = 2 * mesh.corner_uvs[..., 0] - halves(mesh)[:, None]
    with pytest.warns(MeshcorrWarning, match="50% of its UV layout.*--unwrap"):
        baked(mesh, source)
    result = baked(replace(mesh, materials=(Material("a"), Material("b")), face_materials=halves(mesh)), source)
    np.testing.assert_array_equal(result.face_materials, halves(mesh))
    assert [np.median(pixels(result, "roughness", index)) for index in (0, 1)] == [0, 255]


def test_faces_with_an_unmatched_corner_get_no_material():
    mesh, matches = painted(sheet(4, 4), base_color=NOISE, normal=NOISE), np.arange(25)
    matches[7] = UNMATCHED
    result = baked(mesh, mesh, point_map=PointMap(matches))
    np.testing.assert_array_equal(result.face_materials, np.where((mesh.faces == 7).any(axis=1), -1, 0))
    np.testing.assert_array_equal(pixels(result)[:, 20:], NOISE[:, 20:])


def test_result_depends_on_neither_batch_size_nor_default_device(monkeypatch):
    mesh, source = cylinder(7, 3, turn=0.1), painted(cylinder(20, 5), base_color=CHECKS, normal=NOISE)
    expected = baked(mesh, source)
    monkeypatch.setattr(bake, "_TEXELS_AT_ONCE", 300)
    monkeypatch.setattr(raster, "_AT_ONCE", 100)
    with torch.device("meta"):  # a tensor made without naming its device now holds no data
        found = baked(mesh, source)
    for slot in ("base_color", "normal"):
        assert np.abs(pixels(found, slot) - pixels(expected, slot)).max() <= 1
