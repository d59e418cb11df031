"""Mistakes that would otherwise give a plausible but wrong result."""

from dataclasses import replace

import pytest

from meshcorr import workflows
from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.formats.maps.files import read_map
from meshcorr.formats.stored.cache import Cache
from tests.shapes import BLOB_VERTICES, COARSE, blob, save_all, save_numbers, shuffled, true_map


def test_a_text_map_that_counts_from_one_is_noticed_by_its_roughness(tmp_path):
    source, (target, order) = blob(1, 400, sampling=1), shuffled(blob())
    labels = order.argsort()[true_map(400, 1)].clip(1, BLOB_VERTICES - 2)
    assert (read_map(save_numbers(labels, tmp_path / "zero.txt"), source, target).vertices == labels).all()
    with pytest.raises(MeshcorrError, match="--index-base"):
        read_map(save_numbers(labels + 1, tmp_path / "one.txt"), source, target)


def test_rescaled_copies_of_training_shapes_are_no_test_shapes(blob_model, tmp_path):
    copies = [replace(mesh, vertices=2 * mesh.vertices) for mesh in map(blob, (1, 2, 7))]
    folder = save_all(copies, tmp_path / "copies")
    assert list(workflows.evaluate(folder, blob_model, refine="none").results[0].maps) == ["blob7"]
    with pytest.warns(MeshcorrWarning, match="2 of the 3"):
        workflows.evaluate(folder, blob_model, shapes="0-2", refine="none")


def test_a_cache_whose_update_failed_is_not_used(tmp_path):
    data, cache = save_all(map(blob, range(3)), tmp_path / "data"), tmp_path / "cache"
    workflows.preprocess(data, cache, settings=COARSE)
    save_all([replace(blob(5), name="blob0")], data)
    (data / "blob1.ply").write_text("broken")
    with pytest.raises(MeshcorrError, match="blob1"):
        workflows.preprocess(data, cache, settings=COARSE)
    with pytest.raises(MeshcorrError, match="unfinished"):
        workflows.train(cache, tmp_path / "model", arch="monet", epochs=1)


def test_preprocessing_again_keeps_the_reference(blobs, tmp_path):
    workflows.preprocess(blobs, tmp_path, settings=COARSE, reference="blob2")
    assert not workflows.preprocess(blobs, tmp_path, settings=COARSE).written
    assert Cache.open(tmp_path).reference == "blob2"


def test_a_mesh_matched_with_itself_gets_the_identity(diffusion_model):
    mesh = blob(7, 400, sampling=1)
    assert workflows.match(mesh, mesh, model=diffusion_model)[0].vertices.tolist() == list(range(400))
