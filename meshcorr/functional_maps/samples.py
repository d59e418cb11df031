"""A shape as the search sees it: a few weighted points with their spectral coordinates."""

from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.shape import Spectrum
from meshcorr.core.surface import Surface
from meshcorr.geometry.sampling import farthest_points

_APART = 0.02  # how far normals and eigenfunctions set apart points that are close in space, so that each gets samples
_SPREADING_FUNCTIONS = 12


class Samples(NamedTuple):
    """N points of a surface. All are float32 but `vertices`."""

    vertices: Ints
    """(N,)"""
    areas: Floats
    """(N,) sums to 1."""
    values: Floats
    """(E,) eigenvalues."""
    functions: Floats
    """(N, E) eigenfunctions."""
    gradients: Floats
    """(2, N, E) their derivatives along two right-handed tangent axes."""
    descriptors: Floats
    """(N, C) scaled so that their squared distance is a cost."""

    def at(self, rows: slice) -> "Samples":
        per_point = {key: getattr(self, key)[rows] for key in ("vertices", "areas", "functions", "descriptors")}
        return self._replace(gradients=self.gradients[:, rows], **per_point)


class Sampler:
    def __init__(self, surface: Surface, spectrum: Spectrum, descriptors: Floats, most: int) -> None:
        """`descriptors` are (V, C). Any number of samples up to `most` can be drawn."""
        self.surface, self.spectrum, self._descriptors = surface, spectrum, descriptors.astype(np.float32)
        extras = np.hstack([surface.normals, spectrum.vectors[:, 1:_SPREADING_FUNCTIONS]])
        self._places = np.hstack([surface.vertices, _APART * extras]).astype(np.float32)
        self._picks = farthest_points(self._places, most)[0]
        self._drawn: dict[int, Samples] = {}

    def draw(self, count: int) -> Samples:
        """Evenly spread. A smaller draw is the start of a larger one."""
        if count not in self._drawn:
            picks = self._picks[:count]
            places = self._places[picks]
            nearest = (self._places @ places.T - np.square(places).sum(axis=1) / 2).argmax(axis=1)
            self._drawn[count] = self._at(picks, np.bincount(nearest, self.surface.vertex_areas, len(picks)))
        return self._drawn[count]

    def everywhere(self) -> Samples:
        return self._at(np.arange(len(self._places)), self.surface.vertex_areas)

    def _at(self, vertices: Ints, areas: Floats) -> Samples:
        values, functions, gradients = self.spectrum.values, self.spectrum.vectors, self.spectrum.gradients
        gradients = gradients.reshape(2, *functions.shape)[:, vertices]
        areas = np.maximum(areas, 1e-9).astype(np.float32)
        return Samples(vertices, areas, values, functions[vertices], gradients, self._descriptors[vertices])
