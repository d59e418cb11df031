"""Images as a fixed number of SLIC superpixels. The worker processes import this module, so it loads no torch."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

import numpy as np
from PIL import Image
from skimage.segmentation import slic

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.processes import ProcessPool
from meshcorr.core.progress import Progress, silent

_COMPACTNESS = 0.6  # for brightness from 0 to 1; lower follows the strokes more closely
_ITERATIONS = 4
_LEAST_STEP = 3  # pixels between seeds; the image is enlarged until there is room for that
_IMAGES_AT_ONCE = 500
_FEWEST_FOR_WORKERS = 5000


def superpixels(images: Ints, count: int, workers: int = 1, progress: Progress = silent) -> Floats:
    """(N, count, 3) float32 brightness from 0 to 1, and barycentre x and y from -1 to 1, of (N, S, S) uint8 images."""
    batches = [images[start : start + _IMAGES_AT_ONCE] for start in range(0, len(images), _IMAGES_AT_ONCE)]
    work, done = partial(_segmented, count=count), []
    with ExitStack() as stack:
        results: Iterator[Floats] = map(work, batches)
        if workers > 1 and len(images) >= _FEWEST_FOR_WORKERS:
            pool = stack.enter_context(ProcessPool(work, workers, threads=1))
            results = (future.result() for future in list(map(pool.submit, batches)))
        for result in results:
            done.append(result)
            progress("Finding superpixels", len(done) / len(batches), "")
    return np.concatenate(done)


def _segmented(images: Ints, count: int) -> Floats:
    """SLIC's seeds are a square grid at whole pixels, so it makes the next square number, and the surplus is merged."""
    seeds = math.isqrt(count - 1) + 1
    step = max(_LEAST_STEP, -(-images.shape[1] // seeds))
    side = seeds * step
    y, x = (np.indices((side, side)).reshape(2, -1) + 0.5) * 2 / side - 1
    sums = np.empty((len(images), seeds**2, 4))  # of brightness, x, y and 1
    for image, totals in zip(images, sums, strict=True):
        pixels = np.asarray(Image.fromarray(image).resize((side, side), Image.Resampling.BICUBIC), np.float32) / 255
        labels = slic(
            pixels, seeds**2, _COMPACTNESS, _ITERATIONS, enforce_connectivity=False, start_label=0, channel_axis=None
        ).ravel()
        for column, values in enumerate((pixels.ravel(), x, y, None)):
            totals[:, column] = np.bincount(labels, values, seeds**2)
    # A seed that won no pixel stays where it was, and dark.
    seed_y, seed_x = (np.indices((seeds, seeds)).reshape(2, -1) + 0.5) * 2 / seeds - 1
    sums += 1e-6 * np.column_stack([0 * seed_x, seed_x, seed_y, np.ones(seeds**2)])
    sums = _merged(sums, seeds, count)
    return (sums[..., :3] / sums[..., 3:]).astype(np.float32)


def _merged(sums: Floats, seeds: int, count: int) -> Floats:
    """(N, count, 4), after joining those pairs of side-by-side superpixels that differ least; the outermost first."""
    left = np.arange(seeds**2).reshape(seeds, seeds)[:, : seeds - 1 : 2].ravel()
    means, sizes = sums[..., :3] / sums[..., 3:], sums[..., 3]
    contrast = np.abs(means[:, left, 0] - means[:, left + 1, 0]) * np.minimum(sizes[:, left], sizes[:, left + 1])
    outwardness = np.square(means[:, left, 1:] + means[:, left + 1, 1:]).sum(axis=2)
    chosen = left[np.argsort(contrast - 1e-3 * outwardness, axis=1)[:, : seeds**2 - count]]
    image = np.arange(len(sums))[:, None]
    sums[image, chosen] += sums[image, chosen + 1]
    stays = np.ones(sums.shape[:2], bool)
    stays[image, chosen + 1] = False
    return sums[stays].reshape(len(sums), count, 4)
