from dataclasses import replace

import numpy as np

from meshcorr import workflows
from meshcorr.core.maps import GroundTruth
from meshcorr.core.progress import silent
from meshcorr.datasets.collection import ShapeCollection
from meshcorr.formats.stored.model_file import read_model
from meshcorr.geometry.cleaning import clean
from meshcorr.train.labelled_shapes import examples_for
from tests.shapes import (
    blob,
    gaps,
    moved,
    nearest_in_space,
    save,
    save_all,
    save_numbers,
    shuffled,
    true_map,
    twisted,
    undeformed,
)


def test_a_fine_shape_is_learnt_from_a_coarser_copy_with_its_truth(diffusion_model, tmp_path, monkeypatch):
    monkeypatch.setattr("meshcorr.train.labelled_shapes.MOST_UNCHANGED_VERTICES", 500)
    fine = moved(twisted(blob(0, 3000, 1)))
    for name in ("a", "b"):
        save(fine, tmp_path / f"{name}.ply")
        save_numbers(true_map(3000, 1), tmp_path / f"{name}.txt")
    model = read_model(diffusion_model)
    model = replace(model, training=replace(model.training, augment=False))
    _, (example,) = examples_for(model, ShapeCollection(tmp_path), ["a"], ["b"], silent)
    surface, reference = example.shape.surface, model.reference
    assert len(surface.vertices) == len(example.rows) == 500
    # The copy has its own frame, and the same shape as `fine`.
    points, whole = surface.vertices[example.rows], clean(fine)
    expected = blob(0, 3000, 1).vertices[gaps(points[:, None], whole.vertices).argmin(axis=1)]
    error = gaps(reference.vertices[example.labels[:, 0]], expected).mean()
    assert error < 0.6 * gaps(nearest_in_space(points, expected, reference), expected).mean()


def test_a_shape_that_self_labelling_left_out_gives_its_turn_to_a_whole_other_one(blob_model, blob_cache, monkeypatch):
    model, shapes = read_model(blob_model), ShapeCollection(blob_cache)
    kept = clean(shapes.mesh("blob1"))
    truth = GroundTruth(*[np.arange(len(kept.vertices))] * 2)
    monkeypatch.setattr("meshcorr.train.labelled_shapes.self_labels", lambda *_: {"blob1": (kept, truth)})
    model = replace(model, training=replace(model.training, self_labelled=True, augment=False))
    make, _ = examples_for(model, shapes, ["blob1", "blob2"], [], silent)
    np.testing.assert_allclose(make(1, 0).shape.surface.vertices, kept.vertices)


def test_a_fine_reference_is_learnt_on_a_stand_in_and_answers_in_its_own_vertices(tmp_path, monkeypatch):
    monkeypatch.setattr("meshcorr.train.labelled_shapes.MOST_UNCHANGED_VERTICES", 500)
    monkeypatch.setattr("meshcorr.train.plans._STAND_IN_VERTICES", 300)
    amounts, numbers = [0, 0.6, 1.2, 1.5, 1], np.arange(1200)
    meshes = [moved(twisted(blob(pose, 1200), amount), seed=pose) for pose, amount in enumerate(amounts)]
    data, path = save_all(meshes, tmp_path / "data"), tmp_path / "fine.model"
    workflows.train(data, path, shapes="0-3", validation="none", epochs=30, device="cpu")
    model, (other, order) = read_model(path), shuffled(meshes[4])
    assert len(model.weights["head.bias"]) == len(model.stand_in.vertices) == 300
    reference = workflows.reference(model=path)
    np.testing.assert_allclose(reference.vertices, meshes[0].vertices, atol=1e-3)

    found, itself = workflows.predict([other, reference], model=path)
    expected = reference.vertices[order]
    error = gaps(reference.vertices[found.vertices], expected).mean()
    assert error < 0.7 * gaps(nearest_in_space(other.vertices, expected, reference), expected).mean()
    assert len(set(found.vertices)) > 800  # far more than the stand-in has
    np.testing.assert_array_equal(itself.vertices, numbers)
    scored = workflows.evaluate(data, path, shapes="4", normalize="area").results[1].overall
    assert 0.5 < scored.mean_error / (error / clean(reference).scale) < 2  # it shuffles otherwise, and goes round bumps
    registered, true = workflows.register(other, model=path)[0].vertices, meshes[4].vertices
    assert gaps(registered, true).mean() < 0.7 * gaps(undeformed(reference.vertices, true), true).mean()

    for new_reference in ("blob0", "blob1"):
        options = {"init": path, "shapes": "0-3", "reference": new_reference, "epochs": 1, "overwrite": True}
        tuned = workflows.train(data, tmp_path / "tuned.model", device="cpu", **options)
        assert len(tuned.weights["head.bias"]) == 300
        assert tuned.stand_in.fingerprint == model.stand_in.fingerprint or new_reference == "blob1"
        assert tuned.training.history[-1].error < 0.1


def test_a_network_that_stops_augmenting_gets_every_vertex_of_a_fine_reference(blobs, tmp_path, monkeypatch):
    monkeypatch.setattr("meshcorr.train.labelled_shapes.MOST_UNCHANGED_VERTICES", 100)
    monkeypatch.setattr("meshcorr.train.plans._STAND_IN_VERTICES", 150)
    options = {"shapes": "0-1", "epochs": 1, "device": "cpu"}
    first = workflows.train(blobs, tmp_path / "first", arch="monet", augment=True, **options)
    bound = workflows.train(blobs, tmp_path / "bound", init=first, augment=False, **options)
    assert [len(model.weights["head.bias"]) for model in (first, bound)] == [150, len(blob().vertices)]
