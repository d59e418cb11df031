import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import pyvista
from scipy.spatial.transform import Rotation

from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.core.landmarks import OTHER_SPACE, LandmarkSet
from meshcorr.core.maps import PointMap
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.vertex_data import VertexData
from meshcorr.formats.landmarks.slicer import read_fcsv, read_markups_json
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.workflows import match, transfer
from tests.shapes import BLOB_VERTICES as COUNT
from tests.shapes import gaps, knobbly, mirrored, moved, save, save_numbers, shuffled, sphere, true_map, untidy

OTHER = knobbly()
MESH, ORDER = shuffled(moved(knobbly(1)))  # in units 1000 times smaller
PLACES = FacePoints(np.arange(0, 400, 50), np.random.default_rng(0).dirichlet([1, 1, 1], 8))
NAMES = tuple("abcdefgh")
ON_OTHER, ON_MESH = (PLACES.interpolate(OTHER.faces, mesh.vertices) for mesh in (OTHER, moved(knobbly(1))))
BY_MAP = ("transfer", "mesh.ply", "--from", "other.ply", "--map", "map.txt", "--data")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(OTHER, Path("other.ply")), save(MESH, Path("mesh.ply")), save_numbers(ORDER, Path("map.txt"))


def save_csv(positions, name="marks.csv"):
    rows = [f"{label},{x},{y},{z}\n" for label, (x, y, z) in zip(NAMES, positions, strict=True)]
    Path(name).write_text("name,x,y,z\n" + "".join(rows))
    return name


def save_markups(positions, space):
    points = [{"label": label, "position": list(position)} for label, position in zip(NAMES, positions, strict=True)]
    markup = {"type": "Fiducial", "coordinateSystem": space, "controlPoints": points}
    Path("marks.mrk.json").write_text(json.dumps({"markups": [markup]}))
    return "marks.mrk.json"


def mark(name, space):
    Path(name).write_bytes(Path(name).read_bytes().replace(b"element", b"comment SPACE=%b\nelement" % space, 1))


def rows_of(name):
    return list(csv.reader(Path(name).read_text().splitlines()))


def test_a_table_with_unmatched_vertices(run):
    save_numbers([UNMATCHED, *ORDER[1:]], Path("map.txt"))
    Path("d.csv").write_text("depth,part\n" + "".join(f"{-n - 0.5},p{n % 3}\n" for n in range(COUNT)))
    result = run(*BY_MAP, "d.csv", "-o", "out.csv")
    assert "scalars: depth; labels: part" in result.stderr and "1 vertices have no match" in result.stderr
    assert rows_of("out.csv") == [["depth", "part"], ["NaN"] * 2, *([str(-n - 0.5), f"p{n % 3}"] for n in ORDER[1:])]


@pytest.mark.parametrize("shape", [(), (1,), (3,), (2, 2)])
def test_an_array_keeps_its_shape_and_type(shape, run):
    np.save("d.npy", values := np.random.default_rng(0).random((COUNT, *shape), np.float32))
    run(*BY_MAP, "d.npy", "--out-dir", "out")
    np.testing.assert_array_equal(np.load("out/mesh_d.npy"), values[ORDER], strict=True)


@pytest.mark.parametrize("name", ["d.ply", "d.vtp"])
def test_the_colours_and_attributes_of_a_mesh(name, run):
    colors, parts = np.random.default_rng(0).integers(256, size=(COUNT, 4), dtype=np.uint8), np.arange(COUNT) % 5
    if name == "d.ply":
        save(replace(OTHER, colors=colors / 255, attributes={"part": parts[:, None]}), Path(name))
    else:
        holder = pyvista.PolyData.from_regular_faces(OTHER.vertices, OTHER.faces)
        holder.point_data.update({"RGBA": colors, "part": parts, "Normals": OTHER.vertices})
        holder.save(name)
    save_numbers([UNMATCHED, *ORDER[1:]], Path("map.txt"))
    run(*BY_MAP, name, "-o", "out.ply")
    result = read_mesh("out.ply")
    assert result.fingerprint == MESH.fingerprint and set(result.attributes) == {"part", "matched"}
    assert np.rint(255 * result.colors).tolist() == [[0] * 4, *colors[ORDER[1:]].tolist()]
    assert result.attributes["part"][:, 0].tolist() == [-1, *parts[ORDER[1:]]]
    if name == "d.ply":
        run(*BY_MAP, name, "--field", "PART", "-o", "out.txt")
        assert Path("out.txt").read_text().split() == ["part", "NaN", *map(str, parts[ORDER[1:]])]


def test_matching_blends_scalars_and_weights_but_no_labels():
    weights = np.square(sphere(COUNT).vertices)
    labels = 10 * (OTHER.vertices[:, 0] > 0)
    (result,) = transfer(MESH, OTHER, np.column_stack([weights, labels, OTHER.vertices]), method="spectral")
    assert list(result.kinds.values()).count("weights") == 3 and set(result.values[:, 3]) == {0, 10}
    np.testing.assert_allclose(result.values[:, :3].sum(axis=1), 1)
    errors = gaps(result.values[:, 4:], OTHER.vertices[ORDER])
    assert 0 < errors.mean() < 0.1 and (result.values[:, 3] == labels[ORDER]).mean() > 0.9


def test_a_mesh_keeps_its_own_values_on_both_sides_of_a_seam():
    split = untidy(OTHER, "seams")
    values = np.arange(len(split.vertices))
    assert np.array_equal(transfer(split, split, values, method="spectral")[0].values, values)


@pytest.mark.parametrize("others", [[], [MESH]])
def test_a_mesh_with_the_same_triangles_keeps_every_number(others):
    stretched = replace(OTHER, vertices=OTHER.vertices * [1, 1.3, 0.8])
    assert (transfer([stretched, *others], OTHER, np.arange(COUNT))[0].values == np.arange(COUNT)).all()
    assert transfer([stretched, *others], OTHER, ON_OTHER)[0].positions == pytest.approx(ON_OTHER * [1, 1.3, 0.8])


def test_the_other_meshs_coordinates_do_not_pass_for_data():
    columns = dict(zip("XYZ", OTHER.vertices.T, strict=True)) | {"part": np.arange(COUNT)}
    assert list(transfer(MESH, OTHER, VertexData(columns), point_map=PointMap(ORDER))[0].columns) == ["part"]


def test_landmarks_by_a_true_map_are_exact_in_the_meshs_frame(run):
    run(*BY_MAP, save_csv(ON_OTHER), "-o", "out.csv")
    header, *rows = rows_of("out.csv")
    assert header == ["name", "x", "y", "z", "confidence"] and tuple(row[0] for row in rows) == NAMES
    np.testing.assert_allclose(np.array(rows)[:, 1:].astype(float), np.column_stack([ON_MESH, np.ones(8)]))


def test_landmarks_go_to_the_middle_of_the_many_vertices_that_map_to_one():
    fine, labels = knobbly(0, 4000, 1), true_map(4000, 1)
    (result,) = transfer(fine, OTHER, OTHER.vertices[::10], point_map=PointMap(labels))
    assert gaps(result.positions, OTHER.vertices[::10]).mean() < 0.04  # any one of them is about 0.1 off


@pytest.mark.parametrize("choices", [{"method": "spectral"}, {"method": "spectral", "mirror": "yes"}])
def test_landmarks_by_matching(choices):
    mesh, expected = (mirrored(MESH), ON_MESH * [-1, 1, 1]) if "mirror" in choices else (MESH, ON_MESH)
    (result,) = transfer(mesh, OTHER, ON_OTHER, **choices)
    assert gaps(result.positions, expected).mean() < 100 and ((result.confidence > 0.3) & (result.confidence < 1)).all()
    (again,) = transfer(mesh, OTHER, ON_OTHER, point_map=match(mesh, OTHER, **choices)[0])
    assert gaps(again.positions, result.positions).max() < 20


def test_of_two_parts_that_map_to_a_landmark_the_confident_one_gets_it():
    ball = sphere(2000)
    is_wrong = ball.vertices[:, 2] < -0.9
    images = np.where(is_wrong[:, None], -ball.vertices, ball.vertices)
    points, _ = ClosestPoints(ball.vertices, ball.faces).find(images @ Rotation.from_rotvec([0, 0, 0.03]).as_matrix())
    folded = PointMap(points.nearest_vertices(ball.faces, ball.vertices), points=points, confidence=1 - 0.6 * is_wrong)
    (result,) = transfer(ball, ball, ball.vertices[ball.vertices[:, 2] > 0.95], point_map=folded)
    assert (result.positions[:, 2] > 0.9).all()


def test_a_landmark_on_a_missing_part_gets_no_position():
    other = sphere(2000)
    labels = np.where(other.vertices[:, 2] > 0.5, UNMATCHED, np.arange(2000))
    ends = other.vertices[[other.vertices[:, 2].argmax(), other.vertices[:, 2].argmin()]]
    with pytest.warns(MeshcorrWarning, match="no part of it matches top"):
        (result,) = transfer(other, other, LandmarkSet(("top", "base"), ends), point_map=PointMap(labels))
    np.testing.assert_allclose(result.positions, [[np.nan] * 3, ends[1]], atol=1e-9)
    np.testing.assert_allclose(result.confidence, [0, 1], atol=1e-6)


@pytest.mark.parametrize(
    ("space", "marks", "turns"),
    [
        ("LPS", (None, None), (0, 0)),
        ("RAS", (None, None), (0, 0)),
        ("RAS", (None, None), (1, 1)),
        ("LPS", (None, None), (1, 1)),
        ("RAS", (b"LPS", b"RAS"), (1, 0)),
        ("LPS", (b"LPS", b"RAS"), (0, 1)),
        ("RAS", (b"RAS", None), (0, 1)),
    ],
)
def test_slicers_spaces(space, marks, turns, run):
    for name, marked in zip(("other.ply", "mesh.ply"), marks, strict=True):
        if marked:
            mark(name, marked)
    result = run(*BY_MAP, save_markups(ON_OTHER * OTHER_SPACE ** turns[0], space), "-o", "out.mrk.json")
    assert ("negated" in result.stderr) == (turns[0] and not marks[0])
    landmarks, _ = read_markups_json(Path("out.mrk.json"))
    assert landmarks.space == space
    np.testing.assert_allclose(landmarks.positions, ON_MESH * OTHER_SPACE ** turns[1])


@pytest.mark.parametrize(
    ("positions", "cause"),
    [
        (ON_OTHER * 1000, "multiplied by 0.001"),
        (ON_OTHER / 25.4, "multiplied by 25.4"),
        (ON_OTHER * OTHER_SPACE, "between LPS and RAS"),
        (ON_OTHER + 5, "8 of its 8 landmarks are off the surface"),
        (np.vstack([ON_OTHER[:7], 2.5 * ON_OTHER[7]]), "1 of its 8 .* 'h'"),
        (ON_OTHER * np.nan, "no landmark that has a position"),
    ],
)
def test_landmarks_off_the_surface_are_refused(positions, cause):
    with pytest.raises(MeshcorrError, match=cause):
        transfer(MESH, OTHER, save_csv(positions), "out.csv", point_map="map.txt")
    assert not Path("out.csv").exists()


def test_wrong_frames_that_stay_near_the_surface_are_caught(refused):
    on_origin = replace(OTHER, vertices=OTHER.vertices - OTHER.vertices[0])
    with pytest.raises(MeshcorrError, match="multiplied by 1000"):
        transfer(MESH, on_origin, (ON_OTHER - OTHER.vertices[0]) / 1000, point_map="map.txt")
    ball = sphere(2000)
    on_ball = LandmarkSet(NAMES, ball.vertices[::250] * 1.002, "RAS")
    with pytest.raises(MeshcorrError, match="say which with --space"):
        transfer(ball, ball, on_ball, point_map=PointMap(np.arange(2000)))
    assert "if the meshes are in LPS" in refused(
        *BY_MAP, save_markups(ON_OTHER, "LPS"), "--space", "ras", "-o", "o.csv"
    )


@pytest.mark.parametrize("share", [1.3, 0.6])
def test_a_landmark_off_the_surface_is_carried_so(share):
    positions = np.vstack([ON_OTHER[:7], share * ON_OTHER[7]])
    with pytest.warns(MeshcorrWarning, match="1 of its landmarks are off the surface"):
        (result,) = transfer(moved(OTHER), OTHER, positions)
    np.testing.assert_allclose(result.positions, moved(replace(OTHER, vertices=positions)).vertices, atol=1e-6)
    assert result.confidence[7] < 0.9 < result.confidence[:7].min()


def test_a_batch_finishes_past_a_bad_mesh_and_gets_one_table(run):
    save(MESH, Path("bones/=a.ply")), save(OTHER, Path("bones/c.ply")), Path("bones/b.ply").write_text("no mesh")
    Path("marks.fcsv").write_text(
        "# CoordinateSystem = LPS\n" + "".join(f"{n},{x},{y},{z}\n" for n, (x, y, z) in enumerate(ON_OTHER))
    )
    common = ("--from", "other.ply", "--data", "marks.fcsv", "--out-dir", "out")
    report = json.loads(run("transfer", "bones", *common, "--method", "spectral", "--json", status=1).stdout)
    assert len(report["failures"]) == 1 and report["verdicts"][0]["method"] == "spectral"
    assert {path.name for path in Path("out").glob("[!.]*")} == {"=a.fcsv", "c.fcsv", "all_landmarks.csv", "fits.csv"}

    save_numbers(ORDER, Path("maps/mesh_to_other.txt"))
    run("transfer", "mesh.ply", "bones/c.ply", *common[:-1], "apart", "--map", "maps", status=1)
    assert [row[0] for row in rows_of("apart/all_landmarks.csv")] == ["specimen", "mesh"]
    run("transfer", "mesh.ply", *common, "--map", "maps")
    header, *rows = rows_of("out/all_landmarks.csv")
    assert header[:5] == ["specimen", "0_x", "0_y", "0_z", "1_x"] and [row[0] for row in rows] == ["'=a", "c", "mesh"]
    expected = [read_fcsv(Path("out/=a.fcsv"))[0].positions, ON_OTHER, ON_MESH]
    np.testing.assert_allclose(np.array(rows)[:, 1:].astype(float).reshape(3, 8, 3), expected)


def test_by_a_model(blobs, blob_model):
    other, mesh = read_mesh(blobs / "blob1.ply"), moved(read_mesh(blobs / "blob2.ply"))
    (result,) = transfer(shuffled(mesh)[0], other, PLACES.interpolate(other.faces, other.vertices), model=blob_model)
    assert np.median(gaps(result.positions, PLACES.interpolate(mesh.faces, mesh.vertices))) < 100


def test_refusals_change_nothing(refused):
    save_csv(ON_OTHER), Path("names.txt").write_text("a\nb\n" * (COUNT // 2)), Path("old.csv").touch()
    save(replace(shuffled(OTHER)[0], colors=np.ones((COUNT, 4))), Path("renumbered.ply"))
    np.save("wide.npy", np.ones((2, COUNT))), np.savetxt("short.txt", np.ones((COUNT - 1, 3)))
    for arguments, cause in [
        ("marks.csv -o old.csv", "--overwrite"),
        ("marks.csv -o marks.csv --overwrite", "one of the inputs"),
        ("marks.csv -o out.xlsx", "must end in"),
        ("marks.csv -o out.csv --kind labels", "8 rows"),
        ("marks.csv -o out.csv --mirror yes", "not both"),
        ("marks.csv other.ply --out-dir out", "the folder"),
        ("names.txt -o out.ply", "only numbers"),
        ("names.txt -o out.csv --field depth", "no field 'depth'"),
        ("other.ply -o out.ply", "no vertex colours or attributes"),
        ("renumbered.ply -o out.ply", "not numbered as"),
        ("wide.npy -o out.npy", "transpose"),
        ("short.txt -o out.txt", "would need 240 rows"),
        ("book.xlsx -o out.csv", "unknown format"),
        ("absent.fcsv -o out.fcsv", "no such file"),
    ]:
        assert cause in refused(*BY_MAP, *arguments.split())
    save_numbers([[0, 0]], Path("pins/mesh.csv"))
    over_pins = "transfer mesh.ply --from other.ply --data marks.csv --landmarks pins --out-dir pins --overwrite"
    assert "one of the inputs" in refused(*over_pins.split())
