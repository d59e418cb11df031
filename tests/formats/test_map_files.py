from dataclasses import replace

import h5py
import numpy as np
import pytest
import scipy.io

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import MeshIdentity, PointMap
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.verdict import FitQuality, Verdict
from meshcorr.formats.maps.files import map_files, read_map, write_map
from tests.shapes import blob, save_numbers

SOURCE, TARGET = blob(1, 6), blob(0, 9)
VALUES = [3, 0, 8, 8, 1, 5]


def written(path, values=VALUES, source=SOURCE, target=TARGET):
    write_map(PointMap(np.array(values), MeshIdentity.of(source), MeshIdentity.of(target)), path)
    return path


def read(path, index_base=None):
    return read_map(path, SOURCE, TARGET, index_base).vertices.tolist()


@pytest.mark.parametrize(
    ("name", "base", "load"),
    [
        ("m.txt", 0, np.loadtxt),
        ("m.NPY", 0, np.load),
        ("m.mat", 1, lambda path: scipy.io.loadmat(path)["map"][:, 0]),
        ("m.h5", 0, None),
    ],
)
def test_round_trip(name, base, load, tmp_path):
    values = [3, 0, UNMATCHED, 7, 1, 5]
    path = written(tmp_path / name, values)
    point_map = read_map(path, SOURCE, TARGET)
    assert (point_map.vertices.tolist(), point_map.target) == (values, MeshIdentity.of(TARGET))
    assert set(tmp_path.iterdir()) == set(map_files(path))
    if load:
        assert (load(path) - base).tolist() == values


@pytest.mark.parametrize(
    ("name", "base", "given"),
    [("m.txt", 0, None), ("m.vts", 1, None), ("m.map", 0, None), ("m.map", 1, None), ("m.txt", 1, 1), ("m.vts", 0, 0)],
)
def test_index_bases(name, base, given, tmp_path):
    assert read(save_numbers(np.add(VALUES, base), tmp_path / name), given) == VALUES


@pytest.mark.parametrize(
    ("name", "values"),
    [("m.map", [1, 2, 3, 4, 5, 8]), ("m.map", [0, 2, 3, 4, 5, 9]), ("m.txt", [1, 2, 3, 4, 5, 9]), ("m.vts", VALUES)],
)
def test_a_doubtful_base_is_asked_for(name, values, tmp_path):
    with pytest.raises(MeshcorrError, match="--index-base"):
        read(save_numbers(values, tmp_path / name))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff3\r\n0\r\n8\r\n8\r\n1\r\n5",
        "# a map\n\ntarget vertex\n 3\t\n0 # the tip\n\n8\n8\n1\n5\n\n",
        "3.000000e+00\n0.0\n8.\n+8\n1\n5\n",
        "3, 0, 8, 8, 1, 5\n",
        '"from";"to"\n"0";"3"\n1;0\n2;8\n3;8\n4;1\n5;5\n',
    ],
)
def test_messy_text(text, tmp_path):
    (tmp_path / "m.txt").write_bytes(text.encode())
    assert read(tmp_path / "m.txt") == VALUES


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.txt", "", "holds no numbers"),
        ("m.txt", "3\n0\nnan\n8\n1\n5\n", "line 3 is 'nan'"),
        ("m.txt", "3\n0\n7.5\n8\n1\n5\n", "entry 3 is 7.5"),
        ("m.txt", "1 2 3\n" * 6, "6 x 3"),
        ("m.txt", "1\n" * 5, "has 5 rows but blob1 has 6 vertices;"),
        ("m.txt", "1\n" * 9, "wrong way round"),
        ("m.txt", "-1\n" * 6, "matches no vertex"),
        ("m.txt", "3\n-2\n8\n8\n1\n5\n", "row 2 points outside"),
        pytest.param("m.txt", "3\n" + "1" * 130_000 + "x\n", "line 2", id="a long run of digits"),
        ("m.npy", "3\n", "damaged"),
        ("m.h5", "3\n", "damaged"),
    ],
)
def test_a_bad_map_is_refused_by_name_and_cause(name, text, cause, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(MeshcorrError, match=f"{name}: .*{cause}"):
        read(tmp_path / name)


@pytest.mark.parametrize("name", ["m.txt", "m.h5"])
def test_swapped_or_other_meshes_are_caught_though_the_counts_agree(name, tmp_path):
    first, second = blob(1, 30), blob(2, 30)
    path = written(tmp_path / name, range(30), first, second)
    with pytest.raises(MeshcorrError, match="goes from blob1 to blob2, the other way"):
        read_map(path, second, first)
    with pytest.raises(MeshcorrError, match="was made for blob2"):
        read_map(path, first, blob(3, 30, sampling=1))


def test_a_map_onto_the_right_target_is_not_said_to_be_the_wrong_way_round(tmp_path):
    first, second = blob(1, 30), blob(2, 30)
    with pytest.raises(MeshcorrError, match="blob3 has 40 vertices, as it was made for blob1"):
        read_map(written(tmp_path / "m.h5", range(30), first, second), blob(3, 40), second)


def test_a_map_rewritten_for_another_mesh_outlives_its_sidecar(tmp_path):
    path = written(tmp_path / "m.txt", range(9), TARGET, TARGET)
    assert read(save_numbers(VALUES, path)) == VALUES


def test_an_edited_map_is_read_once_its_sidecar_is_gone(tmp_path):
    path = save_numbers(VALUES[::-1], written(tmp_path / "m.txt"))
    with pytest.raises(MeshcorrError, match=r"m\.txt: is damaged, or was changed .* delete m\.txt\.json"):
        read(path)
    (tmp_path / "m.txt.json").unlink()
    assert read(path) == VALUES[::-1]


@pytest.mark.parametrize("name", ["m.txt", "m.h5"])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_a_verdicts_mirroring_is_recorded_but_no_folder(name, is_mirrored, tmp_path):
    verdict = Verdict("private/blob1", "private/m.model", "good", FitQuality(1, 1, 0, np.float32(0.5)), is_mirrored)
    identities = MeshIdentity.of(SOURCE), MeshIdentity.of(TARGET)
    write_map(PointMap(np.array(VALUES), *identities, verdicts=(verdict,)), tmp_path / name)
    assert read_map(tmp_path / name, SOURCE, TARGET).is_mirrored == is_mirrored
    assert not any(b"private" in path.read_bytes() for path in tmp_path.iterdir())


@pytest.mark.parametrize(("judged", "now_called"), [("blob1", "new/source"), ("blob0", "new/target")])
def test_a_single_verdict_stays_with_its_mesh(judged, now_called, tmp_path):
    verdict = Verdict(judged, "human", "good", FitQuality(1, 1, 0, 0), share=0.5)
    identities = MeshIdentity.of(SOURCE), MeshIdentity.of(TARGET)
    write_map(PointMap(np.array(VALUES), *identities, verdicts=(verdict,)), tmp_path / "m.h5")
    found = read_map(tmp_path / "m.h5", replace(SOURCE, name="new/source"), replace(TARGET, name="new/target"))
    assert found.verdicts == (replace(verdict, mesh=now_called),)


@pytest.mark.parametrize(("name", "given"), [("m.txt", 1), ("m.npy", 1), ("m.h5", 1), ("m.mat", 0)])
def test_the_base_given_for_other_tools_maps_does_not_shift_our_own(name, given, tmp_path):
    assert read(written(tmp_path / name), given) == VALUES


def test_hdf5_keeps_points_for_the_very_same_target_only(tmp_path):
    points, confidence = FacePoints.at_vertices(TARGET.faces, np.array(VALUES)), np.linspace(0, 1, 6)
    identities = MeshIdentity.of(SOURCE), MeshIdentity.of(TARGET)
    write_map(PointMap(np.array(VALUES), *identities, points, confidence), path := tmp_path / "m.h5")
    found = read_map(path, SOURCE, TARGET)
    np.testing.assert_equal([*found.points, found.confidence], [*points, confidence])
    resaved = read_map(path, SOURCE, replace(TARGET, faces=TARGET.faces[::-1]))
    assert resaved.points is None and resaved.vertices.tolist() == VALUES
    for face in (-2, len(TARGET.faces)):
        with h5py.File(path, "r+") as file:
            file["faces"][0] = face
        with pytest.raises(MeshcorrError, match="points outside the target"):
            read(path)
