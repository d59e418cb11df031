"""What `view` hands to the renderer, which is replaced here so that no test needs one."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from meshcorr.core.errors import MatchRejected, MeshcorrWarning
from meshcorr.core.maps import PointMap
from meshcorr.formats.landmarks.pins import read_landmark_pairs
from meshcorr.formats.maps.files import write_map
from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.stored.model_file import read_model
from meshcorr.geometry.cleaning import clean
from meshcorr.matching.matcher import Matcher
from meshcorr.preprocess.shapes import make_shape
from meshcorr.view import rendering
from meshcorr.view.colors import CONFIDENCE, ERROR, scale_colors
from meshcorr.view.posing import upright
from meshcorr.view.scene import UNKNOWN
from meshcorr.workflows import match, view
from tests.shapes import BLOB_VERTICES, blob, moved, plane, save, save_all, save_numbers, shuffled, textured

SAME = np.arange(BLOB_VERTICES)
OTHER, ORDER = shuffled(moved(blob()))


@pytest.fixture
def shown(run, monkeypatch, tmp_path):
    """Run `view` beside `a.ply` and `b.ply`, which share triangles, and `c.ply`, which `c.txt` maps to them."""
    scenes = []
    monkeypatch.setattr(rendering, "screenshot", lambda scene, size: scenes.append(scene) or b"picture")
    for name, mesh in {"a": moved(blob(7)), "b": blob(), "c": OTHER}.items():
        save(mesh, tmp_path / f"{name}.ply")
    save_numbers(ORDER, tmp_path / "c.txt")

    def invoke(*arguments):
        run("view", *arguments, "--up", "y", "--screenshot", "out.png", "--overwrite")
        assert (tmp_path / "out.png").read_bytes() == b"picture"
        return scenes[-1]

    return invoke


def colors(panel):
    return panel.face_groups[0].colors


def test_shared_triangles_get_the_same_colours(shown):
    first, second = shown("a.ply", "b.ply").panels
    assert (first.title, second.title) == ("a.ply", "b.ply")
    assert (colors(first) == colors(second)).all() and colors(first).std(axis=0).min() > 0.2


def test_a_mapped_mesh_is_coloured_sized_and_turned_like_the_last(shown, tmp_path):
    save_numbers(np.append(-1, SAME[1:]), tmp_path / "a.txt")
    first, second, last = shown("a.ply", "c.ply", "b.ply", "--map", "a.txt", "--map", "c.txt", "--turn", 90).panels
    assert (colors(second) == colors(last)[ORDER]).all() and tuple(colors(first)[0]) == UNKNOWN
    assert second.vertices == pytest.approx(last.vertices[ORDER], abs=1e-4)
    assert last.vertices[:, 0] == pytest.approx(shown("b.ply").panels[0].vertices[:, 2])


def test_matching_options_are_passed_on(shown, blob_model):
    found = match("a.ply", "b.ply", model=blob_model, refine="none")[0]
    scene = shown("a.ply", "b.ply", "--model", blob_model, "--refine", "none", "--show", "confidence")
    assert scene.legend == CONFIDENCE
    assert colors(scene.panels[0]) == pytest.approx(scale_colors(found.confidence, CONFIDENCE))


@pytest.mark.parametrize("truth", ["triangles", "map", "files"])
def test_the_one_wrong_vertex_is_black(truth, shown, tmp_path):
    mesh, right = ("a.ply", SAME) if truth == "triangles" else ("c.ply", ORDER)
    farthest = np.linalg.norm(blob().vertices - blob().vertices[right[5]], axis=1).argmax()
    write_map(PointMap(np.where(SAME == 5, farthest, right)), tmp_path / "wrong.h5")
    if truth == "files":
        save_numbers(SAME + 1, tmp_path / "corres/c.vts")
        save_numbers(ORDER + 1, tmp_path / "corres/b.vts")
    else:
        (tmp_path / "c.txt").rename(tmp_path / "true.txt")
    options = ["--true-map", "true.txt"] if truth == "map" else []
    scene = shown(mesh, "b.ply", "--show", "error", "--map", "wrong.h5", *options)
    assert scene.legend == ERROR and "mean 0." in scene.panels[0].title
    assert colors(scene.panels[0])[5].max() < 0.05 and (np.delete(colors(scene.panels[0]), 5, axis=0) == 1).all()


def test_a_texture_is_transferred(shown, tmp_path):
    save(textured(blob()), tmp_path / "skin.obj")
    for panel in shown("a.ply", "skin.obj", "--show", "texture").panels:
        assert sum(len(group.faces) for group in panel.face_groups if group.image is not None) == len(blob().faces)
        assert panel.face_groups[0].image.max(axis=(0, 1)).tolist() == [255, 0, 0]


def test_the_patch_on_a_plane_is_the_models_and_its_grid_is_true(shown, blob_model, tmp_path):
    settings, vertex = read_model(blob_model).settings, 8 * 16 + 8
    patches = make_shape(read_mesh(save(plane(16), tmp_path / "flat.ply")), settings).patches
    _, close_up = shown("flat.ply", "--vertex", vertex, "--model", blob_model).panels
    offsets = (close_up.dots - close_up.dots[0]) @ [1, 1j, 0]
    rho, theta = patches.coordinates[vertex].T
    assert offsets / np.abs(offsets).max() == pytest.approx(rho * np.exp(1j * theta), abs=0.02)
    (group,) = close_up.face_groups
    in_plane = (close_up.vertices[group.faces] - close_up.dots[0])[..., :2] / np.abs(offsets).max()
    assert (group.corner_uvs - 0.5) * 6.4 == pytest.approx(in_plane, abs=0.03)


def test_a_patch_smaller_than_the_triangles_faces_the_viewer_even_on_top(shown):
    top = blob().vertices[:, 1].argmax()
    whole, close_up = shown("b.ply", "--vertex", top).panels
    assert whole.normals[top] == pytest.approx([0, 0, 1], abs=1e-6)
    assert len(close_up.face_groups[0].faces) >= (blob().faces == top).sum()


def test_kernels_need_no_renderer(blob_model, tmp_path):
    view(screenshot=tmp_path / "k.svg", show="kernels", model=blob_model)
    assert "Layer 3" in (tmp_path / "k.svg").read_text()


def test_a_person_in_any_orientation_stands_and_faces_the_viewer():
    body = read_mesh(Path(__file__).parents[2] / "sample_data/bodies/body_00.ply")
    assert np.allclose(upright(moved(body)).positions, upright(body, "y").positions, atol=0.03)


def test_many_meshes_wrap_into_rows(shown, tmp_path):
    scene = shown(save_all((replace(blob(), name=f"m{number}") for number in range(10)), tmp_path / "many"))
    rows, widths = scene.grid
    assert (rows, len(widths)) == (2, 5) and scene.natural_size[0] <= 1800


def test_a_stray_unused_vertex_does_not_shrink_the_picture(shown, tmp_path):
    save(replace(blob(), vertices=np.vstack([blob().vertices, [1e6, 0, 0]])), tmp_path / "stray.ply")
    assert np.ptp(shown("stray.ply").panels[0].vertices) == pytest.approx(np.ptp(clean(blob()).vertices), rel=0.2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.ply b.ply --screenshot x.jpg", "must end in .png"),
        ("a.ply b.ply --screenshot taken.png", "--overwrite"),
        ("a.ply b.ply --model taken.png --screenshot taken.png --overwrite", "is one of the inputs"),
        ("a.ply absent.ply", "absent.ply: no such file"),
        ("a.ply c.ply b.ply --map c.txt", "one for each mesh but the last"),
        ("c.ply b.ply --map c.txt --method spectral", "not both"),
        ("c.ply b.ply --map c.txt --show confidence", "holds no confidence"),
        ("c.ply b.ply --map c.txt --show texture", "b.ply: has no UVs"),
        ("a.ply b.ply --truth identity", "go with --show error"),
        ("a.ply sub/d.ply --show error", "give --true-map"),
        ("a.ply sub/d.ply --show error --truth identity", "cannot hold"),
        ("a.ply --show error", "takes 2 to 36 meshes"),
        ("a.ply " * 37, "takes 1 to 36 meshes"),
        ("a.ply --show kernels", "takes no mesh"),
        ("a.ply --show patch", "--vertex"),
        ("a.ply --vertex 240", "has vertices 0 to 239"),
        ("a.ply --map c.txt", "two meshes or more"),
        ("a.ply --size 100000 500", "200 to 4000 pixels"),
        ("a.ply --turn nan", "an angle"),
    ],
)
def test_mistakes(arguments, cause, shown, refused, tmp_path):
    (tmp_path / "taken.png").touch()
    save(blob(count=100), tmp_path / "sub/d.ply")
    assert cause in refused("view", "--screenshot", "x.png", "--up", "y", *arguments.split())


@pytest.fixture
def clicking(monkeypatch):
    """A window in which the user pins vertex 3 to vertex 4, and which then ends as `ending` says."""

    def install(ending=None, pairs=1):
        def window(scene, size, in_window, stdout):
            points = [scene.panels[0].vertices[3].tolist(), scene.panels[1].vertices[4].tolist()]
            stdout.write(json.dumps([["1", points]] * pairs).encode() + b"\n[[")
            if ending:
                raise ending

        monkeypatch.setattr(rendering, "check_display", lambda: None)
        monkeypatch.setattr(rendering, "_in_child", window)

    return install


def test_pins_are_saved_for_a_refused_pair_and_after_an_interruption(clicking, monkeypatch, tmp_path):
    def refuse(*_):
        raise MatchRejected("too unlike")

    monkeypatch.setattr(Matcher, "match", refuse)
    clicking(KeyboardInterrupt)
    with pytest.warns(MeshcorrWarning, match="too unlike"), pytest.raises(KeyboardInterrupt):
        view([OTHER, blob()], save_pins=tmp_path / "pins.csv", show="colors", up="z", turn=40)
    pins = read_landmark_pairs(tmp_path / "pins.csv", OTHER, blob())
    assert pins.positions[0] == pytest.approx(np.array([OTHER.vertices[3], blob().vertices[4]]))


def test_saving_pins_destroys_nothing(shown, clicking, refused, tmp_path):
    clicking(pairs=0)
    (tmp_path / "old.csv").write_text("1,2\n")
    saving = "view", "a.ply", "c.ply", "--up", "y", "--save-pins", "old.csv"
    assert "--overwrite" in refused(*saving)
    assert "one of the inputs" in refused(*saving, "--landmarks", "old.csv", "--overwrite")
    assert "no pair" in refused(*saving, "--overwrite")
    assert "two meshes" in refused(*saving, "b.ply")
    assert (tmp_path / "old.csv").read_text() == "1,2\n"
    scene = shown("a.ply", "c.ply", "--show", "pins", "--landmarks", "old.csv")
    assert scene.pins.given[0].points[1] == pytest.approx(scene.panels[1].vertices[2])
