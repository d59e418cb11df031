"""`eval` on a folder with `shapes/` and `landmarks/`."""

import json
from dataclasses import replace

import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.core.errors import MeshcorrWarning
from meshcorr.core.mesh import Mesh
from tests.shapes import gaps, knobbly, mirrored, moved, plane, save, save_numbers, shuffled, sphere, true_map

# The corners of a unit square are each the root of 1/2 from its middle, so their centroid size is the root of 2.
CORNERS = {"nose": [0, 0, 0], "ear": [1, 0, 0], "chin": [1, 1, 0], "eye": [0, 1, 0]}
SIZE = 2**0.5


def table(path, points, header="name,x,y,z"):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = (
        ",".join([name, *map(str, point)]) for name, point in (points.items() if isinstance(points, dict) else points)
    )
    path.write_text("\n".join([header, *rows]))


def markups(path, points, space):
    path.parent.mkdir(parents=True, exist_ok=True)
    listed = [{"label": name, "position": list(map(float, point))} for name, point in points.items()]
    path.write_text(json.dumps({"markups": [{"type": "Fiducial", "coordinateSystem": space, "controlPoints": listed}]}))


def scaled(points, factor):
    return {name: np.multiply(point, factor) for name, point in points.items()}


def square(side, length=1):
    """A regular grid, whose vertex `side * row + column` is at x = column and y = row."""
    rows, columns = np.divmod(np.arange(side**2), side)
    return Mesh(length / (side - 1) * np.column_stack([columns, rows, 0 * rows]), plane(side).faces)


@pytest.fixture
def squares(tmp_path):
    """`a` is a unit square and `b` ten times as large, on other triangles."""
    for name, side, length in (("a", 5, 1), ("b", 9, 10)):
        save(square(side, length), tmp_path / "set" / "shapes" / f"{name}.ply")
        table(tmp_path / "set" / "landmarks" / f"{name}.csv", scaled(CORNERS, length))
    return tmp_path / "set"


def test_errors_by_specimen_and_by_landmark(squares, run):
    table(squares.parent / "tool" / "a.csv", dict(reversed((CORNERS | {"ear": [1.3, 0.4, 0]}).items())))
    table(squares.parent / "tool" / "B.CSV", scaled(CORNERS, 10) | {"ear": [10, 0, 2], "chin": ["NA"] * 3})

    (result,) = json.loads(run("eval", "set", "--predicted", "tool", "--json").stdout)["results"]

    assert (result["scored"], result["unplaced"], result["refused"]) == (7, 1, 0)
    assert (result["mean_error"], result["median_error"], result["max_error"]) == pytest.approx((2.5 / 7, 0, 2))
    assert result["mean_share"] == pytest.approx((0.5 / SIZE + 2 / (10 * SIZE)) / 7)
    a, b = result["specimens"]
    assert (a["errors"], a["centroid_size"]) == (pytest.approx([0, 0.5, 0, 0]), pytest.approx(SIZE))
    assert (b["errors"], b["mean_error"]) == ([0, 2, None, 0], pytest.approx(2 / 3))
    assert [(one["name"], one["mean_error"], one["unplaced"]) for one in result["landmarks"]] == [
        ("nose", 0, 0),
        ("ear", pytest.approx(1.25), 0),
        ("chin", 0, 1),
        ("eye", 0, 0),
    ]


def test_a_missing_prediction_counts_and_a_missing_truth_does_not(squares, run):
    table(squares / "landmarks" / "a.csv", {name: CORNERS[name] for name in ("nose", "ear", "eye")})
    table(squares.parent / "tool" / "a.csv", {"nose": [0, 0, 3], "chin": [9, 9, 9], "eye": CORNERS["eye"]})

    lines = run("eval", "set", "--predicted", "tool").stdout.splitlines()

    cells = {line.split()[0]: line.split()[1:] for line in lines if line}
    assert cells["b"] == ["-", "-", "-", "-", "0", "4"]
    assert cells["overall"] == ["1.5", "1.5", "3", f"{1.5 / (4 / 3) ** 0.5:.2%}", "2", "5"]
    assert "1 of 2 specimens got no landmarks:" in lines and "  b: tool: has no file for b" in lines


@pytest.mark.parametrize("truth_space", [None, "LPS", "RAS"])
@pytest.mark.parametrize("space", [None, "LPS", "RAS"])
@pytest.mark.parametrize("mesh_space", ["LPS", "RAS"])
def test_spaces_are_reconciled(squares, truth_space, space, mesh_space):
    """The mesh's file does not say which space it is in."""

    def write(folder, points, space):
        if space is None:
            table(folder / "a.csv", points)
        else:
            markups(folder / "a.mrk.json", scaled(points, 1 if space == mesh_space else [-1, -1, 1]), space)

    (squares / "landmarks" / "a.csv").unlink()
    write(squares / "landmarks", CORNERS, truth_space)
    write(squares / "tool", CORNERS | {"ear": [0.75, 0, 0]}, space)
    (result,) = workflows.evaluate_landmarks(squares, predicted=squares / "tool", shapes="a").results
    np.testing.assert_allclose(result.errors, [[0, 0.25, 0, 0]])


def test_landmarks_without_names_pair_by_order_unless_a_row_is_missing(squares, refused):
    (tool := squares.parent / "tool").mkdir()
    np.savetxt(tool / "a.txt", np.add([*CORNERS.values()], [[0, 0, 0.1], [0, 0, 0.2], [0, 0, 0.3], [0, 0, 0.4]]))
    with pytest.warns(MeshcorrWarning, match="paired by order"):
        (result,) = workflows.evaluate_landmarks(squares, predicted=tool, shapes="a").results
    assert result.landmarks["chin"].mean_error == pytest.approx(0.3)

    np.savetxt(tool / "a.txt", [*CORNERS.values()][1:])
    assert "cannot be paired" in refused("eval", "set", "--predicted", "tool")
    table(tool / "a.txt", dict(zip("wxyz", CORNERS.values(), strict=True)))
    assert "cannot be paired" in refused("eval", "set", "--predicted", "tool")


def test_repeated_names_pair_in_turn(squares, refused):
    curve = [("rim", point) for point in CORNERS.values()]
    table(squares / "landmarks" / "a.csv", curve)
    table(squares.parent / "tool" / "a.csv", [*curve[:3], ("rim", [0, 1, 2])])
    (result,) = workflows.evaluate_landmarks(squares, predicted=squares.parent / "tool", shapes="a").results
    np.testing.assert_allclose(result.errors, [[0, 0, 0, 2]])

    table(squares.parent / "tool" / "a.csv", curve[1:])
    assert "has 3 landmarks named 'rim'" in refused("eval", "set", "--predicted", "tool", "--test", "a")


def test_pairs_are_scored_at_the_landmarks_that_both_have(squares):
    table(squares / "landmarks" / "b.csv", scaled({name: CORNERS[name] for name in ("eye", "ear", "nose")}, 10))
    found = np.full(25, 40)  # the middle of b, for every vertex that has no truth
    found[[0, 4, 20]] = 0, 6, 72  # the ear is two of the eight edges along its side short
    save_numbers(found, squares.parent / "maps" / "a_to_b.txt")

    (result,) = workflows.evaluate(squares, maps=squares.parent / "maps", distance="dijkstra").results

    assert (result.overall.mean_error, result.overall.accuracy) == pytest.approx((0.25 / 3, 2 / 3))


def test_shapes_on_the_same_triangles_keep_their_dense_truth(squares):
    save(square(5, 10), squares / "shapes" / "b.ply")
    save_numbers(np.where(np.arange(25) == 12, 13, np.arange(25)), squares.parent / "maps" / "a_to_b.txt")
    (result,) = workflows.evaluate(squares, maps=squares.parent / "maps", distance="dijkstra").results
    assert result.overall.mean_error == pytest.approx(0.25 / 25)


def test_mistakes_are_named(squares, run, refused):
    (squares.parent / "empty").mkdir()
    assert "has no landmarks of the test shapes" in refused("eval", "set", "--predicted", "empty")
    assert "has no shape named 'c'" in refused("eval", "set", "--template", "c")
    assert "no test shape but the template" in refused("eval", "set", "--template", "a", "--test", "a")
    assert "give --template" in refused("eval", "set", "--predicted", "empty", "--mirror", "yes")
    assert "--curves is for maps" in run("eval", "set", "--template", "a", "--curves", status=2).stderr

    table(squares / "landmarks" / "b.csv", {name: np.add(point, [0, 0, 5]) for name, point in CORNERS.items()})
    assert "b.csv: its landmarks are off the surface" in refused("eval", "set", "--template", "a")
    assert "b.csv: its landmarks are off the surface" in refused("eval", "set")
    markups(squares / "landmarks" / "b.mrk.json", CORNERS, "LPS")
    assert "keep one of them" in refused("eval", "set", "--template", "a")


@pytest.fixture(scope="module")
def knobs(tmp_path_factory):
    """A template; one that is bent, remeshed, moved and of the other side; and a damaged file."""
    folder, count = tmp_path_factory.mktemp("knobs"), 600
    template, marked = knobbly(0, count), np.arange(5, count, 50)
    other = moved(mirrored(knobbly(1, count, sampling=1)))
    points = {"template": template.vertices[marked], "other": other.vertices[true_map(count, 0, count, 1)[marked]]}
    save(template, folder / "shapes" / "template.ply")
    save(replace(shuffled(other)[0], name="other"), folder / "shapes" / "other.ply")
    (folder / "shapes" / "torn.ply").write_bytes((folder / "shapes" / "other.ply").read_bytes()[:999])
    for name, own in (points | {"torn": points["other"]}).items():
        table(folder / "landmarks" / f"{name}.csv", {f"L{row}": point for row, point in enumerate(own)})
    return folder, points["other"]


def test_a_template_is_scored_as_transfer_carries_it(knobs, tmp_path):
    folder, true = knobs
    shapes, options = folder / "shapes", {"mirror": "yes", "method": "spectral"}
    (result,) = workflows.evaluate_landmarks(folder, "template", **options).results
    given = shapes / "template.ply", folder / "landmarks" / "template.csv"
    # As a batch too: a lone pair shares the threads between its meshes, and so rounds otherwise.
    (carried,) = workflows.transfer(shapes / "other.ply", *given, out_dir=tmp_path, **options)

    np.testing.assert_allclose(result.errors[0], gaps(carried.positions, true), rtol=1e-6)
    assert result.overall.mean_error < 200  # an edge; landmarks are about 2000 apart
    assert (result.overall.scored, result.overall.unplaced) == (12, 12)
    assert list(result.refused) == ["torn"] and "torn.ply" in result.refused["torn"]


def test_the_only_specimen_may_be_refused(tmp_path):
    for name, count in (("a", 200), ("b", 210)):
        save(ball := replace(sphere(count), name=name), tmp_path / "shapes" / f"{name}.ply")
        table(tmp_path / "landmarks" / f"{name}.csv", dict(zip("pqr", ball.vertices, strict=False)))
    (result,) = workflows.evaluate_landmarks(tmp_path, "a", model="human").results  # which knows no ball
    assert (list(result.refused), result.overall.unplaced, result.overall.mean_error) == (["b"], 3, None)


def test_mirror_reaches_the_matcher_on_pairs(knobs, tmp_path):
    folder, _ = knobs
    for name in ("shapes/template.ply", "shapes/other.ply", "landmarks/template.csv", "landmarks/other.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes((folder / name).read_bytes())
    (tmp_path / "pairs.txt").write_text("other template")
    right, wrong = (
        workflows.evaluate(tmp_path, method="spectral", mirror=mirror, pairs=tmp_path / "pairs.txt").results[0].overall
        for mirror in ("yes", "no")
    )
    assert right.mean_error < 0.04 and wrong.mean_error > 0.1
