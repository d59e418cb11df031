"""The shipped model on views, cuts and debris of the sample bodies, which all have the reference's numbering."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.core.mesh import Mesh
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.cleaning import clean
from tests.shapes import blob, gaps, joined, moved, part_of, save, shuffled
from tests.views import view_and_truth

SAMPLES = Path(__file__).parents[2] / "sample_data"
OWN, OTHER = (read_mesh(SAMPLES / f"bodies/body_{number:02}.ply") for number in (8, 16))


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
    assert is_matched[truth].mean() > 0.9 and np.average(is_matched, weights=missing_areas) < 0.05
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
    lump = replace(blob(), vertices=0.04 * blob().vertices + OWN.vertices.max(axis=0) + 0.1)
    (found,) = workflows.match(moved(joined(part, lump)), OTHER)
    assert (found.vertices[len(truth) :] == -1).all() and found.vertices[: len(truth)].min() >= 0
    assert metres_off(found, truth) < 0.04


def test_a_stated_scale_is_used_and_one_in_other_units_refused(tmp_path, run, refused):
    save(view()[0], tmp_path / "view.ply")
    result = run("predict", "view.ply", "--out-dir", "out", "--scale", 1.3, "--json")
    assert json.loads(result.stdout)["verdicts"][0]["scale"] == 1.3 and "of a whole of scale 1.3" in result.stderr
    assert "own units" in refused("predict", "view.ply", "--out-dir", "other", "--scale", 1300)
    assert "--scale" in refused("match", "view.ply", "view.ply", "-o", "m.txt", "--scale", 1.3, "--method", "spectral")
