"""Training examples from random variants of the shapes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meshcorr.core.maps import GroundTruth
from meshcorr.core.model import Model
from meshcorr.core.surface import Surface
from meshcorr.preprocess.shapes import make_shape
from meshcorr.synthesize.variants import random_variant
from meshcorr.train.examples import CarriedTruth, Example


class Original(NamedTuple):
    surface: Surface
    truth: GroundTruth
    mirrored_truth: GroundTruth | None
    """The truth of the surface's mirror image, if the data set knows it."""


class Variants:
    """Each variant follows from the seed, the shape's position and the variant's number alone."""

    def __init__(self, originals: Sequence[Original], reference: Surface, model: Model) -> None:
        self._originals, self._reference, self._model = originals, reference, model

    def __call__(self, position: int, number: int) -> Example:
        surface, truth, mirrored_truth = self._originals[position]
        random = np.random.default_rng([self._model.training.seed, 2, position, number])
        mirror = mirrored_truth is not None and (position + number) % 2 == 1
        mesh, origins = random_variant(surface, random, mirror=mirror)
        shape = make_shape(mesh, self._model.settings)
        carried = CarriedTruth(surface, mirrored_truth if mirror and mirrored_truth else truth, self._reference)
        return carried.example(shape, origins.at(shape.surface.to_file))
