import struct

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError

POINTS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (2, 0, 0)]
VERTEX = "element vertex 5\nproperty float x\nproperty float y\nproperty float z\n"
INDICES = "property list uchar int vertex_indices\n"


@pytest.fixture(params=["ascii", "binary_little_endian", "binary_big_endian"])
def ply(request):
    """Builds a file from its header's lines and from records, each a `struct` format and its values."""

    def build(header, records):
        if request.param == "ascii":
            body = "".join(" ".join(map(str, values)) + "\n" for _, values in records).encode()
        else:
            order = ">" if "big" in request.param else "<"
            body = b"".join(struct.pack(order + form, *values) for form, values in records)
        return f"ply\nformat {request.param} 1.0\n{header}end_header\n".encode() + body

    return build


def points(form="", *extra):
    return [("3f" + form, (*point, *extra)) for point in POINTS]


def test_mixed_polygons_keep_their_uvs_and_textures(read, ply, png, tmp_path):
    (tmp_path / "skin one.png").write_bytes(png)
    data = ply(
        f"comment TextureFile absent.png\ncomment TextureFile skin one.png\n{VERTEX}element face 2\n"
        f"property short flags\n{INDICES}property list uchar float texcoord\nproperty int texnumber\n",
        [*points(), ("hB3iBi", (7, 3, 1, 4, 2, 0, 0)), ("hB4iB8fi", (7, 4, 0, 1, 2, 3, 8, 0, 0, 1, 0, 1, 1, 0, 1, 1))],
    )
    mesh = read("a.ply", data)
    assert mesh.faces.tolist() == [[1, 4, 2], [0, 1, 2], [0, 2, 3]]
    assert np.isnan(mesh.corner_uvs[0]).all()
    np.testing.assert_array_equal(mesh.corner_uvs[1:], mesh.vertices[mesh.faces[1:], :2])
    assert mesh.face_materials.tolist() == [0, 1, 1]
    assert mesh.materials[1].textures["base_color"].data == png
    assert mesh.missing_files == ("absent.png",)
    for length in range(len(data.rstrip())):
        with pytest.raises(MeshcorrError):
            read("a.ply", data[:length])


def test_vertex_attributes_among_other_elements(read, ply):
    colors = "property uchar red\nproperty uchar green\nproperty uchar blue\nproperty float s\nproperty float t\n"
    header = f"element face 1\n{INDICES}element camera 1\nproperty double zoom\n{VERTEX}{colors}"
    mesh = read("a.ply", ply(header, [("B3i", (3, 0, 1, 2)), ("d", (9,)), *points("3B2f", 1, 0, 1, 0.25, 0.5)]))
    np.testing.assert_array_equal(mesh.vertices, POINTS)
    np.testing.assert_allclose(mesh.colors, [[1 / 255, 0, 1 / 255, 1]] * 5)
    assert mesh.corner_uvs.tolist() == [[[0.25, 0.5]] * 3]


def test_strips_restart_at_minus_one(read, ply):
    header = f"{VERTEX}element tristrips 1\nproperty list int int vertex_indices\n"
    mesh = read("a.ply", ply(header, [*points(), ("9i", (8, 0, 1, 3, 2, -1, 1, 4, 2))]))
    assert mesh.faces.tolist() == [[0, 1, 3], [3, 1, 2], [1, 4, 2]]


def test_points_alone_are_refused(read, ply):
    with pytest.raises(MeshcorrError, match="no faces"):
        read("a.ply", ply(f"{VERTEX}element face 0\n{INDICES}", points()))


def text_ply(faces):
    body = "".join("{} {} {}\n".format(*point) for point in POINTS)
    return f"ply\nformat ascii 1.0\n{VERTEX}element face 2\n{INDICES}end_header\n{body}{faces}"


@pytest.mark.parametrize("faces", ["3 0 1 2 9 9\n3 0 2 3 9 9\n", "3 0 1 2 3 0 2 3\n", "3\n0 1 2\n3\n0 2 3\n"])
def test_text_records_may_wrap_or_end_in_undeclared_values(read, faces):
    assert read("a.ply", text_ply(faces)).faces.tolist() == [[0, 1, 2], [0, 2, 3]]


def test_more_records_than_declared_are_refused(read):
    with pytest.raises(MeshcorrError, match="more numbers than its header declares"):
        read("a.ply", text_ply("3 0 1 2\n" * 3))
