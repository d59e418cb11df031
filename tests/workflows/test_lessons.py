from dataclasses import replace

import numpy as np

from meshcorr.core.maps import GroundTruth
from meshcorr.core.progress import silent
from meshcorr.formats.model_file import read_model
from meshcorr.geometry.cleaning import clean
from meshcorr.workflows.collection import ShapeCollection
from meshcorr.workflows.lessons import examples_for
from tests.shapes import blob, save, save_numbers, true_map


def test_a_fine_shape_is_learnt_from_a_coarser_copy_with_its_truth(diffusion_model, tmp_path, monkeypatch):
    monkeypatch.setattr("meshcorr.workflows.lessons.MOST_UNCHANGED_VERTICES", 500)
    for name in ("a", "b"):
        save(blob(0, 3000, 1), tmp_path / f"{name}.ply")
        save_numbers(true_map(3000, 1), tmp_path / f"{name}.txt")
    model = read_model(diffusion_model)
    model = replace(model, training=replace(model.training, augment=False))
    _, (example,) = examples_for(model, ShapeCollection(tmp_path), ["a"], ["b"], silent)
    surface, reference = example.shape.surface, clean(model.reference)
    assert len(surface.vertices) == len(example.rows) == 500
    # The reference is the same shape, so each label is about the nearest of its vertices.
    gaps = np.linalg.norm(surface.vertices[example.rows] - reference.vertices[example.labels[:, 0]], axis=1)
    assert gaps.mean() < 0.6 / np.sqrt(len(reference.vertices))


def test_a_shape_that_self_labelling_left_out_gives_its_turn_to_a_whole_other_one(blob_model, blob_cache, monkeypatch):
    model, shapes = read_model(blob_model), ShapeCollection(blob_cache)
    kept = clean(shapes.mesh("blob1"))
    truth = GroundTruth(*[np.arange(len(kept.vertices))] * 2)
    monkeypatch.setattr("meshcorr.workflows.lessons.self_labels", lambda *_: {"blob1": (kept, truth)})
    model = replace(model, training=replace(model.training, self_labelled=True, augment=False))
    make, _ = examples_for(model, shapes, ["blob1", "blob2"], [], silent)
    np.testing.assert_allclose(make(1, 0).shape.surface.vertices, kept.vertices)
