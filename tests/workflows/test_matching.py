from dataclasses import replace

import h5py
import numpy as np
import pytest
import scipy.io

from meshcorr.core.errors import MeshcorrError
from meshcorr.matching.methods.model import Predictor
from meshcorr.workflows import match
from tests.shapes import UNTIDY, blob, gaps, moved, save, save_all, shuffled, untidy

SOURCE, TARGET = blob(7, 280, sampling=1), moved(blob(6, 260, sampling=2))
EXPECTED = moved(blob(6, 280, sampling=1)).vertices
EDGE = 300  # of the target


def test_every_format_holds_the_same_good_map(diffusion_model, tmp_path, run):
    save_all([SOURCE, TARGET], tmp_path)
    for name in ("m.txt", "m.npy", "m.mat", "m.h5"):
        assert run("match", "blob7.ply", "blob6.ply", "--model", diffusion_model, "-o", name).stdout == f"{name}\n"
    vertices = np.loadtxt("m.txt", int)
    assert gaps(TARGET.vertices[vertices], EXPECTED).mean() < 0.6 * EDGE
    with h5py.File("m.h5") as file:
        others = np.load("m.npy"), scipy.io.loadmat("m.mat")["map"][:, 0] - 1, file["vertices"][()]
    assert all(np.array_equal(other, vertices) for other in others)


@pytest.mark.parametrize("kind", ["tidy", *UNTIDY])
def test_hdf5_points_lie_on_the_files_triangles_beside_their_vertices(kind, diffusion_model, tmp_path):
    target = TARGET if kind == "tidy" else untidy(TARGET, kind)
    match(SOURCE, target, tmp_path / "m.h5", model=diffusion_model)
    with h5py.File(tmp_path / "m.h5") as file:
        vertices, faces, weights, confidence = (
            file[name][()] for name in ("vertices", "faces", "barycentric", "confidence")
        )
    assert weights.min() >= 0 and np.allclose(weights.sum(axis=1), 1)
    assert confidence.shape == (280,) and 0 <= confidence.min() < confidence.max() <= 1
    corners = target.vertices[target.faces[faces]]
    points = np.einsum("pc,pci->pi", weights, corners)
    np.testing.assert_allclose(
        gaps(target.vertices[vertices], points), gaps(corners, points[:, None]).min(axis=1), atol=1e-6
    )
    # The brief training is chaotic: rounding alone moves this ratio between 0.65 and 0.85.
    assert gaps(points, EXPECTED).mean() < 0.9 * gaps(target.vertices[vertices], EXPECTED).mean() < 0.55 * EDGE


def test_a_source_split_at_its_seams_gets_a_row_for_every_copy(diffusion_model):
    split = untidy(SOURCE, "seams")
    whole, found = match([SOURCE, split], TARGET, model=diffusion_model)
    originals = gaps(split.vertices[:, None], SOURCE.vertices).argmin(axis=1)
    assert (found.vertices == whole.vertices[originals]).mean() > 0.95
    assert len(found.points.faces) == len(found.confidence) == len(split.vertices)


def test_a_published_network_matches_two_numberings_of_its_triangulation(blob_model):
    (source, source_order), (target, target_order) = shuffled(blob(7)), shuffled(moved(blob(6)), seed=1)
    assert np.array_equal(target_order[match(source, target, model=blob_model)[0].vertices], source_order)


@pytest.mark.parametrize("name", ["m.txt", "m.npy", "m.mat", "m.h5"])
def test_the_wrong_way_round_is_caught_between_meshes_of_one_size(name, blobs, blob_model, run, refused):
    first, second = blobs / "blob6.ply", blobs / "blob7.ply"
    run("match", first, second, "--model", blob_model, "-o", name, "--refine", "none")
    message = refused("refine", second, first, "--map", name, "-o", "out.txt")
    assert "goes from blob6.ply to blob7.ply, the other way" in message


def test_a_folder_gets_a_map_for_each_mesh_and_each_is_labelled_once(diffusion_model, tmp_path, run, monkeypatch):
    save_all([replace(SOURCE, name="a.b"), blob(5), TARGET], tmp_path)
    labelled, predict = [], Predictor._best
    monkeypatch.setattr(
        Predictor, "_best", lambda self, mesh, *rest: labelled.append(mesh.mesh.name) or predict(self, mesh, *rest)
    )
    meshes = ["a.b.ply", "blob5.ply", "blob6.ply"]
    run("match", *meshes, "blob6.ply", "--model", diffusion_model, "--out-dir", "maps", "--format", "npy")
    assert sorted(labelled) == meshes
    maps = {path.name: np.load(path) for path in tmp_path.glob("maps/*.npy")}
    sizes = {"a.b_to_blob6.npy": 280, "blob5_to_blob6.npy": 240, "blob6_to_blob6.npy": 260}
    assert {name: len(values) for name, values in maps.items()} == sizes
    assert (maps["blob6_to_blob6.npy"] == np.arange(260)).mean() > 0.99


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.ply -o m.txt", "give MESH and OTHER"),
        ("a.ply b.ply", "either -o"),
        ("a.ply b.ply -o m.txt --out-dir maps", "either -o"),
        ("a.ply b.ply c.ply -o m.txt", "use --out-dir"),
        ("a.ply b.ply -o m.txt --format h5", "the extension picks"),
    ],
)
def test_mistaken_usage(arguments, cause, run):
    assert cause in run("match", *arguments.split(), "--model", "m", status=2).stderr


def test_mistakes_in_the_outputs_stop_everything(blobs, blob_model, tmp_path, refused):
    good, options = blobs / "blob7.ply", (blobs / "blob6.ply", "--model", blob_model, "--out-dir", "maps")
    assert "both be written" in refused("match", good, save(blob(5), tmp_path / "blob7.off"), *options)
    with pytest.raises(MeshcorrError, match="--out-dir"):
        match([SOURCE, SOURCE], TARGET, tmp_path / "m.txt", model=blob_model)
