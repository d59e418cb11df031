"""What scanning does to a surface: parts that touch are fused, fingers merge, and hidden places leave holes."""

from dataclasses import replace

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import Surface
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.components import face_components
from meshcorr.geometry.reconstruction import outer_shell

_CELLS = (0.007, 0.011)  # of the square root of the area, like all lengths here: 9 to 15 mm on a person
_CLOSINGS = (1, 2, 2, 3, 4)
_HOLE_RADII = (0.01, 0.04)
_MOST_HOLES = 6


def rescanned(surface: Surface, random: np.random.Generator) -> Surface:
    """`surface` sampled and reconstructed on a grid. It stays in the frame of `surface`, so its area is not quite 1."""
    shell = outer_shell(surface, random.uniform(*_CELLS), int(random.choice(_CLOSINGS)), random)
    if shell is None:
        return surface
    scan = clean(Mesh(*shell))
    return replace(scan, vertices=scan.in_file(scan.vertices))


def with_holes(vertices: Floats, faces: Ints, random: np.random.Generator) -> Ints:
    """The faces that are left when a few balls are cut out."""
    centers = vertices[random.integers(len(vertices), size=random.integers(1, _MOST_HOLES + 1))]
    gaps = np.linalg.norm(vertices[faces].mean(axis=1)[:, None] - centers, axis=2)
    kept = faces[(gaps > random.uniform(*_HOLE_RADII, len(centers))).all(axis=1)]
    # A ball that severs a wrist makes no hole.
    return (
        kept if len(kept) and len(np.unique(face_components(kept))) <= len(np.unique(face_components(faces))) else faces
    )
