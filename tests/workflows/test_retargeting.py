from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PIL import Image

from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.formats.meshes import read_mesh
from meshcorr.workflows import match, retarget_texture
from tests.shapes import BLOB_VERTICES, blob, gaps, moved, save, save_numbers, shuffled, textured, untidy
from tests.transfer.test_bake import NOISE, closest, image, painted, pixels
from tests.transfer.test_uv_copy import cylinder, sheet

SKIN = textured(blob())
copied = partial(retarget_texture, mode="copy")


@pytest.mark.parametrize("output", ["out.obj", "out.glb"])
@pytest.mark.parametrize("matching", ["faces", "map", "model"])
def test_uvs_and_image_arrive_and_the_vertices_stay(matching, output, blob_model, tmp_path, run):
    mesh, order = (blob(7), []) if matching == "faces" else shuffled(blob(7))
    options = {"faces": [], "map": ["--map", save_numbers(order, tmp_path / "m.txt")], "model": ["--model", blob_model]}
    bare, source = save(mesh, tmp_path / "bare.off"), save(SKIN, tmp_path / "source/skin.obj")
    run("retarget-texture", bare, "--from", source, "-o", output, *options[matching])
    result = read_mesh(output)
    assert len(result.vertices) == (BLOB_VERTICES if output == "out.obj" else 3 * len(mesh.faces))
    np.testing.assert_allclose(result.vertices[:BLOB_VERTICES], mesh.vertices, atol=1e-6)
    np.testing.assert_allclose(result.vertices[result.faces], mesh.vertices[mesh.faces], atol=1e-6)
    np.testing.assert_allclose(result.corner_uvs, SKIN.corner_uvs, atol=1e-5)
    assert result.materials[0].textures["base_color"].data == SKIN.materials[0].textures["base_color"].data


@pytest.mark.parametrize("kind", ["split at its seams", "another body"])
def test_the_textured_mesh_need_not_be_numbered_as_the_reference(kind, blob_model, tmp_path):
    source = shuffled(moved(textured(blob(6))))[0] if kind == "another body" else save(SKIN, tmp_path / "skin.glb")
    result = retarget_texture(shuffled(blob(7), seed=1)[0], source, model=blob_model, mode="copy")
    np.testing.assert_allclose(result.corner_uvs, SKIN.corner_uvs, atol=1e-5)


@pytest.mark.parametrize("kind", ["mixed winding", "seams"])
def test_uvs_come_from_between_the_vertices_with_a_model_or_an_hdf5_map(kind, diffusion_model, tmp_path):
    source, mesh = textured(untidy(blob(6, 260, sampling=2), kind)), blob(7, 280, sampling=1)
    source = replace(source, corner_uvs=source.vertices[source.faces][..., :2])
    (point_map,) = match(mesh, source, tmp_path / "m.h5", model=diffusion_model)
    match(mesh, source, tmp_path / "m.txt", model=diffusion_model)
    between = point_map.points.interpolate(source.faces, source.vertices)[mesh.faces][..., :2]
    for options in ({"model": diffusion_model}, {"point_map": tmp_path / "m.h5"}):
        assert np.quantile(gaps(copied(mesh, source, **options).corner_uvs, between), 0.9) < 1e-5
    assert np.median(gaps(copied(mesh, source, point_map=tmp_path / "m.txt").corner_uvs, between)) > 0.02


def test_mistakes(tmp_path, refused):
    bare, skin = save(blob(7), tmp_path / "bare.ply"), save(SKIN, tmp_path / "skin.obj")
    other = save(shuffled(blob(7))[0], tmp_path / "other.ply")
    assert "not both" in refused(
        "retarget-texture", other, "--from", skin, "-o", "o.obj", "--map", "m", "--mirror", "yes"
    )
    assert "bare.ply: has no UVs" in refused("retarget-texture", skin, "--from", bare, "-o", "out.obj")
    assert ".obj or .glb" in refused("retarget-texture", bare, "--from", skin, "-o", "out.stl")
    short = save_numbers([0, 1], tmp_path / "short.txt")
    assert "short.txt: has 2 rows" in refused("retarget-texture", bare, "--from", skin, "-o", "out.obj", "--map", short)
    skin = skin.rename("renamed.obj")  # its library is still skin.mtl, which skin.obj would write
    assert "skin.mtl: is one of the inputs" in refused(
        "retarget-texture", bare, "--from", skin, "-o", "skin.obj", "--overwrite"
    )
    (tmp_path / "skin.mtl").unlink()
    assert "skin.mtl not found" in refused("retarget-texture", bare, "--from", skin, "-o", "out.obj")


def without_uvs(mesh):
    return replace(mesh, corner_uvs=None, materials=(), face_materials=None)


@pytest.mark.parametrize(
    ("mesh", "source", "bakes"),
    [
        (without_uvs(sheet(5, 7)), sheet(9, 9), False),
        (sheet(5, 7), sheet(9, 9), True),
        (without_uvs(cylinder(9, 4, turn=0.05)), cylinder(16, 5), True),
    ],
)
def test_auto_bakes_for_own_uvs_or_for_seams(mesh, source, bakes):
    result = retarget_texture(mesh, painted(source, base_color=NOISE), point_map=closest(mesh, source), size=64)
    assert len(pixels(result)) == (64 if bakes else 32) and result.fingerprint == mesh.fingerprint
    assert mesh.corner_uvs is None or np.array_equal(result.corner_uvs, mesh.corner_uvs)


@pytest.mark.parametrize("mode", ["copy", "bake"])
def test_quads_stay_quads_in_obj(mode, tmp_path):
    tube, source = cylinder(23, 9, turn=0.02), painted(cylinder(32, 12), base_color=NOISE)
    x, y, z = tube.vertices.T
    quads = np.column_stack([tube.faces[: 23 * 9], tube.faces[23 * 9 :, 2]])
    bulged = np.stack([x * np.sin(0.5 + z / 2), y * np.sin(0.5 + z / 2), z / 2], axis=1)
    lines = ["v {} {} {}".format(*row) for row in bulged] + ["f {} {} {} {}".format(*row) for row in quads + 1]
    (tmp_path / "quads.obj").write_text("\n".join(lines))
    result = retarget_texture(
        tmp_path / "quads.obj", source, tmp_path / "out.obj", mode=mode, point_map=closest(tube, source)
    )
    written = [line.split()[1:] for line in (tmp_path / "out.obj").read_text().splitlines() if line.startswith("f ")]
    assert [[int(corner.split("/")[0]) - 1 for corner in face] for face in written] == quads.tolist()
    np.testing.assert_array_equal(read_mesh(tmp_path / "out.obj").corner_uvs, result.corner_uvs)
    assert 0 < np.ptp(result.corner_uvs, axis=1).min() < np.ptp(result.corner_uvs, axis=1).max() < 0.25


def test_texture_pattern_and_vertex_colors(tmp_path, run, refused):
    save(blob(7), tmp_path / "bare.ply"), save(blob(), tmp_path / "plain.ply")
    save(replace(SKIN, materials=(), face_materials=None), tmp_path / "mapped.obj")
    (tmp_path / "noise.png").write_bytes(image(NOISE).data)
    (tmp_path / "green.png").write_bytes(image([[[0, 200, 0]]]).data)
    mapped, plain = (["retarget-texture", "bare.ply", "--from", name, "-o"] for name in ("mapped.obj", "plain.ply"))
    run(*mapped, "a.glb", "--texture", "noise.png")
    np.testing.assert_array_equal(pixels(read_mesh("a.glb")), NOISE)
    run(*mapped, "b.ply", "--texture", "green.png")
    np.testing.assert_allclose(255 * read_mesh("b.ply").colors, [[0, 200, 0, 255]] * BLOB_VERTICES, atol=0.01)
    run(*plain, "c.obj", "--pattern", "colors")
    assert np.corrcoef(read_mesh("c.obj").colors[:, 1], blob().vertices[:, 1])[0, 1] > 0.999
    run(*plain, "d.obj", "--pattern", "checker")
    assert pixels(read_mesh("d.obj")).std() > 30

    assert "absent.png: no such file" in refused(*mapped, "e.glb", "--texture", "absent.png")
    assert "plain.ply: cannot be read as an image" in refused(*mapped, "e.glb", "--texture", "plain.ply")
    assert "has no UVs to place" in refused(*plain, "e.glb", "--texture", "noise.png")
    assert "--texture" in refused(*mapped, "e.glb", "--mode", "bake")
    assert "drop --size" in refused(*mapped, "e.glb", "--mode", "copy", "--size", "64")
    assert "need no image" in refused(*mapped, "e.ply", "--mode", "bake")
    (tmp_path / "noise.png").rename("e_0_base_color.png")
    assert "one of the inputs" in refused(*mapped, "e.obj", "--texture", "e_0_base_color.png", "--overwrite")


def test_obj_gets_opacity_from_both_its_factor_and_its_map(tmp_path):
    source = painted(sheet(2, 2), base_color=NOISE, opacity=np.full((4, 4), 128))
    source = replace(source, materials=(replace(source.materials[0], base_color=(1, 1, 1, 0.5)),))
    retarget_texture(sheet(2, 2), source, tmp_path / "out.obj", size=16)
    assert pixels(read_mesh(tmp_path / "out.obj"))[8, 8, 3] == 64


def test_an_image_of_floats_is_not_baked_as_black(tmp_path):
    Image.new("F", (4, 4), 0.5).save(tmp_path / "floats.tif")
    with pytest.raises(MeshcorrError, match="32 bits"):
        retarget_texture(sheet(2, 2), sheet(2, 2), texture=tmp_path / "floats.tif", size=16)


def test_a_height_map_is_not_taken_for_normals():
    source = painted(sheet(2, 2), base_color=NOISE, normal=NOISE[..., 0])
    with pytest.warns(MeshcorrWarning, match="heights"):
        assert list(copied(source, source).materials[0].textures) == ["base_color"]
