"""Random variants of a surface, for training: the same shape as another scanner or another individual might give it."""

from dataclasses import replace

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.surface import Surface, area_vectors
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.components import main_components
from meshcorr.geometry.extent import guessed_share
from meshcorr.geometry.remeshing import decimate, remesh
from meshcorr.geometry.topology import neighbor_means, without_unused
from meshcorr.synthesize.fields import waves
from meshcorr.synthesize.parts import cut, debris, eroded, few_views, single_view
from meshcorr.synthesize.scans import rescanned, with_holes

_STYLES = {"uniform": 0.45, "uneven": 0.3, "decimated": 0.15, "unchanged": 0.1}
_RESCANNED, _HOLED = 0.25, 0.15
_PARTS = {None: 0.42, single_view: 0.26, cut: 0.17, eroded: 0.1, few_views: 0.05}
_LITTERED, _GUESSED = 0.12, 0.3
_SHARE_ERROR = 0.12
_LEAST_PART = 0.08
_COARSEST_RESCANNED = 1.5
_VERTEX_COUNTS = (3000, 6500)
MOST_UNCHANGED_VERTICES = 13_000
"""A network never trains on a finer mesh than this as it is."""
_FEWEST_VERTICES = 20
_DENSITY_RATIO = 25.0
_STRAIN = 0.04
_SWELLING = 0.003  # of the square root of the area, like all lengths here: 4 mm on a person
_NOISE, _CAPTURE_NOISE = 0.001, 0.0025
_TURN_COST = 0.01


def random_variant(surface: Surface, random: np.random.Generator, *, parts: bool = False) -> tuple[Mesh, FacePoints]:
    """A rescanned, remeshed, warped or noisy copy, and where each of its vertices came from on `surface`.

    With `parts`, it may be a part, whose stated scale is as uncertain as in use, and have debris, which is UNMATCHED.
    """
    # A coarse mesh has no detail that more vertices could show.
    density = random.uniform(*_VERTEX_COUNTS) / surface.coarseness**2
    is_fine_whole, source = surface.is_whole and surface.coarseness < _COARSEST_RESCANNED, surface
    take_part = [*_PARTS][random.choice(len(_PARTS), p=[*_PARTS.values()])] if parts and is_fine_whole else None
    if random.random() < _RESCANNED and is_fine_whole and take_part is not single_view:
        source = rescanned(surface, random)
    if take_part:
        source = _part(*take_part(source, random)) or source
    is_part = parts and (take_part is not None or not surface.is_whole)
    share = _believed_share(source, random) if is_part else surface.area
    vertices, faces, origins = _retriangulated(source, max(_FEWEST_VERTICES, int(density * share)), random)
    if source is not surface:
        normals = origins.interpolate(source.faces, source.normals)
        origins = ClosestPoints(surface.vertices, surface.faces).find(vertices, normals, _TURN_COST)[0]
    if random.random() < _HOLED:
        used, faces = without_unused(with_holes(vertices, faces, random))
        vertices, origins = vertices[used], origins.at(used)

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
        vertices = vertices + random.normal(0, random.uniform(0, _CAPTURE_NOISE if parts else _NOISE), vertices.shape)
    if parts and random.random() < _LITTERED:
        bits, bit_faces = debris(vertices, density**-0.5, random)
        nowhere = FacePoints(np.full(len(bits), UNMATCHED), np.full((len(bits), 3), 1 / 3))
        origins = FacePoints(*map(np.concatenate, zip(origins, nowhere, strict=True)))
        vertices, faces = np.vstack([vertices, bits]), np.vstack([faces, bit_faces + len(vertices)])
    return Mesh(vertices, faces, scale=None if share == 1 else (source.area / share) ** 0.5), origins


def _part(vertices: Floats, faces: Ints) -> Surface | None:
    """In the frame of the whole and without its crumbs, as a proxy would be; None if too little is left."""
    areas = np.linalg.norm(area_vectors(vertices, faces), axis=1)
    if areas.sum() < _LEAST_PART:
        return None
    part = clean(Mesh(vertices, faces[main_components(faces, areas)], scale=1.0))
    return replace(part, vertices=part.center + part.vertices)


def _believed_share(part: Surface, random: np.random.Generator) -> float:
    """A part is labelled first at a guessed scale, and then at the scale that those labels give."""
    if random.random() >= _GUESSED:
        return part.area * random.lognormal(0, _SHARE_ERROR)
    nearness = min(1.0, random.uniform(0, 2.5))
    return guessed_share(part) ** nearness * part.area ** (1 - nearness)


def _retriangulated(surface: Surface, count: int, random: np.random.Generator) -> tuple[Floats, Ints, FacePoints]:
    style = random.choice(list(_STYLES), p=list(_STYLES.values()))
    if style == "unchanged" and len(surface.vertices) <= MOST_UNCHANGED_VERTICES * surface.area:
        return surface.vertices, surface.faces, FacePoints.at_vertices(surface.faces, np.arange(len(surface.vertices)))
    if style == "decimated":
        return decimate(surface, int(0.7 * count), random)
    unevenness = np.tanh(waves(surface.vertices, 0.4, 1, random)[:, 0]) / 2 if style == "uneven" else None
    return remesh(surface, count, random, None if unevenness is None else _DENSITY_RATIO**unevenness)
