"""Matching two meshes: the methods are asked in turn, and the first map that is accepted is taken."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from operator import methodcaller

import numpy as np

from meshcorr.core.errors import MatchRejected, MeshcorrError, TargetRejected, listed, warn
from meshcorr.core.landmarks import PinPairs
from meshcorr.core.mesh import Mesh
from meshcorr.core.progress import Progress
from meshcorr.core.settings import AUTOMATIC_MODELS, SHIPPED_MODEL
from meshcorr.core.threads import side_by_side
from meshcorr.core.verdict import Report, once_each
from meshcorr.formats.landmarks.pin_files import pins_for
from meshcorr.geometry.extent import WIDE_OPENING, widest_opening
from meshcorr.matching.acceptance import Rejection, is_likely, is_unrivalled, sureness
from meshcorr.matching.correspondence import Correspondence
from meshcorr.matching.fit.copies import copied_vertices, copy_map
from meshcorr.matching.methods import Method, TargetMap
from meshcorr.matching.methods.model import ModelMethod
from meshcorr.matching.methods.spectral import SpectralMethod
from meshcorr.matching.methods.views import at_guessed_scale, first_spectrum, unlikeness
from meshcorr.matching.options import MatchOptions
from meshcorr.matching.prepared import PreparedMesh, unknown_names
from meshcorr.matching.scenery import check_one_shape, expects_scenery, staged, without_scenery
from meshcorr.refine.lifting import placed_on_proxy

_CLEARLY_BETTER = 0.85
_MISSED_PIN = 0.05  # square roots of the area


class Matcher:
    """Matches any number of pairs under one set of options. Unless it `refuses`, a model's map is never judged."""

    def __init__(self, options: MatchOptions, *, refuses: bool = True) -> None:
        self.options, self._refuses = options, refuses

    @cached_property
    def _models(self) -> list[ModelMethod]:
        options = self.options
        if options.method == "spectral":
            return []
        models = [options.model or SHIPPED_MODEL] if options.needs_model else AUTOMATIC_MODELS
        return [ModelMethod(model, options.refinement, options.device, self._refuses) for model in models]

    def _in_turn(self, meshes: list[PreparedMesh]) -> Iterator[Method]:
        """The methods that are worth asking about the target and any source, the likeliest first."""
        yield from self._likely_models(meshes) if len(self._models) > 1 else self._models
        if not self.options.needs_model:
            yield SpectralMethod(is_asked_for=self.options.method == "spectral")

    def _likely_models(self, meshes: list[PreparedMesh]) -> Iterator[ModelMethod]:
        """The spectrum only says whom to ask first. What counts is how sure a model is of its labels."""
        signatures = side_by_side(lambda mesh: first_spectrum(mesh).signature, meshes)
        first, *others = sorted(self._models, key=lambda method: unlikeness(method.model.priors, signatures))
        are_parts = [not at_guessed_scale(mesh).is_whole for mesh in meshes]
        trusts: dict[ModelMethod, list[float]] = {method: [] for method in others}
        trusts[first] = side_by_side(first.trust, meshes)
        if is_unrivalled(first.model, trusts[first], are_parts):
            yield first
            del trusts[first]
        for mesh in meshes:  # a model that does not know the target is spared the source
            others = [method for method in others if is_likely(method.model, trusts[method], are_parts)]
            for method, trust in zip(others, side_by_side(methodcaller("trust", mesh), others), strict=True):
                trusts[method].append(trust)
        # A part's first labels say little, as it may be inside out or far smaller than it seems.
        has_part = any(widest_opening(mesh.surface) > WIDE_OPENING for mesh in meshes)
        asked = [method for method in self._models if method in trusts]  # the list's order breaks ties
        for method in sorted(asked, key=lambda method: -sureness(method.model, trusts[method], are_parts)):
            may_know_part = has_part and method.model.priors.small_parts and all(trusts[method])
            if may_know_part or is_likely(method.model, trusts[method], are_parts):
                yield method

    def match_meshes(
        self, mesh: Mesh, target: Mesh, progress: Progress, report: Report, carries_back: bool = True
    ) -> Correspondence:
        """One pair, with the pins that the options name."""
        if doubt := unknown_names(self.options.ignore, mesh, target):
            raise MeshcorrError(doubt)
        progress("Matching", 0, "")
        pins = pins_for(self.options.landmarks, mesh, target, carries_back)
        found = self.match(PreparedMesh(mesh), PreparedMesh(target), pins)
        found.tell(once_each(report))
        progress("Matching", 1, "")
        return found

    def prepare(self, target: PreparedMesh) -> Method:
        """The first method that takes `target`, having done its work on it."""
        for method in self._in_turn([target := self._shape_in(target)]):
            if (rejection := method.prepare(target)) is None:
                return method
            reason = rejection.reason
        raise TargetRejected(reason)

    def match(self, source: PreparedMesh, target: PreparedMesh, pins: PinPairs | None = None) -> Correspondence:
        """Raises `MatchRejected` with the last method's reason if none has a map."""
        scale, mirror = self.options.scale, self.options.mirror
        if scale and source.mesh.scale != scale:
            source = PreparedMesh(replace(source.mesh, scale=scale))
        source, target = (mesh.without(self.options.ignore) for mesh in (source, target))
        if not self._keeps_scenery:
            source, target = staged(source, target, pins, lambda one: isinstance(self.prepare(one), ModelMethod))
        self._check_one_shape(source, target)
        if pins is None and mirror != "yes" and source.mesh.fingerprint == target.mesh.fingerprint:
            onto = self.prepare(target).as_target(target)
            return Correspondence(target, onto.forward, target, onto)
        accepted: list[tuple[tuple[int, int, float], Correspondence]] = []
        for is_mirrored in {"no": [False], "yes": [True], "auto": [False, True]}[mirror]:
            side = source.mirrored if is_mirrored else source
            if copy := self._as_copy(side, target, pins, is_mirrored):
                return copy
            for method in self._in_turn([target, side]):
                # Much of the work on a mesh runs on one core, so the two are done beside each other.
                rejection, *_ = side_by_side(method.prepare, [target] if pins else [target, side])
                found = rejection or method.propose(side, target, pins)
                if isinstance(found, Rejection):
                    rejection = found
                    continue
                found = replace(found, is_mirrored=found.is_mirrored != is_mirrored, pins=pins)
                found = replace(found, missed_pins=_missed_pins(found))
                distortion = found.distortion / (_CLEARLY_BETTER if is_mirrored else 1) if mirror == "auto" else 0
                accepted.append(((len(found.missed_pins), isinstance(method, SpectralMethod), distortion), found))
                break
        if not accepted:
            self._check_one_shape(source, target, rejection.reason if rejection else "")
            self.prepare(target)
            assert rejection
            raise MatchRejected(rejection.reason)
        best = min(accepted, key=lambda ranked: ranked[0])[1]
        if best.missed_pins:
            missed = listed(best.missed_pins)
            warn(f"{source.mesh.name}: the map misses landmark {missed}; check each, and whether --mirror is needed")
        return best

    @cached_property
    def _keeps_scenery(self) -> bool:
        return self.options.keep_scenery or expects_scenery(self.options.model)

    def _shape_in(self, mesh: PreparedMesh) -> PreparedMesh:
        mesh = mesh.without(self.options.ignore)
        return mesh if self._keeps_scenery else without_scenery(mesh)

    def _check_one_shape(self, source: PreparedMesh, target: PreparedMesh, reason: str = "") -> None:
        if self._refuses and not self.options.keep_scenery:
            check_one_shape(source, target, reason)

    def _as_copy(
        self, source: PreparedMesh, target: PreparedMesh, pins: PinPairs | None, is_mirrored: bool
    ) -> Correspondence | None:
        original = target.surface
        if not self.options.allows_fit or (vertices := copied_vertices(source.surface, original)) is None:
            return None
        forward = copy_map(source.surface, original, vertices, source.mesh.name)
        onto = TargetMap(placed_on_proxy(original, original), original)
        found = Correspondence(source, forward, target, onto, is_mirrored, pins, is_copy=True)
        return None if _missed_pins(found) else found  # they may ask for another of a symmetric shape's maps


def _missed_pins(found: Correspondence) -> tuple[str, ...]:
    if (pins := found.pins) is None:
        return ()
    reference = found.onto.reference
    own, other = (
        laid.points.at(laid.surface.from_file[vertices]).interpolate(reference.faces, reference.vertices)
        for laid, vertices in zip((found.forward, found.onto.forward), pins.vertices.T, strict=True)
    )
    is_missed = np.linalg.norm(own - other, axis=1) > _MISSED_PIN * reference.coarseness
    return tuple(pins.names[row] for row in np.flatnonzero(is_missed))
