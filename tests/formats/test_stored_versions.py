"""Files that earlier releases wrote must keep opening, and keep their meaning."""

from dataclasses import replace

import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.stored import versions
from meshcorr.formats.stored.model_file import read_model, write_model
from meshcorr.formats.stored.privacy import anonymous
from meshcorr.formats.stored.shape_file import write_shape
from meshcorr.formats.stored.view_index import view_path, with_indexed_scale
from meshcorr.preprocess.shapes import make_shape
from tests.formats.stored_samples import (
    FULL_MARKS,
    FULL_MESH,
    PYRAMID,
    SMALL,
    STORED,
    TETRAHEDRON,
    predicted,
    read_shape,
    read_whole,
    summary,
    unpacked,
)


def versions_of(kind):
    return range(1, versions.VERSIONS[kind] + 1)


EVERY_VERSION = [(kind, version) for kind in versions.VERSIONS for version in versions_of(kind)]


def test_every_version_has_its_samples():
    found, wanted = {path.name for path in STORED.glob("*-*")}, {f"{kind}-{number}" for kind, number in EVERY_VERSION}
    assert found == wanted, "add those of a new version with `python -m tests.formats.stored_samples`"


@pytest.mark.parametrize(("kind", "version"), EVERY_VERSION)
def test_a_sample_holds_what_was_put_in(kind, version, tmp_path):
    for name, expected in unpacked(kind, version, tmp_path).items():
        found = summary(read_whole(tmp_path / name))
        assert expected and {key: found.get(key, "missing") for key in expected} == expected  # later fields may be new


@pytest.mark.parametrize(("kind", "version"), EVERY_VERSION)
def test_a_sample_is_of_its_version_and_an_older_release_refuses_it(kind, version, tmp_path, monkeypatch):
    monkeypatch.setitem(versions.VERSIONS, kind, version - 1)
    for name in unpacked(kind, version, tmp_path):
        with pytest.raises(MeshcorrError, match=f"has {kind} format {version}, .* up to {version - 1}; upgrade it"):
            read_whole(tmp_path / name)


@pytest.mark.parametrize("version", versions_of("model"))
@pytest.mark.parametrize("name", ["finished", "unfinished"])
def test_a_model_predicts_what_it_did(name, version, tmp_path):
    unpacked("model", version, tmp_path)
    expected = np.loadtxt(tmp_path / f"{name}.txt")
    assert len(set(expected)) > len(expected) / 2
    assert (predicted(read_model(tmp_path / f"{name}.model")) == expected).mean() > 0.9  # processors round differently


@pytest.mark.parametrize("cache_version", versions_of("cache"))
@pytest.mark.parametrize("version", versions_of("model"))
def test_an_unfinished_model_resumes_on_a_cache(version, cache_version, tmp_path):
    unpacked("model", version, tmp_path)
    unpacked("cache", cache_version, tmp_path)
    before = read_model(path := tmp_path / "unfinished.model")
    write_model(replace(before, optimizer_state={}), tmp_path / "bare.model")
    after, bare = (
        workflows.train(tmp_path / "cache", one, resume=True, device="cpu") for one in (path, tmp_path / "bare.model")
    )
    assert 0 < before.training.steps < after.training.steps == before.training.budget.steps
    assert after.training.history[: len(before.training.history)] == before.training.history
    assert summary(after.weights) != summary(bare.weights)  # the optimizer's state was used
    assert (predicted(after) == np.loadtxt(tmp_path / "unfinished.txt")).mean() > 0.7


@pytest.mark.parametrize("version", versions_of("cache"))
def test_stored_descriptors_and_patches_still_mean_the_same(version):
    stored = read_shape(STORED / f"cache-{version}/cache/blob0.h5")["shape"]
    again = make_shape(stored.mesh, stored.settings)
    assert np.abs(again.descriptors - stored.descriptors).mean() < 0.002
    assert np.median(np.abs(again.patches.coordinates - stored.patches.coordinates), axis=(0, 1)).max() < 0.01


@pytest.mark.parametrize("version", versions_of("map"))
@pytest.mark.parametrize("name", ["map.h5", "map.txt"])
def test_a_map_carries_labels_and_knows_its_meshes(name, version, tmp_path):
    unpacked("map", version, tmp_path)
    labels = np.array(["a", "b", "c", "d"])
    with pytest.warns(UserWarning, match="1 vertices have no match"):
        (carried,) = workflows.transfer(PYRAMID, TETRAHEDRON, labels, point_map=tmp_path / name)
    assert carried.values.tolist() == ["d", "", "a", "c", "b"]
    with pytest.raises(MeshcorrError, match="the other way"):
        workflows.refine(TETRAHEDRON, PYRAMID, tmp_path / name)


@pytest.mark.parametrize("version", versions_of("views"))
def test_an_index_gives_a_view_its_scale(version, tmp_path):
    (expected,) = unpacked("views", version, tmp_path).values()
    assert with_indexed_scale(PYRAMID, view_path(tmp_path, "blob1_view0")).scale == expected["/sources/blob1/scale"]


@pytest.mark.parametrize("is_cloud", [False, True])
def test_shapes_keep_all_of_a_mesh_and_its_marks_and_models_all_but_its_colours_and_attributes(is_cloud, tmp_path):
    mesh = replace(FULL_MESH, is_cloud=is_cloud)
    unpacked("model", 1, tmp_path)
    model = replace(read_model(tmp_path / "finished.model"), reference=mesh, reference_marks=FULL_MARKS)
    model = replace(model, features={"bone": np.ones((2, 2))})
    write_model(model, tmp_path / "new.model")
    assert summary(read_model(tmp_path / "new.model")) == summary(anonymous(model))
    write_shape(tmp_path / "new.h5", shape := make_shape(mesh, SMALL), FULL_MARKS, None)
    assert summary(read_shape(tmp_path / "new.h5")) == summary({"shape": shape, "marks": FULL_MARKS, "distances": None})
