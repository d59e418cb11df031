import json

import numpy as np
from PIL import Image

from meshcorr import workflows
from meshcorr.core.mesh import Mesh
from meshcorr.formats.meshes import read_mesh
from tests.shapes import blob, gaps, moved, save


def test_a_model_labels_each_point_of_a_cloud_as_it_does_the_mesh(diffusion_model, run, tmp_path):
    mesh, target = moved(blob(6)), blob(0)
    save(mesh, tmp_path / "mesh.ply"), save(target, tmp_path / "target.ply")
    rows = np.random.default_rng(0).permutation(np.arange(len(mesh.vertices) + 20) % len(mesh.vertices))
    np.savetxt("cloud.xyz", mesh.vertices[rows])
    for name in ("mesh.ply", "cloud.xyz"):
        run("match", name, "target.ply", "--model", diffusion_model, "-o", f"{name}.npy")
    expected, found = np.load("mesh.ply.npy")[rows], np.load("cloud.xyz.npy")
    assert gaps(target.vertices[found], target.vertices[expected]).mean() < 0.15


def test_a_mesh_made_without_faces_is_a_cloud():
    found = workflows.info(Mesh(blob().vertices, []))
    assert found.is_cloud and found.closed and not workflows.info(blob()).is_cloud


def test_data_on_a_depth_image_keeps_its_pixels_and_spares_its_intrinsics(run, refused, tmp_path):
    Image.fromarray(np.full((12, 16), 900, np.uint16)).save("frame.png")
    (tmp_path / "frame.txt").write_text("20 0 7.5\n0 20 5.5\n0 0 1\n")
    assert json.loads(run("info", "frame.png", "--json").stdout)["is_cloud"]
    np.save("heat.npy", np.linspace(0, 1, 192))
    command = ("transfer", "frame.png", "--from", "frame.png", "--data", "heat.npy", "--overwrite", "-o")
    run(*command, "out.ply")
    result = read_mesh("out.ply")
    assert result.fingerprint == read_mesh("frame.png").fingerprint
    np.testing.assert_array_equal(result.attributes["pixel_row"][:, 0], np.arange(192) // 16)
    assert "input" in refused(*command, "frame.txt")
