"""Triangles on the pixels of a sensor's depth image, in spite of its noise, steps and dropouts."""

import numpy as np
from scipy import ndimage

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.points import UNMATCHED
from meshcorr.geometry.range_images import STEEPEST_SLOPE, grid_faces

_NOISE_WIDTHS = 3.0  # the least side of a triangle; finer ones would crumple, and swell the area
_MOST_VERTICES = 150_000
_FEWEST_VERTICES = 1000  # noise is not averaged away at the cost of the shape
_OFF_CENTRE_COST = 0.5  # depth for each unit of distance from the middle of a block
_PINHOLE = 4  # blocks


def triangulate_pixels(depths: Floats, focal_length: float) -> Ints:
    """(F, 3) faces towards the camera, on the (H, W) pixels numbered row by row. NaN is no reading.

    Where pixels are finer than the noise, one of each square block of them is used.
    """
    count = np.isfinite(depths).sum()
    for_noise = min(np.ceil(_NOISE_WIDTHS * _noise(depths) * focal_length), np.sqrt(count / _FEWEST_VERTICES))
    stride = int(max(1, for_noise, np.ceil(np.sqrt(count / _MOST_VERTICES))))
    pixels = _typical_pixels(depths, stride, focal_length)
    coarse = np.where(pixels == UNMATCHED, np.nan, depths.ravel()[pixels])
    is_seen = np.isfinite(coarse) & ~_are_spikes(coarse, STEEPEST_SLOPE * stride / focal_length)
    # A pinhole takes the pixel of a neighbour, which stretches that one's triangles over it.
    holes, _ = ndimage.label(~is_seen, np.ones((3, 3)))
    is_covered = is_seen | (np.bincount(holes.ravel())[holes] <= _PINHOLE)
    nearest = tuple(ndimage.distance_transform_edt(~is_seen, return_distances=False, return_indices=True))
    coarse = np.where(is_covered & is_seen.any(), coarse[nearest], np.nan)
    faces = pixels[nearest].ravel()[grid_faces(coarse, coarse * stride / focal_length)]
    return faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def _noise(depths: Floats) -> float:
    """The deviation of a reading, as a share of its depth."""
    bends = np.concatenate([(np.diff(image, 2, axis=0) / image[1:-1]).ravel() for image in (depths, depths.T)])
    bends = np.sort(np.abs(bends[np.isfinite(bends)]))
    # The largest are outlines. A median would miss coarse steps, between which the image is flat.
    usual = bends[: int(0.9 * len(bends))]
    return float(np.sqrt(np.square(usual).mean() / 6) / 0.79) if len(usual) else 0.0


def _typical_pixels(depths: Floats, stride: int, focal_length: float) -> Ints:
    """For each block a pixel near its middle and its median depth; UNMATCHED if it has hardly any reading."""
    height, width = depths.shape
    padded = np.pad(depths, ((0, -height % stride), (0, -width % stride)), constant_values=np.nan)
    tiles = padded.reshape(len(padded) // stride, stride, -1, stride).swapaxes(1, 2)
    blocks = tiles.reshape(*tiles.shape[:2], -1)
    counts = np.isfinite(blocks).sum(axis=2, keepdims=True)
    medians = np.take_along_axis(np.sort(blocks, axis=2), counts // 2, axis=2)
    down, right = np.divmod(np.arange(stride**2), stride)
    off_centre = np.hypot(down - (stride - 1) / 2, right - (stride - 1) / 2)
    costs = np.abs(blocks / medians - 1) * focal_length + _OFF_CENTRE_COST * off_centre
    best = np.nan_to_num(costs, nan=np.inf).argmin(axis=2)
    rows, columns = stride * np.indices(best.shape)
    return np.where(3 * counts[..., 0] >= stride**2, (rows + down[best]) * width + columns + right[best], UNMATCHED)


def _are_spikes(depths: Floats, largest_step: float) -> Bools:
    """(H, W) the readings that at most one of their eight neighbours is near, within that share of the depth."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(depths, 1, constant_values=np.nan), (3, 3))
    return np.asarray((np.abs(windows / depths[..., None, None] - 1) < largest_step).sum(axis=(2, 3)) <= 2)
