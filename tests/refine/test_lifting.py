import numpy as np

from meshcorr.core.maps import TemplateMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import FacePoints
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.proxy import standing_for
from meshcorr.refine.lifting import lift
from tests.shapes import gaps, joined, sphere

BALL = sphere(3000)


def two_balls(apart):
    return joined(BALL, Mesh(BALL.vertices + np.array([0, 0, apart]), BALL.faces))


def test_a_fingertip_that_the_proxy_lacks_stays_with_its_hand_and_not_with_what_it_touches():
    smooth, reference, tip = two_balls(2.15), clean(two_balls(5)), BALL.vertices[:, 2].argmax()
    vertices = smooth.vertices.copy()
    vertices[tip, 2] = 1.149
    surface = clean(Mesh(vertices, smooth.faces))
    proxy = standing_for(surface, (smooth.vertices - surface.center) / surface.scale, smooth.faces)
    placed = TemplateMap(proxy, FacePoints.at_vertices(reference.faces, np.arange(6000)), np.ones(6000))
    misses = gaps(
        lift(placed, surface, reference).points.interpolate(reference.faces, reference.vertices), reference.vertices
    )
    assert np.delete(misses, tip).max() < 1e-6 and misses[tip] < 0.03
