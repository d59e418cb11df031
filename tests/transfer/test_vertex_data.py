import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.vertex_data import VertexData
from meshcorr.transfer.vertex_data import transfer_vertex_data
from meshcorr.transfer.vertex_kinds import kinds_of
from tests.shapes import sphere

TRIANGLE = Mesh(np.eye(3), np.array([[0, 1, 2]]))
SHARES = np.array([[0.4, 0.3, 0.3], [0, 0.75, 0.25], [1, 0, 0]])
MAP = PointMap(np.array([0, 1, UNMATCHED]), points=FacePoints(np.array([0, 0, UNMATCHED]), SHARES))
BALL, RANDOM = sphere(1000), np.random.default_rng(0).random((3, 1000))
HEIGHTS = BALL.vertices[:, 2]
PARTS = 7 * (BALL.vertices @ sphere(20).vertices.T).argmax(axis=1)
JOINTS = (PARTS // 7, (PARTS // 7 + 1) % 20)


def carried(kind="auto", **columns):
    data = VertexData({name: np.array(column) for name, column in columns.items()})
    result = transfer_vertex_data(data, kinds_of(data, kind, "data", TRIANGLE.faces), TRIANGLE, MAP)
    assert result.is_matched.tolist() == [True, True, False]
    return result.values


def test_scalars_are_linear_and_a_missing_one_does_not_spread():
    np.testing.assert_allclose(carried(a=[0.5, 1, 2]), [1.1, 1.25, np.nan])
    np.testing.assert_allclose(carried(a=[0.5, np.nan, 2]), [0.8 / 0.7, np.nan, np.nan])
    np.testing.assert_allclose(carried("scalars", a=[0, 1, 2]), [0.9, 1.25, np.nan])


def test_labels_go_by_vote_and_the_unmatched_get_one_not_in_use():
    assert carried(a=np.array([1, 9, 9], np.uint8)).tolist() == [9, 9, -1]
    assert carried(part=[-1, 5, 9]).tolist() == [-1, 5, -2]
    assert carried(a=["arm", "leg", "leg"]).tolist() == ["leg", "leg", ""]
    assert carried(a=[1, 2, 2], b=[5, 6, 5]).tolist() == [[1, 5], [2, 6], [-1, -1]]


def test_colours_mix_as_light_does():
    colors = carried(red=[0, 255, 0], green=[0, 0, 255], blue=[7, 7, 7], alpha=[0, 255, 0])
    assert colors[1].tolist() == [225, 137, 7, 191]


def test_rounded_weights_sum_to_one():
    weights = carried(a=[0.33, 1, 0], b=[0.33, 0, 0], c=[0.33, 0, 1])
    np.testing.assert_allclose(weights[:2], [[0.4 / 3 + 0.3, 0.4 / 3, 0.4 / 3 + 0.3], [0.75, 0, 0.25]])


@pytest.mark.parametrize("kind", ["auto", "weights"])
@pytest.mark.parametrize("total", [1, 0.9, 100])
@pytest.mark.parametrize("names", ["joint0 joint1 weight0 weight1", "j0 j1 w0 w1", "a b c d"])
@pytest.mark.parametrize("order", [[0, 1, 2, 3], [2, 0, 3, 1]])
def test_weights_stay_with_their_joints(kind, total, names, order):
    columns = [[1, 4, 7], [0, 7, 9], total * np.array([1, 0.6, 0.9]), total * np.array([0, 0.4, 0.1])]
    joints_and_weights = carried(kind, **{names.split()[place]: columns[place] for place in order})
    np.testing.assert_allclose(joints_and_weights[1], np.array([7, 4, 0.525 / 0.975, 0.45 / 0.975])[order])


def told(columns, name="data"):
    kinds = kinds_of(VertexData(columns), "auto", name, BALL.faces).by_column
    return [kinds[name] for name in columns]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"a": RANDOM[0], "b": np.arange(1000.0), "c": RANDOM[1].astype(str), "d": PARTS}, "scalars" + " labels" * 3),
        ({"a": np.tile([1.1, 1.2, 2.1, np.nan], 250), "b": HEIGHTS.round(1)}, "labels scalars"),
        ({"count": PARTS % 3, "Gap (mm)": PARTS, "thickness_class": (99 * HEIGHTS).round()}, "scalars scalars labels"),
        ({"dx": RANDOM[0], "dy": HEIGHTS.round(), "dz": 0 * PARTS}, "scalars " * 3),
        ({"flow_0": 3 * RANDOM[0], "flow_1": (99 * HEIGHTS).round(), "flow_2": 0 * PARTS}, "scalars " * 3),
        ({"Fx": 3 * RANDOM[0], "Fy": HEIGHTS.round(), "Fz": 0 * PARTS}, "scalars " * 3),
        ({"a": RANDOM[0], "unused": np.zeros(1000), "b": 1 - RANDOM[0], "c": HEIGHTS}, "weights " * 3 + "scalars"),
        ({"a": PARTS, "b": 1000 + PARTS % 2, "c": RANDOM[0], "d": 1 - RANDOM[0]}, "labels labels weights weights"),
        ({"bone": PARTS, "weight": RANDOM[0]}, "labels labels"),
        (dict(zip("RGB", RANDOM, strict=True)), "colors " * 3),
        (dict(zip("rgb", RANDOM.round(), strict=True)), "labels " * 3),
    ],
)
def test_each_column_is_told_by_its_heading_and_values(columns, expected):
    assert told(columns) == expected.split()


def test_a_lone_column_without_a_heading_goes_by_its_files_name():
    assert told({"column 1": (99 * HEIGHTS).round()}, "skull_thickness.npy") == ["scalars"]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"a": (8 * HEIGHTS).round()}, "a may be labels or measurements"),
        ({"column 1": (2 * HEIGHTS).round()}, "column 1 may be labels or measurements"),
        ({"a": (999 * HEIGHTS).astype(int)}, "--kind scalars"),
        ({"column 1": RANDOM[0], "column 2": HEIGHTS.round(), "column 3": HEIGHTS}, "column 2 may be"),
        ({"a": JOINTS[0], "b": JOINTS[1], "c": RANDOM[0], "d": 1 - RANDOM[0], "e": RANDOM[1]}, "may list joints"),
    ],
)
def test_doubt_asks_for_the_kind(columns, cause):
    with pytest.raises(MeshcorrError, match=cause):
        told(columns)


@pytest.mark.parametrize(
    ("kind", "columns", "cause"),
    [
        ("scalars", {"a": ["x", "y", "z"]}, "holds text"),
        ("colors", {"a": [1, 2, 3]}, "3 or 4 columns"),
        ("weights", {"a": [0.5, -1, 0], "b": [0.5, 1, 1]}, "negative"),
        ("weights", {"a": [0.5, 1, 0], "b": [0.5, 0, 1], "part": [3, 4, 5]}, "--field"),
    ],
)
def test_a_kind_that_cannot_be(kind, columns, cause):
    with pytest.raises(MeshcorrError, match=cause):
        carried(kind, **columns)
