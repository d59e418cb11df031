"""Random variants of a surface, for training: the same shape as another scanner or another individual might give it."""

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import Surface
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.remeshing import decimate, remesh
from meshcorr.geometry.topology import neighbor_means
from meshcorr.synthesize.fields import waves
from meshcorr.synthesize.scans import rescanned, with_holes

_STYLES = {"uniform": 0.45, "uneven": 0.3, "decimated": 0.15, "unchanged": 0.1}
_RESCANNED, _HOLED = 0.25, 0.15
_COARSEST_RESCANNED = 1.5
_VERTEX_COUNTS = (3000, 6500)
MOST_UNCHANGED_VERTICES = 13_000
"""A network never trains on a finer mesh than this as it is."""
_FEWEST_VERTICES = 20
_DENSITY_RATIO = 25.0
_STRAIN = 0.04
_SWELLING = 0.003  # of the square root of the area, like all lengths here: 4 mm on a person
_NOISE = 0.001
_TURN_COST = 0.01


def random_variant(surface: Surface, random: np.random.Generator) -> tuple[Mesh, FacePoints]:
    """A rescanned, remeshed, warped or noisy copy, and where each of its vertices came from on `surface`."""
    # A coarse mesh has no detail that more vertices could show.
    count = max(_FEWEST_VERTICES, int(random.uniform(*_VERTEX_COUNTS) / surface.coarseness**2))
    if random.random() < _RESCANNED and surface.coarseness < _COARSEST_RESCANNED:
        scan = rescanned(surface, random)
        vertices, faces, on_scan = _retriangulated(scan, count, random)
        normals = on_scan.interpolate(scan.faces, scan.normals)
        origins = ClosestPoints(surface.vertices, surface.faces).find(vertices, normals, _TURN_COST)[0]
    else:
        vertices, faces, origins = _retriangulated(surface, count, random)
    if random.random() < _HOLED:
        faces = with_holes(vertices, faces, random)
        used, corners = np.unique(faces, return_inverse=True)
        vertices, faces, origins = vertices[used], corners.reshape(-1, 3), origins.at(used)

    # Averaged normals cancel on thin parts, so that fingers swell less than a belly.
    swelling, average = surface.normals, neighbor_means(surface.faces)
    for _ in range(20):
        swelling = average @ swelling
    swelling = swelling * np.square(swelling).sum(axis=1, keepdims=True)
    swelling *= _SWELLING * (random.normal() + waves(surface.vertices, 0.4, 1, random)) / np.sqrt(2)
    vertices = vertices + origins.interpolate(surface.faces, swelling)
    vertices = vertices + vertices @ random.normal(0, _STRAIN / 2, (3, 3))
    for wavelength in (1.0, 0.35):
        vertices = vertices + _STRAIN * wavelength / (2 * np.pi) * waves(vertices, wavelength, 3, random)

    if random.random() < 0.25:
        vertices = vertices + random.uniform(0, 0.7) * (neighbor_means(faces) @ vertices - vertices)
    if random.random() < 0.25:
        vertices = vertices + random.normal(0, random.uniform(0, _NOISE), vertices.shape)
    return Mesh(vertices, faces), origins


def _retriangulated(surface: Surface, count: int, random: np.random.Generator) -> tuple[Floats, Ints, FacePoints]:
    style = random.choice(list(_STYLES), p=list(_STYLES.values()))
    if style == "unchanged" and len(surface.vertices) <= MOST_UNCHANGED_VERTICES:
        return surface.vertices, surface.faces, FacePoints.at_vertices(surface.faces, np.arange(len(surface.vertices)))
    if style == "decimated":
        return decimate(surface, int(0.7 * count), random)
    unevenness = np.tanh(waves(surface.vertices, 0.4, 1, random)[:, 0]) / 2 if style == "uneven" else None
    return remesh(surface, count, random, None if unevenness is None else _DENSITY_RATIO**unevenness)
