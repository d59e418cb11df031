"""Training examples from random variants of the shapes."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from meshcorr.core.maps import GroundTruth
from meshcorr.core.model import Model
from meshcorr.core.surface import Surface
from meshcorr.geometry.topology import neighbor_means
from meshcorr.preprocess.shapes import make_shape
from meshcorr.refine.fit import Fitter
from meshcorr.synthesize.blends import random_blend
from meshcorr.synthesize.variants import random_variant
from meshcorr.train.examples import CarriedTruth, Example


class Variants:
    """Each variant follows from the seed, the shape's position and the variant's number alone."""

    def __init__(self, originals: Iterable[tuple[Surface, GroundTruth]], reference: Surface, model: Model) -> None:
        self._reference, self._model = reference, model
        self._originals, registered, fitter = [], [], Fitter(reference)
        for surface, truth in originals:
            carried = CarriedTruth(surface, truth, reference)
            # Blending needs the shapes on one triangulation.
            fit = fitter.fit(surface, *carried.at_vertices())
            self._originals.append((surface, carried, fit.points))
            registered.append(fit.vertices)
        self._registered = np.stack(registered)
        self._smoothing = neighbor_means(reference.faces)

    def __call__(self, position: int, number: int) -> Example:
        surface, truth, on_reference = self._originals[position]
        random = np.random.default_rng([self._model.training.seed, 2, position, number])
        mesh, origins = random_variant(surface, random)
        moves = self._smoothing @ random_blend(self._registered, position, random)
        moves = origins.interpolate(surface.faces, on_reference.interpolate(self._reference.faces, moves))
        shape = make_shape(replace(mesh, vertices=mesh.vertices + moves), self._model.settings)
        return truth.example(shape, origins.at(shape.surface.to_file))
