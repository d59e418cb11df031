"""Choosing the route between two meshes, and taking it."""

from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from meshcorr.core.arrays import Ints
from meshcorr.core.errors import MatchRejected, MeshcorrError, warn
from meshcorr.core.maps import Pins, TemplateMap
from meshcorr.core.model import Model
from meshcorr.core.points import UNMATCHED
from meshcorr.core.settings import METHODS, MIRRORS, REFINEMENTS, SHIPPED_MODEL
from meshcorr.core.threads import side_by_side
from meshcorr.core.verdict import Report, unreported
from meshcorr.formats.inputs import PathLike, as_model, check_choice
from meshcorr.geometry.extent import is_cut_from
from meshcorr.matching.correspondence import Correspondence, PreparedMesh, TargetMap
from meshcorr.matching.methods.model import Labeling
from meshcorr.matching.methods.spectral import map_spectrally

_CLEARLY_BETTER = 0.85
_LEAST_LIKENESS = 0.5
_MISSED_PIN = 0.05  # square roots of the area


class Matcher:
    def __init__(
        self,
        model: Model | PathLike | None = None,
        method: str = "auto",
        refine: str = "auto",
        mirror: str = "no",
        device: str = "auto",
        report: Report = unreported,
        scale: float | None = None,
    ) -> None:
        """`scale` is that of each source, as in `Mesh.scale`."""
        if scale is not None and not 0 < scale < np.inf:
            raise MeshcorrError(f"--scale must be above 0, not {scale}")
        check_choice("--method", method, METHODS)
        check_choice("refinement", refine, REFINEMENTS)
        check_choice("--mirror", mirror, MIRRORS)
        needs_model = model is not None or refine not in ("auto", "fit") or scale is not None
        if method == "spectral" and needs_model:
            raise MeshcorrError("--method spectral takes whole shapes and no model; drop --model, --refine and --scale")
        # What only a model can honour is never dropped for another route.
        self._method = "model" if needs_model else method
        self._refine, self._mirror, self._report, self._scale = refine, mirror, report, scale
        self._model, self._device = SHIPPED_MODEL if model is None else model, device

    @cached_property
    def labeling(self) -> Labeling:
        if self._model == SHIPPED_MODEL:
            return _kept_labeling(SHIPPED_MODEL, self._device)
        return _labeling(self._model, self._device)

    def prepare(self, target: PreparedMesh, source: PreparedMesh | None = None) -> None:
        """Do the work on a target, and refuse one that rules out every match.

        Much of that work runs on one core, so the same work on a `source` is done beside it.
        """
        if target.is_prepared:
            return
        both = [target] if source is None else [target, source]
        if self._method != "spectral":
            side_by_side(partial(self._label, self.labeling), both)
            if isinstance(target.by_model, TargetMap) and target.by_model.placement.verdict:
                self._report(target.by_model.placement.verdict)
        if self._method == "model":
            self._by_model(target)
        elif not isinstance(target.by_model, TargetMap):
            side_by_side(lambda specimen: specimen.pairwise, both)
        target.is_prepared = True

    def match(self, source: PreparedMesh, target: PreparedMesh, landmarks: Ints | None = None) -> Correspondence:
        """`landmarks` are (P, 2) vertices of the source's and the target's files that correspond."""
        if self._scale and source.mesh.scale != self._scale:
            source = PreparedMesh(replace(source.mesh, scale=self._scale))
        is_plain = landmarks is None and self._mirror != "yes"
        is_same = source.mesh.fingerprint == target.mesh.fingerprint
        self.prepare(target, source if is_plain and not is_same else None)
        if is_same and is_plain:
            anchor = target.by_model if isinstance(target.by_model, TargetMap) else target.by_itself
            return Correspondence(target, anchor.placement, target, anchor)
        found: list[Correspondence] = []
        for is_mirrored in {"no": [False], "yes": [True], "auto": [False, True]}[self._mirror]:
            try:
                one = self._routed(source.mirrored if is_mirrored else source, target, landmarks)
                found.append(replace(one, is_mirrored=is_mirrored, missed_pins=_missed_pins(one, landmarks)))
            except MatchRejected as error:
                refusal = error
        if not found:
            raise refusal
        best = found[0] if len(found) == 1 else min(found, key=_preference)
        if best.missed_pins:
            numbers = ", ".join(str(row + 1) for row in best.missed_pins)
            warn(f"{source.mesh.name}: the map misses landmark {numbers}; check each, and whether --mirror is needed")
        if best.verdict:
            self._report(best.verdict)
        return best

    def _routed(self, source: PreparedMesh, target: PreparedMesh, landmarks: Ints | None) -> Correspondence:
        def pins(anchor: TargetMap) -> Pins | None:
            if landmarks is None:
                return None
            on_reference = anchor.placement.points.at(target.surface.from_file[landmarks[:, 1]])
            if len(lost := np.flatnonzero(on_reference.faces == UNMATCHED)):
                raise MeshcorrError(
                    f"{target.mesh.name}: landmark {lost[0] + 1} is on a small component that was taken for debris; "
                    "move it onto the shape, or leave it out"
                )
            return Pins(source.surface.from_file[landmarks[:, 0]], on_reference)

        if self._method != "spectral":
            try:
                anchor = self._by_model(target)
                if landmarks is None:
                    return Correspondence(source, self._by_model(source).placement, target, anchor)
                placement = self.labeling.place(source.mesh, self._refine, source.surface, pins(anchor))
                return Correspondence(source, placement, target, anchor)
            except MatchRejected:
                if self._method == "model":
                    raise
        placement = map_spectrally(source.pairwise, target.pairwise, pins(target.by_itself), source.mesh.name)
        is_asked_for = self._method == "spectral" or landmarks is not None
        return Correspondence(source, _checked(placement, source, target, is_asked_for), target, target.by_itself)

    def _by_model(self, specimen: PreparedMesh) -> TargetMap:
        found = self._label(self.labeling, specimen)
        if isinstance(found, MatchRejected):
            raise MatchRejected(*found.args)
        return found

    def _label(self, labeling: Labeling, specimen: PreparedMesh) -> TargetMap | MatchRejected:
        if specimen.by_model is None:
            try:
                placement = labeling.place(specimen.mesh, self._refine, specimen.surface)
                specimen.by_model = TargetMap(placement, labeling.reference.surface)
            except MatchRejected as error:
                specimen.by_model = error.with_traceback(None)
        return specimen.by_model


def _checked(placement: TemplateMap, source: PreparedMesh, target: PreparedMesh, is_asked_for: bool) -> TemplateMap:
    """Refuses a placement by the spectral route that is likely to be wrong, or if it `is_asked_for`, doubts it."""
    if (verdict := placement.verdict) is None:
        return placement
    # The route stretches a part over the whole, which can look like a fair fit.
    for part, whole in () if verdict.quality.covers_whole else ((source, target), (target, source)):
        if is_cut_from(part.surface, whole.surface):
            cause = (
                f"{part.mesh.name}: has a wide opening that {whole.mesh.name} has not, so it seems to be a part, and "
                "the spectral route needs whole shapes"
            )
            if is_asked_for:
                warn(f"{cause}; check the map")
                return replace(placement, verdict=replace(verdict, grade="doubtful"))
            raise MatchRejected(
                f"{cause}. {SHIPPED_MODEL} does not explain both: for a person, cut away any floor or wall, or give "
                "--scale. For other shapes give a --model trained with --parts, or --method spectral to take the map "
                "as it is"
            )
    if verdict.quality.likeness < _LEAST_LIKENESS and not is_asked_for:
        raise MatchRejected(
            f"{source.mesh.name}: is too unlike {target.mesh.name} to be matched: {verdict.figures}. "
            "Give --landmarks to steer the match, or --method spectral to take it as it is"
        )
    return placement


def _missed_pins(found: Correspondence, landmarks: Ints | None) -> tuple[int, ...]:
    if landmarks is None:
        return ()
    reference = found.anchor.reference
    own, other = (
        placement.points.at(placement.surface.from_file[pins]).interpolate(reference.faces, reference.vertices)
        for placement, pins in zip((found.placement, found.anchor.placement), landmarks.T, strict=True)
    )
    return tuple(np.flatnonzero(np.linalg.norm(own - other, axis=1) > _MISSED_PIN * reference.coarseness).tolist())


def _preference(found: Correspondence) -> tuple[int, bool, float]:
    """Lowest for the better of a mesh and its mirror image."""
    is_spectral = found.verdict is not None and found.verdict.method == "spectral"
    return len(found.missed_pins), is_spectral, found.distortion / (_CLEARLY_BETTER if found.is_mirrored else 1)


def _labeling(model: Model | PathLike, device: str) -> Labeling:
    return Labeling(as_model(model), device)


_kept_labeling = cache(_labeling)
