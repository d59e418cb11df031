import json
from dataclasses import replace

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.core.landmarks import OTHER_SPACE
from meshcorr.core.maps import PointMap
from meshcorr.formats.landmarks.files import encode_landmarks, layout_for, read_landmark_file, read_landmarks
from meshcorr.workflows import transfer
from tests.shapes import knobbly, moved, save

POSITIONS = [[1.5, -2, 3], [np.nan] * 3, [4, 5, -6.25]]
NUMBERS, NAMES = ("1", "2", "3"), ("tip", "ear", "toe")
OTHERS = "7 7 7\n" * 3
MORPHOLOGIKA = (
    f"'Two skulls\n[Individuals]\n2\n[landmarks]\n3\n[dimensions]\n3\n[names]\nother\nAtlas 1\n[labels]\nsex\n"
    f"[labelvalues]\nf\nm\n[rawpoints]\n'#1\n{OTHERS}\n'#2\n1.5\t-2\t3\n9999 9999 9999\n4, 5, -6.25\n[wireframe]\n1 3\n"
)
CURVED = "LM3=1\n3 -4 6\nCURVES=1\nPOINTS=2\n-1 -1 -1\n8 10 -12.5\nIMAGE=atlas.ply\nID=0\nSCALE=0.5\n"
POINTS = "".join(
    f'<point active="{active}" name="{name}" z="{z}" y="{y}" x="{x}"/>'
    for name, active, (x, y, z) in zip(NAMES, (1, 0, 1), np.nan_to_num(POSITIONS), strict=True)
)


def read(name, text, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    return read_landmark_file(tmp_path / name, "atlas_1")


def written(landmarks, layout, path):
    result = replace(landmarks, confidence=np.ones(3), specimen="skull 7")
    path.write_bytes(encode_landmarks(result, layout_for(path, landmarks, layout), path))
    return path


@pytest.mark.parametrize(
    ("name", "text", "names"),
    [
        ("a.tps", "LM3=3\n1.5 -2 3\nNA NA NA\n4 5 -6.25\n", NUMBERS),
        ("a.TPS", "\ufefflm3 = 3\r\n15 -20 30\r\n-999 -999 -999\r\n\r\n40 50 -62,5\r\nscale=0,1\r\n", NUMBERS),
        ("a.tps", CURVED, NUMBERS),
        ("a.tps", f"LM3=3\n{OTHERS}ID=1\nSCALE=9\n" + CURVED.replace("atlas", "C:\\Scans\\Atlas_1"), NUMBERS),
        ("a.nts", "1 1L 9 0 dim=3\natlas\n1.5 -2 3 NA\nNA NA 4 5 -6.25\n", NUMBERS),
        ("a.nts", f'" Skulls\n1 2B 9 1 -5\nb {OTHERS} atlas_1 1.5 -2 3 -5 -5 -5 4 5 -6.25\n', NUMBERS),
        ("a.nts", "1 3E 3 1 999\n1.5,-2,3,tip\n999,999,999,ear\n4,5,-6.25,toe\n", NAMES),
        ("a.nts", "1 1 9L 0\ntipX tipY tipZ earX earY earZ toeX toeY toeZ\n1.5 -2 3 NA NA NA 4 5 -6.25", NAMES),
        (
            "a.dta",
            "'Landmark\n1 2L 9 1 9999 Dim=3\n\nAtlas 1\nb\n\n1.5 -2 3\n9999 9999 9999\n4 5 -6.25\n" + OTHERS,
            NUMBERS,
        ),
        ("a.pts", "Version 1.0\n3\ntip  1.5e+000 -2 3\near 9999 9999 9999\ntoe\t4\t5\t-6.25\n", NAMES),
        ("a.pp", f"<!DOCTYPE PickedPoints>\n<PickedPoints><DocumentData/>{POINTS}</PickedPoints>", NAMES),
        ("a.txt", MORPHOLOGIKA, NUMBERS),
    ],
)
def test_each_format_is_read_and_written_again(name, text, names, tmp_path):
    landmarks, layout = read(name, text, tmp_path)
    again, same_layout = read_landmark_file(written(landmarks, layout, tmp_path / f"out_{name}"))
    for found in (landmarks, again):
        assert found.names == names and found.space is None
        np.testing.assert_allclose(found.positions, POSITIONS)
    assert type(same_layout) is type(layout) and again.descriptions == landmarks.descriptions


def test_a_result_keeps_curves_and_wireframes_and_names_its_own_specimen(tmp_path):
    assert written(*read("a.tps", CURVED, tmp_path), tmp_path / "o.tps").read_text() == (
        "LM3=1\n1.5 -2.0 3.0\nCURVES=1\nPOINTS=2\nNA NA NA\n4.0 5.0 -6.25\nID=skull 7\nSCALE=1\n"
    )
    assert written(*read("a.txt", MORPHOLOGIKA, tmp_path), tmp_path / "o.txt").read_text() == (
        "[individuals]\n1\n[landmarks]\n3\n[dimensions]\n3\n[names]\nskull 7\n"
        "[rawpoints]\n'#skull 7\n1.5 -2.0 3.0\nNA NA NA\n4.0 5.0 -6.25\n[wireframe]\n1 3\n"
    )


@pytest.mark.parametrize("name", ["o.csv", "o.fcsv", "o.mrk.json"])
def test_points_of_curves_become_semilandmarks(name, tmp_path):
    landmarks = read_landmarks(written(*read("a.tps", CURVED, tmp_path), tmp_path / name))
    assert landmarks.descriptions == ("", "Semi", "Semi")
    np.testing.assert_allclose(landmarks.positions, POSITIONS)


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("o.nts", ("a<b", "left_ear", "=c")),
        ("o.pts", ("a<b", "left_ear", "=c")),
        ("o.pp", ("a<b", "left ear", "=c")),
        ("o.tps", NUMBERS),
        ("o.morphologika.txt", NUMBERS),
    ],
)
def test_what_a_format_cannot_hold_is_said(name, names, tmp_path):
    table = "name,x,y,z,type\na<b,1.5,-2,3,Fixed\nleft ear,NA,NA,NA,Semi\n=c,4,5,-6.25,Semi\n"
    with pytest.warns(MeshcorrWarning, match="' names or descriptions" if names == NUMBERS else "' descriptions"):
        landmarks = read_landmarks(written(*read("a.csv", table, tmp_path), tmp_path / name))
    assert landmarks.names == names
    np.testing.assert_allclose(landmarks.positions, POSITIONS)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.tps", "", "no specimen"),
        ("a.tps", "1 2 3\n", "starts with LM3="),
        ("a.tps", "LM=3\n1 2\n3 4\n5 6\n", "2D landmarks"),
        ("a.tps", "LM3=2\n1 2 3\nID=a\n", "6 coordinates below it, and there are 3"),
        ("a.tps", CURVED.replace("CURVES=1", "CURVES=2"), "2 curves, and has 1"),
        ("a.tps", CURVED.replace("0.5", "0"), "scale above 0"),
        (
            "a.tps",
            CURVED + CURVED.replace("ID=0", "ID=b"),
            r"2 specimens \(0, b\), and none of them is named 'atlas_1'",
        ),
        ("a.tps", 2 * CURVED.replace("ID=0", "ID=atlas_1"), "2 of them are named"),
        ("a.nts", "2 3 3 0\n", "first line of an NTS matrix"),
        ("a.nts", "1 1 6 0 DIM=2\n1 2 3 4 5 6\n", "2D landmarks"),
        ("a.nts", "1 1L 6 0\na\n1 2 3 4 5\n", "declares 7 labels and numbers, and 6 follow"),
        ("a.nts", "1 2 9 0\n" + 2 * OTHERS, "2 specimens"),
        ("a.pts", "Version 1.0\n2\nS000 1 2 3\n", "declares 2 landmarks, and has 1"),
        ("a.pts", "1\n1 2 3 -800 255 255 255\n", "line 2"),
        ("a.pp", "<PickedPoints><point", "damaged"),
        ("a.pp", '<PickedPoints><point x="1" y="2"/></PickedPoints>', "lacks a coordinate"),
        ("a.pp", "<html/>", "expected MeshLab's"),
        ("a.txt", MORPHOLOGIKA.replace("4, 5, -6.25\n", ""), r"18 coordinates, and \[rawpoints\] has 15"),
        ("a.txt", MORPHOLOGIKA.replace("Atlas 1", "b"), "2 specimens"),
        ("a.txt", MORPHOLOGIKA.replace("ions]\n3", "ions]\n2"), "2D landmarks"),
    ],
)
def test_mistakes_name_their_cause(name, text, cause, tmp_path):
    with pytest.raises(MeshcorrError, match=f"{name}: .*{cause}"):
        read(name, text, tmp_path)


@pytest.fixture
def carry(tmp_path):
    """Saves `text` as the data on atlas.ply, and carries it to a moved copy, in which vertex i is vertex i."""
    other, mesh = save(knobbly(), tmp_path / "atlas.ply"), save(moved(knobbly()), tmp_path / "skull.ply")

    def run(name, text, output, **choices):
        (tmp_path / name).write_text(text)
        same = PointMap(np.arange(len(knobbly().vertices)))
        transfer(mesh, other, tmp_path / name, tmp_path / output, point_map=same, **choices)
        return tmp_path / output

    return run


ON_ATLAS, ON_SKULL = knobbly().vertices[::40], moved(knobbly()).vertices[::40]


def test_transfer_takes_the_specimen_that_is_named_like_the_mesh(carry):
    points = "".join(f"{x} {y} {z}\n" for x, y, z in ON_ATLAS / 4)
    text = f"LM3=3\n{OTHERS}ID=skull\nLM3={len(ON_ATLAS)}\n{points}ID=atlas\nSCALE=4\n"
    result = read_landmarks(carry("a.tps", text, "o.tps"))
    assert result.specimen == "skull"
    np.testing.assert_allclose(result.positions, ON_SKULL, atol=0.01)
    in_slicer = read_landmarks(carry("a.tps", text, "o.mrk.json", space="RAS"))
    assert in_slicer.space == "LPS"
    np.testing.assert_allclose(in_slicer.positions, ON_SKULL * OTHER_SPACE, atol=0.01)
    with pytest.raises(MeshcorrError, match="SCALE"):
        carry("a.tps", text.replace("SCALE=4", "SCALE=7"), "o2.tps")


@pytest.mark.filterwarnings("ignore:.*no place for", "ignore:.*negated")
def test_transfer_keeps_slicers_descriptions_and_gives_meshlab_the_meshs_own_coordinates(carry):
    tags = tuple("Semi" if row else "Fixed" for row in range(len(ON_ATLAS)))
    points = [{"description": tag, "position": list(p * OTHER_SPACE)} for tag, p in zip(tags, ON_ATLAS, strict=True)]
    text = json.dumps({"markups": [{"coordinateSystem": "RAS", "controlPoints": points}]})
    document = json.loads(carry("a.mrk.json", text, "o.mrk.json").read_text())
    assert tuple(point["description"] for point in document["markups"][0]["controlPoints"]) == tags
    assert "markups-schema" in document["@schema"]
    rows = carry("a.mrk.json", text, "o.fcsv").read_text().splitlines()[3:]
    assert tuple(row.split(",")[12] for row in rows) == tags
    np.testing.assert_allclose(read_landmarks(carry("a.mrk.json", text, "o.pp")).positions, ON_SKULL, atol=0.01)
