"""Matching with no model, on shapes that are not people."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.core.errors import BatchError, MeshcorrError, MeshcorrWarning
from meshcorr.core.mesh import Mesh
from meshcorr.formats.meshes import read_mesh
from meshcorr.matching.methods import spectral as pairwise
from tests.shapes import (
    cylinder,
    gaps,
    joined,
    knobbly,
    mirrored,
    moved,
    nearest_in_space,
    part_of,
    save,
    save_all,
    shuffled,
    sphere,
    twisted,
)

BODIES = Path(__file__).parents[2] / "sample_data/bodies"
SOURCE, TARGET = knobbly(7, 900, sampling=1), moved(knobbly(6, 1000, sampling=2))
EXPECTED = moved(knobbly(6, 900, sampling=1)).vertices
EDGE = 150  # of the target


@pytest.fixture(autouse=True)
def small_proxies(monkeypatch):
    monkeypatch.setattr(pairwise, "TUNED_VERTEX_COUNT", 1000)


def error_of(point_map, expected=EXPECTED, target=TARGET):
    return gaps(point_map.points.interpolate(target.faces, target.vertices), expected).mean()


def test_the_default_turns_to_it_where_the_human_model_fails():
    (found,) = workflows.match(SOURCE, TARGET)
    assert [(verdict.method, verdict.grade) for verdict in found.verdicts] == [("spectral", "good")]
    assert error_of(found) < 0.4 * EDGE


def test_it_follows_a_twist_that_no_alignment_can():
    source = twisted(SOURCE, 1.5)
    (found,) = workflows.match(source, TARGET, method="spectral")
    assert error_of(found) < 0.75 * gaps(nearest_in_space(source.vertices, EXPECTED, TARGET), EXPECTED).mean()


def test_a_symmetric_shape_in_another_pose_keeps_left_and_right():
    (source, order), target = shuffled(moved(read_mesh(BODIES / "body_01.ply"))), read_mesh(BODIES / "body_00.ply")
    (found,) = workflows.match(source, target, method="spectral")
    assert error_of(found, target.vertices[order], target) < 0.05  # metres; a flip would be ten times that


@pytest.mark.parametrize(("is_other_side", "mirror"), [(True, "yes"), (True, "auto"), (False, "auto")])
def test_mirroring(is_other_side, mirror):
    source = mirrored(SOURCE) if is_other_side else SOURCE
    (found,) = workflows.match(source, TARGET, method="spectral", mirror=mirror)
    assert found.verdicts[0].mirrored == is_other_side and error_of(found) < 0.4 * EDGE
    (registered,) = workflows.register(source, template=TARGET, method="spectral", mirror=mirror)
    expected = knobbly(7, 1000, sampling=2).vertices * [-1 if is_other_side else 1, 1, 1]
    assert gaps(registered.vertices, expected).mean() < 0.05


def test_nothing_is_mirrored_unless_asked():
    (found,) = workflows.match(mirrored(SOURCE), TARGET, method="spectral")
    assert not found.verdicts[0].mirrored and error_of(found) > EDGE


@pytest.mark.parametrize("turn", [(1, 1, 1), (-1, -1, 1), (1, -1, -1)])
def test_pins_choose_among_the_symmetries_of_an_ellipsoid(turn, tmp_path, run):
    source, target = (Mesh(ball.vertices * [2, 1.3, 1], ball.faces) for ball in (sphere(900, 1), sphere(1000, 2)))
    expected = source.vertices * turn
    pins = [(row, gaps(target.vertices, expected[row]).argmin()) for row in (50, 400, 800)]
    (tmp_path / "pins.csv").write_text("\n".join(f"{own},{other}" for own, other in pins))
    meshes = save(source, tmp_path / "a.ply"), save(target, tmp_path / "b.ply")
    run("match", *meshes, "--method", "spectral", "--landmarks", "pins.csv", "-o", "m.txt")
    assert gaps(target.vertices[np.loadtxt("m.txt", int)], expected).mean() < 0.15


def test_an_explicit_model_is_never_replaced(tmp_path, refused):
    meshes = save(SOURCE, tmp_path / "a.ply"), save(TARGET, tmp_path / "b.ply")
    assert "human cannot label it" in refused("match", *meshes, "-o", "m.txt", "--model", "human")
    assert "drop --model" in refused("match", *meshes, "-o", "m.txt", "--model", "human", "--method", "spectral")
    assert "give --template" in refused("register", meshes[0], "--out-dir", "out", "--method", "spectral")


def test_unlike_shapes_are_refused_by_default_and_doubted_on_request():
    tube = cylinder(8, 120)
    rod = replace(tube, vertices=tube.vertices * [1, 1, 200 / np.ptp(tube.vertices[:, 2])])
    with pytest.raises(MeshcorrError, match="too unlike"):
        workflows.match(rod, TARGET)
    assert workflows.match(rod, TARGET, method="spectral")[0].verdicts[0].grade == "doubtful"


def test_a_folder_is_finished_past_a_bad_file_and_gets_a_table(tmp_path, run):
    stretched = replace(SOURCE, vertices=SOURCE.vertices * [1.6, 1, 1], name="long")
    save_all([replace(SOURCE, name="a"), stretched], tmp_path / "=bones")
    (tmp_path / "=bones/broken.STL").write_text("solid")
    options = "--template", save(TARGET, tmp_path / "template.ply"), "--out-dir", "out", "--method", "spectral"
    assert "1 of 3 meshes failed" in run("register", "=bones", *options, status=1).stderr
    assert gaps(read_mesh("out/a.ply").vertices, knobbly(7, 1000, sampling=2).vertices).mean() < 0.05
    run("register", save(knobbly(5), tmp_path / "later.off").name, *options)
    rows = {row["mesh"]: row for row in csv.DictReader(Path("out/fits.csv").read_text().splitlines())}
    near, broken, far = (rows[f"'=bones/{name}"] for name in ("a.ply", "broken.STL", "long.ply"))
    assert len(rows) == 4 and broken["verdict"] == "failed" and "broken.STL" in broken["error"]
    assert 0 < 1.5 * float(near["distortion"]) < float(far["distortion"]) and float(near["residual"]) < 0.002


def test_a_failed_batch_hands_over_what_was_done_and_a_foreign_table_is_kept(tmp_path):
    with pytest.raises(BatchError) as caught:
        workflows.match(["absent.ply", SOURCE], TARGET, method="spectral")
    assert list(caught.value.failures) == [0] and error_of(caught.value.results[1]) < 0.4 * EDGE
    (tmp_path / "fits.csv").write_text("my,own")
    with pytest.raises(MeshcorrError, match="not a table of fits"):
        workflows.match(SOURCE, TARGET, out_dir=tmp_path)


def test_eval_scores_the_route(tmp_path, run):
    save_all([knobbly(0, 700), moved(knobbly(1, 700))], tmp_path)
    (result,) = json.loads(run("eval", ".", "--method", "spectral", "--json").stdout)["results"]
    assert result["model"] == "spectral" and result["mean_error"] < 0.02  # half an edge


def test_a_folder_labels_itself_without_its_odd_one_out(tmp_path):
    tube = cylinder(30, 30)
    odd = replace(tube, vertices=tube.vertices * [1, 1, 60 / np.ptp(tube.vertices[:, 2])], name="rod")
    meshes = [shuffled(moved(knobbly(pose, 700 + 20 * pose, sampling=pose)))[0] for pose in range(4)]
    folder = save_all([*meshes, odd], tmp_path / "bones")
    with pytest.warns(MeshcorrWarning, match="rod do not agree"):
        model = workflows.train(folder, tmp_path / "own.model", self_label=True, epochs=16)
    assert error_of(workflows.match(SOURCE, TARGET, model=model)[0]) < 0.6 * EDGE


def test_a_pin_that_the_map_cannot_follow_is_named_and_decides_the_mirror():
    rows = np.array([20, 200, 400, 600, 750, 880])
    pins = np.column_stack([rows, gaps(EXPECTED[rows, None], TARGET.vertices).argmin(axis=1)])
    (found,) = workflows.match(mirrored(SOURCE), TARGET, method="spectral", landmarks=pins, mirror="auto")
    assert (found.verdicts[0].mirrored, found.verdicts[0].grade) == (True, "good")
    with pytest.warns(MeshcorrWarning, match="misses landmark"):
        (found,) = workflows.match(SOURCE, TARGET, method="spectral", landmarks=[*pins, (20, pins[-1, 1])])
    assert found.verdicts[0].grade == "doubtful"


def test_a_templates_separate_component_moves_with_the_rest():
    template = joined(knobbly(0, 1000), Mesh(0.1 * sphere(40).vertices + np.array([0.3, 0, 0]), sphere(40).faces))
    (registered,) = workflows.register(moved(template), template=template, method="spectral")
    assert gaps(registered.vertices, moved(template).vertices)[1000:].max() < 0.2 * EDGE


def test_a_part_on_either_side_is_refused_by_default_and_doubted_on_request():
    part = replace(part_of(SOURCE, SOURCE.vertices[:, 0] > np.quantile(SOURCE.vertices[:, 0], 0.4))[0], name="cut")
    with pytest.raises(MeshcorrError, match=r"^cut: has a wide opening.*--parts"):
        workflows.match(part, TARGET)
    with pytest.warns(MeshcorrWarning, match="cut: has a wide opening"):
        assert workflows.match(TARGET, part, method="spectral")[0].verdicts[0].grade == "doubtful"
