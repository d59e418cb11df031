"""A mesh as the methods see it. Several methods may want the same view, and it is made once."""

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.priors import Priors
from meshcorr.core.settings import ShapeSettings, diffusion_settings
from meshcorr.core.shape import Shape, Spectrum
from meshcorr.core.surface import TUNED_VERTEX_COUNT, Surface
from meshcorr.geometry.extent import guessed_share
from meshcorr.geometry.proxy import is_disconnected, make_proxy
from meshcorr.matching.prepared import PreparedMesh
from meshcorr.preprocess.shapes import make_shape

_LEAST_IF_DRESSED = 0.9  # a guessed share: the normals of a cape or a skirt do not cancel, and it is no part


def at_guessed_scale(mesh: PreparedMesh) -> Surface:
    """Its surface as that share of a whole which it seems to be, before any labels say more."""
    if at_guessed_scale not in mesh.work:
        surface = mesh.surface
        if not mesh.mesh.scale and (share := guessed_share(surface)) < 1:
            surface = surface if share > _LEAST_IF_DRESSED and is_disconnected(surface) else surface.with_area(share)
        mesh.work[at_guessed_scale] = surface
    return mesh.work[at_guessed_scale]


def proxy_of(mesh: PreparedMesh, surface: Surface, vertex_count: int = TUNED_VERTEX_COUNT) -> Surface:
    """`surface` is the mesh's own, at some scale."""
    if (key := (surface, vertex_count)) not in mesh.work:
        mesh.work[key] = make_proxy(surface, vertex_count)
    return mesh.work[key]


def shape_of(mesh: PreparedMesh, proxy: Surface, settings: ShapeSettings) -> Shape:
    if (key := (proxy, settings)) not in mesh.work:
        mesh.work[key] = make_shape(mesh.mesh, settings, proxy)
    return mesh.work[key]


def known_spectrum(mesh: PreparedMesh, proxy: Surface) -> Spectrum | None:
    """That which the shipped models have had made for this proxy, if they have."""
    shape = mesh.work.get((proxy, diffusion_settings()))
    return shape and shape.spectrum


def first_spectrum(mesh: PreparedMesh) -> Spectrum:
    """Of what every shipped model is shown first."""
    spectrum = shape_of(mesh, proxy_of(mesh, at_guessed_scale(mesh)), diffusion_settings()).spectrum
    assert spectrum
    return spectrum


def unlikeness(priors: Priors, signatures: list[Floats]) -> float:
    """Between a model's reference and meshes with these signatures."""
    count = min(len(priors.signature), len(signatures[0]))
    return float(np.abs(np.array(signatures)[:, :count] - priors.signature[:count]).mean()) if count else np.inf
