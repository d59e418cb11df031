"""A model at work: meshes in, their places on its reference out."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.device import choose_device
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import Placement, PointMap, SoftMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.settings import REFINEMENTS
from meshcorr.core.surface import Surface
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.geodesics import MAX_ALL_PAIRS_VERTICES, Geodesics
from meshcorr.geometry.topology import same_degrees
from meshcorr.models.inference import build_labeler, soft_labels
from meshcorr.models.tensors import to_tensors
from meshcorr.preprocess.shapes import make_shape
from meshcorr.refine.composition import InversePlacement
from meshcorr.refine.filters import MapFilter
from meshcorr.refine.fit import Fit, Fitter
from meshcorr.refine.soft_points import likeliest_positions, support
from meshcorr.workflows.inputs import check_choice

_LEAST_AGREEMENT = 0.6
_LEAST_AGREEMENT_IF_BOUND = 0.85  # its own triangulation with a hole in it passes
_LEAST_LIKENESS = 0.6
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
        answer = self._answer(mesh)
        return {
            refinement: self._refine(answer, self.resolve(refinement, [answer.surface])) for refinement in refinements
        }

    def place(self, mesh: Mesh, refinement: str) -> Placement:
        """Where `mesh` lies on the reference, unless the model cannot label such a mesh."""
        surface, reference = clean(mesh), self.reference.surface
        refinement = self.resolve(refinement, [surface])
        if len(surface.vertices) == len(reference.vertices):
            gaps, nearest = KDTree(reference.vertices).query(surface.vertices, distance_upper_bound=_SAME_POSITION)
            if np.isfinite(gaps).all():  # the reference itself, perhaps renumbered or split at its seams
                return self.known_placement(surface, nearest)
        answer = self._answer(mesh, surface)
        self._check(answer, mesh.name)
        return self._refine(answer, refinement)

    def known_placement(self, surface: Surface, labels: Ints) -> Placement:
        return Placement(surface, FacePoints.at_vertices(self.reference.surface.faces, labels), np.ones(len(labels)))

    def to_reference(self, mesh: Mesh, refinement: str) -> PointMap:
        placed = self.place(mesh, refinement)
        reference = self.model.reference, self.reference.surface
        return PointMap.from_points(placed.points, placed.confidence, mesh, placed.surface, *reference)

    def mapper(self, target: Mesh, target_placement: Placement, refinement: str) -> Callable[[Mesh], PointMap]:
        """A function that maps a mesh to `target`, which it labels no further."""
        inverse = InversePlacement(target_placement, self.reference.surface)

        def to_target(mesh: Mesh) -> PointMap:
            surface = target_placement.surface
            if mesh.fingerprint == target.fingerprint:
                own = FacePoints.at_vertices(surface.faces, np.arange(len(surface.vertices)))
                return PointMap.from_points(own, np.ones(len(own.faces)), mesh, surface, target, surface)
            placed = self.place(mesh, refinement)
            return PointMap.from_points(*inverse.compose(placed), mesh, placed.surface, target, surface)

        return to_target

    def _is_native(self, surface: Surface) -> bool:
        return same_degrees(surface.faces, self.reference.surface.faces)

    def _answer(self, mesh: Mesh, surface: Surface | None = None) -> _Answer:
        shape = make_shape(mesh, self.model.settings, surface)
        soft = soft_labels(self._labeler, to_tensors(shape, self._device))
        positions, trust = likeliest_positions(soft, self.reference.surface)
        points = cache(lambda: self._on_reference.find(positions)[0])
        return _Answer(shape.surface, soft, points, cache(lambda: self._fitter.fit(shape.surface, points(), trust)))

    def _check(self, answer: _Answer, name: str) -> None:
        """Refuse labels that no mild deformation of the reference explains."""
        if self.model.takes_any_triangulation:
            least, cause = _LEAST_AGREEMENT, "It may be another kind of shape, or the model may need more training"
        elif self._is_native(answer.surface):
            return
        else:
            least = _LEAST_AGREEMENT_IF_BOUND
            cause = "The model knows only the triangulation that it was trained on; --arch diffusion takes any"
        fit = answer.fit()
        if fit.agreement < least or fit.likeness < _LEAST_LIKENESS:
            raise MeshcorrError(
                f"{name}: {self.model.name} cannot label it: {fit.agreement:.0%} of its labels agree with each other, "
                f"and {fit.likeness:.0%} of the reference fits it. {cause}"
            )

    def _refine(self, answer: _Answer, refinement: str) -> Placement:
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
        confidence = support(answer.soft, reference, points.interpolate(reference.faces, reference.vertices))
        return Placement(answer.surface, points, confidence * (points.faces != UNMATCHED), fitted)

    @cached_property
    def _fitter(self) -> Fitter:
        return Fitter(self.reference.surface)

    @cached_property
    def _on_reference(self) -> ClosestPoints:
        return ClosestPoints(self.reference.surface.vertices, self.reference.surface.faces)
