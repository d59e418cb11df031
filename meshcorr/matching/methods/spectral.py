"""The spectral route: one mesh placed on another with no model, the other serving as the reference."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.landmarks import PinPairs
from meshcorr.core.maps import Pins, SoftMap, TemplateMap
from meshcorr.core.priors import SUPPLE_ROUNDS
from meshcorr.core.shape import Spectrum
from meshcorr.core.surface import TUNED_VERTEX_COUNT, Surface
from meshcorr.core.verdict import Verdict
from meshcorr.functional_maps.search import EIGENFUNCTIONS, Search, SearchShape
from meshcorr.geometry.closest_points import TURN_COST
from meshcorr.geometry.proxy import make_proxy
from meshcorr.geometry.spectrum import laplace_spectrum
from meshcorr.matching.acceptance import Rejection, grade, judge_spectral
from meshcorr.matching.correspondence import Correspondence
from meshcorr.matching.methods import TargetMap, pins_onto
from meshcorr.matching.methods.views import known_spectrum, proxy_of
from meshcorr.matching.prepared import PreparedMesh
from meshcorr.preprocess.heat import comparable_descriptors
from meshcorr.refine.fit import Fitter
from meshcorr.refine.lifting import lift, pins_on, placed_on_proxy
from meshcorr.refine.soft_points import likeliest_positions, support

_NEARLY_RIGID = 0.015  # the mean gap after a rigid alignment, in square roots of the area
_SAME_MAP = 0.035
_RIGID_HANDICAP = 1.25  # closest points are smoother than spectral labels, right or wrong


class _Guess(NamedTuple):
    positions: Floats
    """(V, 3) near the target."""
    trust: Floats
    """(V,)"""
    soft: SoftMap | None
    handicap: float = 1.0


class SpectralMethod:
    """The `Method` that needs no model. One that `is_asked_for` doubts a poor map, where it would else reject it."""

    def __init__(self, is_asked_for: bool) -> None:
        self._is_asked_for = is_asked_for

    def prepare(self, mesh: PreparedMesh) -> None:
        _shape_of(mesh)

    def as_target(self, mesh: PreparedMesh) -> TargetMap:
        if TargetMap not in mesh.work:
            shape = _shape_of(mesh)
            mesh.work[TargetMap] = TargetMap(placed_on_proxy(shape.surface, shape.proxy), shape.proxy)
        return mesh.work[TargetMap]

    def propose(self, source: PreparedMesh, target: PreparedMesh, pins: PinPairs | None) -> Correspondence | Rejection:
        onto = self.as_target(target)
        found = map_spectrally(
            _shape_of(source), _shape_of(target), pins_onto(onto, pins, source, target), source.mesh.name
        )
        assert found.verdict
        verdict = judge_spectral(found.verdict, source, target, self._is_asked_for or pins is not None)
        if isinstance(verdict, Rejection):
            return verdict
        return Correspondence(source, replace(found, verdict=verdict), target, onto)


def _shape_of(mesh: PreparedMesh) -> "SpectralShape":
    if SpectralShape not in mesh.work:
        proxy = proxy_of(mesh, surface := mesh.surface.with_area(1), TUNED_VERTEX_COUNT)
        mesh.work[SpectralShape] = SpectralShape(surface, proxy, known_spectrum(mesh, proxy))
    return mesh.work[SpectralShape]


def spectral_proxy(surface: Surface) -> Surface:
    return make_proxy(surface, TUNED_VERTEX_COUNT)


class SpectralShape:
    """A surface with the proxy and the eigenfunctions that the search for a functional map works on."""

    def __init__(self, surface: Surface, proxy: Surface | None = None, spectrum: Spectrum | None = None) -> None:
        self.surface, self.proxy = surface, proxy or spectral_proxy(surface)
        spectrum = spectrum or laplace_spectrum(self.proxy, EIGENFUNCTIONS)
        self.searchable = SearchShape(self.proxy, spectrum, comparable_descriptors(self.proxy, spectrum))

    @cached_property
    def fitter(self) -> Fitter:
        return Fitter(self.proxy, SUPPLE_ROUNDS)


def map_spectrally(source: SpectralShape, target: SpectralShape, pins: Pins | None, name: str) -> TemplateMap:
    """Where `source` lies on the proxy of `target`."""
    proxy, reference = source.proxy, target.proxy
    pins, pairs = pins_on(proxy, source.surface, pins), None
    if pins:
        pairs = np.stack([pins.vertices, pins.points.nearest_vertices(reference.faces, reference.vertices)], axis=1)
    search = Search(source.searchable, target.searchable, pairs)
    fits = [
        (target.fitter.fit(proxy, target.searchable.closest.find(guess.positions)[0], guess.trust, pins), guess)
        for guess in _guesses(search, target.searchable)
    ]
    fit, guess = min(fits, key=lambda pair: pair[0].quality.misfit * pair[1].handicap)
    confidence = support(guess.soft, reference, fit.points) if guess.soft else guess.trust
    verdict = Verdict(name, "spectral", grade(fit.quality), fit.quality)
    return lift(TemplateMap(proxy, fit.points, confidence, fit.vertices, verdict), source.surface, reference)


def _guesses(search: Search, target: SearchShape) -> list[_Guess]:
    """The labels that deserve a fit."""
    soft = search.soft_map(search.best_map())
    spectral = _Guess(*likeliest_positions(soft, target.surface), soft)
    if search.rigid_gap >= _NEARLY_RIGID:
        return [spectral]
    points, gaps = target.closest.find(*search.rigidly_aligned(), TURN_COST)
    positions = points.interpolate(target.surface.faces, target.surface.vertices)
    if np.linalg.norm(spectral.positions - positions, axis=1).mean() < _SAME_MAP:
        return [spectral]  # which has also followed whatever is not rigid
    # Holes, handles and noise upset the eigenfunctions of shapes that a plain rotation lays on each other.
    return [spectral, _Guess(positions, 1 / (1 + np.square(gaps / _NEARLY_RIGID)), None, _RIGID_HANDICAP)]
