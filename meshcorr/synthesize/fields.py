"""Smooth random fields in space."""

import numpy as np

from meshcorr.core.arrays import Floats


def waves(points: Floats, wavelength: float, channels: int, random: np.random.Generator) -> Floats:
    """(P, channels) fields of unit variance at the (P, 3) points."""
    count = 8
    phases = points @ random.normal(0, 2 * np.pi / wavelength / np.sqrt(3), (3, count)) + random.uniform(0, 7, count)
    return np.sin(phases) @ random.normal(0, np.sqrt(2 / count), (count, channels))
