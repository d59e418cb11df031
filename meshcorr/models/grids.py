"""A surface as the regular grid that an ordinary convolution takes: a depth image, or occupied voxels."""

import itertools
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.surface import Surface

VOXEL = 0.02
"""The side of one, in square roots of the whole shape's area: 2.7 cm on an adult."""

_DEPTH_UNIT = 16  # pixels, about the thickness of a body
_OFF_GRID = 0.05  # pixels that rounding may move a vertex by
_SIDE_STEP = 8  # torch prepares a convolution anew for each size
_MOST_CELLS = 2**22


class Grid(NamedTuple):
    """A surface on a regular grid, with the way back from the cells to its vertices."""

    values: Floats
    """(..., C) float32, on two or three axes."""
    places: Floats
    """(V, axes) where each vertex is, in cells."""


def depth_image(surface: Surface, name: str) -> Grid:
    """The image that an orthographic range map was triangulated from, cropped to what it shows.

    The channels are 1 where there is a vertex, its depth less the mean, and the slopes down and to the right. All are
    measured in pixels, so the view's scale does not matter.
    """
    places, pixel = _pixels(surface, name)
    rows, columns = places.T
    depths = np.full(_sides(places.max(axis=0) + 1, name), np.nan)
    depths[rows, columns] = (surface.vertices[:, 2].mean() - surface.vertices[:, 2]) / pixel
    slopes = []
    for axis in range(2):
        steps = (np.diff(depths, axis=axis, prepend=np.nan), np.diff(depths, axis=axis, append=np.nan))
        # The mean of the steps to either side, bounded so that a jump to another limb does not drown the rest.
        slopes.append(np.nansum(np.tanh(np.divide(steps, 2)), axis=0) * 2 / np.isfinite(steps).sum(axis=0).clip(1))
    channels = np.stack([np.isfinite(depths), np.nan_to_num(depths) / _DEPTH_UNIT, *slopes], axis=2)
    return Grid(channels.astype(np.float32), places)


def occupancy(surface: Surface, name: str) -> Grid:
    """The area in each voxel of the bounding box, over that of a voxel's side. A vertex shares its own among eight."""
    places = (surface.vertices - surface.vertices.min(axis=0)) / VOXEL + 2
    sides = _sides(places.max(axis=0) + 4, name)
    cells, shares = surrounding_cells(places, sides)
    areas = np.bincount(cells.ravel(), (shares * surface.vertex_areas[:, None]).ravel(), np.prod(sides))
    return Grid((areas / VOXEL**2).astype(np.float32).reshape(*sides, 1), places)


def surrounding_cells(places: Floats, sides: tuple[int, ...]) -> tuple[Ints, Floats]:
    """The (V, K) flat numbers of the cells around (V, axes) places, and their (V, K) weights in linear interpolation.

    Places that are integers lie on one cell each.
    """
    offsets = itertools.product((0,) if places.dtype.kind == "i" else (0, 1), repeat=len(sides))
    corners = places.astype(np.int64)[:, None] + np.array(list(offsets))
    shares = (1 - np.abs(corners - places[:, None])).prod(axis=2)
    return np.ravel_multi_index(tuple(np.moveaxis(corners, 2, 0)), sides), shares.astype(np.float32)


def _pixels(surface: Surface, name: str) -> tuple[Ints, float]:
    """The (V, 2) row and column of each vertex, and the width of a pixel."""
    halves = np.abs(surface.face_vectors[:, 2])  # seen along z, each triangle is half a pixel
    offsets = surface.vertices[:, 1::-1] * (-1, 1)
    offsets -= offsets.min(axis=0)
    if halves.min() > (1 - 4 * _OFF_GRID) * halves.max():
        pixel = float(offsets.max() / max(1, np.rint(offsets.max() / np.sqrt(2 * halves.mean()))))
        places = np.rint(offsets / pixel).astype(np.int64)
        if np.abs(offsets / pixel - places).max() < _OFF_GRID and len(np.unique(places @ (2**31, 1))) == len(places):
            return places, pixel
    raise MeshcorrError(
        f"{name}: is no range map, as its vertices are not on a pixel grid in x and y; depth-cnn takes only the "
        "views of `meshcorr range-maps`, unturned and not remeshed"
    )


def _sides(least: Floats, name: str) -> tuple[int, ...]:
    sides = _SIDE_STEP * np.ceil(least / _SIDE_STEP)
    if sides.prod() > _MOST_CELLS:
        raise MeshcorrError(
            f"{name}: needs a grid of {' x '.join(f'{side:.0f}' for side in sides)} cells, past the limit of "
            f"{_MOST_CELLS}; remove its far-off components, or use another architecture"
        )
    return tuple(map(int, sides))
