from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from meshcorr.core.maps import SoftMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import FacePoints
from meshcorr.core.priors import STIFF_ROUNDS
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.matching.acceptance import grade
from meshcorr.refine.fit import Fitter
from meshcorr.refine.soft_points import likeliest_positions, support
from tests.shapes import blob, gaps, moved, part_of, plane


def bent(mesh):
    return moved(Mesh(Rotation.from_rotvec(mesh.vertices[:, :1] * [0.2, 0, 0.1]).apply(mesh.vertices), mesh.faces))


@pytest.mark.parametrize(("outliers", "their_trust"), [(0.2, 1), (0.7, 0.001)])
def test_a_bend_is_recovered_from_noisy_labels_with_outliers(outliers, their_trust):
    rest, sampled, random = blob(0, 800), blob(0, 1000, sampling=1), np.random.default_rng(0)
    reference, surface = clean(rest), clean(bent(sampled))
    expected = (sampled.vertices - reference.center) / reference.scale
    is_outlier = random.random(1000) < outliers
    noisy = np.where(is_outlier[:, None], random.permutation(expected), random.normal(expected, 0.015))
    labels, _ = ClosestPoints(reference.vertices, reference.faces).find(noisy)

    fit = Fitter(reference).fit(surface, labels, np.where(is_outlier, their_trust, 1))
    errors = gaps(fit.points.interpolate(reference.faces, reference.vertices), expected)
    assert errors.mean() < 0.0095 and errors.max() < 0.03  # the sound labels are 0.019 off, and an edge is 0.04 long
    assert gaps(fit.vertices, (bent(rest).vertices - surface.center) / surface.scale).mean() < 0.01
    assert ClosestPoints(surface.vertices, surface.faces).find(fit.vertices)[1].max() < 1e-9


def test_labels_are_averaged_around_the_likeliest_but_not_with_a_second_guess():
    reference = clean(plane(81))
    soft = SoftMap(np.array([[0, 1, 6000]]), np.array([[0.45, 0.15, 0.4]]))
    positions, trust = likeliest_positions(soft, reference)
    np.testing.assert_allclose(positions[0], [0.75, 0.25] @ reference.vertices[:2])
    assert trust[0] == pytest.approx(0.6)


def test_confidence_falls_with_the_distance_that_the_labels_lead_one_to_expect():
    reference = clean(plane(81))  # an edge is 1/80
    soft = SoftMap(np.array([[0, 1], [0, 1], [0, 6000]]), np.array([[1, 0], [0.5, 0.5], [0.5, 0.5]]))
    confidence = support(soft, reference, FacePoints.at_vertices(reference.faces, np.zeros(3, int)))
    np.testing.assert_allclose(confidence, [1, np.exp(-1 / 160 / 0.04), 0], atol=1e-3)


def test_the_missing_side_of_a_part_is_completed_and_not_drawn_onto_it():
    rest = blob(0, 1500)
    posed, reference = bent(rest), clean(rest)
    part, used = part_of(posed, rest.vertices[:, 2] > 0)
    surface = clean(replace(part, scale=clean(posed).scale))
    fit = Fitter(reference, STIFF_ROUNDS, parts=True).fit(
        surface, FacePoints.at_vertices(reference.faces, used), np.ones(len(used))
    )
    errors = gaps(fit.vertices, (posed.vertices - surface.center) / surface.scale)
    assert errors[used].mean() < 0.005 and errors.mean() < 0.02
    assert grade(fit.quality) == "good"
