import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.landmarks.pins import read_landmark_pairs
from tests.shapes import blob, moved

SOURCE, TARGET = blob(), moved(blob(1))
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
    assert np.array_equal(read(text, tmp_path), PAIRS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no landmarks"),
        ("0 7\n1", "line 2"),
        ("0.1 0.2 0.3\n", "line 1"),
        ("nose,12,\ntail,1,30", "line 1"),
        ("nose,12,NA\ntail,1,30", "line 1"),
        ("0 240", "vertices 0 to 239"),
        ("0.5 1", "vertex 0.5"),
        (" ".join(map(str, np.roll(POINTS[0], 3))), "those of MESH first"),
    ],
)
def test_mistakes_name_their_cause(text, cause, tmp_path):
    with pytest.raises(MeshcorrError, match=cause):
        read(text, tmp_path)
