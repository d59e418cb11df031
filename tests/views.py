"""Range maps of the test shapes."""

import numpy as np

from meshcorr.core.mesh import Mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.synthesize.depth_views import Camera, Turntable

SIZE = (24, 28)


def view_and_truth(mesh, degrees=0, size=SIZE, noise=0.0):
    """A view with its scale stated, and (V,) the nearest vertex of the cleaned `mesh` to each of its own."""
    surface = clean(mesh)
    view = Turntable(surface, Camera(*size, "y")).view(degrees, noise, np.random.default_rng(0))
    truth = view.origins.nearest_vertices(surface.faces, surface.vertices)
    return Mesh(surface.scale * view.vertices, view.faces, "view", scale=surface.scale), truth


def view_of(mesh, **choices):
    return view_and_truth(mesh, **choices)[0]
