"""Every command's batches: going on, workers, and several runs into one folder."""

import csv
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.core.errors import BatchError, MeshcorrError, MeshcorrWarning
from meshcorr.core.landmarks import LandmarkSet
from tests.shapes import blob, contents, save, save_all

TARGET = blob(7)
MARKS = LandmarkSet(("a", "b", "c", "d"), TARGET.vertices[[0, 60, 120, 200]])


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def first_cells(path):
    with Path(path).open(newline="") as file:
        return sorted(Path(row[0]).stem for row in list(csv.reader(file))[1:])


BATCHES = {
    "predict": lambda **more: [one.vertices for one in workflows.predict("data", **more)],
    "landmarks": lambda **more: [one.positions for one in workflows.transfer("data", TARGET, MARKS, **more)],
    "values": lambda **more: [one.values for one in workflows.transfer("data", TARGET, TARGET.vertices[:, 0], **more)],
    "textures": lambda **more: [
        len(one.faces)
        for one in workflows.retarget_textures("data", TARGET, format="obj", pattern="checker", size=64, **more)
    ],
}


@pytest.mark.parametrize("name", BATCHES)
def test_a_batch_goes_on_after_an_added_mesh_and_ends_as_one_run_does(name, blob_model):
    def batch(folder):
        results = BATCHES[name](out_dir=folder, model=blob_model, refine="none", device="cpu")
        return results, {path.name: data for path, data in contents(Path(folder)).items() if path.name[0] != "."}

    save_all(map(blob, range(2)), Path("data"))
    batch("added")
    save(blob(2), Path("data/blob2.ply"))
    with pytest.warns(MeshcorrWarning, match="2 of the 3 results are there"):
        added = batch("added")
    np.testing.assert_equal(added, batch("whole"))


@pytest.mark.parametrize("name", ["predict", "landmarks"])
def test_workers_give_what_one_process_does(name, blob_model):
    save_all(map(blob, range(2)), Path("data"))
    shared, alone = (BATCHES[name](out_dir=f"{jobs}", model=blob_model, refine="none", jobs=jobs) for jobs in (2, 1))
    assert np.isclose(shared, alone).mean() > 0.97


def test_other_data_is_not_taken_for_done():
    workflows.transfer(blob(0), TARGET, TARGET.vertices[:, 0], out_dir="out")
    with pytest.raises(MeshcorrError, match="already exists"):
        workflows.transfer(blob(0), TARGET, TARGET.vertices[:, 1], out_dir="out")


@pytest.mark.filterwarnings("ignore")
def test_two_runs_at_once_lose_no_row():
    both_have_begun = threading.Barrier(2)

    def transfer(poses):
        def wait(task, done, status):
            if task == "Matching" and not done:
                both_have_begun.wait(60)

        workflows.transfer(map(blob, poses), TARGET, MARKS, out_dir="out", progress=wait)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(transfer, [range(3), range(3, 6)]))
    assert first_cells("out/all_landmarks.csv") == first_cells("out/fits.csv") == [f"blob{pose}" for pose in range(6)]


@pytest.mark.parametrize(
    ("target", "marks", "cause"),
    [
        (
            replace(TARGET, space="LPS"),
            replace(MARKS, positions=MARKS.positions * (-1, -1, 1), space="RAS"),
            "is in LPS",
        ),
        (blob(6), replace(MARKS, positions=blob(6).vertices[[0, 60, 120, 200]]), "another template"),
    ],
)
def test_one_table_never_mixes_spaces_or_templates(target, marks, cause):
    workflows.transfer(blob(0), TARGET, MARKS, out_dir="out")
    before = contents(Path("out"))
    with pytest.raises(MeshcorrError, match=cause):
        workflows.transfer(blob(1), target, marks, out_dir="out")
    assert contents(Path("out")) == before
    workflows.transfer(blob(1), target, marks, out_dir="out", overwrite=True)
    assert first_cells("out/all_landmarks.csv") == ["blob1"]


def test_plain_landmarks_on_meshes_of_two_spaces_do_not_share_a_table():
    with pytest.raises(BatchError, match="is in LPS, and the new rows would be in RAS"):
        workflows.transfer([blob(0), replace(blob(1), space="RAS"), blob(2)], TARGET, MARKS, out_dir="out")
    assert first_cells("out/all_landmarks.csv") == ["blob0", "blob2"]


def test_a_table_of_unknown_origin_is_added_to_only_when_asked():
    workflows.transfer(blob(0), TARGET, MARKS, out_dir="out")
    Path("out/.meshcorr-landmarks").unlink()
    with pytest.raises(MeshcorrError, match="pass --overwrite to add to it"):
        workflows.transfer(blob(1), TARGET, MARKS, out_dir="out")
    workflows.transfer(blob(1), TARGET, MARKS, out_dir="out", overwrite=True)
    assert first_cells("out/all_landmarks.csv") == ["blob0", "blob1"]
