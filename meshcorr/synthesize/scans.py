"""What scanning does to a surface: parts that touch are fused, fingers merge, and hidden places leave holes."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import Surface
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.reconstruction import reconstruct
from meshcorr.geometry.topology import half_edges, label_components

_CELLS = (0.007, 0.011)  # of the square root of the area, like all lengths here: 9 to 15 mm on a person
_CLOSINGS = (1, 2, 2, 3, 4)
_SAMPLES_A_CELL = 3
_MOST_CELLS = 2**22
_FARTHEST = 3  # cells: what reconstruction adds beyond this spans an opening, and is no part of the shape
_SMALLEST_PIECE = 0.02
_HOLE_RADII = (0.01, 0.04)
_MOST_HOLES = 6


def rescanned(surface: Surface, random: np.random.Generator) -> Surface:
    """`surface` sampled and reconstructed on a grid. It stays in the frame of `surface`, so its area is not quite 1."""
    # Long axes first keeps the grid small; the tilt keeps its steps from always falling in the same places.
    axes = np.linalg.eigh(np.cov(surface.vertices.T))[1]
    axes = axes * np.linalg.det(axes) @ Rotation.from_rotvec(random.normal(0, 0.06, 3)).as_matrix()
    turned = surface.vertices @ axes
    cell = max(random.uniform(*_CELLS), (np.ptp(turned, axis=0).prod() / _MOST_CELLS) ** (1 / 3))
    # Each face carries exactly its own flux, as noise in that would ripple through the whole solid.
    counts = np.ceil(np.linalg.norm(surface.face_vectors, axis=1) * _SAMPLES_A_CELL / cell**2).astype(np.int64)
    owners = np.arange(len(counts)).repeat(counts)
    samples = FacePoints(owners, random.dirichlet((3, 3, 3), len(owners))).interpolate(surface.faces, turned)
    fluxes = (surface.face_vectors @ axes / counts[:, None])[owners]
    vertices, faces = reconstruct(samples, fluxes, cell, int(random.choice(_CLOSINGS)))
    vertices = vertices @ axes.T
    gaps = ClosestPoints(surface.vertices, surface.faces).find(vertices)[1]
    faces = _main_pieces(faces[(gaps < _FARTHEST * cell)[faces].all(axis=1)])
    if len(faces) < 0.5 / cell**2:  # thinner than a cell, so little of it is left
        return surface
    scan = clean(Mesh(vertices, faces))
    return replace(scan, vertices=scan.center + scan.scale * scan.vertices)


def with_holes(vertices: Floats, faces: Ints, random: np.random.Generator) -> Ints:
    """The faces that are left when a few balls are cut out."""
    centers = vertices[random.integers(len(vertices), size=random.integers(1, _MOST_HOLES + 1))]
    gaps = np.linalg.norm(vertices[faces].mean(axis=1)[:, None] - centers, axis=2)
    kept = faces[(gaps > random.uniform(*_HOLE_RADII, len(centers))).all(axis=1)]
    # A ball that severs a wrist makes no hole.
    return kept if len(kept) and len(np.unique(_pieces(kept))) <= len(np.unique(_pieces(faces))) else faces


def _pieces(faces: Ints) -> Ints:
    return label_components(half_edges(faces), faces.max(initial=0) + 1)[faces[:, 0]]


def _main_pieces(faces: Ints) -> Ints:
    pieces = _pieces(faces)
    return faces[np.bincount(pieces)[pieces] >= _SMALLEST_PIECE * len(faces)]
