"""What counts as knowing the correspondence."""

import shutil

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.workflows import evaluate, predict, preprocess, train
from tests.shapes import BLOB_VERTICES, COARSE, blob, gaps, moved, save_all, save_numbers, shuffled, true_map


def raw_accuracy(data, model, **options):
    return evaluate(data, model, refine="none", **options).results[0].overall.accuracy


def test_equal_vertex_counts_alone_are_refused(tmp_path, refused):
    data = save_all([blob(), blob(1, sampling=1)], tmp_path / "data")
    message = refused("train", data, "-o", "m", "--arch", "monet", "--epochs", 1)
    assert "blob1.ply: has other triangles" in message and "--truth identity" in message


def test_identity_may_be_asserted_where_the_counts_agree(blob_model, tmp_path):
    data = save_all([Mesh(blob(7).vertices, blob(7).faces[1:], "holed")], tmp_path / "data")
    with pytest.raises(MeshcorrError, match="other triangles"):
        raw_accuracy(data, blob_model)
    assert raw_accuracy(data, blob_model, truth="identity") > 0.5
    with pytest.raises(MeshcorrError, match="identity cannot hold"):
        raw_accuracy(save_all([blob(7, 100)], tmp_path / "small"), blob_model, truth="identity")


def test_label_files_are_used_and_checked(blob_model, blobs, tmp_path):
    mesh, order = shuffled(blob(7))
    data = save_all([mesh], tmp_path / "data")
    save_numbers(order, data / "blob7.txt")
    assert raw_accuracy(data, blob_model) == pytest.approx(raw_accuracy(blobs, blob_model, shapes="7"), abs=0.02)
    for labels, cause in ((order + 1, "labels count from 0"), (np.arange(BLOB_VERTICES), "scatters")):
        save_numbers(labels, data / "blob7.txt")
        with pytest.raises(MeshcorrError, match=cause):
            raw_accuracy(data, blob_model)


def test_vts_files_teach_a_model_across_numberings(tmp_path):
    data, samples = tmp_path / "data", np.random.default_rng(0).integers(BLOB_VERTICES, size=400)
    for pose in range(4):
        mesh, order = shuffled(moved(blob(pose), seed=pose), seed=pose)
        save_all([mesh], data / "off")
        save_numbers(np.argsort(order)[samples] + 1, data / f"corres/blob{pose}.vts")
    preprocess(data, tmp_path / "cache", settings=COARSE)
    train(tmp_path / "cache", tmp_path / "m", arch="monet", shapes="0-2", epochs=16)
    result = evaluate(data, tmp_path / "m", refine="none").results[0]
    assert len(result.maps["blob3"].errors) == 400 and result.overall.accuracy > 0.3
    save_numbers([1, 2, 3], data / "corres/blob3.vts")
    with pytest.raises(MeshcorrError, match="equally many lines"):
        raw_accuracy(data, tmp_path / "m")


@pytest.mark.parametrize("kind", ["vts", "labels", "labels on an outside reference"])
def test_the_default_architecture_learns_from_truth_files_on_different_samplings(kind, tmp_path):
    data, counts = tmp_path / "data", [120, 130, 140]
    for pose, count in enumerate(counts):
        save_all([blob(pose, count, sampling=pose)], data)
        if kind == "vts":
            save_numbers(true_map(300, 9, count, pose) + 1, data / f"corres/blob{pose}.vts")
        else:
            save_numbers(true_map(count, pose, 120, 0), data / f"corres/blob{pose}.txt")
    reference = save_all([blob(9, 120)], tmp_path) / "blob9.ply" if "outside" in kind else None
    model = train(data, tmp_path / "m", reference=reference, epochs=25, device="cpu")
    (found,) = predict(moved(blob(7, 130, sampling=5)), model=model)
    errors = gaps(blob(0, 120).vertices[found.vertices], blob(0, 130, sampling=5).vertices)
    assert errors.mean() < 0.4  # about one edge; a guess is 1.6 off


def test_a_missing_truth_file_is_not_replaced_by_the_identity(blob_model, tmp_path):
    data = save_all([blob(6), blob(7)], tmp_path / "data")
    save_numbers(np.arange(BLOB_VERTICES), data / "maps/blob6.txt")
    with pytest.raises(MeshcorrError, match=r"blob7\.ply: has no truth file"):
        raw_accuracy(data, blob_model)


def test_predictions_are_never_taken_for_the_truth(blobs, blob_model, tmp_path):
    data = shutil.copytree(blobs, tmp_path / "data")
    predict([data / "blob6.ply", data / "blob7.ply"], data / "maps", model=blob_model, refine="none")
    assert raw_accuracy(data, blob_model) == raw_accuracy(blobs, blob_model) < 1


def test_training_on_unrelated_meshes_names_the_way_that_needs_no_truth(tmp_path, refused):
    data = save_all([blob(pose, 200 + pose, sampling=pose) for pose in range(3)], tmp_path / "data")
    message = refused("train", data, "-o", "m.model")
    assert "--self-label" in message and "--truth identity" not in message
