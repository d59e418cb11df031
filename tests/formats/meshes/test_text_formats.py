"""OFF, OBJ, STL and TOSCA in the forms that exporters write, and the checks that all formats share."""

import struct

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.formats.meshes import read_mesh

VERTICES = [[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 0.5]]
FACES = [[0, 1, 2], [0, 2, 3]]
POINTS = "1 0 0\n1 1 0\n0 1 0\n0 0 5e-1\n"
OBJ_POINTS = "".join(f"v {line}\n" for line in POINTS.splitlines())
OFF_BODY = f"4 2 0\n{POINTS}3 0 1 2\n3 0 2 3\n"


def solid(*faces):
    corners = ["".join("vertex {} {} {}\n".format(*VERTICES[corner]) for corner in face) for face in faces]
    facets = "".join(f"facet normal nan 0 1\nouter loop\n{lines}endloop\nendfacet\n" for lines in corners)
    return f"solid vertex 7\n{facets}endsolid vertex 7\n"


FILES = {
    "plain.off": f"OFF\n{OFF_BODY}",
    "modelnet.off": f"OFF{OFF_BODY}",
    "no_keyword.off": OFF_BODY,
    "quad.obj": f"{OBJ_POINTS}f 1 2 3 4\n",
    "continued.obj": f"# from C:\\scans\\\n{OBJ_POINTS}f 1 2 \\\n 3\nf 1 \\\n3 \\\n4 # last\n",
    "other_records.obj": f"{OBJ_POINTS}vp 0.5\nvn 0 0 1\nl 1 2\nf 1 2\nf 1//1 2//1 3//1\nf -4// -2// -1//\n",
    "indices_of_absent_uvs.obj": f"{OBJ_POINTS}f 1/1 2/2 3/3 4/4\n",
    "faces_first.obj": f"f 1 2 3 4\n{OBJ_POINTS}",
    "two_solids.stl": solid(FACES[0]) + solid(FACES[1]).upper(),
    "plain.ply": "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
    f"element face 2\nproperty list uchar int vertex_indices\nend_header\n{POINTS}3 0 1 2\n3 0 2 3\n",
}
SPELLINGS = {
    "as is": lambda text: text,
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "tabs and indents": lambda text: text.replace(" ", "\t").replace("\n", " \n  "),
    "no last newline": str.rstrip,
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("name", FILES)
def test_every_spelling_gives_the_same_mesh(read, name, spelling):
    mesh = read(name, SPELLINGS[spelling](FILES[name]))
    assert (mesh.vertices.tolist(), mesh.faces.tolist()) == (VERTICES, FACES)
    assert mesh.corner_uvs is None and mesh.colors is None


@pytest.mark.parametrize("name", ["plain.off", "plain.ply", "two_solids.stl"])
def test_a_file_cut_anywhere_is_refused(read, name):
    text = solid(*FACES).removesuffix(" vertex 7\n") if name.endswith("stl") else FILES[name].rstrip()
    for length in range(len(text)):
        with pytest.raises(MeshcorrError, match=name):
            read(name, text[:length])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.off", f"OFF\n{10**7} 1 0\n{POINTS}", "truncated"),
        ("a.ply", FILES["plain.ply"].replace("vertex 4", f"vertex {10**7}"), "truncated"),
        ("a.stl", bytes(80) + struct.pack("<I", 10**7) + bytes(50), "truncated"),
        ("a.obj", f"{OBJ_POINTS}f 1 2 3\nf 1 3", "truncated"),
        ("a.obj", f"{OBJ_POINTS}vt 0 0\nf 1/1 2/1 3", "truncated"),
        ("a.obj", f"{OBJ_POINTS}f 0 1 2\n", "uses 0, but there are 4 vertices, numbered from 1"),
        ("a.obj", f"{OBJ_POINTS}f -5 1 2\n", "uses -5"),
        ("a.obj", f"{OBJ_POINTS}f 1 2 {2**64 + 3}\n", "out of range"),
        ("a.obj", f"{OBJ_POINTS}vt 0 0\nf 1/1 2/2 3/1\n", "1 texture coordinates"),
        ("a.obj", f"v 0,5 0 0\n{OBJ_POINTS}f 1 2 3\n", "'0,5'.*decimals with a point"),
        ("a.obj", f"v\u00a00 0 0\n{OBJ_POINTS}f 1 2 3\n", "a number was expected"),
        ("a.obj", f"v 0 0\n{OBJ_POINTS}f 1 2 3\n", "vertex 1 of 5 has 2 numbers"),
        ("a.obj", f"v 0 0 1e300\n{OBJ_POINTS}f 1 2 3\n", "absurdly large"),
        ("a.obj", f"{OBJ_POINTS}l 1 2 3\n", "no faces"),
        ("a.obj", FILES["quad.obj"].encode("utf-16"), "UTF-16"),
        ("a.off", f"OFF\n4 0 0\n{POINTS}", "no faces"),
        ("a.off", f"OFF\n4 1 0\n{POINTS}3 0 1 2.5\n", "whole number"),
        ("a.off", FILES["plain.ply"], "expected OFF"),
        ("a.vert", POINTS, "a.tri"),
        ("a.tri", "1 2 3\n", "give a.vert"),
        ("a.3ds", "anything", "unknown mesh format"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused_with_its_cause(read, name, content, cause):
    with pytest.raises(MeshcorrError, match=f"{name}: .*{cause}"):
        read(name, content)


def test_absent_file_and_folder_are_refused(tmp_path):
    with pytest.raises(MeshcorrError, match="no such file"):
        read_mesh(tmp_path / "absent.ply")
    with pytest.raises(MeshcorrError, match="is a folder"):
        read_mesh(tmp_path)


def test_lines_beyond_the_declared_faces_are_warned_of(read):
    with pytest.warns(MeshcorrWarning, match="extra lines"):
        assert read("a.off", f"OFF\n{OFF_BODY}3 1 2 3\n").faces.tolist() == FACES


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.off", "COFF\n3 1 0\n" + "0 0 0 255 51 0 255\n" * 3 + "3 0 1 2\n"),
        ("a.off", "STCNOFF\n3 1 0\n" + "0 0 0 0 0 1 1 0.2 0 0.5 0.5\n" * 3 + "3 0 1 2\n"),
        ("a.obj", "v 0 0 0 1 0.2 0\n" * 3 + "f 1 2 3\n"),
    ],
)
def test_vertex_colours_run_from_0_to_1(read, name, content):
    np.testing.assert_allclose(read(name, content).colors, [[1, 0.2, 0, 1]] * 3)


def test_stl_welds_both_zeros_but_not_near_neighbours(read):
    near = np.nextafter(np.float32(1), np.float32(2))
    facets = [[1, 0, 0, 0, 1, 0, 0, 0, 0], [0, 1, -0.0, near, 0, 0, -0.0, 0, 0]]
    data = bytes(80) + struct.pack("<I", 2) + b"".join(struct.pack("<12x9f2x", *facet) for facet in facets)
    assert read("a.stl", data).faces.tolist() == [[0, 1, 2], [1, 3, 2]]
