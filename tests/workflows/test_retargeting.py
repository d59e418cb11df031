from dataclasses import replace

import numpy as np
import pytest

from meshcorr.formats.meshes import read_mesh
from meshcorr.workflows import match, retarget_texture
from tests.shapes import BLOB_VERTICES, blob, gaps, moved, save, save_numbers, shuffled, textured, untidy

SKIN = textured(blob())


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
    result = retarget_texture(shuffled(blob(7), seed=1)[0], source, model=blob_model)
    np.testing.assert_allclose(result.corner_uvs, SKIN.corner_uvs, atol=1e-5)


@pytest.mark.parametrize("kind", ["mixed winding", "seams"])
def test_uvs_come_from_between_the_vertices_with_a_model_or_an_hdf5_map(kind, diffusion_model, tmp_path):
    source, mesh = textured(untidy(blob(6, 260, sampling=2), kind)), blob(7, 280, sampling=1)
    source = replace(source, corner_uvs=source.vertices[source.faces][..., :2])
    (point_map,) = match(mesh, source, tmp_path / "m.h5", model=diffusion_model)
    match(mesh, source, tmp_path / "m.txt", model=diffusion_model)
    between = point_map.points.interpolate(source.faces, source.vertices)[mesh.faces][..., :2]
    for options in ({"model": diffusion_model}, {"point_map": tmp_path / "m.h5"}):
        assert np.quantile(gaps(retarget_texture(mesh, source, **options).corner_uvs, between), 0.9) < 1e-5
    assert np.median(gaps(retarget_texture(mesh, source, point_map=tmp_path / "m.txt").corner_uvs, between)) > 0.02


def test_mistakes(tmp_path, refused):
    bare, skin = save(blob(7), tmp_path / "bare.ply"), save(SKIN, tmp_path / "skin.obj")
    other = save(shuffled(blob(7))[0], tmp_path / "other.ply")
    assert "not both" in refused(
        "retarget-texture", other, "--from", skin, "-o", "o.obj", "--map", "m", "--mirror", "yes"
    )
    assert "bare.ply: has no UVs" in refused("retarget-texture", skin, "--from", bare, "-o", "out.obj")
    assert ".obj or .glb" in refused("retarget-texture", bare, "--from", skin, "-o", "out.ply")
    short = save_numbers([0, 1], tmp_path / "short.txt")
    assert "short.txt: has 2 rows" in refused("retarget-texture", bare, "--from", skin, "-o", "out.obj", "--map", short)
    skin = skin.rename("renamed.obj")  # its library is still skin.mtl, which skin.obj would write
    assert "skin.mtl: is one of the inputs" in refused(
        "retarget-texture", bare, "--from", skin, "-o", "skin.obj", "--overwrite"
    )
    (tmp_path / "skin.mtl").unlink()
    assert "needs skin.mtl" in refused("retarget-texture", bare, "--from", skin, "-o", "out.obj")
