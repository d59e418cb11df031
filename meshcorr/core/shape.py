"""A mesh made ready for a network."""

from dataclasses import dataclass

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.mesh import Mesh
from meshcorr.core.settings import ShapeSettings
from meshcorr.core.surface import Surface


@dataclass(frozen=True, eq=False)
class Patches:
    """Each vertex's neighbours and their pseudo-coordinates, padded to one size."""

    neighbors: Ints
    """(V, K) int32."""
    coordinates: Floats
    """(V, K, 2) float32: geodesic distance as a share of the patch's radius, and angle in radians."""
    weights: Floats
    """(V, K) float32 each neighbour's share of the patch's area; 0 marks padding."""
    radii: Floats
    """(V,) float32."""


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The E lowest eigenpairs of a surface's Laplacian."""

    values: Floats
    """(E,) float32, rising."""
    vectors: Floats
    """(V, E) float32, orthonormal under `masses`."""
    gradients: Floats
    """(2V, E) float32 their derivatives along each vertex's first tangent axis, then along the second."""
    masses: Floats
    """(V,) float32 areas; 0 on small components, which borrow the values of the nearest vertex of a main component."""

    @property
    def signature(self) -> Floats:
        """(12,) the logarithms of the lowest eigenvalues at an area of 1: a little of what kind of shape it is."""
        return np.log(self.values[1:13].astype(float) * self.masses.sum() + 1)


@dataclass(frozen=True, eq=False)
class Shape:
    """A mesh with the descriptors and patches that a network reads, as a cache stores it."""

    mesh: Mesh
    surface: Surface
    settings: ShapeSettings
    descriptors: Floats
    """(V, C) float16 SHOT, or heat descriptors if there is a spectrum."""
    frames: Floats
    """(V, 2, 3) float32 the curvature axes that the patches' angles are measured in."""
    patches: Patches
    spectrum: Spectrum | None = None
