"""Descriptors from heat flow, which do not depend on the triangulation, position or orientation."""

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.shape import Spectrum
from meshcorr.core.surface import Surface

_SIGNATURE_TIMES = np.geomspace(1e-3, 0.5, 12)
_SMOOTHING_TIMES = np.array([0, 1e-3, 3e-3, 1e-2, 3e-2, 0.2])
_COSTS = np.array([1.0, 0.5])  # of the signatures together, and of the rest


def heat_descriptors(surface: Surface, spectrum: Spectrum) -> Floats:
    """(V, 30) heat kernel signatures (Sun et al. 2009), and how the surface lies against smoothed copies of itself."""
    vectors, normals = spectrum.vectors, surface.normals
    signatures = np.square(vectors) @ np.exp(-np.outer(spectrum.values, _SIGNATURE_TIMES)).astype(np.float32)
    # With more components than eigenvectors, some components have none.
    columns = [np.log(np.maximum(signatures / np.average(signatures, axis=0, weights=spectrum.masses), 1e-3))]
    coefficients = vectors.T @ (spectrum.masses[:, None] * np.hstack([surface.vertices, normals])).astype(np.float32)
    for time in _SMOOTHING_TIMES.tolist():
        smoothed = vectors @ (np.exp(-time * spectrum.values)[:, None] * coefficients)
        offsets = (surface.vertices - smoothed[:, :3]) / np.sqrt(time + 2e-4)
        heights = np.einsum("vi,vi->v", offsets, normals)
        sideways = np.linalg.norm(offsets - heights[:, None] * normals, axis=1)
        columns += [heights, sideways, np.einsum("vi,vi->v", smoothed[:, 3:], normals)]
    return np.column_stack(columns)


def comparable_descriptors(surface: Surface, spectrum: Spectrum) -> Floats:
    """(V, 30) the same, standardised over the shape and weighted, so that their squared distance is a cost."""
    descriptors = heat_descriptors(surface, spectrum)
    descriptors = descriptors - surface.vertex_areas @ descriptors
    # The floor keeps a sphere's rounding errors from becoming features.
    descriptors /= np.sqrt(surface.vertex_areas @ np.square(descriptors)) + 0.01
    counts = np.array([len(_SIGNATURE_TIMES), 3 * len(_SMOOTHING_TIMES)])
    return 2 * np.tanh(descriptors / 2) * np.sqrt(_COSTS / counts).repeat(counts)
