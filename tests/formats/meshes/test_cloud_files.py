from dataclasses import replace

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.core.maps import MeshIdentity, PointMap, shares_triangles
from meshcorr.core.points import FacePoints
from meshcorr.formats.export import write_mesh
from meshcorr.formats.maps.files import read_map, write_map
from meshcorr.formats.meshes import read_mesh
from tests.shapes import sphere

NORMALS = sphere(200).vertices.round(4)
POINTS = (3 * NORMALS + [1, 2, 3]).round(4)
COLORS = np.random.default_rng(0).integers(0, 256, (200, 3))


def lines(*columns, between=" ", start=""):
    return "".join(start + between.join(f"{value:g}" for value in row) + "\n" for row in np.hstack(columns))


def ply(names, table, rest=""):
    properties = "".join(f"property double {name}\n" for name in names.split())
    return f"ply\nformat ascii 1.0\nelement vertex 200\n{properties}{rest}end_header\n{table}"


PLAIN = {
    "a.xyz": lines(POINTS),
    "commas.XYZ": lines(POINTS, between=","),
    "spaced_commas.xyz": lines(POINTS, between=", "),
    "german.xyz": "X;Y;Z\r\n" + lines(POINTS, between=";").replace(".", ",").replace("\n", "\r\n"),
    "titled.xyz": "\ufeffScan 3 of 12\n# in metres\n\n200\n" + lines(POINTS, between="\t") + "\n\n",
    "headed.xyz": "id,z,x,y\n" + lines(np.arange(200)[:, None], POINTS[:, [2, 0, 1]], between=","),
    "a.ply": ply("x y z", lines(POINTS)),
    "no_faces.ply": ply("x y z", lines(POINTS), "element face 0\nproperty list uchar int vertex_indices\n"),
    "a.off": "OFF\n200 0 0\n" + lines(POINTS),
    "a.obj": "# Vertices: 200\n# Faces: 0\n" + lines(POINTS, start="v "),
}


@pytest.mark.parametrize("name", PLAIN)
def test_points_keep_their_order_and_get_a_surface(read, name):
    cloud = read(name, PLAIN[name])
    np.testing.assert_array_equal(cloud.vertices, POINTS)
    assert cloud.is_cloud and len(cloud.faces) == 2 * 200 - 4


@pytest.mark.parametrize(
    ("name", "content", "has_normals", "has_colors"),
    [
        ("a.xyz", lines(POINTS, NORMALS), True, False),
        ("a.xyz", lines(POINTS, COLORS), False, True),
        ("a.xyz", lines(POINTS, COLORS[:, :1], COLORS), False, True),
        ("a.xyz", lines(POINTS, COLORS, NORMALS), True, True),
        ("a.xyz", lines(POINTS, NORMALS, COLORS / 255), True, True),
        ("a.xyz", "//X Y Z B G R Nx Ny Nz\n" + lines(POINTS, COLORS[:, ::-1], NORMALS), True, True),
        ("a.ply", ply("x y z nx ny nz red green blue", lines(POINTS, NORMALS, COLORS)), True, True),
        ("a.off", "NOFF\n200 0 0\n" + lines(POINTS, NORMALS), True, False),
    ],
    ids=range(8),
)
def test_normals_and_colours_are_told_apart(read, name, content, has_normals, has_colors):
    cloud = read(name, content)
    assert ("normals" in cloud.attributes, cloud.colors is not None) == (has_normals, has_colors)
    if has_normals:
        np.testing.assert_array_equal(cloud.attributes["normals"], NORMALS)
    if has_colors:
        np.testing.assert_allclose(cloud.colors[:, :3], COLORS / 255, atol=1e-5)


REFUSED = {
    "cut.ply": (ply("x y z", lines(POINTS), "element face 9\nproperty list uchar int vertex_indices\n"), "truncated"),
    "edges.ply": (
        ply("x y z", lines(POINTS) + "0 1\n", "element edge 1\nproperty int a\nproperty int b\n"),
        "no faces",
    ),
    "cut.off": ("OFF\n200 396 0\n" + lines(POINTS), "truncated"),
    "miscounted.off": ("OFF\n200 0 0\n" + lines(POINTS) + "3 0 1 2\n", "no faces"),
    "counted.obj": ("# Faces: 396\n" + lines(POINTS, start="v "), "truncated"),
    "mapped.obj": (lines(POINTS, start="v ") + "vt 0 0\n", "truncated"),
    "dressed.obj": ("mtllib a.mtl\n" + lines(POINTS, start="v "), "truncated"),
    "cut.obj": (lines(POINTS, start="v ")[:-2], "truncated"),
    "cut.xyz": (lines(POINTS) + "1.5 2", "truncated: point 201"),
    "counted.xyz": ("300\n" + lines(POINTS), "truncated: it declares 300"),
    "short_first.xyz": ("1.5 2\n" + lines(POINTS), "neither a point nor a heading"),
    "bad_first.xyz": ("n/a,2.5,3\n" + lines(POINTS, between=","), "neither a point nor a heading"),
    "failed_cell.xyz": (lines(POINTS) + "#N/A 2 3\n", "found '#N/A'"),
    "thousands.xyz": ("1,200.5 1,300.5 1,400.5\n" * 200, "write decimals with a point"),
    "numbered.xyz": (lines(np.arange(200)[:, None], POINTS), "seems to number the points"),
    "molecule.xyz": ("3\nwater\nO 0 0 0\nH 1 0 0\nH 0 1 0\n", "expected a point on each line"),
    "invalid.xyz": (lines(POINTS) + "nan nan nan\n" * 9, "vertex 200 .* non-finite .* too many"),
    "few.xyz": (lines(POINTS[:50]), "at least 100"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_damaged_files_are_not_taken_for_clouds(read, name):
    with pytest.raises(MeshcorrError, match=f"{name}: .*{REFUSED[name][1]}"):
        read(name, REFUSED[name][0])


def test_an_obj_that_may_be_either_gets_a_warning(read):
    with pytest.warns(MeshcorrWarning, match="read as a point cloud"):
        assert read("a.obj", lines(POINTS, start="v ")).is_cloud


def test_a_cloud_written_as_ply_is_the_same_cloud(read, tmp_path):
    cloud = read("a.xyz", lines(POINTS, NORMALS))
    write_mesh(cloud, tmp_path / "b.ply")
    again = read_mesh(tmp_path / "b.ply")
    assert again.is_cloud and again.fingerprint == cloud.fingerprint
    np.testing.assert_array_equal(again.attributes["normals"], NORMALS)


def test_a_map_outlives_the_triangles_of_its_clouds_but_not_their_points(read, tmp_path):
    cloud, path, rows = read("a.xyz", lines(POINTS)), tmp_path / "map.h5", np.arange(200)
    identity = MeshIdentity.of(cloud)
    write_map(PointMap(rows, identity, identity, FacePoints.at_vertices(cloud.faces, rows)), path)
    assert read_map(path, cloud, cloud).points is not None
    later = replace(cloud, faces=cloud.faces[:0:-1])
    found = read_map(path, later, later)
    assert found.points is None and (found.vertices == rows).all()
    other = replace(cloud, vertices=2 * POINTS)
    assert not shares_triangles(other, cloud)
    with pytest.raises(MeshcorrError, match="whose points are not those"):
        read_map(path, other, cloud)
