"""Random variants of a surface, for training: the same shape as another scanner or another individual might give it."""

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import Surface
from meshcorr.geometry.remeshing import decimate, remesh
from meshcorr.geometry.topology import neighbor_means

_STYLES = {"uniform": 0.4, "uneven": 0.3, "decimated": 0.15, "unchanged": 0.15}
_VERTEX_COUNTS = (3000, 6500)
_FEWEST_VERTICES = 20
_DENSITY_RATIO = 25.0
_STRAIN = 0.04
_SWELLING = 0.003  # of the square root of the area, like all lengths here: 4 mm on a person
_NOISE = 0.001


def random_variant(surface: Surface, random: np.random.Generator) -> tuple[Mesh, FacePoints]:
    """A remeshed, warped, smoothed or noisy copy, and where each of its vertices came from on `surface`."""
    style = random.choice(list(_STYLES), p=list(_STYLES.values()))
    # A coarse mesh has no detail that more vertices could show.
    count = max(_FEWEST_VERTICES, int(random.uniform(*_VERTEX_COUNTS) / surface.coarseness**2))
    if style == "unchanged" and len(surface.vertices) <= 2 * _VERTEX_COUNTS[1]:
        vertices, faces = surface.vertices, surface.faces
        origins = FacePoints.at_vertices(faces, np.arange(len(vertices)))
    elif style == "decimated":
        vertices, faces, origins = decimate(surface, int(0.7 * count), random)
    else:
        unevenness = np.tanh(_waves(surface.vertices, 0.4, 1, random)[:, 0]) / 2 if style == "uneven" else None
        density = None if unevenness is None else _DENSITY_RATIO**unevenness
        vertices, faces, origins = remesh(surface, count, random, density)

    # Averaged normals cancel on thin parts, so that fingers swell less than a belly.
    swelling, average = surface.normals, neighbor_means(surface.faces)
    for _ in range(20):
        swelling = average @ swelling
    swelling = swelling * np.square(swelling).sum(axis=1, keepdims=True)
    swelling *= _SWELLING * (random.normal() + _waves(surface.vertices, 0.4, 1, random)) / np.sqrt(2)
    vertices = vertices + origins.interpolate(surface.faces, swelling)
    vertices = vertices + vertices @ random.normal(0, _STRAIN / 2, (3, 3))
    for wavelength in (1.0, 0.35):
        vertices = vertices + _STRAIN * wavelength / (2 * np.pi) * _waves(vertices, wavelength, 3, random)

    if random.random() < 0.25:
        vertices = vertices + random.uniform(0, 0.7) * (neighbor_means(faces) @ vertices - vertices)
    if random.random() < 0.25:
        vertices = vertices + random.normal(0, random.uniform(0, _NOISE), vertices.shape)
    return Mesh(vertices, faces), origins


def _waves(points: Floats, wavelength: float, channels: int, random: np.random.Generator) -> Floats:
    """(P, channels) smooth random fields of unit variance at the (P, 3) points."""
    count = 8
    phases = points @ random.normal(0, 2 * np.pi / wavelength / np.sqrt(3), (3, count)) + random.uniform(0, 7, count)
    return np.sin(phases) @ random.normal(0, np.sqrt(2 / count), (count, channels))
