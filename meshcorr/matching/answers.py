"""Asking a network about a mesh: at the right scale, on suitable triangles, and again if its answer is in doubt."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from meshcorr.core.maps import Pins, SoftMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import TUNED_VERTEX_COUNT, Surface
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.extent import WIDE_OPENING, guessed_share, labelled_share, widest_opening
from meshcorr.geometry.proxy import is_disconnected, make_proxy, remeshed
from meshcorr.geometry.topology import same_degrees
from meshcorr.models.predictor import predictor
from meshcorr.preprocess.features import feature_values, with_features
from meshcorr.preprocess.shapes import make_shape
from meshcorr.refine.fit import Fit, Fitter
from meshcorr.refine.lifting import pins_on
from meshcorr.refine.soft_points import likeliest_positions
from meshcorr.synthesize.variants import MOST_UNCHANGED_VERTICES

_SECOND_TRY = (0.25, 0.975)  # agreements: below, it is another kind of shape, and above, there is nothing to gain
_PERHAPS_INSIDE_OUT = 0.85  # an agreement
_MOST_SHARE = 1.25  # labels that claim more are of another kind of shape, and not worth asking for again
_SAME_SHARE = 0.25  # in its logarithm: what training allows for
_SMALL_SHARES = (0.2, 0.08)  # a bust, and a head
_SURE_IF_SMALL = (0.8, 0.95)  # agreement and likeness, which come easily to what is taken to be small

LEAST_AGREEMENT = LEAST_LIKENESS = 0.6
"""Of an answer that is not refused."""


class Answer(NamedTuple):
    """A network's answer for one surface. The functions compute their result once, if it is wanted."""

    surface: Surface
    """The mesh's own, scaled as a share of the whole and facing outward."""
    proxy: Surface
    """What the network saw."""
    soft: SoftMap
    points: Callable[[], FacePoints]
    fit: Callable[[], Fit]

    @property
    def agreement(self) -> float:
        return self.fit().quality.agreement


class Answerer:
    def __init__(self, model: Model, reference: Surface, device: str) -> None:
        self._model, self._reference = model, reference
        self._predict = predictor(model, reference, device)
        self._vertex_count = int(TUNED_VERTEX_COUNT / reference.coarseness**2)

    def is_native(self, surface: Surface) -> bool:
        """Whether it has the reference's triangulation, and the network can be run on that."""
        is_too_fine = self._model.takes_any_triangulation and len(surface.vertices) > MOST_UNCHANGED_VERTICES
        return not is_too_fine and same_degrees(surface.faces, self._reference.faces)

    def best_answer(self, mesh: Mesh, surface: Surface, pins: Pins | None = None) -> Answer:
        if self.is_native(surface):
            return self._ask(mesh, surface, surface, pins)
        answers = [first := self._ask_to_scale(mesh, surface, pins)]
        if not self._model.takes_any_triangulation:
            return first
        # An open sheet has no inside to tell its front by, and its file may be wound either way.
        if self._model.training.parts and first.agreement < _PERHAPS_INSIDE_OUT and guessed_share(surface) < 1:
            answers.append(self._ask_to_scale(mesh, _inside_out(surface), pins))
        best = max(answers, key=lambda answer: answer.agreement)
        # Unusual triangles can mislead the network over a whole limb, and others seldom do so in the same place.
        if _SECOND_TRY[0] < best.agreement < _SECOND_TRY[1]:
            takes_components = self._model.training.parts and is_disconnected(best.surface)
            proxy = remeshed(best.surface if takes_components else best.proxy, self._vertex_count, seed=1)
            answers.append(self._ask(mesh, best.surface, proxy, pins))
        best = max(answers, key=lambda answer: answer.agreement)
        is_poor = best.agreement < LEAST_AGREEMENT or best.fit().quality.likeness < LEAST_LIKENESS
        if is_poor and self._model.training.parts and not mesh.scale and widest_opening(surface) > WIDE_OPENING:
            return self._as_small_part(mesh, surface, pins) or best
        return best

    def _as_small_part(self, mesh: Mesh, surface: Surface, pins: Pins | None) -> Answer | None:
        """A head is nearly closed, so it is guessed to be nearly whole, and labels at that scale say nothing."""
        sure = []
        for share in _SMALL_SHARES:
            small = surface.with_area(share)
            answer = self._rescaled(self._ask(mesh, small, make_proxy(small, self._vertex_count), pins), pins)
            if answer.proxy.area < 2 * share and np.greater(answer.fit().quality[:2], _SURE_IF_SMALL).all():
                sure.append(answer)
        return max(sure, key=lambda answer: answer.agreement, default=None)

    def _ask_to_scale(self, mesh: Mesh, surface: Surface, pins: Pins | None) -> Answer:
        """Unless the scale is stated, the labels give it, and they are asked for again if the guess was far off."""

        def ask(surface: Surface) -> Answer:
            takes_proxy = self._model.takes_any_triangulation
            return self._ask(mesh, surface, make_proxy(surface, self._vertex_count) if takes_proxy else surface, pins)

        if mesh.scale or not self._model.training.parts:
            return ask(surface)
        guessed = ask(surface.with_area(guessed_share(surface)))
        scaled = self._rescaled(guessed, pins)
        if abs(np.log(scaled.proxy.area / guessed.proxy.area)) < _SAME_SHARE or scaled.proxy.area > _MOST_SHARE:
            return scaled
        return self._rescaled(ask(scaled.surface), pins)

    def _rescaled(self, answer: Answer, pins: Pins | None) -> Answer:
        surface, proxy, soft, *_ = answer
        share = labelled_share(proxy, *likeliest_positions(soft, self._reference))
        if share == proxy.area:
            return answer
        proxy = proxy.with_area(share)
        return self._answer(surface.with_area(surface.area * (surface.scale / proxy.scale) ** 2), proxy, soft, pins)

    def _ask(self, mesh: Mesh, surface: Surface, proxy: Surface, pins: Pins | None) -> Answer:
        features = feature_values(mesh, proxy, self._model.features)
        shape = with_features(make_shape(mesh, self._model.settings, proxy), features)
        return self._answer(surface, proxy, self._predict(shape), pins)

    def _answer(self, surface: Surface, proxy: Surface, soft: SoftMap, pins: Pins | None) -> Answer:
        positions, trust = likeliest_positions(soft, self._reference)
        points = cache(lambda: self._on_reference.find(positions)[0])
        fit = cache(lambda: self._fitter.fit(proxy, points(), trust, pins_on(proxy, surface, pins)))
        return Answer(surface, proxy, soft, points, fit)

    @cached_property
    def _fitter(self) -> Fitter:
        training = self._model.training
        return Fitter(self._reference, supple=training.self_labelled, parts=training.parts)

    @cached_property
    def _on_reference(self) -> ClosestPoints:
        return ClosestPoints(self._reference.vertices, self._reference.faces)


def _inside_out(surface: Surface) -> Surface:
    return replace(surface, faces=np.ascontiguousarray(surface.faces[:, ::-1]))
