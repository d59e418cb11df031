import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.vertex_data import VertexData
from meshcorr.transfer.vertex_data import transfer_vertex_data
from meshcorr.transfer.vertex_kinds import kinds_of

TRIANGLE = Mesh(np.eye(3), np.array([[0, 1, 2]]))
SHARES = np.array([[0.4, 0.3, 0.3], [0, 0.75, 0.25], [1, 0, 0]])
MAP = PointMap(np.array([0, 1, UNMATCHED]), points=FacePoints(np.array([0, 0, UNMATCHED]), SHARES))
RANDOM = np.random.default_rng(0).random((3, 100))


def carried(kind="auto", **columns):
    data = VertexData({name: np.array(column) for name, column in columns.items()})
    result = transfer_vertex_data(data, kinds_of(data, kind, "data"), TRIANGLE, MAP)
    assert result.is_matched.tolist() == [True, True, False]
    return result.values


def test_scalars_are_linear_and_a_missing_one_does_not_spread():
    np.testing.assert_allclose(carried(a=[0.5, 1, 2]), [1.1, 1.25, np.nan])
    np.testing.assert_allclose(carried(a=[0.5, np.nan, 2]), [0.8 / 0.7, np.nan, np.nan])
    np.testing.assert_allclose(carried("scalars", a=[0, 1, 2]), [0.9, 1.25, np.nan])


def test_labels_go_by_vote_and_the_unmatched_get_one_not_in_use():
    assert carried(a=np.array([1, 9, 9], np.uint8)).tolist() == [9, 9, -1]
    assert carried(a=[-1, 5, 9]).tolist() == [-1, 5, -2]
    assert carried(a=["arm", "leg", "leg"]).tolist() == ["leg", "leg", ""]
    assert carried(a=[1, 2, 2], b=[5, 6, 5]).tolist() == [[1, 5], [2, 6], [-1, -1]]


def test_colours_mix_as_light_does():
    colors = carried(red=[0, 255, 0], green=[0, 0, 255], blue=[7, 7, 7], alpha=[0, 255, 0])
    assert colors[1].tolist() == [225, 137, 7, 191]


def test_rounded_weights_sum_to_one():
    weights = carried(a=[0.33, 1, 0], b=[0.33, 0, 0], c=[0.33, 0, 1])
    np.testing.assert_allclose(weights[:2], [[0.4 / 3 + 0.3, 0.4 / 3, 0.4 / 3 + 0.3], [0.75, 0, 0.25]])


@pytest.mark.parametrize(("kind", "names"), [("auto", "joint0 joint1 weight0 weight1"), ("weights", "a b c d")])
def test_weights_stay_with_their_joints(kind, names):
    columns = [[1, 4, 7], [0, 7, 9], [1, 0.6, 0.9], [0, 0.4, 0.1]]
    joints_and_weights = carried(kind, **dict(zip(names.split(), columns, strict=True)))
    np.testing.assert_allclose(joints_and_weights[1], [7, 4, 0.525 / 0.975, 0.45 / 0.975])


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"a": RANDOM[0], "b": np.arange(100.0), "c": RANDOM[1].astype(str)}, "scalars labels labels"),
        ({"code": np.tile([1.1, 1.2, 2.1, np.nan], 25)}, "labels"),
        ({"a": RANDOM[0], "unused": np.zeros(100), "b": 1 - RANDOM[0], "c": RANDOM[1]}, "weights " * 3 + "scalars"),
        ({"a": np.tile([2, 3], 50), "b": np.tile([5, 4], 50), "c": RANDOM[0], "d": 1 - RANDOM[0]}, "labels " * 4),
        (dict(zip("RGB", RANDOM, strict=True)), "colors " * 3),
        (dict(zip("rgb", RANDOM.round(), strict=True)), "labels " * 3),
    ],
)
def test_each_column_is_told_by_itself(columns, expected):
    kinds = kinds_of(VertexData(columns), "auto", "data").by_column
    assert [kinds[name] for name in columns] == expected.split()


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
