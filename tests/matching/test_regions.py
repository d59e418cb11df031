"""A whole body's hand, fitted by itself. The sample bodies share their vertex numbers, which is the truth."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from meshcorr.core.landmarks import PinPairs
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import gaps_between
from meshcorr.formats.inputs import as_model
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.remeshing import remesh
from meshcorr.geometry.topology import counted_edges
from meshcorr.matching.fit import regions
from meshcorr.matching.fit.cut_outs import cut_out, reach_of
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.methods import TargetMap
from meshcorr.matching.options import MatchOptions
from meshcorr.matching.prepared import PreparedMesh

BODIES = Path(__file__).parents[2] / "sample_data" / "bodies"
TEMPLATE, POSED = (read_mesh(BODIES / f"body_{number:02}.ply") for number in (2, 11))
REFERENCE = clean(as_model("human").reference)
HEAD, _, RIGHT_HAND = as_model("human").priors.regions
REACH = reach_of(REFERENCE.vertices, RIGHT_HAND)[REFERENCE.from_file]
FINGERS = np.flatnonzero(REACH < 0.35)


@cache
def scan():
    """With detail on the right hand alone, and the true place on the template of each of its vertices."""
    surface = clean(POSED)
    vertices, faces, points = remesh(surface, 6500, np.random.default_rng(0), 1 + 13.0 * (REACH[surface.to_file] < 1))
    true = points.interpolate(surface.faces, np.column_stack([TEMPLATE.vertices, REACH])[surface.to_file])
    return Mesh(surface.in_file(vertices), faces, "scan"), true[:, :3], true[:, 3] < 0.35


@cache
def matched():
    return Matcher(MatchOptions(model="human")).match(PreparedMesh(scan()[0]), PreparedMesh(TEMPLATE))


@cache
def with_regions(*own):
    onto = matched().onto
    return replace(matched(), onto=TargetMap(onto.forward, onto.reference, replace(onto.priors, regions=own)))


def millimetres(found, true):
    return 1000 * np.linalg.norm(found - true, axis=1).mean()


def test_every_result_takes_each_finger_to_its_like():
    (mesh, true, is_finger), found = scan(), matched()
    assert millimetres(with_regions().registered().vertices[FINGERS], POSED.vertices[FINGERS]) > 8
    assert millimetres(found.registered().vertices[FINGERS], POSED.vertices[FINGERS]) < 2.5
    places = found.point_map(mesh).points.interpolate(TEMPLATE.faces, TEMPLATE.vertices)
    assert millimetres(places[is_finger], true[is_finger]) < 2.5
    fit = found.registration
    landmarks, confidence = fit.on_source(FacePoints.at_vertices(fit.template.faces, fit.template.from_file[FINGERS]))
    places = fit.source.in_file(landmarks.interpolate(fit.source.faces, fit.source.vertices))
    assert millimetres(places, POSED.vertices[FINGERS]) < 2.5
    assert fit.is_present.all() and np.median(confidence) > 0.5


def test_the_wrist_has_no_seam_and_the_rest_is_as_it_was():
    refined, plain = matched().registered().vertices, with_regions().registered().vertices
    edges = counted_edges(TEMPLATE.faces)[0]
    wrist = edges[(np.abs(REACH[edges] - 0.8) < 0.25).all(axis=1)].T
    assert np.abs(np.log(gaps_between(refined, *wrist) / gaps_between(POSED.vertices, *wrist))).max() < np.log(1.6)
    assert millimetres(refined[REACH > 1.5], plain[REACH > 1.5]) < 0.01


def test_pins_on_a_finger_on_the_wrist_and_elsewhere_are_met():
    mesh, true, _ = scan()
    own = np.array([np.abs(REACH - reach).argmin() for reach in (0.1, 0.78, 3)])
    other = np.linalg.norm(true[:, None] - TEMPLATE.vertices[own], axis=2).argmin(axis=0)
    places = np.stack([mesh.vertices[other], TEMPLATE.vertices[own]], axis=1)
    registered = replace(matched(), pins=PinPairs(tuple("abc"), np.stack([other, own], axis=1), places)).registered()
    assert np.allclose(registered.vertices[own], mesh.vertices[other], atol=1e-7)
    assert millimetres(registered.vertices[FINGERS], POSED.vertices[FINGERS]) < 3


@pytest.mark.parametrize("change", [{"is_mirrored": False}, {"model": "../hand"}])
def test_a_region_that_no_model_explains_keeps_the_fit_of_the_whole(change):
    kept = with_regions(RIGHT_HAND._replace(**change)).registered()
    assert np.array_equal(kept.vertices, with_regions().registered().vertices)


def test_a_mesh_is_labelled_once_and_only_where_it_has_the_detail(monkeypatch):
    fit = matched().registration
    monkeypatch.setattr(regions, "make_proxy", None)
    assert np.array_equal(replace(matched()).registration.vertices, fit.vertices)
    sample = regions.Whole(PreparedMesh(TEMPLATE), matched().onto, np.empty((0, 3)))
    assert regions.details(sample, sample, fit.template.vertices + 0.01) == []


def test_labels_that_cross_from_a_hand_to_a_cheek_do_not_change_the_cut():
    labels, true = REFERENCE.vertices.copy(), cut_out(REFERENCE, REFERENCE.vertices, REFERENCE, HEAD)
    cheek, finger = (np.argsort(reach_of(labels, region))[:8] for region in (HEAD, RIGHT_HAND))
    labels[cheek], labels[finger] = labels[finger], labels[cheek]
    cut = cut_out(REFERENCE, labels, REFERENCE, HEAD)
    assert np.array_equal(cut.rows, true.rows) and np.array_equal(cut.weights, true.weights)
    assert not np.isin(cut.sound_rows, cheek).any()
