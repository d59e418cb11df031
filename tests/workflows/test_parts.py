"""The shipped model on views, cuts and debris of the sample bodies, which all have the reference's numbering."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.core.landmarks import LandmarkSet
from meshcorr.core.mesh import Mesh
from meshcorr.core.progress import silent
from meshcorr.datasets.collection import ShapeCollection
from meshcorr.evaluate.protocol import Protocol
from meshcorr.evaluate.scoring import Scorer
from meshcorr.formats.inputs import as_model
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.options import MatchOptions
from meshcorr.matching.prepared import PreparedMesh
from meshcorr.transfer.landmark_transfer import LandmarkTransfer
from meshcorr.view.lineup import Lineup, Mapped
from meshcorr.view.scene import Posed
from tests.shapes import blob, gaps, joined, moved, part_of, save, shuffled
from tests.views import view_and_truth

SAMPLES = Path(__file__).parents[2] / "sample_data"
OWN, OTHER = (read_mesh(SAMPLES / f"bodies/body_{number:02}.ply") for number in (8, 16))
LUMP = replace(blob(), vertices=0.04 * blob().vertices + OWN.vertices.max(axis=0) + 0.1)


@cache
def view():
    mesh, truth = view_and_truth(OWN, size=(100, 180), noise=0.001)
    return replace(mesh, scale=None), truth


def upper_half():
    return part_of(OWN, workflows.reference().vertices[:, 1] > 0.95)


def metres_off(point_map, truth):
    return gaps(OTHER.vertices[point_map.vertices[: len(truth)]], OTHER.vertices[truth]).mean()


@pytest.mark.parametrize("make", [view, upper_half])
def test_a_part_is_matched_and_its_scale_solved(make):
    part, truth = make()
    (found,) = workflows.match(Mesh(1000 * part.vertices, part.faces), OTHER)
    assert metres_off(found, truth) < 0.04
    assert found.verdicts[0].scale == pytest.approx(1000 * clean(OWN).scale, rel=0.08)
    assert found.verdicts[0].share < 0.65 and found.verdicts[1].share == 1


def test_a_view_that_is_wound_the_wrong_way_is_matched_too():
    part, truth = view()
    (found,) = workflows.match(replace(part, faces=part.faces[:, ::-1]), OTHER)
    assert metres_off(found, truth) < 0.04


def test_what_a_partial_target_lacks_is_unmatched():
    part, truth = view()
    (found,) = workflows.match(OTHER, part)
    is_matched, distances = found.vertices >= 0, gaps(OWN.vertices[:, None], OWN.vertices[truth[::3]]).min(axis=1)
    missing_areas = clean(OWN).vertex_areas * (distances > 0.06)
    assert is_matched[truth].mean() > 0.9 and np.average(is_matched, weights=missing_areas) < 0.1
    assert not found.confidence[~is_matched].any() and (found.points.faces[~is_matched] == -1).all()
    assert gaps(OWN.vertices[truth[found.vertices]], OWN.vertices)[is_matched].mean() < 0.04


def test_register_completes_the_unseen_side():
    centers = OWN.vertices[OWN.faces].mean(axis=1)
    is_back = np.zeros(len(OWN.vertices), bool)
    is_back[OWN.faces[np.linalg.norm(centers - OWN.vertices.mean(axis=0), axis=1) < 0.35]] = True
    is_back &= clean(OWN).normals[:, 2] < 0
    (registered,) = workflows.register(shuffled(part_of(OWN, ~is_back)[0])[0])
    errors = gaps(registered.vertices, OWN.vertices)
    assert is_back.sum() > 500 and errors[~is_back].mean() < 0.015 and errors[is_back].mean() < 0.05


def test_debris_beside_a_part_is_unmatched():
    part, truth = upper_half()
    (found,) = workflows.match(moved(joined(part, LUMP)), OTHER)
    assert (found.vertices[len(truth) :] == -1).all() and found.vertices[: len(truth)].min() >= 0
    assert metres_off(found, truth) < 0.04


def test_a_stated_scale_is_used_and_one_in_other_units_refused(tmp_path, run, refused):
    save(view()[0], tmp_path / "view.ply")
    result = run("predict", "view.ply", "--out-dir", "out", "--scale", 1.3, "--json")
    assert json.loads(result.stdout)["verdicts"][0]["scale"] == 1.3 and "of a whole of scale 1.3" in result.stderr
    assert "own units" in refused("predict", "view.ply", "--out-dir", "other", "--scale", 1300)
    assert "--scale" in refused("match", "view.ply", "view.ply", "-o", "m.txt", "--scale", 1.3, "--method", "spectral")


def test_a_bust_is_found_though_it_is_nearly_closed():
    heights = workflows.reference().vertices[:, 1]
    part, truth = part_of(OWN, heights > 0.8 * heights.max())
    (found,) = workflows.match(part, OTHER)
    assert found.verdicts[0].method == "human" and found.verdicts[0].share < 0.25 and metres_off(found, truth) < 0.04


def test_a_pin_on_the_targets_debris_is_refused():
    with pytest.raises(MeshcorrError, match="landmark 2 is on a small component"):
        workflows.match(OTHER, joined(OWN, LUMP), landmarks=[(5, 5), (100, len(OWN.vertices))])


def test_a_model_without_parts_names_them_as_the_cause():
    model = as_model("human")
    model = replace(model, training=replace(model.training, parts=False))
    with pytest.raises(MeshcorrError, match="trained without --parts"):
        workflows.predict(view()[0], model=model)


def test_register_says_when_it_cannot_complete():
    with pytest.warns(MeshcorrWarning, match="only --refine fit completes"):
        workflows.register(view()[0], refine="none")


@pytest.mark.parametrize("is_source", [True, False])
def test_landmarks_do_not_depend_on_how_a_view_is_wound(is_source):
    (part, truth), whole, matcher = view(), PreparedMesh(OTHER), Matcher(MatchOptions())
    corners = part.faces[:: len(part.faces) // 30]
    on_target = (OTHER.vertices[truth] if is_source else part.vertices)[corners[:, 0]]
    given = LandmarkSet(tuple(map(str, range(len(corners)))), on_target, None)
    source, target = (PreparedMesh(part), whole) if is_source else (whole, PreparedMesh(part))
    found = matcher.match(source, target)

    def carried():
        return LandmarkTransfer(given, "given", target.mesh, None, 0.05).by_match(found, source.mesh, None).positions

    expected = carried()
    # As when the cleaned view faced inward, and the model turned it.
    turned = source if is_source else target
    turned.surface = replace(turned.surface, faces=turned.surface.faces[:, ::-1])
    if not is_source:
        placed = found.onto.forward
        found.onto.forward = replace(placed, surface=replace(placed.surface, faces=placed.surface.faces[:, ::-1]))
    assert np.isfinite(expected).mean() > 0.8
    np.testing.assert_allclose(carried(), expected, atol=1e-6)


def test_a_view_is_shown_as_tall_as_its_whole():
    (found,) = workflows.match(view()[0], OWN)
    panels = Lineup([Mapped(PreparedMesh(view()[0]), found)], Posed(OWN, clean(OWN), np.eye(3))).colors().panels
    assert np.ptp(panels[0].vertices[:, 1]) == pytest.approx(np.ptp(panels[1].vertices[:, 1]), rel=0.12)


def test_eval_leaves_unmatched_what_a_cut_target_lacks(tmp_path):
    cut = replace(OWN, faces=OWN.faces[(workflows.reference().vertices[OWN.faces, 1] > 0.95).all(axis=1)])
    save(cut, tmp_path / "cut.ply"), save(OTHER, tmp_path / "whole.ply")
    scorer = Scorer(ShapeCollection(tmp_path), Protocol("area", "geodesic", False), "auto", silent)
    labels, _ = scorer.matcher_maps(None, Matcher(MatchOptions())).answers("cut")("whole")
    assert (labels[workflows.reference().vertices[:, 1] < 0.8] == -1).all() and (labels >= 0).mean() > 0.3
