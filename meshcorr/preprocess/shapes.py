"""Everything that a network needs of one mesh."""

import numpy as np

from meshcorr.core.mesh import Mesh
from meshcorr.core.settings import ShapeSettings
from meshcorr.core.shape import Shape
from meshcorr.core.surface import Surface
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.curvature import curvature_frames
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.geometry.spectrum import laplace_spectrum
from meshcorr.preprocess.heat import heat_descriptors
from meshcorr.preprocess.patches import polar_patches
from meshcorr.preprocess.shot import shot_descriptors


def make_shape(mesh: Mesh, settings: ShapeSettings, surface: Surface | None = None) -> Shape:
    """`surface` is `mesh` cleaned, for a caller that has it already."""
    surface = surface or clean(mesh)
    spectrum = laplace_spectrum(surface, settings.eigenvectors) if settings.eigenvectors else None
    if spectrum:
        descriptors = heat_descriptors(surface, spectrum)
    else:
        descriptors = shot_descriptors(surface.vertices, surface.normals, settings.shot_radius, settings.shot_bins)
    geodesics = Geodesics(surface)
    frames = curvature_frames(surface, geodesics.remoteness())
    patches = polar_patches(geodesics, frames, settings.patch_size, settings.patch_radius)
    return Shape(mesh, surface, settings, descriptors.astype(np.float16), frames.astype(np.float32), patches, spectrum)
