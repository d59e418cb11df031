"""Training examples from random variants of the shapes."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.model import Model
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import Surface
from meshcorr.geometry.topology import neighbor_means
from meshcorr.preprocess.features import with_features
from meshcorr.preprocess.shapes import make_shape
from meshcorr.refine.fit import Fitter
from meshcorr.synthesize.blends import random_blend
from meshcorr.synthesize.variants import random_variant
from meshcorr.train.examples import CarriedTruth, Example, LabelledShape

_MOST_PARTNERS = 128  # shapes that others are blended with, which stay in memory
_MOST_FITTED = 400  # shapes: among more, a blend adds too little to be worth a fit for every variant


class _Original(NamedTuple):
    labelled: LabelledShape
    truth: CarriedTruth
    on_reference: FacePoints
    """(V,)"""
    registered: Floats | None
    """(L, 3) the reference's vertices on the surface, as blending needs one triangulation; None if not blended."""


class Variants:
    """Each variant follows from the seed, the shape's position and the variant's number alone."""

    def __init__(self, load: Callable[[int], LabelledShape], reference: Surface, model: Model) -> None:
        """`load` gives a training shape by its position."""
        self._load, self._reference, self._fitter = load, reference, Fitter(reference)
        self._seed, self._settings, count = model.training.seed, model.settings, len(model.training.shapes)
        self._may_fit = count <= _MOST_FITTED
        places = range(0, count, -(-count // _MOST_PARTNERS))
        if not self._may_fit and self._original(count - 1).registered is None:
            places = range(0)
        originals = ((place, self._original(place)) for place in places)
        self._partners = {place: original for place, original in originals if original.registered is not None}
        self._parts = model.training.parts
        self._smoothing = neighbor_means(reference.faces)

    def __call__(self, position: int, number: int) -> Example:
        original = self._partners.get(position) or self._original(position)
        (surface, _, features), random = original.labelled, np.random.default_rng([self._seed, 2, position, number])
        mesh, origins = random_variant(self._blended(original, random), random, parts=self._parts)
        shape = make_shape(mesh, self._settings)
        origins = origins.at(shape.surface.to_file)
        shape = with_features(shape, origins.interpolate(surface.faces, features))
        return original.truth.example(shape, origins, random)

    def _blended(self, original: _Original, random: np.random.Generator) -> Surface:
        surface = original.labelled.surface
        if original.registered is None:
            return surface
        others = [
            one.registered for one in self._partners.values() if one is not original and one.registered is not None
        ]
        moves = self._smoothing @ random_blend(np.stack([original.registered, *others]), 0, random)
        moves = original.on_reference.interpolate(self._reference.faces, moves)
        return replace(surface, vertices=surface.vertices + moves).with_area(1)

    def _original(self, position: int) -> _Original:
        labelled, reference = self._load(position), self._reference
        surface, truth, _ = labelled
        carried = CarriedTruth(surface, truth, reference)
        points, known = carried.at_vertices()
        if not surface.is_whole:
            return _Original(labelled, carried, points, None)
        if len(surface.vertices) == len(reference.vertices) == len(np.unique(truth.target)) == len(truth.target):
            return _Original(labelled, carried, points, surface.vertices[truth.source[np.argsort(truth.target)]])
        if not self._may_fit:
            return _Original(labelled, carried, points, None)
        fit = self._fitter.fit(surface, points, known)
        return _Original(labelled, carried, fit.points, fit.vertices)
