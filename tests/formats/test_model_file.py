import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.priors import FitRound, Priors, Region
from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.stored import versions
from meshcorr.formats.stored.model_file import read_model, write_model
from tests.shapes import COARSE, blob, save


def test_one_file_holds_the_settings_the_reference_and_the_training_record(blob_model, blobs, tmp_path):
    model = read_model(shutil.copy(blob_model, tmp_path / "moved"))
    assert (model.arch, model.settings) == ("monet", COARSE)
    assert model.reference.fingerprint == read_mesh(blobs / "blob0.ply").fingerprint
    seen = [shape.geometry for shape in (*model.training.shapes, *model.training.validation_shapes)]
    assert seen == [read_mesh(blobs / f"blob{pose}.ply").fingerprint for pose in range(6)]
    write_model(model, tmp_path / "again")
    again = read_model(tmp_path / "again")
    assert again.training == model.training
    np.testing.assert_equal(again.weights, model.weights)


def test_a_cut_off_file_is_refused(blob_model, tmp_path):
    (tmp_path / "cut").write_bytes(blob_model.read_bytes()[:-100])
    with pytest.raises(MeshcorrError, match="cut: is damaged"):
        read_model(tmp_path / "cut")


def test_a_newer_format_is_refused(blob_model, monkeypatch):
    monkeypatch.setitem(versions.VERSIONS, "model", 0)
    with pytest.raises(MeshcorrError, match="upgrade"):
        read_model(blob_model)


def test_a_model_holds_no_names_colours_or_attributes_of_its_scans_and_still_knows_them(run):
    for pose in range(4):
        mesh = blob(pose)
        marked = replace(mesh, colors=np.full((len(mesh.vertices), 4), 0.4, np.float32))
        save(replace(marked, attributes={"lesion": mesh.vertices[:, :1]}), Path(f"scans/patient_{pose}.ply"))
    command = ("train", "scans", "-o", "my.model", "--arch", "monet", "--device", "cpu", "--resume")
    assert "holds the shape of its reference" in run(*command, "--train", "0-2", "--epochs", "1").stderr
    stored, reference = Path("my.model").read_bytes(), read_model(Path("my.model")).reference
    assert b"patient" not in stored and b"lesion" not in stored
    assert reference.colors is None and not reference.attributes
    assert "6 steps on 3 shapes" in run(*command, "--epochs", "2").stdout
    save(blob(9), Path("scans/patient_1.ply"))  # as a remeshed copy would be, it is known by its name
    (result,) = workflows.evaluate("scans", "my.model", refine="none").results
    assert list(result.maps) == ["patient_3"]


def test_priors_are_stored_and_those_out_of_range_are_refused(blob_model, tmp_path):
    priors = Priors((FitRound(0.1, 0.2, 3),), (0.5,), 0.1, 0.2, 0.3)
    priors = replace(priors, regions=(hand := Region("hand", (0.1, 0, -0.2), 0.15, 900, True),))
    write_model(replace(read_model(blob_model), priors=priors), path := tmp_path / "my.model")
    assert read_model(path).priors == priors
    model, regions = read_model(path), (hand._replace(radius=0), hand._replace(least_vertices=0))
    for wrong in (replace(priors, rounds=()), *(replace(priors, regions=(region,)) for region in regions)):
        write_model(replace(model, priors=wrong), path)
        with pytest.raises(MeshcorrError, match="priors are out of range"):
            read_model(path)
