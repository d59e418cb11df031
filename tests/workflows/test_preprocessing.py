import shutil

import h5py
import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.settings import ShapeSettings
from meshcorr.formats.stored.shape_file import ShapeFile
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.preprocess.shapes import make_shape
from meshcorr.workflows import preprocess, train
from tests.shapes import blob, contents, save, save_all, save_numbers


@pytest.fixture
def data(tmp_path):
    return save_all([blob(pose, 60) for pose in range(3)], tmp_path / "data")


@pytest.fixture
def cache(data, tmp_path):
    preprocess(data, tmp_path / "cache")
    return tmp_path / "cache"


def written(data, cache, **options):
    return [path.stem for path in preprocess(data, cache, **options).written]


def test_a_file_holds_its_shape_and_only_the_reference_has_distances(cache):
    file = ShapeFile(cache / "blob0.h5")
    stored, fresh = file.shape(), make_shape(file.mesh(), ShapeSettings())
    assert (stored.descriptors.shape, stored.descriptors.dtype) == ((60, 544), np.float16)
    np.testing.assert_equal([stored.descriptors, stored.frames], [fresh.descriptors, fresh.frames])
    np.testing.assert_equal(vars(stored.patches), vars(fresh.patches))
    np.testing.assert_allclose(file.distances(), Geodesics(stored.surface).all_pairs(), rtol=1e-3)
    assert ShapeFile(cache / "blob1.h5").distances() is None


def test_only_what_changed_is_done_again(data, cache):
    before = contents(cache)
    assert written(data, cache) == [] and contents(cache) == before
    save(blob(9, 60), data / "blob1.ply")
    save(blob(3, 60), data / "blob3.ply")
    assert written(data, cache) == ["blob1", "blob3"]
    save_numbers([1, 2], data / "corres/blob0.vts")
    assert written(data, cache) == ["blob0"]
    assert written(data, cache, reference="blob2.ply") == ["blob2"]
    assert written(data, cache, geodesics="all") == ["blob1", "blob3"]
    assert written(data.rename(data.with_name("moved")), cache) == []


def test_an_interrupted_run_is_not_taken_for_a_whole_cache_and_resumes(data, tmp_path):
    def interrupt(task, done, status):
        if done > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        preprocess(data, tmp_path / "cache", progress=interrupt)
    with pytest.raises(MeshcorrError, match=r"is unfinished; run `meshcorr preprocess` again"):
        train(tmp_path / "cache", tmp_path / "model", arch="monet", epochs=1)
    assert written(data, tmp_path / "cache") == ["blob2"]


@pytest.mark.parametrize("damage", ["cut off", "overwritten", "part missing"])
def test_a_damaged_file_is_refused_by_train_and_made_again(damage, data, cache, tmp_path):
    path = cache / "blob1.h5"
    content = path.read_bytes()
    if damage == "cut off":
        path.write_bytes(content[:5000])
    elif damage == "overwritten":
        weights = ShapeFile(path).shape().patches.weights.tobytes()[:512]
        path.write_bytes(content.replace(weights, bytes(512)))
    else:
        with h5py.File(path, "r+") as file:
            del file["descriptors"]
    with pytest.raises(MeshcorrError, match=r"blob1\.h5: is damaged"):
        train(cache, tmp_path / "model", arch="monet", epochs=1)
    assert written(data, cache) == ["blob1"]


def test_a_cache_of_other_meshes_or_settings_needs_overwrite(data, cache, tmp_path, run, refused):
    other = save_all([blob(pose, 50) for pose in range(3)], tmp_path / "other")
    assert "was made from" in refused("preprocess", other, "-o", cache)
    assert "other settings" in refused("preprocess", data, "-o", cache, "--patch-size", 8)
    assert "3 shapes written" in run("preprocess", other, "-o", cache, "--patch-size", 8, "--overwrite").stdout
    assert ShapeFile(cache / "blob2.h5").shape().patches.neighbors.shape == (50, 8)


def test_the_data_set_and_other_peoples_files_are_not_written_over(data, tmp_path, refused):
    assert "is the data set itself" in refused("preprocess", data, "-o", data, "--overwrite")
    assert "not a writable folder" in refused("preprocess", data, "-o", data / "blob0.ply", "--overwrite")
    (tmp_path / "theirs").mkdir()
    shutil.copy(data / "blob0.ply", tmp_path / "theirs/blob2.h5")
    assert "blob2.h5: already exists" in refused("preprocess", data, "-o", "theirs")


def test_a_broken_mesh_is_named_and_leaves_no_cache(data, refused):
    (data / "blob0.ply").write_text("ply\n")
    assert "blob0.ply" in refused("preprocess", data, "-o", "cache")


def test_a_fine_reference_gets_its_distances_only_when_asked(data, tmp_path, monkeypatch):
    monkeypatch.setattr("meshcorr.workflows.preprocessing._MOST_UNASKED_VERTICES", 10)
    for geodesics in ("reference", "all"):
        first = preprocess(data, tmp_path / geodesics, geodesics=geodesics).written[0]
        assert (ShapeFile(first).distances() is not None) == (geodesics == "all")
