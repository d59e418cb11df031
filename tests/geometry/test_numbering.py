from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import Delaunay

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import MeshIdentity, PointMap, shares_triangles
from meshcorr.core.mesh import Mesh
from meshcorr.formats.maps.files import check_map
from meshcorr.geometry.numbering import is_numbered_as, same_numbering
from meshcorr.workflows import transfer
from tests.shapes import blob, cylinder, gaps, knobbly, moved, plane, save_all, untidy

U, V = np.mgrid[-1:1:20j, -1:1:20j].reshape(2, -1)
GRID, DELAUNAY = plane(20).faces, Delaunay(np.column_stack([U, V])).simplices.astype(np.int64)
ORDER = np.random.default_rng(0).permutation(len(blob().faces))


def soup(mesh, order=slice(None), jitter=0):
    corners = mesh.vertices[mesh.faces[order]].reshape(-1, 3)
    corners = corners + np.random.default_rng(0).normal(0, jitter, corners.shape)
    return Mesh(corners, np.arange(len(corners)).reshape(-1, 3), mesh.name)


def bump(at):
    return 0.3 * np.exp(-8 * ((U - at) ** 2 + V**2))


def height_field(at, faces=GRID):
    return Mesh(np.column_stack([U, V, bump(at)]).round(4), faces)


def range_scan(at):
    return Mesh(np.column_stack([U, V, np.ones(len(U))]) * (2 - bump(at))[:, None], GRID)


def round_scan(at):
    tube = cylinder(20, 20)
    return replace(tube, vertices=tube.vertices * np.where([1, 1, 0], 1 + bump(at)[:, None], 1))


def draped(bend):
    x, y, z = (height_field(0).vertices * [1, 1, 0.1]).T
    return Mesh(np.column_stack([(1 / bend + z) * np.sin(bend * x), y, (1 / bend + z) * np.cos(bend * x)]), GRID)


def raised(mesh):
    return replace(mesh, vertices=mesh.vertices + np.outer(np.sin(3 * mesh.vertices[:, 0]), [0, 0, 0.1]))


@pytest.mark.parametrize(
    ("mesh", "other"),
    [
        (blob(), moved(blob(1))),
        (blob(), raised(blob())),
        (untidy(blob(), "seams"), raised(untidy(blob(), "seams"))),
        (soup(blob()), soup(moved(blob(1)))),
        (soup(blob(), jitter=1e-4), soup(moved(blob(1)), jitter=0.1)),
        (height_field(0), moved(height_field(0))),
        (draped(0.5), moved(draped(1.2))),
        (height_field(0), Mesh(height_field(0.2).vertices + 0.1 * np.sin(np.c_[3 * V, 2 * U + V, U]), GRID)),
    ],
    ids=["poses", "one direction", "seams", "unwelded", "unweldable", "moved grid", "bent grid", "registered grid"],
)
def test_one_triangulation_in_two_poses_corresponds(mesh, other):
    assert same_numbering(mesh, other) and same_numbering(other, mesh)


@pytest.mark.parametrize(
    ("mesh", "other"),
    [
        (soup(blob()), soup(blob(), ORDER)),
        (soup(blob()), soup(blob(1), np.r_[ORDER[ORDER < 40], 40 : len(ORDER)])),
        (soup(blob()), soup(blob(0, sampling=1))),
        (soup(blob(), jitter=1e-4), soup(blob(1), ORDER, jitter=1e-4)),
        (height_field(0), height_field(0.05)),
        (moved(height_field(0)), height_field(0.4)),
        (soup(height_field(0)), soup(height_field(0.4))),
        (height_field(0, DELAUNAY), height_field(0.4, DELAUNAY)),
        (range_scan(0), moved(range_scan(0.3))),
        (round_scan(0), round_scan(0.3)),
    ],
    ids=["reordered", "partly", "remeshed", "unweldable", "near", "moved", "soup", "Delaunay", "range", "round"],
)
def test_equal_face_lists_by_accident_do_not(mesh, other):
    assert shares_triangles(mesh, other)
    assert not same_numbering(mesh, other) and not same_numbering(other, mesh)


def test_other_faces_do_not():
    assert not same_numbering(blob(), blob(sampling=1))


@pytest.mark.parametrize(
    ("made_for", "pose", "stranger"),
    [
        (soup(blob()), soup(blob(1)), soup(blob(1), ORDER)),
        (height_field(0), height_field(0), height_field(0.4)),
    ],
)
def test_a_stored_map_serves_other_poses_but_no_strangers(made_for, pose, stranger):
    point_map = PointMap(np.zeros(len(pose.vertices), int), MeshIdentity.of(made_for), MeshIdentity.of(blob()))
    check_map(point_map, pose, blob(), "map")
    with pytest.raises(MeshcorrError, match="by accident"):
        check_map(point_map, stranger, blob(), "map")


def test_an_identity_that_was_stored_without_seams_serves_its_own_mesh():
    mesh = soup(blob())
    stored = replace(known := MeshIdentity.of(mesh), numbering=known.triangles)
    assert is_numbered_as(mesh, stored) and not is_numbered_as(soup(blob(), ORDER), stored)


def test_transfer_matches_unwelded_meshes_and_says_when_it_does_not(caplog):
    other, places, expected = soup(knobbly()), knobbly().vertices[::30], knobbly(1).vertices[::30]
    (matched,) = transfer(soup(knobbly(1), ORDER), other, places)
    assert gaps(matched.positions, expected).mean() < 0.15 and "nothing is matched" not in caplog.text
    (copied,) = transfer(soup(knobbly(1)), other, places)
    assert gaps(copied.positions, expected).max() < 1e-9 and "nothing is matched" in caplog.text


def test_an_accident_makes_no_truth(tmp_path, refused):
    save_all([soup(blob()), soup(blob(1), ORDER)], tmp_path / "set")
    assert "by accident" in refused("eval", tmp_path / "set", "--method", "spectral", "--pairs", "all")
