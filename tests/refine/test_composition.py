from dataclasses import replace

import numpy as np

from meshcorr.core.maps import TemplateMap
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.geometry.cleaning import clean
from meshcorr.refine.composition import InverseMap
from tests.shapes import blob, gaps, joined, part_of, shuffled

REFERENCE = clean(blob(0, 600))


def test_points_come_back_to_their_places_and_a_stray_label_catches_none():
    mesh, order = shuffled(blob(3, 600))
    surface, labels, random = clean(mesh), order.copy(), np.random.default_rng(0)
    labels[0] = gaps(REFERENCE.vertices, REFERENCE.vertices[order[0]]).argmax()
    placement = TemplateMap(surface, FacePoints.at_vertices(REFERENCE.faces, labels), np.full(600, 0.5))
    points = FacePoints(np.arange(len(REFERENCE.faces)), random.dirichlet([3, 3, 3], len(REFERENCE.faces)))
    points.faces[0] = UNMATCHED
    found, confidence = InverseMap(placement, REFERENCE).compose(TemplateMap(REFERENCE, points, np.float64(0.6)))

    assert found.faces[0] == UNMATCHED and confidence[0] == 0
    assert 0.2 < confidence[1:].min() < confidence.max() <= 0.3  # less, the farther from a vertex
    errors = gaps(*(one.interpolate(surface.faces, surface.vertices) for one in (found, points)))[1:]
    assert errors[(surface.faces[1:] != 0).all(axis=1)].max() < 1e-9 and errors.max() < 0.06
    assert (surface.faces[found.faces[1:]] != 0).all()


def test_places_that_a_part_lacks_are_unmatched():
    heights = REFERENCE.vertices[:, 2]
    part, used = part_of(blob(3, 600), heights > 0)
    surface = clean(part).with_area(0.5)
    placement = TemplateMap(surface, FacePoints.at_vertices(REFERENCE.faces, used), np.ones(len(used)))
    found, confidence = InverseMap(placement, REFERENCE).locate(FacePoints.at_vertices(REFERENCE.faces, np.arange(600)))
    vertices = found.nearest_vertices(surface.faces, surface.vertices)
    assert (vertices[used] == np.arange(len(used))).all()
    assert (vertices[heights < -0.05] == UNMATCHED).all() and not confidence[heights < -0.05].any()


def test_skin_goes_to_skin_and_an_inner_bit_to_the_bit_that_lies_under_it():
    body = blob(0, 600)
    bit, under = part_of(body, gaps(body.vertices, body.vertices[0]) < 0.3)
    surface = clean(joined(replace(bit, vertices=0.8 * bit.vertices), body))
    labels = np.concatenate([under, np.arange(600)])
    placement = TemplateMap(surface, FacePoints.at_vertices(REFERENCE.faces, labels), np.ones(len(labels)))
    found, _ = InverseMap(placement, REFERENCE).compose(placement)
    np.testing.assert_array_equal(found.nearest_vertices(surface.faces, surface.vertices), np.arange(len(labels)))
