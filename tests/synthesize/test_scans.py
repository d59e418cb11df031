import numpy as np
import trimesh

from meshcorr.core.mesh import Mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.summary import summarize
from meshcorr.synthesize import scans
from tests.shapes import joined, plane, sphere

BALL = sphere(1500)


def test_parts_that_nearly_touch_are_fused_and_the_rest_stays(monkeypatch):
    monkeypatch.setattr(scans, "_CLOSINGS", (3,))
    surface = clean(joined(BALL, Mesh(BALL.vertices + np.array([2.03, 0, 0]), BALL.faces)))
    scan = scans.rescanned(surface, np.random.default_rng(0))
    assert trimesh.Trimesh(scan.vertices, scan.faces).body_count == 1
    assert np.median(ClosestPoints(surface.vertices, surface.faces).find(scan.vertices)[1]) < 0.001


def test_an_open_sheet_gains_nothing_far_from_it():
    scan = scans.rescanned(clean(plane(20)), np.random.default_rng(0))
    assert np.abs(scan.vertices[:, 2]).max() < 0.035


def test_holes_leave_one_component():
    surface = clean(BALL)
    faces = scans.with_holes(surface.vertices, surface.faces, np.random.default_rng(0))
    summary = summarize(Mesh(surface.vertices, faces))
    assert summary.holes > 0 and summary.components == 1 and len(faces) > 0.9 * len(surface.faces)
