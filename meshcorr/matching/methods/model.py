"""A model at work: meshes in, their places on its reference out."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.device import device_name
from meshcorr.core.errors import MatchRejected, MeshcorrError, warn
from meshcorr.core.maps import Pins, TemplateMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.points import FacePoints
from meshcorr.core.settings import DIFFUSION_SIZES, REFINEMENTS
from meshcorr.core.surface import Surface
from meshcorr.core.verdict import Verdict
from meshcorr.formats.inputs import check_choice
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.extent import is_cut_from
from meshcorr.geometry.geodesics import MAX_ALL_PAIRS_VERTICES, Geodesics
from meshcorr.matching.answers import LEAST_AGREEMENT, LEAST_LIKENESS, Answer, Answerer
from meshcorr.refine.composition import InverseMap
from meshcorr.refine.filters import MapFilter
from meshcorr.refine.lifting import lift, placed_on_proxy
from meshcorr.refine.small_components import with_small_components_settled
from meshcorr.refine.soft_points import support

_LEAST_AGREEMENT_IF_BOUND = 0.85  # its own triangulation with a hole in it passes
_SAME_POSITION = 1e-4  # of the square root of the area: what exporters lose by rounding


class Labeling:
    def __init__(self, model: Model, device: str, stored_distances: Floats | None = None) -> None:
        self.model, device = model, device_name(device, is_light=model.arch in DIFFUSION_SIZES)
        self.reference = Geodesics(clean(model.labelled), None if model.stand_in else stored_distances)
        """What placements are on: the stand-in, if the model has one."""
        self.own_reference = clean(model.reference) if model.stand_in else self.reference.surface
        self._answerer = Answerer(model, self.reference.surface, device)
        self._filter = MapFilter(self.reference, device)

    def resolve(self, refinement: str, surfaces: Iterable[Surface]) -> str:
        """`auto` is pmf on the reference's own triangulation, where it finds the exact vertex, or else the fit."""
        check_choice("refinement", refinement, REFINEMENTS)
        if refinement == "bayes" and len(self.reference.surface.vertices) > MAX_ALL_PAIRS_VERTICES:
            raise MeshcorrError(
                f"{self.model.name}: bayes takes a reference of at most {MAX_ALL_PAIRS_VERTICES} vertices"
            )
        if refinement != "auto":
            return refinement
        return (
            "fit" if self.model.takes_any_triangulation and not all(map(self._answerer.is_native, surfaces)) else "pmf"
        )

    def label(self, mesh: Mesh, refinements: Sequence[str]) -> dict[str, TemplateMap]:
        """What each refinement makes of the network's answer, however poor that is."""
        surface = clean(mesh)
        answer = self._answerer.best_answer(mesh, surface)
        return {refinement: self._refine(answer, self.resolve(refinement, [surface])) for refinement in refinements}

    def place(
        self, mesh: Mesh, refinement: str, surface: Surface | None = None, pins: Pins | None = None
    ) -> TemplateMap:
        """Where `mesh` lies on the reference, unless the model cannot label such a mesh."""
        surface, reference = surface or clean(mesh), self.own_reference
        refinement = "fit" if pins else self.resolve(refinement, [surface])
        if not pins and len(surface.vertices) == len(reference.vertices):
            gaps, nearest = KDTree(reference.vertices).query(surface.vertices, distance_upper_bound=_SAME_POSITION)
            if np.isfinite(gaps).all():  # the reference itself, perhaps renumbered or split at its seams
                return TemplateMap(surface, self._own_placement.points.at(nearest), np.ones(len(nearest)))
        answer = self._answerer.best_answer(mesh, surface, pins)
        verdict = self._verdict(answer, mesh.name)
        return replace(self._refine(answer, refinement), verdict=verdict)

    def labels(self, placement: TemplateMap) -> Ints:
        """(V,) the vertex of `own_reference` for each of the placed surface's."""
        points = self._own_inverse.compose(placement)[0] if self.model.stand_in else placement.points
        return points.nearest_vertices(self.own_reference.faces, self.own_reference.vertices)

    @cached_property
    def _own_placement(self) -> TemplateMap:
        return placed_on_proxy(self.own_reference, self.reference.surface)

    @cached_property
    def _own_inverse(self) -> InverseMap:
        return InverseMap(self._own_placement, self.reference.surface)

    def _verdict(self, answer: Answer, name: str) -> Verdict | None:
        """Refuse labels that no mild deformation of the reference explains."""
        if self.model.takes_any_triangulation or self.model.training.parts:
            least, cause = LEAST_AGREEMENT, "It may be another kind of shape than the model knows"
        elif self._answerer.is_native(answer.proxy):
            return None
        else:
            least = _LEAST_AGREEMENT_IF_BOUND
            cause = "The model knows only the triangulation that it was trained on; --arch diffusion takes any"
        quality = answer.fit().quality
        verdict = Verdict(
            name, self.model.name, quality.grade, quality, share=answer.proxy.area, scale=answer.proxy.scale
        )
        takes_it_for_whole = not (self.model.training.parts or quality.covers_whole)
        if is_unlearnt := takes_it_for_whole and is_cut_from(answer.surface, self.reference.surface):
            cause = "It has a wide opening, so it seems to be a part, and the model was trained without --parts"
        if quality.agreement < least or quality.likeness < LEAST_LIKENESS:
            raise MatchRejected(f"{name}: {self.model.name} cannot label it: {verdict.figures}. {cause}")
        if is_unlearnt:
            warn(f"{name}: {self.model.name} may stretch it over the whole reference. {cause}")
            return replace(verdict, grade="doubtful")
        return verdict

    def _refine(self, answer: Answer, refinement: str) -> TemplateMap:
        reference, fitted = self.reference.surface, None
        if refinement == "fit":
            points, fitted = answer.fit().points, answer.fit().vertices
        elif refinement != "none":
            labels = self._filter.refine(Geodesics(answer.proxy), answer.soft, refinement)
            points = FacePoints.at_vertices(reference.faces, labels)
        elif self.model.takes_any_triangulation:
            points = answer.points()
        else:
            points = FacePoints.at_vertices(reference.faces, answer.soft.labels[:, 0])
        placed = TemplateMap(answer.proxy, points, support(answer.soft, reference, points), fitted)
        return with_small_components_settled(lift(placed, answer.surface, reference), reference)
