import inspect
import shutil
from pathlib import Path

import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.settings import AUTOMATIC_MODELS
from meshcorr.formats import inputs
from meshcorr.matching import matcher
from meshcorr.matching.methods import model
from meshcorr.models import predictor
from tests.shapes import blob, save, save_all, sphere

PAIR = blob(6, 250, sampling=1), blob(7, 270, sampling=2)


def test_a_second_automatic_model_is_one_file_and_one_list_entry(diffusion_model, tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "MODEL_FOLDER", folder := shutil.copytree(inputs.MODEL_FOLDER, tmp_path / "data"))
    assert workflows.match(*PAIR)[0].verdicts[0].method != "blobs"
    shutil.copy(diffusion_model, folder / "blobs.model")
    monkeypatch.setattr(matcher, "AUTOMATIC_MODELS", [*AUTOMATIC_MODELS, "blobs"])
    assert [verdict.method for verdict in workflows.match(*PAIR)[0].verdicts] == ["blobs", "blobs"]
    assert len(workflows.reference(model="blobs").vertices) == len(blob(0).vertices)


def test_one_pair_reaches_the_network_through_three_files_and_no_batch(diffusion_model, run, monkeypatch):
    files, embeddings = set(), predictor.embeddings

    def noting(*arguments):
        files.update(Path(frame.filename) for frame in inspect.stack(0))
        return embeddings(*arguments)

    monkeypatch.setattr(predictor, "embeddings", noting)
    monkeypatch.setattr(matcher, "side_by_side", lambda work, items: list(map(work, items)))
    run("match", save(PAIR[0], Path("a.ply")), save(PAIR[1], Path("b.ply")), "--model", diffusion_model, "-o", "m.txt")
    package = Path(inputs.__file__).parents[1]
    ours = {file.relative_to(package) for file in files if file.is_relative_to(package)}
    passed = {file.as_posix() for file in ours if file.parts[0] in ("workflows", "matching", "batch")}
    assert passed == {"workflows/matching.py", "matching/matcher.py", "matching/methods/model.py"}


def test_pins_are_refused_beside_a_refinement_that_cannot_follow_them(diffusion_model):
    with pytest.raises(MeshcorrError, match="--landmarks steers the fit, and --refine pmf makes none"):
        workflows.match(*PAIR, model=diffusion_model, refine="pmf", landmarks=np.array([[0, 0]]))


def test_with_pins_both_meshes_are_fitted_though_auto_would_filter_them(diffusion_model, monkeypatch):
    taken, refine = [], model.Refiner.refine
    monkeypatch.setattr(model.Refiner, "refine", lambda *arguments: taken.append(arguments[2]) or refine(*arguments))
    workflows.match(blob(6), blob(7), model=diffusion_model)
    workflows.match(blob(6), blob(7), model=diffusion_model, landmarks=np.array([[0, 0]]))
    assert taken == ["pmf", "pmf", "fit", "fit"]


def test_eval_scores_a_pair_that_match_refuses_as_unmatched(diffusion_model, tmp_path):
    save_all([blob(7), sphere(240)], tmp_path)
    with pytest.raises(MeshcorrError, match="cannot label it"):
        workflows.match(sphere(240), blob(7), model=diffusion_model, refine="fit")
    with pytest.warns(UserWarning) as told:
        scored = workflows.evaluate(tmp_path, diffusion_model, pairs="all", truth="identity", refine="fit")
    assert [result.overall.unmatched for result in scored.results] == [1, 1]
    assert any("scored as unmatched" in str(warning.message) for warning in told)
