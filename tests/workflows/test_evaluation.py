import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrWarning
from meshcorr.formats.stored.model_file import read_model
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.refine.filters import MapFilter
from meshcorr.workflows import evaluate, predict
from tests.shapes import blob, save, save_all


@pytest.mark.parametrize("data", ["blob_cache", "blobs"])
def test_json_scores_the_unseen_shapes_raw_and_refined(data, blobs, blob_model, run, request, tmp_path):
    raw, pmf = json.loads(run("eval", request.getfixturevalue(data), "--model", blob_model, "--json").stdout)["results"]
    assert [(result["model"], result["refinement"]) for result in (raw, pmf)] == [("tiny", "none"), ("tiny", "pmf")]
    assert [shape["name"] for shape in raw["shapes"]] == ["blob6", "blob7"]
    assert pmf["accuracy"] > raw["accuracy"] and pmf["auc"] > raw["auc"] and pmf["mean_error"] < raw["mean_error"]
    assert not list(tmp_path.iterdir())

    distances = Geodesics(clean(blob())).all_pairs()
    labels = predict(blobs / "blob7.ply", model=blob_model, refine="none")[0].vertices
    errors = distances[np.arange(len(labels)), labels] / distances.max()
    assert raw["shapes"][1]["accuracy"] == pytest.approx((errors == 0).mean(), abs=0.01)
    assert raw["shapes"][1]["mean_error"] == pytest.approx(errors.mean(), rel=0.05)


def test_answering_with_the_vertexs_own_number_scores_nothing(blob_cache, blob_model, monkeypatch):
    monkeypatch.setattr(MapFilter, "refine", lambda self, source, *_: np.arange(len(source.surface.vertices)))
    assert evaluate(blob_cache, blob_model).results[1].overall.accuracy < 0.05


def test_seen_shapes_are_known_by_their_geometry(blob_model, tmp_path, refused):
    data = save_all([replace(blob(1), name="renamed")], tmp_path / "data")
    assert "every shape was trained on" in refused("eval", data, "--model", blob_model)
    with pytest.warns(MeshcorrWarning, match="1 of the 1 test shapes were trained on"):
        evaluate(data, blob_model, shapes="0", refine="none")
    save_all([blob(5)], data)
    with pytest.warns(MeshcorrWarning, match="only the validation shapes"):
        assert list(evaluate(data, blob_model, refine="none").results[0].shapes) == ["blob5"]
    save(blob(20), data / "blob1.ply")
    assert list(evaluate(data, blob_model, refine="none").results[0].shapes) == ["blob1"]


def test_models_with_one_name_are_told_apart(blob_cache, blob_model):
    model = read_model(blob_model)
    first, second = evaluate(blob_cache, [model, model], shapes="7", refine="none").results
    assert first.model != second.model


@pytest.mark.parametrize(
    ("options", "name", "signature"),
    [([], "curves.png", b"\x89PNG"), (["-o", "out/f.svg"], "out/f.svg", b"<svg"), (["-o", "f.PDF"], "f.PDF", b"%PDF")],
)
def test_curves_of_every_model_with_a_csv(options, name, signature, blob_cache, blob_model, run, tmp_path):
    models = "--model", blob_model, "--model", shutil.copy(blob_model, "other.model")
    table = run("eval", blob_cache, *models, "--test", "7", "--curves", *options).stdout
    assert signature in (tmp_path / name).read_bytes()[:400]
    header, *rows = csv.reader((tmp_path / name).with_suffix(".csv").read_text().splitlines())
    values = np.array(rows, float)
    assert header == ["error", "tiny, raw", "tiny, pmf", "other, raw", "other, pmf"]
    assert values[0, 0] == 0 and (np.diff(values, axis=0) >= 0).all() and values.max() <= 1
    overall = next(line.split() for line in table.splitlines() if line.startswith("overall"))
    assert [overall[1], overall[6]] == [f"{share:.2%}" for share in values[0, 1:3]]


def test_mistakes(blob_cache, blob_model, tmp_path, refused):
    assert ".png, .svg, .pdf" in refused("eval", blob_cache, "--model", blob_model, "-o", "f.jpg")
    assert "has shapes 0-7" in refused("eval", blob_cache, "--model", blob_model, "--test", "80-99", "--curves")
    assert "is a file" in refused("eval", blob_model, "--model", blob_cache)
    shutil.copy(blob_cache / "blob0.h5", tmp_path)
    assert "meshcorr preprocess" in refused("eval", ".", "--model", blob_model)
