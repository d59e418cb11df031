"""Readers work a component at a time, and the joins must not show."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def soup():
    random = np.random.default_rng(0)
    return random.normal(size=(9000, 3)).round(6), random.integers(9000, size=(20_000, 3))


def test_obj_whose_kinds_of_line_alternate(read, soup):
    corners = soup[0][soup[1][:9000]]
    face = "  v {} {} {}\nvt {} {}\n" * 3 + "\tf -3/-3 -2/-2 -1/-1 # done\n"
    mesh = read("a.obj", "".join(face.format(*row[:, [0, 1, 2, 0, 1]].ravel()) for row in corners))
    np.testing.assert_array_equal(mesh.vertices[mesh.faces], corners)
    np.testing.assert_array_equal(mesh.corner_uvs, corners[..., :2])


def test_text_stl(read, soup):
    corners = soup[0][soup[1]]
    facet = "facet normal 0 0 0\nouter loop\n" + "VERTEX {} {} {}\n" * 3 + "endloop\nendfacet\n"
    mesh = read("a.stl", "solid\n" + "".join(facet.format(*row.ravel().tolist()) for row in corners) + "endsolid\n")
    np.testing.assert_array_equal(mesh.vertices[mesh.faces], corners)
    assert len(mesh.vertices) == len(np.unique(soup[1]))


def test_a_mesh_after_much_white_space(read):
    assert len(read("a.off", "\n" * 10_000 + "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n").faces) == 1
    with pytest.raises(MeshcorrError, match="empty"):
        read("a.off", "\n" * 10_000)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.obj", "\n1\\"), ("a.obj", "v 0 0 0\nvt 0 1\n /1f1/1\\"), ("a.off", f"OFF\n1 1 0\n0 0 {'1' * 200_000}x\n")],
    ids=["only a continued line", "continued at the very end", "endless digits"],
)
def test_odd_endings_are_refused(read, name, content):
    with pytest.raises(MeshcorrError):
        read(name, content)


def test_reading_loads_no_heavy_library():
    awkward = ROOT / "tests" / "data" / "awkward"
    names = "glb_nodes_seams.glb obj_concave_ngon.obj obj_two_materials.obj off_polygons.off ply_mixed_quads.ply"
    script = (
        "import sys; from meshcorr.formats.meshes import read_mesh; [*map(read_mesh, sys.argv[1:])]; "
        "print(*{'numba', 'scipy', 'trimesh', 'torch', 'h5py', 'vtkmodules'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, *names.split(), "STL_SOLID_HEADER.STL", "tosca_box.vert"]
    assert subprocess.run(command, cwd=awkward, capture_output=True, text=True, check=True).stdout.strip() == ""
