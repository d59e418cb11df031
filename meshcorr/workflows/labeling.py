"""A model at work: meshes in, their places on its reference out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.device import choose_device
from meshcorr.core.errors import MeshcorrError, Unexplained
from meshcorr.core.maps import Pins, Placement, SoftMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.points import FacePoints
from meshcorr.core.settings import REFINEMENTS
from meshcorr.core.surface import TUNED_VERTEX_COUNT, Surface
from meshcorr.core.verdict import Verdict
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.geodesics import MAX_ALL_PAIRS_VERTICES, Geodesics
from meshcorr.geometry.proxy import make_proxy, remeshed
from meshcorr.geometry.topology import same_degrees
from meshcorr.models.inference import build_labeler, soft_labels
from meshcorr.models.precision import compute_dtype
from meshcorr.preprocess.features import feature_values, with_features
from meshcorr.preprocess.shapes import make_shape
from meshcorr.refine.filters import MapFilter
from meshcorr.refine.fit import Fit, Fitter
from meshcorr.refine.lifting import lift, pins_on
from meshcorr.refine.soft_points import likeliest_positions, support
from meshcorr.synthesize.variants import MOST_UNCHANGED_VERTICES
from meshcorr.workflows.inputs import check_choice

_LEAST_AGREEMENT = 0.6
_LEAST_AGREEMENT_IF_BOUND = 0.85  # its own triangulation with a hole in it passes
_LEAST_LIKENESS = 0.6
_SECOND_TRY = (0.25, 0.975)  # agreements: below, it is another kind of shape, and above, there is nothing to gain
_SAME_POSITION = 1e-4  # of the square root of the area: what exporters lose by rounding


class _Answer(NamedTuple):
    """A network's answer for one surface. The functions compute their result once, if it is wanted."""

    surface: Surface
    soft: SoftMap
    points: Callable[[], FacePoints]
    fit: Callable[[], Fit]


class Labeling:
    def __init__(self, model: Model, device: str, stored_distances: Floats | None = None) -> None:
        self.model, self._device = model, choose_device(device)
        self.reference = Geodesics(clean(model.reference), stored_distances)
        self._labeler = build_labeler(model, self.reference.surface, self._device)
        self._filter = MapFilter(self.reference, self._device)

    def resolve(self, refinement: str, surfaces: Iterable[Surface]) -> str:
        """`auto` is pmf on the reference's own triangulation, where it finds the exact vertex, or else the fit."""
        check_choice("refinement", refinement, REFINEMENTS)
        if refinement == "bayes" and len(self.reference.surface.vertices) > MAX_ALL_PAIRS_VERTICES:
            raise MeshcorrError(
                f"{self.model.name}: bayes takes a reference of at most {MAX_ALL_PAIRS_VERTICES} vertices"
            )
        if refinement != "auto":
            return refinement
        return "fit" if self.model.takes_any_triangulation and not all(map(self._is_native, surfaces)) else "pmf"

    def label(self, mesh: Mesh, refinements: Sequence[str]) -> dict[str, Placement]:
        """What each refinement makes of the network's answer, however poor that is."""
        surface = clean(mesh)
        answer = self._best_answer(mesh, surface)
        return {
            refinement: self._refine(answer, self.resolve(refinement, [surface]), surface) for refinement in refinements
        }

    def place(self, mesh: Mesh, refinement: str, surface: Surface | None = None, pins: Pins | None = None) -> Placement:
        """Where `mesh` lies on the reference, unless the model cannot label such a mesh."""
        surface, reference = surface or clean(mesh), self.reference.surface
        refinement = "fit" if pins else self.resolve(refinement, [surface])
        if not pins and len(surface.vertices) == len(reference.vertices):
            gaps, nearest = KDTree(reference.vertices).query(surface.vertices, distance_upper_bound=_SAME_POSITION)
            if np.isfinite(gaps).all():  # the reference itself, perhaps renumbered or split at its seams
                return self.known_placement(surface, nearest)
        answer = self._best_answer(mesh, surface, pins)
        verdict = self._verdict(answer, mesh.name)
        return replace(self._refine(answer, refinement, surface), verdict=verdict)

    def known_placement(self, surface: Surface, labels: Ints) -> Placement:
        return Placement(surface, FacePoints.at_vertices(self.reference.surface.faces, labels), np.ones(len(labels)))

    def _is_native(self, surface: Surface) -> bool:
        """Whether it has the reference's triangulation, and the network can be run on that."""
        is_too_fine = self.model.takes_any_triangulation and len(surface.vertices) > MOST_UNCHANGED_VERTICES
        return not is_too_fine and same_degrees(surface.faces, self.reference.surface.faces)

    def _best_answer(self, mesh: Mesh, surface: Surface, pins: Pins | None = None) -> _Answer:
        if not self.model.takes_any_triangulation or self._is_native(surface):
            return self._answer(mesh, surface, pins)
        count = int(TUNED_VERTEX_COUNT / self.reference.surface.coarseness**2)
        proxy = make_proxy(surface, count)
        answers = [self._answer(mesh, proxy, pins_on(proxy, surface, pins))]
        # Unusual triangles can mislead the network over a whole limb, and others seldom do so in the same place.
        if _SECOND_TRY[0] < answers[0].fit().quality.agreement < _SECOND_TRY[1]:
            proxy = remeshed(proxy, count, seed=1)
            answers.append(self._answer(mesh, proxy, pins_on(proxy, surface, pins)))
        return max(answers, key=lambda answer: answer.fit().quality.agreement)

    def _answer(self, mesh: Mesh, surface: Surface, pins: Pins | None) -> _Answer:
        features = feature_values(mesh, surface, self.model.features)
        shape = with_features(make_shape(mesh, self.model.settings, surface), features)
        soft = soft_labels(self._labeler, self._labeler.inputs(shape, self._device, compute_dtype(self._device)))
        positions, trust = likeliest_positions(soft, self.reference.surface)
        points = cache(lambda: self._on_reference.find(positions)[0])
        return _Answer(surface, soft, points, cache(lambda: self._fitter.fit(surface, points(), trust, pins)))

    def _verdict(self, answer: _Answer, name: str) -> Verdict | None:
        """Refuse labels that no mild deformation of the reference explains."""
        if self.model.takes_any_triangulation:
            least, cause = _LEAST_AGREEMENT, "It may be another kind of shape than the model knows"
        elif self._is_native(answer.surface):
            return None
        else:
            least = _LEAST_AGREEMENT_IF_BOUND
            cause = "The model knows only the triangulation that it was trained on; --arch diffusion takes any"
        quality = answer.fit().quality
        verdict = Verdict(name, self.model.name, quality.grade, quality)
        if quality.agreement < least or quality.likeness < _LEAST_LIKENESS:
            raise Unexplained(f"{name}: {self.model.name} cannot label it: {verdict.figures}. {cause}")
        return verdict

    def _refine(self, answer: _Answer, refinement: str, surface: Surface) -> Placement:
        reference, fitted = self.reference.surface, None
        if refinement == "fit":
            points, fitted = answer.fit().points, answer.fit().vertices
        elif refinement != "none":
            labels = self._filter.refine(Geodesics(answer.surface), answer.soft, refinement)
            points = FacePoints.at_vertices(reference.faces, labels)
        elif self.model.takes_any_triangulation:
            points = answer.points()
        else:
            points = FacePoints.at_vertices(reference.faces, answer.soft.labels[:, 0])
        placed = Placement(answer.surface, points, support(answer.soft, reference, points), fitted)
        return lift(placed, surface, reference)

    @cached_property
    def _fitter(self) -> Fitter:
        return Fitter(self.reference.surface, supple=self.model.training.self_labelled)

    @cached_property
    def _on_reference(self) -> ClosestPoints:
        return ClosestPoints(self.reference.surface.vertices, self.reference.surface.faces)
