"""Whether a coarse map is good, doubtful, or not to be given out at all. No other file decides that."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from meshcorr.core.errors import warn
from meshcorr.core.model import Model
from meshcorr.core.surface import Surface
from meshcorr.core.verdict import FitQuality, Grade, Verdict
from meshcorr.geometry.extent import is_cut_from
from meshcorr.matching.prepared import PreparedMesh


class Rejection(NamedTuple):
    """A method's answer when any map that it gave would be wrong."""

    reason: str
    """A whole message, with the mesh's name and the remedy."""


class _Least(NamedTuple):
    agreement: float
    likeness: float

    def is_met(self, quality: FitQuality) -> bool:
        return quality.agreement >= self.agreement and quality.likeness >= self.likeness


GOOD = _Least(0.9, 0.78)
BY_MODEL = _Least(0.6, 0.6)
AS_SMALL_PART = _Least(0.8, 0.95)  # both come easily to what is taken to be small
AS_TEACHER = _Least(0, 0.7)  # of a match that self-labelling may learn from
_SURE_TRUST = 0.9  # a mean probability of labels that no model gives to another kind of shape
_LIKELY_TRUST, _LIKELY_PART = 0.65, 0.6
_IF_SURE = _Least(0.3, 0)  # no fit follows shoulders or long hair, whose labels are right all the same
_BY_BOUND_MODEL = _Least(0.85, 0.6)  # its own triangulation with a hole in it passes
_SPECTRAL = _Least(0, 0.5)
_WHOLE = _Least(0, 0.9)  # so much of the reference fits that an opening is a hole, and not a missing part


def grade(quality: FitQuality) -> Grade:
    return "good" if GOOD.is_met(quality) else "doubtful"


def judged_quality(quality: FitQuality, model: Model) -> FitQuality:
    """Right labels stretch the reference wherever the proportions are unusual, so that counts only where none are."""
    return quality if model.priors.keeps_proportions else quality._replace(likeness=1.0)


def is_likely(model: Model, trusts: Sequence[float], are_parts: Sequence[bool]) -> bool:
    """Whether `auto` should spend a fit on the meshes so far, whose labels have these mean probabilities."""
    least = model.priors.least_trust or _LIKELY_TRUST
    # A part's labels are less sure. If the model knows the whole that it is matched to, that makes up for it.
    of_part = least if all(are_parts) else min(least, _LIKELY_PART)
    return all(trust >= (of_part if is_part else least) for trust, is_part in zip(trusts, are_parts, strict=False))


def sureness(model: Model, trusts: Sequence[float], are_parts: Sequence[bool]) -> float:
    """Up to 1, to rank the likely models by."""
    return min(1, min(trusts) / max(_SURE_TRUST, 0 if any(are_parts) else model.priors.rivalled_below))


def is_unrivalled(model: Model, trusts: Sequence[float], are_parts: Sequence[bool]) -> bool:
    """Whether `auto` need ask no other model. One that is sure of either mesh has told what kind of shape both are."""
    if model.priors.rivalled_below and not any(are_parts):
        return sureness(model, trusts, are_parts) == 1
    return max(trusts) >= _SURE_TRUST and is_likely(model, trusts, are_parts)


def judge_labels(
    verdict: Verdict, model: Model, trust: float, surface: Surface, reference: Surface
) -> Verdict | Rejection:
    """Reject labels that no mild deformation of the model's reference explains. `trust` is their mean probability."""
    if model.takes_any_triangulation or model.training.parts:
        least, cause = BY_MODEL, "It may be another kind of shape than the model knows"
        if trust >= _SURE_TRUST and not model.priors.keeps_proportions:
            least = _IF_SURE
    else:
        least = _BY_BOUND_MODEL
        cause = "The model knows only the triangulation that it was trained on; --arch diffusion takes any"
    if is_stretched := not model.training.parts and _is_stretched_part(verdict, surface, reference):
        cause = "It has a wide opening, so it seems to be a part, and the model was trained without --parts"
    if not least.is_met(judged_quality(verdict.quality, model)):
        return Rejection(f"{verdict.mesh}: {model.name} cannot label it: {verdict.figures}. {cause}")
    if is_stretched:
        return _doubted(verdict, f"{verdict.mesh}: {model.name} may stretch it over the whole reference. {cause}")
    return verdict


def judge_spectral(
    verdict: Verdict, source: PreparedMesh, target: PreparedMesh, is_asked_for: bool
) -> Verdict | Rejection:
    """Reject a map that is likely to be wrong, or if it `is_asked_for`, doubt it."""
    for part, whole in ((source, target), (target, source)):
        if _is_stretched_part(verdict, part.surface, whole.surface):
            cause = (
                f"{part.mesh.name}: has a wide opening that {whole.mesh.name} has not, so it seems to be a part, and "
                "the spectral route needs whole shapes"
            )
            if is_asked_for:
                return _doubted(verdict, f"{cause}; check the map")
            return Rejection(
                f"{cause}. No shipped model explains both; for a person, try --scale. For other shapes give a --model "
                "trained with --parts, or --method spectral to take the map as it is"
            )
    if is_asked_for or _SPECTRAL.is_met(verdict.quality):
        return verdict
    return Rejection(
        f"{source.mesh.name}: is too unlike {target.mesh.name} to be matched: {verdict.figures}. "
        "Give --landmarks to steer the match, or --method spectral to take it as it is"
    )


def _is_stretched_part(verdict: Verdict, surface: Surface, whole: Surface) -> bool:
    """A method that knows only whole shapes stretches a part over the whole, which can look like a fair fit."""
    return not _WHOLE.is_met(verdict.quality) and is_cut_from(surface, whole)


def _doubted(verdict: Verdict, why: str) -> Verdict:
    warn(why)
    return replace(verdict, grade="doubtful")
