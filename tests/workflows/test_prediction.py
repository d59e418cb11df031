import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.formats.maps.files import read_map
from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.stored.model_file import read_model
from meshcorr.geometry.components import face_components
from meshcorr.matching.methods.model import ModelMethod
from meshcorr.matching.prepared import PreparedMesh
from meshcorr.workflows import predict
from tests.shapes import (
    AWKWARD,
    BLOB_VERTICES,
    SOUND_FILES,
    blob,
    cylinder,
    gaps,
    joined,
    loose_triangle,
    moved,
    nearest_in_space,
    plane,
    save,
    save_all,
    shuffled,
    sphere,
    true_map,
    twisted,
)


@pytest.fixture(scope="module")
def supple_model(tmp_path_factory):
    """Of the default architecture, fitted to blobs that are twisted either way, and to none as the tests twist them."""
    folder = tmp_path_factory.mktemp("supple")
    save_all(
        (twisted(blob(pose), amount) for pose, amount in enumerate([0, -0.6, 0.5, 0.8, 1.2, 1.4])), folder / "data"
    )
    return workflows.train(folder / "data", folder / "model", validation="none", epochs=30, device="cpu")


def baseline(mesh, expected):
    """The mean error of labels that only take the reference's nearest vertex."""
    return gaps(nearest_in_space(mesh.vertices, expected, blob()), expected).mean()


def test_a_row_for_each_vertex_in_the_files_order_refined_by_default(blob_model, tmp_path, run):
    mesh, order = shuffled(moved(twisted(blob(7), 0.5)))
    run("predict", save(mesh, tmp_path / "a.b.off"), "--model", blob_model, "--out-dir", "new/maps")
    assert np.array_equal(np.loadtxt("new/maps/a.b.txt", int), order)
    assert 0.3 < (predict(mesh, model=blob_model, refine="none")[0].vertices == order).mean() < 1


@pytest.mark.parametrize("suffix", ["txt", "npy", "mat", "h5"])
def test_refine_takes_what_predict_writes(suffix, blobs, blob_model, tmp_path, run):
    meshes = blobs / "blob7.ply", blobs / "blob0.ply"
    run("predict", meshes[0], "--model", blob_model, "--out-dir", ".", "--format", suffix, "--refine", "none")
    run("refine", *meshes, "--map", f"blob7.{suffix}", "-o", "better.h5", "--method", "bayes")
    assert read_map(tmp_path / "better.h5", *map(read_mesh, meshes)).vertices.tolist() == list(range(BLOB_VERTICES))


def test_moving_turning_rescaling_and_renumbering_keep_the_mean_error(blob_model):
    reference, meshes = blob().vertices, [blob(pose) for pose in range(6, 12)]
    others, orders = zip(*(shuffled(moved(mesh)) for mesh in meshes), strict=True)
    errors = [
        np.linalg.norm(reference[[found.vertices for found in maps]] - truth, axis=2).mean()
        for maps, truth in (
            (predict(meshes, model=blob_model, refine="none"), reference),
            (predict(others, model=blob_model, refine="none"), reference[list(orders)]),
        )
    ]
    assert errors[0] > 0 and errors[1] == pytest.approx(errors[0], rel=0.05)


def test_holes_small_components_empty_faces_and_unused_vertices_are_worked_through(blob_model):
    body, reference = twisted(blob(7), 0.7), blob()
    damaged = Mesh(np.vstack([body.vertices, [9, 9, 9]]), np.vstack([body.faces[2:], body.faces[5], [1, 1, 2]]))
    labels = predict(moved(joined(loose_triangle(), damaged)), model=blob_model)[0].vertices
    assert len(labels) == BLOB_VERTICES + 4 and labels.min() >= 0
    error = gaps(reference.vertices[labels[3:-1]], reference.vertices).mean()
    assert error < 0.9 * baseline(body, reference.vertices)


def test_bad_input_leaves_no_map(blobs, blob_model, blob_cache, tmp_path, refused):
    good, options = blobs / "blob7.ply", ("--model", blob_model, "--out-dir", "maps")
    assert "bad_nan.obj" in refused("predict", AWKWARD / "bad_nan.obj", *options)
    assert "both be written" in refused("predict", good, save(blob(6), tmp_path / "blob7.off"), *options)
    for wrong in (good, blob_cache, blob_cache / "blob0.h5", "absent"):
        message = refused("predict", good, "--model", wrong, "--out-dir", "maps")
        assert f"{wrong}: " in message and "a meshcorr model" in message


def errors_of(point_map, expected):
    return gaps(point_map.points.interpolate(blob().faces, blob().vertices), expected)


def test_the_default_model_labels_another_sampling_however_it_is_placed(supple_model):
    model = supple_model
    assert (model.arch, model.training.augment) == ("diffusion", True)
    mesh, expected = twisted(blob(7, 280, sampling=1)), blob(0, 280, sampling=1).vertices
    other, order = shuffled(moved(mesh))
    plain, placed = predict([mesh, other], model=model)
    error = errors_of(plain, expected).mean()
    assert error < 0.8 * baseline(mesh, expected)
    assert errors_of(placed, expected[order]).mean() == pytest.approx(error, rel=0.05)
    assert errors_of(predict(mesh, model=model, refine="none")[0], expected).mean() > error


def test_confidence_is_lowest_where_the_labels_are_worst(diffusion_model):
    (found,) = predict(blob(7, 280, sampling=1), model=diffusion_model, refine="none")
    errors = errors_of(found, blob(0, 280, sampling=1).vertices)[np.argsort(found.confidence)]
    assert 0 <= found.confidence.min() < found.confidence.max() <= 1
    assert errors[:70].mean() > 1.3 * errors[-70:].mean()


@pytest.mark.parametrize(
    "command",
    [
        "predict foreign.ply --out-dir out",
        "match good.ply foreign.ply -o out.txt",
        "match good.ply foreign.ply --out-dir out",
        "register foreign.ply --out-dir out",
    ],
)
def test_a_model_bound_to_one_triangulation_refuses_another(command, blob_model, tmp_path, refused):
    save(blob(7), tmp_path / "good.ply")
    save(blob(7, 4000, sampling=1), tmp_path / "foreign.ply")
    message = refused(*command.split(), "--model", blob_model)
    assert message.startswith("Error: foreign.ply: ") and "--arch diffusion" in message


@pytest.fixture(scope="module")
def labeling(diffusion_model):
    return ModelMethod(read_model(diffusion_model), "fit", "cpu", refuses=False)


@pytest.mark.filterwarnings("error", "ignore::meshcorr.core.errors.MeshcorrWarning")
@pytest.mark.parametrize("name", SOUND_FILES)
def test_awkward_file_goes_through_the_diffusion_network_and_the_fit(name, labeling):
    placed = labeling.prepare(mesh := PreparedMesh(read_mesh(AWKWARD / name))) or labeling.as_target(mesh).forward
    assert placed.fitted.shape == (BLOB_VERTICES, 3) and len(placed.points.faces) == len(placed.surface.vertices)
    assert np.isfinite(placed.fitted).all() and np.isfinite(placed.confidence).all()
    faces, components = placed.surface.faces, face_components(placed.surface.faces)
    # The others may be debris.
    largest = faces[components == np.bincount(components, placed.surface.face_areas).argmax()]
    assert placed.points.faces[largest].min() >= 0 and placed.points.barycentric.min() > -1e-9
    np.testing.assert_allclose(placed.points.barycentric.sum(axis=1), 1)


def test_a_bound_model_labels_another_sampling_to_within_an_edge_or_not_at_all(blob_model):
    counts, errors = (120, BLOB_VERTICES, 400, 600, 1000), []
    for count in counts:
        try:
            (point_map,) = workflows.predict(moved(blob(7, count, sampling=1)), model=blob_model)
        except MeshcorrError as error:
            assert "cannot label it" in str(error)
        else:
            errors.append(gaps(blob().vertices[point_map.vertices], blob().vertices[true_map(count, 1)]).mean())
    assert errors and max(errors) < 0.3


@pytest.mark.parametrize("mesh", [plane(16), cylinder(16, 16), sphere(300)], ids=lambda mesh: mesh.name)
def test_the_default_model_refuses_another_kind_of_shape(mesh, diffusion_model):
    with pytest.raises(MeshcorrError, match="cannot label it"):
        workflows.predict(mesh, model=diffusion_model)


def test_a_model_trained_on_coarse_meshes_labels_a_dense_one(supple_model):
    mesh, expected = moved(twisted(blob(7, 3000, sampling=1))), blob(0, 3000, sampling=1).vertices
    (point_map,) = workflows.predict(mesh, model=supple_model)
    assert errors_of(point_map, expected).mean() < 0.8 * baseline(mesh, expected)
