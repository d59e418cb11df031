"""`train --features`, on spheres, whose shape says nothing."""

import numpy as np
import pytest
import pyvista

from meshcorr import workflows
from meshcorr.formats.meshes import read_mesh
from tests.shapes import gaps, moved, save, sphere


def save_marked(mesh, path, seed=3):
    """With each vertex's place on the unit sphere as a `Charge` of two numbers and a `depth`."""
    turned = moved(mesh, seed)
    data = pyvista.PolyData.from_regular_faces(turned.vertices, turned.faces)
    data["Charge"], data["depth"] = mesh.vertices[:, :2], 500 + 30 * mesh.vertices[:, 2]
    path.parent.mkdir(exist_ok=True)
    data.save(path)
    return path


@pytest.mark.parametrize("cached", [False, True])
def test_attributes_tell_apart_what_shape_cannot(cached, tmp_path, run, refused):
    data = save_marked(sphere(240), tmp_path / "data/a.vtp").parent
    if cached:
        workflows.preprocess(data, data := tmp_path / "cache")
    run("train", "--features", "depth", "charge", data, "-o", "m.model", "--epochs", 100)
    dense = sphere(900, 1)
    (found,) = workflows.predict(save_marked(dense, tmp_path / "dense.vtp", seed=4), model="m.model")
    assert gaps(sphere(240).vertices[found.vertices], dense.vertices).mean() < 0.2
    bare = save(dense, tmp_path / "bare.ply")
    assert "no vertex attribute 'charge'" in refused("predict", bare, "--model", "m.model", "--out-dir", "maps")


def test_ply_properties_are_attributes_and_follow_their_vertices(tmp_path):
    names = ["x", "y", "z", "red", "green", "blue", "thickness"]
    header = "".join(f"property {'uchar' if name in names[3:6] else 'float'} {name}\n" for name in names)
    (tmp_path / "a.ply").write_text(
        f"ply\nformat ascii 1.0\nelement vertex 3\n{header}element face 1\nproperty list uchar int vertex_indices\n"
        "end_header\n0 0 0 1 2 3 0.5\n1 0 0 1 2 3 1.5\n0 1 0 1 2 3 2.5\n3 0 1 2\n"
    )
    attributes = read_mesh(tmp_path / "a.ply").renumbered(np.array([2, 0, 1])).attributes
    assert {name: values.tolist() for name, values in attributes.items()} == {"thickness": [[2.5], [0.5], [1.5]]}
