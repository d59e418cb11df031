import shutil

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.stored import versions
from meshcorr.formats.stored.model_file import read_model, write_model
from tests.shapes import COARSE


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
