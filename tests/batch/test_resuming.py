import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.batch.journal import JOURNAL_NAME
from meshcorr.core.errors import MeshcorrWarning
from meshcorr.formats.stored.model_file import read_model, write_model
from meshcorr.formats.tables.fits import FitRow
from tests.shapes import blob, contents, save, save_all

MATCH = ["match", "data", "target.ply", "--model=my.model", "--refine=none", "--out-dir=out"]


@pytest.fixture(autouse=True)
def inputs(blob_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(blob_model, "my.model")
    save_all(map(blob, range(3)), Path("data"))
    save(blob(7), Path("target.ply"))


def stop_after_one(task, done, status):
    if task == "Matching" and done:
        raise KeyboardInterrupt


def remade_by(action):
    """The meshes whose maps it writes."""
    for path in Path("out").glob("*.txt"):
        path.with_suffix(".link").unlink(missing_ok=True)
        path.with_suffix(".link").hardlink_to(path)
    action()
    return sorted(path.name[:5] for path in Path("out").glob("*.txt") if path.stat().st_nlink == 1)


@pytest.mark.parametrize("command", ["match", "register"])
def test_an_interrupted_batch_ends_with_the_same_files_results_and_verdicts(command, diffusion_model):
    meshes, target = [blob(5, 250, sampling=1), blob(6, 260, sampling=2)], blob(7, 270, sampling=3)

    def batch(folder, **more):
        verdicts = []
        more |= {"out_dir": folder, "model": diffusion_model, "report": verdicts.append}
        if command == "match":
            results = workflows.match(meshes, target, format="npy", **more)
            assert all(len(result.verdicts) == 2 for result in results)
        else:
            results = workflows.register(meshes, template=target, **more)
        files = {path.name: data for path, data in contents(Path(folder)).items()}
        return [result.vertices for result in results], list(map(str, verdicts)), files

    with pytest.raises(KeyboardInterrupt):
        batch("resumed", progress=stop_after_one)
    with pytest.warns(MeshcorrWarning, match="1 of the 2 results are there from an earlier run"):
        resumed = batch("resumed")
    np.testing.assert_equal(resumed, batch("whole"))


def test_a_later_run_does_only_what_is_new_missing_or_repaired(run):
    Path("data/blob1.ply").write_text("ply\n")
    run(*MATCH, status=1)
    save_all([blob(1), blob(3)], Path("data"))
    Path("out/blob2_to_target.txt").unlink()
    with Path("out", JOURNAL_NAME).open("a") as journal:
        journal.write('\n[]\n{"result": "blob0_to_target.txt", "rec')
    assert remade_by(lambda: run(*MATCH)) == ["blob1", "blob2", "blob3"]
    assert "failed" not in Path("out/fits.csv").read_text()
    assert remade_by(lambda: run(*MATCH)) == [] and json.loads(run(*MATCH, "--json").stdout)["failures"] == []


def test_overwrite_does_a_finished_batch_anew_and_goes_on_with_an_interrupted_one(run):
    run(*MATCH)
    assert remade_by(lambda: run(*MATCH, "--overwrite")) == ["blob0", "blob1", "blob2"]
    with pytest.raises(KeyboardInterrupt):
        options = {"model": "my.model", "refine": "none", "overwrite": True, "progress": stop_after_one}
        workflows.match("data", "target.ply", out_dir="out", **options)
    assert remade_by(lambda: run(*MATCH, "--overwrite")) == ["blob1", "blob2"]


@pytest.mark.parametrize("changed", ["mesh", "target", "model", "option", "result"])
def test_a_result_of_anything_else_is_neither_kept_nor_replaced(changed, run, refused):
    run(*MATCH)
    if changed in ("mesh", "target"):
        save(blob(9), Path("data/blob0.ply" if changed == "mesh" else "target.ply"))
    elif changed == "model":
        model = read_model(Path("my.model"))
        write_model(
            replace(model, weights={name: 2 * array for name, array in model.weights.items()}), Path("my.model")
        )
    elif changed == "result":
        Path("out/blob0_to_target.txt").write_text("corrected")
    assert "blob0_to_target.txt: already exists" in refused(*MATCH, *["--refine=pmf"] * (changed == "option"))


def rows_of_fits():
    with Path("out/fits.csv").open(newline="") as file:
        return list(csv.reader(file))[1:]


def test_the_table_has_one_row_for_each_result_whatever_the_template_was(run):
    save(blob(8), Path("better.ply"))
    for template in ("target.ply", "better.ply"):
        run("register", "data", "--template", template, *MATCH[3:], "--overwrite")
    assert [row[:2] for row in rows_of_fits()] == [[f"data/blob{number}.ply", "better.ply"] for number in range(3)]
    for target in ("target.ply", "better.ply"):
        run("match", "data", target, *MATCH[3:])
    run("register", "data", *MATCH[3:], "--overwrite")
    results = [path.name for pattern in ("*.ply", "*.txt") for path in Path("out").glob(pattern)]
    assert sorted(row[-1] for row in rows_of_fits()) == sorted(results) and len(results) == 9


def test_an_edited_row_stays_with_its_result_and_a_stale_one_does_not(run):
    run(*MATCH)
    rows = rows_of_fits()
    edited, stale = FitRow(*rows[0])._replace(verdict="doubtful", error="chipped"), FitRow(*rows[1])
    with Path("out/fits.csv").open("w", newline="") as file:
        csv.writer(file).writerows([FitRow._fields, edited, stale._replace(distortion=9)])
    run(*MATCH)
    assert rows_of_fits() == [list(edited), *rows[1:]]
    run(*MATCH, "--overwrite")
    assert rows_of_fits() == rows


def test_a_folder_that_began_with_one_mesh_can_be_added_to(run):
    for name in ("blob1", "blob2"):
        Path(f"data/{name}.ply").unlink()
    run(*MATCH)
    save(blob(1), Path("data/blob1.ply"))
    assert remade_by(lambda: run(*MATCH)) == ["blob1"]


def test_the_journal_names_no_folder_and_kept_verdicts_name_the_files_as_typed(diffusion_model, tmp_path, run):
    save(blob(5, 250, sampling=1), mesh := tmp_path / "other.ply")
    command = ["match", mesh, tmp_path / "target.ply", "--model", diffusion_model, "--out-dir=out", "--json"]
    first, again = (json.loads(run(*command).stdout)["verdicts"] for _ in range(2))
    assert first == again and (first[-1]["mesh"], first[-1]["method"]) == (str(mesh), str(diffusion_model))
    assert "/" not in Path("out", JOURNAL_NAME).read_text()
