"""Choosing the route between two meshes, and taking it."""

from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError, Unexplained
from meshcorr.core.maps import Pins, Placement, PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.points import FacePoints
from meshcorr.core.settings import METHODS, MIRRORS, REFINEMENTS, SHIPPED_MODEL
from meshcorr.core.surface import Surface, area_vectors
from meshcorr.core.threads import side_by_side
from meshcorr.core.verdict import Report, Verdict, unreported
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.deformation import distortion
from meshcorr.refine.composition import InversePlacement, laid_on
from meshcorr.workflows.inputs import PathLike, as_model, check_choice
from meshcorr.workflows.pairwise import PairwiseShape, place_pairwise

if TYPE_CHECKING:  # it loads torch, which the spectral route does without
    from meshcorr.workflows.labeling import Labeling

_MIRROR = np.array([-1.0, 1, 1])
_CLEARLY_BETTER = 0.85
_LEAST_LIKENESS = 0.5
_SNAPPED_WITHIN = 0.015  # square roots of the area


class Anchor:
    """A target's place on the reference that maps to it go through."""

    def __init__(self, placement: Placement, reference: Surface) -> None:
        self.placement, self.reference = placement, reference

    @cached_property
    def inverse(self) -> InversePlacement:
        return InversePlacement(self.placement, self.reference)

    @cached_property
    def laid_on(self) -> Floats:
        return laid_on(self.placement, self.reference)


class Specimen:
    """A mesh, and what has been worked out about it, so that none of that is done twice."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh, self.surface = mesh, clean(mesh)
        self.by_model: Anchor | Unexplained | None = None
        self._pairwise: PairwiseShape | None = None
        self.is_prepared = False
        """As a target."""

    @property
    def pairwise(self) -> PairwiseShape:
        # Not a cached_property, whose one lock in Python 3.11 would make two specimens take turns.
        self._pairwise = self._pairwise or PairwiseShape(self.surface)
        return self._pairwise

    @cached_property
    def by_itself(self) -> Anchor:
        return Anchor(self.pairwise.own_placement(), self.pairwise.proxy)

    @cached_property
    def mirrored(self) -> "Specimen":
        return Specimen(replace(self.mesh, vertices=self.mesh.vertices * _MIRROR, faces=self.mesh.faces[:, ::-1]))


@dataclass(frozen=True, eq=False)
class Correspondence:
    source: Specimen
    """The mirror image of the mesh that was asked about, if `is_mirrored`; its vertex numbers are the same."""
    placement: Placement
    target: Specimen
    anchor: Anchor
    is_mirrored: bool = False

    @property
    def verdict(self) -> Verdict | None:
        return self.placement.verdict and replace(self.placement.verdict, mirrored=self.is_mirrored)

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        return tuple(filter(None, (self.verdict, self.anchor.placement.verdict)))

    @cached_property
    def distortion(self) -> float:
        """Between the two meshes themselves, whatever reference the map goes through."""
        return distortion(self.anchor.laid_on, self._laid_on, self.anchor.reference.faces)

    def point_map(self, source: Mesh) -> PointMap:
        target, surface = self.target.mesh, self.target.surface
        if self.source is self.target:
            points = FacePoints.at_vertices(surface.faces, np.arange(len(surface.vertices)))
            confidence = np.ones(len(surface.vertices))
        else:
            points, confidence = self.anchor.inverse.compose(self.placement)
        point_map = PointMap.from_points(points, confidence, source, self.source.surface, target, surface)
        return replace(point_map, verdicts=self.verdicts)

    def registered(self) -> Mesh:
        """The target's triangulation laid on the source, in the frame of the source's file."""
        surface, template = self.source.surface, self.target.mesh
        if self.source is self.target:
            return Mesh(template.vertices, template.faces, template.name, template.corner_uvs)
        positions = self.anchor.placement.points.interpolate(self.anchor.reference.faces, self._laid_on)
        normals = self.target.surface.sum_at_vertices(area_vectors(positions, self.target.surface.faces))
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
        points, gaps = ClosestPoints(surface.vertices, surface.faces).find(positions, normals, _SNAPPED_WITHIN)
        on_surface = points.interpolate(surface.faces, surface.vertices)
        positions = np.where(gaps[:, None] < _SNAPPED_WITHIN, on_surface, positions)[self.target.surface.from_file]
        vertices = (surface.center + surface.scale * positions) * (_MIRROR if self.is_mirrored else 1)
        return Mesh(vertices, template.faces, self.source.mesh.name, template.corner_uvs)

    @cached_property
    def _laid_on(self) -> Floats:
        return laid_on(self.placement, self.anchor.reference)


class Matcher:
    def __init__(
        self,
        model: Model | PathLike | None = None,
        method: str = "auto",
        refine: str = "auto",
        mirror: str = "no",
        device: str = "auto",
        report: Report = unreported,
    ) -> None:
        check_choice("--method", method, METHODS)
        check_choice("refinement", refine, REFINEMENTS)
        check_choice("--mirror", mirror, MIRRORS)
        if method == "spectral" and (model is not None or refine not in ("auto", "fit")):
            raise MeshcorrError("--method spectral uses no model and always ends on a fit; drop --model and --refine")
        # What only a model can honour is never dropped for another route.
        self._method = "model" if model is not None or refine not in ("auto", "fit") else method
        self._refine, self._mirror, self._report = refine, mirror, report
        self._model, self._device = SHIPPED_MODEL if model is None else model, device

    @cached_property
    def labeling(self) -> "Labeling":
        if self._model == SHIPPED_MODEL:
            return _kept_labeling(SHIPPED_MODEL, self._device)
        return _labeling(self._model, self._device)

    def prepare(self, target: Specimen, source: Specimen | None = None) -> None:
        """Do the work on a target, and refuse one that rules out every match.

        Much of that work runs on one core, so the same work on a `source` is done beside it.
        """
        if target.is_prepared:
            return
        both = [target] if source is None else [target, source]
        if self._method != "spectral":
            side_by_side(partial(self._label, self.labeling), both)
            if isinstance(target.by_model, Anchor) and target.by_model.placement.verdict:
                self._report(target.by_model.placement.verdict)
        if self._method == "model":
            self._by_model(target)
        elif not isinstance(target.by_model, Anchor):
            side_by_side(lambda specimen: specimen.pairwise, both)
        target.is_prepared = True

    def match(self, source: Specimen, target: Specimen, landmarks: Ints | None = None) -> Correspondence:
        """`landmarks` are (P, 2) vertices of the source's and the target's files that correspond."""
        is_plain = landmarks is None and self._mirror != "yes"
        is_same = source.mesh.fingerprint == target.mesh.fingerprint
        self.prepare(target, source if is_plain and not is_same else None)
        if is_same and is_plain:
            anchor = target.by_model if isinstance(target.by_model, Anchor) else target.by_itself
            return Correspondence(target, anchor.placement, target, anchor)
        found: list[Correspondence] = []
        for is_mirrored in {"no": [False], "yes": [True], "auto": [False, True]}[self._mirror]:
            try:
                one = self._routed(source.mirrored if is_mirrored else source, target, landmarks)
                found.append(replace(one, is_mirrored=is_mirrored))
            except Unexplained as error:
                refusal = error
        if not found:
            raise refusal
        best = (
            found[-1] if len(found) == 2 and found[1].distortion < _CLEARLY_BETTER * found[0].distortion else found[0]
        )
        if best.verdict:
            self._report(best.verdict)
        return best

    def _routed(self, source: Specimen, target: Specimen, landmarks: Ints | None) -> Correspondence:
        def pins(anchor: Anchor) -> Pins | None:
            if landmarks is None:
                return None
            on_reference = anchor.placement.points.at(target.surface.from_file[landmarks[:, 1]])
            return Pins(source.surface.from_file[landmarks[:, 0]], on_reference)

        if self._method != "spectral":
            try:
                anchor = self._by_model(target)
                if landmarks is None:
                    return Correspondence(source, self._by_model(source).placement, target, anchor)
                placement = self.labeling.place(source.mesh, self._refine, source.surface, pins(anchor))
                return Correspondence(source, placement, target, anchor)
            except Unexplained:
                if self._method == "model":
                    raise
        placement = place_pairwise(source.pairwise, target.pairwise, pins(target.by_itself), source.mesh.name)
        verdict, is_asked_for = placement.verdict, self._method == "spectral" or landmarks is not None
        if verdict and verdict.quality.likeness < _LEAST_LIKENESS and not is_asked_for:
            raise Unexplained(
                f"{source.mesh.name}: is too unlike {target.mesh.name} to be matched: {verdict.figures}. "
                "Give --landmarks to steer the match, or --method spectral to take it as it is"
            )
        return Correspondence(source, placement, target, target.by_itself)

    def _by_model(self, specimen: Specimen) -> Anchor:
        found = self._label(self.labeling, specimen)
        if isinstance(found, Unexplained):
            raise Unexplained(*found.args)
        return found

    def _label(self, labeling: "Labeling", specimen: Specimen) -> Anchor | Unexplained:
        if specimen.by_model is None:
            try:
                placement = labeling.place(specimen.mesh, self._refine, specimen.surface)
                specimen.by_model = Anchor(placement, labeling.reference.surface)
            except Unexplained as error:
                specimen.by_model = error.with_traceback(None)
        return specimen.by_model


def _labeling(model: Model | PathLike, device: str) -> "Labeling":
    from meshcorr.workflows.labeling import Labeling

    return Labeling(as_model(model), device)


_kept_labeling = cache(_labeling)
