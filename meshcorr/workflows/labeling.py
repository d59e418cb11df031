"""A model at work: meshes in, their places on its reference out."""

from collections.abc import Callable, Sequence
from functools import cached_property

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
from meshcorr.geometry.coherence import coherence
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.geometry.topology import same_degrees
from meshcorr.models.inference import build_labeler, soft_labels
from meshcorr.models.tensors import to_tensors
from meshcorr.preprocess.shapes import make_shape
from meshcorr.refine.composition import InversePlacement
from meshcorr.refine.filters import MapFilter
from meshcorr.refine.fit import Fitter
from meshcorr.refine.soft_points import likeliest_positions, support
from meshcorr.workflows.inputs import check_choice

_LEAST_COHERENCE = 0.6
_SAME_POSITION = 1e-4  # of the square root of the area: what exporters lose by rounding


class Labeling:
    def __init__(self, model: Model, device: str, stored_distances: Floats | None = None) -> None:
        self.model, self._device = model, choose_device(device)
        self.reference = Geodesics(clean(model.reference), stored_distances)
        self._labeler = build_labeler(model, self.reference.surface, self._device)
        self._filter = MapFilter(self.reference, self._device)

    def resolve(self, refinement: str) -> str:
        check_choice("refinement", refinement, REFINEMENTS)
        return self.model.best_refinement if refinement == "auto" else refinement

    def label(self, mesh: Mesh, refinements: Sequence[str]) -> dict[str, Placement]:
        """What each refinement makes of the network's answer, however poor that is."""
        surface, soft = self._soft_map(mesh)
        return {refinement: self._refine(surface, soft, self.resolve(refinement)) for refinement in refinements}

    def place(self, mesh: Mesh, refinement: str) -> Placement:
        """Where `mesh` lies on the reference, unless the model cannot label such a mesh."""
        refinement, reference = self.resolve(refinement), self.reference.surface
        surface = clean(mesh)
        if len(surface.vertices) == len(reference.vertices):
            gaps, nearest = KDTree(reference.vertices).query(surface.vertices, distance_upper_bound=_SAME_POSITION)
            if np.isfinite(gaps).all():  # the reference itself, perhaps renumbered or split at its seams
                return self.known_placement(surface, nearest)
        surface, soft = self._soft_map(mesh)
        share = coherence(surface.vertices, reference.vertices[soft.labels[:, 0]])
        if share < _LEAST_COHERENCE and not same_degrees(surface.faces, reference.faces):
            cause = (
                "It may be another kind of shape than the model was trained on"
                if self.model.takes_any_triangulation
                else "It knows only the triangulation that it was trained on; train with --arch diffusion for any other"
            )
            raise MeshcorrError(
                f"{mesh.name}: {self.model.name} cannot label it: only {share:.0%} of neighbouring vertices get "
                f"neighbouring labels. {cause}"
            )
        return self._refine(surface, soft, refinement)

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
            placed = target_placement if mesh.fingerprint == target.fingerprint else self.place(mesh, refinement)
            return PointMap.from_points(
                *inverse.compose(placed), mesh, placed.surface, target, target_placement.surface
            )

        return to_target

    def _soft_map(self, mesh: Mesh) -> tuple[Surface, SoftMap]:
        shape = make_shape(mesh, self.model.settings)
        return shape.surface, soft_labels(self._labeler, to_tensors(shape, self._device))

    def _refine(self, surface: Surface, soft: SoftMap, refinement: str) -> Placement:
        reference, fitted = self.reference.surface, None
        if refinement == "fit":
            positions, trust = likeliest_positions(soft, reference)
            points, fitted = self._fitter.fit(surface, self._on_reference.find(positions)[0], trust)
        elif refinement != "none":
            points = FacePoints.at_vertices(reference.faces, self._filter.refine(Geodesics(surface), soft, refinement))
        elif self.model.takes_any_triangulation:
            points = self._on_reference.find(likeliest_positions(soft, reference)[0])[0]
        else:
            points = FacePoints.at_vertices(reference.faces, soft.labels[:, 0])
        confidence = support(soft, reference, points.interpolate(reference.faces, reference.vertices))
        return Placement(surface, points, confidence * (points.faces != UNMATCHED), fitted)

    @cached_property
    def _fitter(self) -> Fitter:
        return Fitter(self.reference.surface)

    @cached_property
    def _on_reference(self) -> ClosestPoints:
        return ClosestPoints(self.reference.surface.vertices, self.reference.surface.faces)
