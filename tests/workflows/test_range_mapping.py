import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.core.maps import shares_triangles
from meshcorr.core.truth import Marks
from meshcorr.datasets.collection import ShapeCollection
from meshcorr.datasets.truth import TruthFinder, UnrelatedTruth
from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.stored.model_file import read_model
from meshcorr.formats.stored.privacy import stem_digest
from meshcorr.formats.stored.view_index import VIEW_INDEX_NAME, with_indexed_scale
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.matching.prepared import PreparedMesh
from meshcorr.train.plans import split
from meshcorr.view.true_maps import truth_between
from meshcorr.workflows.range_mapping import range_maps
from tests.shapes import BLOB_VERTICES, COARSE, blob, contents, plane, save, save_all, save_numbers, shuffled, twin_blob
from tests.views import SIZE, view_of

SMALL = "--views", "2", "--size", "20x20"


@pytest.fixture(scope="module")
def views(blobs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("views")
    range_maps(blobs, folder, views=3, step=20, size=SIZE)
    return folder


@pytest.fixture(scope="module")
def view_cache(views, tmp_path_factory):
    folder = tmp_path_factory.mktemp("view_cache")
    workflows.preprocess(views, folder, settings=COARSE)
    return folder


@pytest.fixture(scope="module")
def view_model(view_cache, tmp_path_factory):
    path = tmp_path_factory.mktemp("view_model") / "views.model"
    workflows.train(view_cache, path, arch="monet", shapes="0-5", epochs=3, device="cpu")
    return path


def views_of(*numbers):
    return [f"blob{number}_view{view}" for number in numbers for view in range(3)]


def stems(identities):
    """A model keeps only digests of the names, so these are of their sources."""
    names = {stem_digest(f"blob{pose}"): pose for pose in range(8)}
    return [names[identity.name] for identity in identities]


def truth_of(folder, name, mode="auto"):
    """The view, its finder and its truth, on the folder's own reference."""
    shapes = ShapeCollection(folder)
    whole = shapes.mesh(shapes.default_reference), shapes.marks(shapes.default_reference)
    finder = TruthFinder(shapes, whole[0], whole[1] or Marks.numbering(len(whole[0].vertices)), mode)
    mesh = shapes.mesh(name)
    return mesh, finder, finder.find(name, mesh, clean(mesh))


def assert_true(view, truth, positions):
    """A first view differs from its source, whose vertices are at `positions`, only by a shift and by rounding."""
    offsets = view.vertices[truth.source] - positions[truth.target]
    assert np.linalg.norm(offsets - offsets.mean(axis=0), axis=1).mean() < 0.17  # about half an edge


@pytest.mark.parametrize("place", ["views", "view_cache"])
def test_views_are_a_data_set_with_a_whole_reference_and_the_scale_of_their_source(place, blobs, request):
    folder = request.getfixturevalue(place)
    shapes, source = ShapeCollection(folder), read_mesh(blobs / "blob3.ply")
    view, _, truth = truth_of(folder, "blob3_view0")
    assert shapes.names == views_of(*range(8)) and len(truth.source) == len(view.vertices)
    assert view.scale == pytest.approx(clean(source).scale) and 0.3 < clean(view).area < 0.5
    assert_true(view, truth, source.vertices)
    whole = shapes.mesh(shapes.default_reference)
    assert whole.fingerprint == read_mesh(blobs / "blob0.ply").fingerprint and whole.scale is None
    assert (shapes.stored_distances(whole) is not None) == (place == "view_cache")


def test_a_single_file_finds_its_scale_and_its_truth(views, blobs):
    path = views / "shapes/blob3_view0.ply"
    view = with_indexed_scale(read_mesh(path), path)
    assert view.scale == ShapeCollection(views / "shapes").mesh(path.stem).scale > 1
    for target in (blobs / "blob5.ply", views / "reference/blob0.ply"):
        assert_true(
            view, truth_between(PreparedMesh(view), PreparedMesh(read_mesh(target)), None, "auto"), blob(3).vertices
        )
    with pytest.raises(MeshcorrError, match="is a view"):
        truth_between(PreparedMesh(view), PreparedMesh(read_mesh(path.with_stem("blob1_view0"))), None, "auto")


@pytest.mark.parametrize("kind", ["labels", "vts"])
def test_truth_files_are_carried_over(kind, tmp_path):
    for pose in range(2):
        mesh, order = shuffled(blob(pose), seed=pose)
        save(mesh, tmp_path / f"data/off/b{pose}.off")
        if kind == "vts":
            save_numbers(np.argsort(order)[20:] + 1, tmp_path / f"data/corres/b{pose}.vts")
        else:
            save_numbers(np.where(order < 20, -1, order + 1000), tmp_path / f"data/corres/b{pose}.txt")
    range_maps(tmp_path / "data", tmp_path / "out", views=1, size=SIZE)
    view, _, truth = truth_of(tmp_path / "out", "b1_view0")
    assert 0.5 < len(truth.source) / len(view.vertices) < 1
    assert_true(view, truth, blob(1).vertices[shuffled(blob(), seed=0)[1]])


def test_the_mirrored_truth_comes_from_the_reference(tmp_path):
    mesh, twins = twin_blob()
    save(mesh, tmp_path / "data/a.ply")
    save_numbers(np.arange(len(twins)) + 1, tmp_path / "data/a.vts")
    save_numbers(twins + 1, tmp_path / "data/a.sym.vts")
    range_maps(tmp_path / "data", tmp_path / "out", views=1, size=SIZE)
    view, finder, truth = truth_of(tmp_path / "out", "a_view0")
    finder._twins = None
    assert np.array_equal(finder.find_mirrored("a_view0", view, clean(view)).target, twins[truth.target])


def test_without_a_common_truth_a_view_is_labelled_only_on_its_own_mesh(tmp_path):
    other = replace(blob(1), faces=blob(1).faces[1:])
    assert not shares_triangles(other, blob())
    range_maps(save_all([blob(), other], tmp_path / "data"), tmp_path / "out", views=1, size=SIZE)
    with pytest.raises(UnrelatedTruth, match=r"is a view of blob1\.ply, which has other triangles"):
        truth_of(tmp_path / "out", "blob1_view0")
    view, _, truth = truth_of(tmp_path / "out", "blob1_view0", "identity")
    assert_true(view, truth, other.vertices)


def test_noise_is_a_share_of_the_diameter_and_follows_the_seed(tmp_path):
    colors = np.ones((25, 4), np.float32) * np.float32([1, 0, 0, 1])
    square = replace(plane(5), vertices=1000 * plane(5).vertices, colors=colors)
    data = save_all([square], tmp_path / "data")
    first, again, other = (
        read_mesh(range_maps(data, tmp_path / name, views=1, size=(40, 40), noise=0.002, seed=seed)[0])
        for name, seed in zip("abc", (0, 0, 1), strict=True)
    )
    assert first.vertices[:, 2].std() == pytest.approx(2 * Geodesics(clean(square)).diameter, rel=0.1)
    assert first.fingerprint == again.fingerprint != other.fingerprint and (first.colors == colors[0]).all()


def test_a_view_of_nothing_is_left_out(tmp_path):
    data = save_all([plane(5)], tmp_path / "data")
    with pytest.warns(MeshcorrWarning, match="2 views show next to nothing"):
        paths = range_maps(data, tmp_path / "out", views=4, size=SIZE)
    assert [path.stem[-1] for path in paths] == ["0", "2"] and len(ShapeCollection(tmp_path / "out").names) == 2


def test_selections_count_the_sources(views):
    shapes = ShapeCollection(views)
    assert shapes.select("1-2,blob5,blob7_view1.ply") == [*views_of(1, 2, 5), "blob7_view1"]
    with pytest.raises(MeshcorrError, match="has shapes 0-7"):
        shapes.select("8")


def test_training_splits_by_source_and_resumes(view_model, view_cache, views, tmp_path):
    model = read_model(shutil.copy(view_model, tmp_path / "m"))
    assert stems(model.training.shapes) == sorted([*range(5)] * len(views_of(0)))
    assert stems(model.training.validation_shapes) == [5] * len(views_of(5))
    assert model.training.parts and len(model.reference.vertices) == BLOB_VERTICES
    assert workflows.train(view_cache, tmp_path / "m", shapes="0-5", epochs=4, resume=True).training.steps == 60
    one = workflows.train(views, tmp_path / "n", arch="monet", shapes="0-1", validation="blob1_view2", epochs=1)
    assert stems(one.training.shapes) == [0] * len(views_of(0))


@pytest.mark.parametrize(("count", "expected"), [(2, 6), (6, 12), (20, 10)])
def test_the_default_validation_stays_small(count, expected, views):
    shapes = ShapeCollection(views)
    shapes.source_of = lambda name: name[0]
    fitted, held_out = split(shapes, [(source, view) for source in range(60) for view in range(count)], None)
    assert len(held_out) == expected and len(fitted) == (held_out[0][0]) * count


@pytest.mark.parametrize("place", ["views", "view_cache"])
def test_eval_scores_the_views_of_unseen_sources_on_the_whole(place, view_model, run, request):
    output = json.loads(
        run("eval", request.getfixturevalue(place), "--model", view_model, "--refine", "pmf", "--json").stdout
    )
    raw = output["results"][0]
    assert [shape["name"] for shape in raw["shapes"]] == views_of(6, 7) and "6 views of 2 shapes" in output["protocol"]
    assert raw["accuracy"] <= raw["within_5"] and raw["unmatched"] == 0 and raw["mean_error"] < 0.2 < raw["coverage"]


def test_a_source_is_seen_whether_whole_or_in_views(views, blobs, view_model, blob_model):
    assert list(workflows.evaluate(views, blob_model, refine="none").results[0].shapes) == views_of(6, 7)
    assert list(workflows.evaluate(blobs, view_model, refine="none").results[0].shapes) == ["blob6", "blob7"]


@pytest.mark.parametrize("arch", ["depth-cnn", "voxel-cnn"])
def test_the_baselines_learn(arch, views, tmp_path):
    workflows.train(views, tmp_path / "m", arch=arch, shapes="0-4", validation="none", epochs=2, device="cpu")
    assert workflows.evaluate(views, tmp_path / "m", shapes="6", refine="none").results[0].overall.mean_error < 0.15
    if arch == "depth-cnn":
        with pytest.raises(MeshcorrError, match="is no range map"):
            workflows.predict(blob(3), model=tmp_path / "m")


def test_what_views_cannot_do_is_refused(views, view_model, blobs, refused):
    assert "partial target" in refused("eval", views, "--model", view_model, "--pairs", "all")
    assert "leave out --scale" in refused("preprocess", views, "-o", "c", "--scale", "2")
    assert "holds range maps already" in refused("range-maps", views, "-o", "again")
    for data, options, cause in [
        (views, "--reference blob1_view0", "must be whole"),
        (views, "--reference blob1", "keeps only blob0 whole"),
        (views, "--self-label", "needs whole ones"),
        (views, "--arch depth-cnn --augment", "pixel grid"),
        (blobs, "--arch depth-cnn", "holds no range maps"),
        (blobs, "--arch monet --parts", "add --augment"),
    ]:
        assert cause in refused("train", data, "-o", "m", *options.split())


@pytest.mark.parametrize("option", [["--parts"], ["--batch", "3"]])
def test_parts_and_batch_are_checked_on_resuming(option, blob_cache, run, refused, tmp_path):
    command = "train", blob_cache, "-o", "m", "--arch", "monet", "--train", "0-1", "--epochs"
    run(*command, "1", "--batch", "2")
    assert read_model(tmp_path / "m").training.batch == 2
    assert f"another {option[0]}" in refused(*command, "2", "--resume", *option)


def test_overwrite_replaces_the_views_and_nothing_else(blobs, run, refused, tmp_path):
    assert run("range-maps", blobs, "-o", "out", *SMALL).stdout == "out: 16 views written\n"
    (tmp_path / "out/notes.txt").write_text("mine")
    assert "--overwrite" in refused("range-maps", blobs, "-o", "out", *SMALL)
    run("range-maps", blobs, "-o", "out", *SMALL, "--views", "1", "--reference", "blob2", "--overwrite")
    assert sum(map(bool, contents(tmp_path / "out").values())) == 2 * 8 + 3
    assert "is one of the inputs" in refused("range-maps", "out/reference", "-o", "out", "--overwrite")
    save(blob(), tmp_path / "out/shapes/mine.ply")
    assert "mine.ply: would be taken" in refused("range-maps", blobs, "-o", "out", "--overwrite")


def test_an_interrupted_folder_is_refused_until_it_is_finished(blobs, run, refused, tmp_path):
    def interrupt(task, done, status):
        if task == "Taking views" and done > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        range_maps(blobs, tmp_path / "out", size=SIZE, progress=interrupt)
    for command in ("train out -o m", "preprocess out/shapes -o c", "predict out --out-dir maps"):
        assert "is unfinished" in refused(*command.split())
    run("range-maps", blobs, "-o", "out", *SMALL)
    assert len(list(tmp_path.glob("out/shapes/*"))) == len(ShapeCollection(tmp_path / "out").names) == 16


def test_mistakes_change_nothing(blobs, views, refused, tmp_path):
    shutil.copytree(blobs, tmp_path / "data")
    for output in ("data", "data/shapes"):
        assert "part of the data set" in refused("range-maps", "data", "-o", output, "--overwrite")
    assert "another data set" in refused("range-maps", blobs, "-o", "data", "--overwrite")
    for option in ("--size 9000x9", "--noise nan", "--step 0", "--views 999"):
        assert option.split()[0] in refused("range-maps", "data", "-o", "out", *option.split())
    save_numbers(np.arange(BLOB_VERTICES), tmp_path / "data/blob0.txt")
    assert "blob1.ply: has no truth file" in refused("range-maps", "data", "-o", "out")
    index = shutil.copytree(views, tmp_path / "copy") / VIEW_INDEX_NAME
    sound = index.read_text()
    for old, new, cause in [("blob1_view0", "../x", "is damaged"), ('"version": 1', '"version": 2', "upgrade")]:
        index.write_text(sound.replace(old, new))
        assert cause in refused("train", "copy", "-o", "m")


def test_preprocess_states_the_scale_of_a_users_parts(run, refused, tmp_path):
    save_all([blob(), replace(view_of(blob(1)), name="part")], tmp_path / "data")
    command, scale = ("preprocess", "data", "-o", "cache", "--reference", "blob0", "--scale"), clean(blob(1)).scale
    assert "own units" in run(*command[:3], "other", "--scale", 1000 * scale, status=1).stderr
    run(*command, scale)
    shapes = ShapeCollection(tmp_path / "cache")
    assert shapes.mesh("blob0").scale is None and shapes.mesh("part").scale == scale
    assert shapes.stored_shape("part", shapes.settings).surface.area == pytest.approx(clean(view_of(blob(1))).area)
    assert "2 already up to date" in run(*command, scale).stdout and "other settings" in refused(*command, "3")
    assert "1 shapes written" in run(*command, "3", "--overwrite").stdout
