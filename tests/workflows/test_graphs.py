"""`graph nodes`, `graph images`, and the graph operators on meshes."""

import csv
import gzip
import json
import re
from pathlib import Path

import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.core.graph_settings import NODE_ARCHITECTURES
from tests.graph_samples import idx, save_images, save_planetoid, save_tables


@pytest.mark.parametrize("arch", NODE_ARCHITECTURES)
def test_nodes_learn_from_their_neighbours(arch, run, tmp_path):
    """Half of the nodes have features that say nothing."""
    result = run("graph", "nodes", save_planetoid(tmp_path), "--arch", arch, "--epochs", 60, "--runs", 2, "--json")
    figures = json.loads(result.stdout)
    assert figures["accuracy"] == np.mean(figures["accuracies"]) > 0.9 and len(figures["accuracies"]) == 2
    assert figures["split"] == {"train": 12, "validation": 48, "test": 29}


def test_tables_give_predictions_for_the_nodes_without_labels(run, refused, tmp_path):
    command = "graph", "nodes", save_tables(tmp_path / "data"), "--epochs", 60, "-o"
    assert "100.0% of 9 test nodes" in run(*command, "out.csv").stdout
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    expected = [(f"n{node}", "xyz"[node % 3], "xyz"[node % 3] * (node < 45)) for node in range(90)]
    assert [(row["node"], row["label"], row["given"]) for row in rows] == expected
    assert "--overwrite" in refused(*command, "out.csv")
    assert "is one of the inputs" in refused(*command, "data/labels.csv", "--overwrite")
    assert "end the name in .csv" in refused(*command, "out.xlsx")


@pytest.mark.parametrize("scale", ["rows", "columns"])
def test_the_test_labels_do_not_bear_on_the_predictions(scale, tmp_path):
    def result(shift, seed=0):
        parts = ["train"] * 9 + ["val"] * 9 + ["test"] * 9
        lines = [f"n{node},{(node + shift * (part == 'test')) % 3},{part}" for node, part in enumerate(parts)]
        data = save_tables(tmp_path, labels="\n".join(lines))
        return workflows.graph_nodes(data, arch="gcn", epochs=40, scale=scale, seed=seed, device="cpu")

    right, wrong = result(0), result(1)
    assert np.array_equal(right.probabilities, wrong.probabilities) and (right.accuracy, wrong.accuracy) == (1, 0)
    assert not np.array_equal(right.probabilities, result(0, seed=1).probabilities)


def test_names_stay_text_in_the_predictions(run, tmp_path):
    save_tables(tmp_path, features="=A1,1\n@b,2\n-3,4", edges="=A1,@b\n@b,-3", labels="=A1,+x\n@b,+y")
    run("graph", "nodes", tmp_path, "--epochs", 1, "-o", "out.csv")
    _, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert [(row[0], row[3]) for row in rows] == [("'=A1", "'+x"), ("'@b", "'+y"), ("-3", "")]
    assert {row[1] for row in rows} <= {"'+x", "'+y"}


def test_too_few_labels_to_hold_any_out(run, tmp_path):
    data = save_tables(tmp_path, labels="n0,x\nn1,y\nn2,z")
    assert json.loads(run("graph", "nodes", data, "--epochs", 2, "--json").stdout)["accuracy"] is None


@pytest.mark.parametrize(
    ("options", "nodes"),
    [
        ("--nodes 40", 40),
        ("--graph quarter-grid --arch chebnet --no-augment", 49),
        ("--graph grid --arch lenet", 196),
    ],
)
def test_images_are_told_apart(options, nodes, run, tmp_path):
    result = run("graph", "images", save_images(tmp_path, (12, 13)), *options.split(), "--epochs", 60, "--json")
    figures = json.loads(result.stdout)
    assert figures["accuracy"] >= 0.9 and (figures["nodes"], figures["scored_images"]) == (nodes, 20)


def test_validation_leaves_the_test_images_alone(run, refused, tmp_path):
    (save_images(tmp_path) / "t10k-images-idx3-ubyte").unlink()
    command = "graph", "images", tmp_path, "--graph", "grid", "--arch", "lenet", "--epochs", 1
    assert "has no test images" in refused(*command)
    result = run(*command, "--validation", 4)
    assert "of 4 validation images" in result.stdout and "give --epochs 60 or more" in result.stderr


def test_holding_out_a_whole_class_of_sorted_images_gets_a_warning(run, tmp_path):
    labels = np.arange(24, dtype=np.uint8) // 8
    (save_images(tmp_path) / "train-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx(labels)))
    result = run("graph", "images", tmp_path, "--graph", "grid", "--arch", "lenet", "--epochs", 1, "--validation", 8)
    assert "no training image is labelled 2" in result.stderr and "shuffle" in result.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("images . --arch lenet", "lenet needs pixels"),
        ("images . --graph grid --nodes 75", "--nodes counts superpixels"),
        ("images . --validation 24", "smaller --validation"),
        ("images . --validation 23", "at least two classes"),
        ("images absent", "is not a folder"),
        ("nodes .", "neither Planetoid files nor features.csv"),
        ("nodes absent", "no such folder"),
    ],
)
def test_a_mistaken_request_gets_one_message(command, cause, refused, tmp_path):
    save_images(tmp_path)
    assert cause in refused("graph", *command.split())


@pytest.mark.parametrize("arch", ["gcn", "dcnn", "chebnet"])
def test_the_graph_operators_label_meshes(arch, blob_cache, tmp_path, refused):
    workflows.train(blob_cache, tmp_path / "model", arch=arch, shapes="0-5", epochs=8, device="cpu")
    scores = workflows.evaluate(blob_cache, tmp_path / "model", shapes="7", refine="none", device="cpu")
    assert scores.results[0].overall.accuracy > 0.3
    assert "no polar kernels" in refused("view", "--model", "model", "--show", "kernels", "--screenshot", "k.png")


def test_the_examples_in_the_docs_print_what_they_say(capsys):
    page = (Path(__file__).parents[2] / "docs" / "graphs.md").read_text()
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", page) != []
