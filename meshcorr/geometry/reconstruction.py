"""A surface from oriented points, as scanning software makes one (Kazhdan 2005)."""

import itertools

import numpy as np
from scipy.spatial.transform import Rotation

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import Surface
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.components import main_components

_MARGIN = 6  # cells, so that the periodic grid does not join opposite sides
_BLUR = 0.5  # cells
_SAMPLES_A_CELL = 3
_MOST_CELLS = 2**22
_FARTHEST = 3  # cells: what reconstruction adds beyond this spans an opening, and is no part of the shape


def outer_shell(surface: Surface, cell: float, closing: int, random: np.random.Generator) -> tuple[Floats, Ints] | None:
    """Vertices and faces of `surface` as a scanner would see it, or None if it is too thin to show on the grid."""
    # Long axes first keeps the grid small; the tilt keeps its steps from always falling in the same places.
    axes = np.linalg.eigh(np.cov(surface.vertices.T))[1]
    axes = axes * np.linalg.det(axes) @ Rotation.from_rotvec(random.normal(0, 0.06, 3)).as_matrix()
    turned = surface.vertices @ axes
    cell = max(cell, (np.ptp(turned, axis=0).prod() / _MOST_CELLS) ** (1 / 3))
    # Each face carries exactly its own flux, as noise in that would ripple through the whole solid.
    counts = np.ceil(surface.face_areas * _SAMPLES_A_CELL / cell**2).astype(np.int64)
    owners = np.arange(len(counts)).repeat(counts)
    samples = FacePoints(owners, random.dirichlet((3, 3, 3), len(owners))).interpolate(surface.faces, turned)
    vertices, faces = reconstruct(samples, (surface.face_vectors @ axes / counts[:, None])[owners], cell, closing)
    vertices = vertices @ axes.T
    gaps = ClosestPoints(surface.vertices, surface.faces).find(vertices)[1]
    faces = faces[(gaps < _FARTHEST * cell)[faces].all(axis=1)]
    faces = faces[main_components(faces, np.ones(len(faces)))]
    return (vertices, faces) if len(faces) > 0.5 / cell**2 else None


def reconstruct(points: Floats, area_normals: Floats, cell: float, closing: int = 1) -> tuple[Floats, Ints]:
    """Vertices and faces around the solid that (P, 3) `points` bound, given (P, 3) outward normals times area.

    Parts that overlap are united, and gaps narrower than `closing` cells are filled.
    """
    from scipy import fft, ndimage  # few meshes need these
    from skimage.measure import marching_cubes

    corner = points.min(axis=0) - _MARGIN * cell
    places = (points - corner) / cell
    shape = tuple(fft.next_fast_len(int(size) + _MARGIN, real=True) for size in places.max(axis=0))
    # Each component sits on the cell faces across its axis, where a difference of neighbours is its exact derivative.
    divergence = np.zeros(shape, np.float32)
    for axis in range(3):
        flux = _splat(places - np.eye(3)[axis] / 2, area_normals[:, axis] / cell**2, shape)
        divergence += flux - np.roll(flux, 1, axis)
    frequencies = np.ix_(fft.fftfreq(shape[0]), fft.fftfreq(shape[1]), fft.rfftfreq(shape[2]))
    eigenvalues = sum((2 - 2 * np.cos(2 * np.pi * along)).astype(np.float32) for along in frequencies)
    inside = fft.irfftn(fft.rfftn(divergence) * np.exp(-(_BLUR**2) / 2 * eigenvalues) / (eigenvalues + 1e-9), shape)
    level = np.median(ndimage.map_coordinates(inside, places.T, order=1))
    inside = ndimage.grey_closing(inside, closing)
    if not inside.min() < level < inside.max():
        return np.empty((0, 3)), np.empty((0, 3), np.int64)
    vertices, faces, _, _ = marching_cubes(inside, level, gradient_direction="ascent")
    return corner + cell * vertices.astype(np.float64), faces.astype(np.int64)


def _splat(places: Floats, values: Floats, shape: tuple[int, ...]) -> Floats:
    """A grid that holds each of the (P,) values, shared among the eight nodes around its (P, 3) place."""
    nodes, beyond = np.divmod(places.T, 1)
    first, shares = np.ravel_multi_index(nodes.astype(np.int64), shape), np.stack([1 - beyond, beyond])
    steps = list(itertools.product((0, 1), repeat=3))
    cells = np.concatenate([first + np.ravel_multi_index(step, shape) for step in steps])
    weights = np.concatenate([values * shares[x, 0] * shares[y, 1] * shares[z, 2] for x, y, z in steps])
    return np.bincount(cells, weights, np.prod(shape)).astype(np.float32).reshape(shape)
