import json
from dataclasses import replace

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.formats.landmarks.slicer import read_fcsv, read_markups_json
from meshcorr.formats.landmarks.specimens import SpecimenTable
from meshcorr.formats.landmarks.tables import holds_points, read_landmark_table
from meshcorr.formats.output import write_files
from meshcorr.formats.tables.text import Style, read_table
from tests.shapes import blob

POSITIONS = [[1.5, -2, 3], [4, 5, -6.25]]
FCSV = (
    "# Markups fiducial file version = 4.10\n# CoordinateSystem = 0\n"
    "# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n"
    'a,1.5,-2,3,0,0,0,1,1,1,0,"tip, left",worn,node\nb,4,5,-6.25,0,0,0,1,1,1,0,tail,,\n'
)


def read(text, tmp_path, name="t.csv"):
    (path := tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    readers = {".fcsv": read_fcsv, ".json": read_markups_json}
    return readers.get(path.suffix, lambda path: read_landmark_table(read_table(path, "landmarks")))(path)


def rewritten(landmarks, file, tmp_path, name):
    """The first landmark moved, and the second lost."""
    positions = landmarks.positions.copy()
    positions[:2] = [[7, -8, 9.5], [np.nan] * 3]
    result = replace(landmarks, positions=positions, confidence=np.array([0.75, 0, 1][: len(positions)]))
    text = file.encode(result, tmp_path / name)
    again, _ = read(text, tmp_path, name)
    np.testing.assert_equal((again.names, again.positions, again.space), (result.names, positions, result.space))
    return text.decode()


@pytest.mark.parametrize(
    ("text", "names", "space"),
    [
        ("1.5 -2 3\n4 5 -6.25\n", ("1", "2"), None),
        ("7,1.5,-2,3\n8,4,5,-6.25\n", ("7", "8"), None),
        ("Skull 12\nnose tip,1.5,-2,3\n\nLM #2,4,5,-6.25", ("nose tip", "LM #2"), None),
        ("\ufeffSkull;;;\r\nX (mm);Y (mm);Z (mm);Name\r\n1,5;-2;3;a\r\n;;;\r\n4;5;-6,25;b\r\n", ("a", "b"), None),
        ("id\tz\ty\tx\tweight\tlabel\n1\t3\t-2\t1.5\t9\ta\n2\t-6.25\t5\t4\t9\tb\n", ("a", "b"), None),
        ("label,r,a,s,defined\na,1.5,-2,3,1\nb,4,5,-6.25,1\n", ("a", "b"), "RAS"),
        ("label,l,p,s\n'=a,1.5,-2,3\nb,4,5,-6.25\n", ("=a", "b"), "LPS"),
    ],
)
def test_tables_as_people_save_them(text, names, space, tmp_path):
    landmarks, file = read(text, tmp_path)
    assert (landmarks.names, landmarks.positions.tolist(), landmarks.space) == (names, POSITIONS, space)
    assert "confidence" in rewritten(landmarks, file, tmp_path, "out.csv")


def test_a_first_landmark_without_a_position_keeps_its_row(tmp_path):
    landmarks, _ = read("Skull\na,NA,NA,NA\nb,1,2,3\n", tmp_path)
    assert (landmarks.names, landmarks.is_placed.tolist()) == (("a", "b"), [False, True])


@pytest.mark.parametrize("header", ["", "name,x,y,z\n"])
@pytest.mark.parametrize("footer", ["Total,5.5,3,-3.25", "TOTAL:,2,,", "Digitised by Ann, in March"])
def test_what_follows_the_landmarks_is_left_out(header, footer, tmp_path):
    with pytest.warns(MeshcorrWarning, match="is no landmark"):
        landmarks, _ = read(f"{header}a,1.5,-2,3\nb,4,5,-6.25\n{footer}\n", tmp_path)
    assert (landmarks.names, landmarks.positions.tolist()) == (("a", "b"), POSITIONS)
    assert holds_points(read_table(tmp_path / "t.csv", "landmarks"))


def test_an_empty_cell_holds_its_place_between_spaces():
    assert Style(" ").encode([["", "1", "2"]]) == b"NaN 1 2\n"


def test_the_table_of_specimens_has_one_decimal_mark(tmp_path):
    landmarks, _ = read("a,1.5,-2,3\n", tmp_path)
    for specimen, style in (("first.v2", Style(";", ",")), ("second", Style())):
        table = SpecimenTable(tmp_path, landmarks, None, blob(), style, [], overwrite=False)
        write_files(table.with_row(replace(blob(), name=f"{specimen}.ply"), landmarks, is_kept=False))
    expected = "specimen,a_x,a_y,a_z\nfirst.v2,1.5,-2,3\nsecond,1.5,-2,3\n"
    assert (tmp_path / "all_landmarks.csv").read_text() == expected


def test_the_oldest_fcsv_has_its_names_first(tmp_path):
    landmarks, file = read("# columns = label,x,y,z,sel,vis\na,1.5,-2,3,1,1\nb,4,5,-6.25,1,1\n", tmp_path, "t.fcsv")
    assert (landmarks.names, landmarks.positions.tolist()) == (("a", "b"), POSITIONS)
    assert "a,7.0,-8.0,9.5,0,0,0,1,1,1,0,a," in rewritten(landmarks, file, tmp_path, "out.fcsv")


def test_a_table_keeps_its_style_and_other_columns(tmp_path):
    landmarks, file = read("name;x;y;z;note;confidence\n=a;1,5;2;3;worn;1\n-b;4;5;6;;1\n", tmp_path)
    expected = "name;x;y;z;note;confidence\n'=a;7;-8;9,5;worn;0,75\n'-b;NaN;NaN;NaN;;0\n"
    assert rewritten(landmarks, file, tmp_path, "out.csv") == expected


def test_fcsv(tmp_path):
    landmarks, file = read(FCSV + "c,0,0,0,0,0,0,1,1,1,0,skipped,,,3,0\n", tmp_path, "t.fcsv")
    assert (landmarks.names, landmarks.space) == (("tip, left", "tail", "skipped"), "RAS")
    np.testing.assert_equal(landmarks.positions, [*POSITIONS, [np.nan] * 3])
    assert rewritten(landmarks, file, tmp_path, "out.fcsv").splitlines()[:5] == [
        *FCSV.splitlines()[:2],
        FCSV.splitlines()[2] + ",positionStatus,autoCreated,confidence",
        'a,7.0,-8.0,9.5,0,0,0,1,1,1,0,"tip, left",worn,,2,0,0.750',
        "b,NaN,NaN,NaN,0,0,0,1,1,1,0,tail,,,0,0,0.000",
    ]


def test_markups_each_keep_their_space(tmp_path):
    points = [{"label": "a", "position": POSITIONS[0]}, {"label": "b", "position": POSITIONS[1]}]
    curve = {"type": "Curve", "coordinateSystem": "RAS", "controlPoints": [{"position": [1, 2, 3]}]}
    document = {"markups": [{"type": "Fiducial", "controlPoints": points}, curve | {"measurements": [{"value": 3}]}]}
    landmarks, file = read(json.dumps(document), tmp_path, "t.mrk.json")
    assert (landmarks.space, landmarks.positions.tolist()) == ("LPS", [*POSITIONS, [-1, -2, 3]])
    first, second = json.loads(rewritten(landmarks, file, tmp_path, "out.mrk.json"))["markups"]
    assert first["controlPoints"][1] == {"label": "b", "confidence": 0, "positionStatus": "undefined"}
    assert second["controlPoints"][0]["position"] == [1, 2, 3] and "measurements" not in second


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.csv", "name,x,y,z\n", "no landmarks"),
        ("t.csv", "name,x,y,z\na,1,2,\n", "line 2"),
        ("t.csv", "name,x,y,z\na,1,2,3\nb,1,1,2,3\n", "line 3"),
        ("t.csv", "name,x,y,z\na,1,2,3\nBy Ann,,,\n", "line 3.*write NA"),
        ("t.fcsv", FCSV.replace('"', ""), "line 4"),
        ("t.csv", "1.5,2,3,4\n", "head those three"),
        ("t.csv", "a,1,2,3\nb,1,1,2,3\n", "line 2"),
        ("t.fcsv", FCSV.replace("System = 0", "System = 2"), "expected LPS or RAS"),
        ("t.fcsv", FCSV + "c,1,2\n", "line 6"),
        ("t.mrk.json", '{"markups": [', "damaged"),
        ("t.mrk.json", '{"markups": [{"controlPoints": [{"positionStatus": "yes"}]}]}', "positionStatus 'yes'"),
        ("t.mrk.json", "[]", "no `markups`"),
        ("t.mrk.json", '{"markups": [{"type": "ROI"}]}', "holds a ROI"),
        ("t.mrk.json", '{"markups": [{"controlPoints": [{"position": [1, 2]}]}]}', "expected 3 numbers"),
    ],
)
def test_mistakes_name_their_cause(name, text, cause, tmp_path):
    with pytest.raises(MeshcorrError, match=f"{name}: .*{cause}"):
        read(text, tmp_path, name)
