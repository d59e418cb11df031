from dataclasses import replace

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.formats.landmarks.pins import encode_pins, pin_pairs, read_landmark_pairs
from tests.shapes import blob, moved, sphere

SOURCE, TARGET = replace(blob(), name="scans/cat.ply"), replace(moved(blob(1)), name="cat_2.obj")
PAIRS = np.array([[0, 7], [1, 30], [200, 239]])
POINTS = np.hstack([SOURCE.vertices[PAIRS[:, 0]], TARGET.vertices[PAIRS[:, 1]]])


def read(text, tmp_path):
    (tmp_path / "pins.csv").write_bytes(text.encode())
    return read_landmark_pairs(tmp_path / "pins.csv", SOURCE, TARGET)


@pytest.mark.parametrize(
    "text",
    [
        "0 7\n1 30\n200 239",
        "ID,101,102\n1,0,7\n2,1,30\n3,200,239",
        "\ufeffPins of 2 bones,,\r\nName,Mesh,Other\r\nnose tip,0,7\r\n,,\r\ntail,1,30\r\near,200,239\r\n",
        '# picked\n"0";"7"\n\n"1";"30"\n200;239 # ear\n',
        "\n".join(",".join(map(str, row)) for row in POINTS),
        "\n".join(";".join(["pin", *map(str, row)]).replace(".", ",") for row in POINTS),
    ],
)
def test_as_people_save_it(text, tmp_path):
    assert np.array_equal(read(text, tmp_path).vertices, PAIRS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no landmarks"),
        ("0 7\n1", "line 2"),
        ("0.1 0.2 0.3\n", "line 1"),
        ("nose,12,\ntail,1,30", "line 1"),
        ("nose,12,NA\ntail,1,30", "line 1"),
        ("name,a,b,age\nnose,3,7,40\ntail,1,30,41", "head the columns"),
        ("name mesh other\ntoe 2 0 7\ntail 1 30", "line 2"),
        ("name,mesh,other,age\nnose,0,7,40\ntail,1,,41", "line 3"),
        ("0 7\n" * 1001, "past the limit"),
        ("name,a,b\nnose,#REF!,7\ntail,1,30", "line 2"),
        ('"3,000",7', "vertex 3000,"),
        ("0 240", "vertices 0 to 239"),
        ("0.5 1", "vertex 0.5"),
        (" ".join(map(str, np.roll(POINTS[0], 3))), "those of MESH first"),
    ],
)
def test_mistakes_name_their_cause(text, cause, tmp_path):
    with pytest.raises(MeshcorrError, match=cause):
        read(text, tmp_path)


def table(heading, *columns):
    return "\n".join([heading, *(",".join(map(str, row)) for row in zip(*columns, strict=True))])


NAMES, (OURS, THEIRS) = ["nose", "left paw", "=tail"], PAIRS.T


@pytest.mark.parametrize(
    "text",
    [
        table("name,scan,hero,Remarks", NAMES, OURS, THEIRS, ["checked", "", "4"]),
        table("name,scan,hero,weight", NAMES, OURS, THEIRS, [1, 1, 2]),
        table("name,cat_2,cat", NAMES, THEIRS, OURS),
        table("name,Cat 2 vertex,specimen", NAMES, THEIRS, OURS),
        table("name,target,source", NAMES, THEIRS, OURS),
        table("# name,other,mesh", NAMES, THEIRS, OURS),
        table("target,source", NAMES, THEIRS, OURS),
        table("age,other mesh,Landmark name,mesh", [40, 41, 42], THEIRS, NAMES, OURS),
        table("name,other,mesh\n,-,-", NAMES, THEIRS, OURS),
        table("name,mesh A,mesh B", NAMES, OURS, THEIRS),
        table("name,z1,y1,x1,z2,y2,x2,age", NAMES, *POINTS.T[[2, 1, 0, 5, 4, 3]], [40, 41, 42]),
        table("name,otherX,meshX,meshY,otherY,otherZ,meshZ", NAMES, *POINTS.T[[3, 0, 1, 4, 5, 2]]),
        table(",cat_2.obj,,,cat.ply,,\nname,x,y,z,x,y,z", NAMES, *POINTS.T[[3, 4, 5, 0, 1, 2]]),
    ],
)
def test_headings_decide_the_direction_and_other_columns_are_left_out(text, tmp_path):
    pins = read(text, tmp_path)
    assert pins.names == tuple(NAMES)
    assert np.array_equal(pins.vertices, PAIRS)
    assert np.array_equal(pins.positions.reshape(-1, 6), POINTS)


def test_a_row_of_totals_is_no_pin(tmp_path):
    with pytest.warns(MeshcorrWarning, match="is no pin"):
        assert read("nose,0,7\ntail,1,30\nTotal,1,37", tmp_path).names == ("nose", "tail")


def test_a_comment_that_mentions_one_mesh_is_no_heading(tmp_path):
    pins = read("# other pins\n0 7\n1 30\n200 239", tmp_path)
    assert pins.names == ("1", "2", "3")
    assert np.array_equal(pins.vertices, PAIRS)


def test_written_pins_keep_their_names_and_exact_points(tmp_path):
    pins = read(table("", ["12", "id", "-a"], *(POINTS + 1e-3 / 3).T).replace("12,", "L12,", 1), tmp_path)
    again = read(encode_pins(("12", "a, #b", "-a"), pins.positions).decode(), tmp_path)
    assert again.names == ("12", "a, _b", "-a")
    assert np.array_equal(again.positions.reshape(-1, 6), POINTS + 1e-3 / 3)
    assert np.array_equal(again.vertices, PAIRS)


@pytest.mark.parametrize("heading", ["source,target", "target,source", "source mesh,target mesh"])
def test_where_either_mesh_may_be_the_source_the_meshes_decide(heading, tmp_path):
    def carried(*columns, target=TARGET):
        (tmp_path / "pins.csv").write_text(table(heading, *columns))
        return read_landmark_pairs(tmp_path / "pins.csv", SOURCE, target, carries_back=True).vertices.tolist()

    with pytest.raises(MeshcorrError, match=r"fit both ways; head the columns `mesh` for cat\.ply"):
        carried(OURS, THEIRS)
    assert carried([3, 4], [3, 4]) == [[3, 3], [4, 4]]
    assert carried([3], [399], target=sphere(400)) == carried([399], [3], target=sphere(400)) == [[3, 399]]


def test_the_template_is_the_other_mesh_even_beside_a_target(tmp_path):
    assert np.array_equal(read(table("template,target", THEIRS, OURS), tmp_path).vertices, PAIRS)


def test_a_pin_may_lie_in_the_middle_of_a_large_face():
    ball = sphere(8)
    middle = ball.vertices[ball.faces[0]].mean(axis=0)
    assert np.array_equal(pin_pairs(np.tile(middle, (1, 2)), ball, ball, "pins").positions[0], [middle, middle])
