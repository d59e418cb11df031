import re
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from torch.optim.optimizer import register_optimizer_step_post_hook

from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.stored.model_file import read_model, write_model
from meshcorr.formats.stored.privacy import stem_digest
from meshcorr.train import loader as feed
from meshcorr.workflows import evaluate, predict, train
from tests.shapes import BLOB_VERTICES, blob, moved, save

SHORT = {"arch": "monet", "shapes": "0-2", "epochs": 2, "seed": 5, "device": "cpu"}


@pytest.fixture(autouse=True)
def ctrl_c_works():
    """Jobs that a shell starts in the background ignore SIGINT, and so would their children."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, usual)


def interrupted(cache, path, options=SHORT, update=3):
    """A model whose training got a Ctrl-C in the middle of an update of its weights."""
    updates = []

    def press(*_):
        updates.append(None)
        if len(updates) == update:
            signal.raise_signal(signal.SIGINT)

    with register_optimizer_step_post_hook(press), pytest.raises(KeyboardInterrupt):
        train(cache, path, **options)
    return path


def test_validation_accuracy_is_reported_as_it_rises(blob_model, blob_cache):
    history = read_model(blob_model).training.history
    assert history[0].accuracy < 0.5 < history[-1].accuracy and history[-1].loss < history[0].loss
    raw = evaluate(blob_cache, blob_model, shapes="blob5", refine="none").results[0]
    assert history[-1].accuracy == pytest.approx(raw.overall.accuracy, abs=0.02)


@pytest.mark.parametrize("arch", ["gcnn", "acnn"])
def test_the_other_architectures_learn(arch, blob_cache, run, tmp_path):
    result = run("train", blob_cache, "-o", "m", "--arch", arch, "--train", "0-5", "--epochs", 12)
    assert f"m: {arch}, 60 steps on 5 shapes" in result.stdout
    assert re.search(r"on 1 held out, [\d.]+% exact, mean error", result.stdout)
    unseen = save(moved(blob(7)), tmp_path / "unseen" / "blob7.ply").parent
    assert evaluate(unseen, "m", refine="none").results[0].overall.accuracy > 0.3


def test_resuming_gives_the_weights_of_an_unbroken_run(blob_cache, tmp_path):
    whole = train(blob_cache, tmp_path / "whole", **SHORT)
    path = interrupted(blob_cache, tmp_path / "broken")
    assert 0 < read_model(path).training.steps < whole.training.steps == 6
    np.testing.assert_equal(train(blob_cache, path, arch="monet", resume=True, device="cpu").weights, whole.weights)
    other = train(blob_cache, tmp_path / "other", **SHORT | {"seed": 6})
    assert not any(np.array_equal(other.weights[key], whole.weights[key]) for key in whole.weights if "weight" in key)


def test_optimizer_arrays_that_do_not_fit_the_weights_are_refused(blob_cache, tmp_path):
    model = read_model(path := interrupted(blob_cache, tmp_path / "broken"))
    state, key = model.optimizer_state, "adam.0.exp_avg"
    missing = {other: array for other, array in state.items() if other != key}
    for damaged in (state | {key: state[key][:1]}, state | {"adam.999.exp_avg": state[key]}, missing):
        write_model(replace(model, optimizer_state=damaged), path)
        with pytest.raises(MeshcorrError, match="broken: is damaged: its optimizer's arrays do not fit"):
            train(blob_cache, path, resume=True, device="cpu")


@pytest.mark.parametrize("option", [{"epochs": 2.0}, {"batch": 2**20 + 1}])
def test_training_whose_model_would_not_open_does_not_start(option, blob_cache, tmp_path):
    with pytest.raises(MeshcorrError, match=f"--{next(iter(option))}.* must"):
        train(blob_cache, tmp_path / "m", **SHORT | option)


@pytest.mark.parametrize("arch", ["diffusion", "monet"])
def test_resuming_meets_the_same_variants_as_an_unbroken_run(arch, blob_cache, tmp_path, monkeypatch):
    monkeypatch.setattr(feed, "_USES", 2)
    options = SHORT | {"arch": arch, "shapes": "0-1", "epochs": 4, "augment": True}
    whole = train(blob_cache, tmp_path / "whole", **options)
    path = interrupted(blob_cache, tmp_path / "broken", options, update=9)
    assert 0 < read_model(path).training.steps < 7 and whole.takes_any_triangulation
    np.testing.assert_equal(train(blob_cache, path, resume=True, device="cpu").weights, whole.weights)
    plain = train(blob_cache, tmp_path / "plain", **options | {"augment": False})
    assert not np.array_equal(plain.weights["embed.weight"], whole.weights["embed.weight"])


def test_ctrl_c_leaves_a_usable_and_resumable_model(blob_cache, tmp_path, run):
    arguments = ["train", blob_cache, "-o", tmp_path / "m", "--arch", "monet", "--train", "0-1"]
    command = [sys.executable, "-m", "meshcorr", *arguments, "--minutes", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Training") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        farewell = process.stderr.read()
    assert process.returncode == 130 and "--resume" in farewell and "Traceback" not in farewell
    assert [path.name for path in tmp_path.iterdir()] == ["m"]
    assert sorted(predict(blob(7), model=tmp_path / "m")[0].vertices) == list(range(BLOB_VERTICES))
    epochs = read_model(tmp_path / "m").training.steps // 2 + 1
    assert f"{2 * epochs} steps" in run(*arguments, "--resume", "--epochs", epochs).stdout


def test_resuming_takes_the_same_options_and_shapes(blob_cache, tmp_path, refused):
    path = interrupted(blob_cache, tmp_path / "m")
    assert "another --arch" in refused("train", blob_cache, "-o", path, "--resume", "--arch", "gcnn")
    resume = "-o", path, "--resume", "--arch", "monet"
    assert "another --seed" in refused("train", blob_cache, *resume, "--seed", 0)
    assert "another --augment" in refused("train", blob_cache, *resume, "--augment")
    assert "another --reference" in refused("train", blob_cache, *resume, "--reference", "blob1")
    assert "other shapes" in refused("train", blob_cache, *resume, "--train", "0-3")
    save(blob(9), tmp_path / "other/blob0.ply")
    assert "started on blob0" in refused("train", "other", *resume)


def test_a_finished_model_trains_further_only_when_given_more_time(blob_cache, tmp_path):
    with pytest.warns(MeshcorrWarning, match="starts from the beginning"):
        train(blob_cache, tmp_path / "m", **SHORT, resume=True)
    with pytest.warns(MeshcorrWarning, match="has finished"):
        assert train(blob_cache, tmp_path / "m", **SHORT, resume=True).training.steps == 6
    assert train(blob_cache, tmp_path / "m", **SHORT | {"epochs": 3}, resume=True).training.steps == 9


def test_a_mesh_folder_names_and_minutes(blobs, tmp_path):
    options = {"shapes": "1-2, blob6", "validation": [2], "reference": "blob3", "minutes": 0.001}
    model = train(blobs, tmp_path / "m", arch="monet", **options)
    assert [shape.name for shape in model.training.shapes] == [stem_digest("blob1"), stem_digest("blob6")]
    assert [shape.name for shape in model.training.validation_shapes] == [stem_digest("blob2")]
    assert model.reference.fingerprint == read_mesh(blobs / "blob3.ply").fingerprint and model.training.seconds >= 0.06


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--train", "0-79"], "has shapes 0-7"),
        (["--train", "5-2"], "5-2 is not a range"),
        (["--train", "0:5"], "as in 0-7"),
        (["--reference", "cat"], "no shape named 'cat'"),
        (["--validation", "0-7"], "leaves no shape"),
    ],
)
def test_mistaken_choices_of_shapes(options, cause, blob_cache, refused):
    assert cause in refused("train", blob_cache, "-o", "m", "--arch", "monet", "--epochs", 1, *options)
