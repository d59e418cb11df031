"""Matching two meshes: the methods are asked in turn, and the first map that is accepted is taken."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from meshcorr.core.errors import MatchRejected, MeshcorrError, TargetRejected, listed, warn
from meshcorr.core.landmarks import PinPairs
from meshcorr.core.maps import Pins
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.core.progress import Progress
from meshcorr.core.settings import AUTOMATIC_MODELS
from meshcorr.core.threads import side_by_side
from meshcorr.core.verdict import Report, once_each
from meshcorr.formats.landmarks.pin_files import pins_for
from meshcorr.matching.acceptance import Rejection
from meshcorr.matching.correspondence import Correspondence
from meshcorr.matching.fit.copies import copied_vertices, copy_map
from meshcorr.matching.methods import Method, TargetMap
from meshcorr.matching.methods.model import ModelMethod
from meshcorr.matching.methods.spectral import SpectralMethod
from meshcorr.matching.options import MatchOptions
from meshcorr.matching.prepared import PreparedMesh, unknown_names
from meshcorr.refine.lifting import placed_on_proxy

_CLEARLY_BETTER = 0.85
_MISSED_PIN = 0.05  # square roots of the area


class Matcher:
    """Matches any number of pairs under one set of options. Unless it `refuses`, a model's map is never judged."""

    def __init__(self, options: MatchOptions, *, refuses: bool = True) -> None:
        self.options, self._refuses = options, refuses

    @cached_property
    def methods(self) -> list[Method]:
        """In the order in which they are asked."""
        options = self.options
        models = [] if options.method == "spectral" else AUTOMATIC_MODELS if options.model is None else [options.model]
        methods: list[Method] = [ModelMethod(one, options.refinement, options.device, self._refuses) for one in models]
        if not options.needs_model:
            methods.append(SpectralMethod(is_asked_for=options.method == "spectral", tried=AUTOMATIC_MODELS))
        return methods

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
        for method in self.methods:
            if (rejection := method.prepare(target.without(self.options.ignore))) is None:
                return method
            reason = rejection.reason
        raise TargetRejected(reason)

    def match(self, source: PreparedMesh, target: PreparedMesh, pins: PinPairs | None = None) -> Correspondence:
        """Raises `MatchRejected` with the last method's reason if none has a map."""
        scale, mirror = self.options.scale, self.options.mirror
        if scale and source.mesh.scale != scale:
            source = PreparedMesh(replace(source.mesh, scale=scale))
        source, target = (mesh.without(self.options.ignore) for mesh in (source, target))
        if pins is None and mirror != "yes" and source.mesh.fingerprint == target.mesh.fingerprint:
            onto = self.prepare(target).as_target(target)
            return Correspondence(target, onto.forward, target, onto)
        accepted: list[tuple[tuple[int, int, float], Correspondence]] = []
        for is_mirrored in {"no": [False], "yes": [True], "auto": [False, True]}[mirror]:
            side = source.mirrored if is_mirrored else source
            if copy := self._as_copy(side, target, pins, is_mirrored):
                return copy
            for rank, method in enumerate(self.methods):
                # Much of the work on a mesh runs on one core, so the two are done beside each other.
                rejection, *_ = side_by_side(method.prepare, [target] if pins else [target, side])
                if rejection:
                    continue
                onto = method.as_target(target)
                proposal = method.propose(side, target, _on_reference(pins, side, target, onto) if pins else None)
                if isinstance(proposal, Rejection):
                    rejection = proposal
                    continue
                found = Correspondence(side, proposal, target, onto, is_mirrored, pins)
                found = replace(found, missed_pins=_missed_pins(found))
                distortion = found.distortion / (_CLEARLY_BETTER if is_mirrored else 1) if mirror == "auto" else 0
                accepted.append(((len(found.missed_pins), rank, distortion), found))
                break
        if not accepted:
            self.prepare(target)
            assert rejection
            raise MatchRejected(rejection.reason)
        best = min(accepted, key=lambda ranked: ranked[0])[1]
        if best.missed_pins:
            missed = listed(best.missed_pins)
            warn(f"{source.mesh.name}: the map misses landmark {missed}; check each, and whether --mirror is needed")
        return best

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


def _on_reference(pins: PinPairs, source: PreparedMesh, target: PreparedMesh, onto: TargetMap) -> Pins:
    points = onto.forward.points.at(target.surface.from_file[pins.vertices[:, 1]])
    if len(lost := np.flatnonzero(points.faces == UNMATCHED)):
        raise MeshcorrError(
            f"{target.mesh.name}: landmark {pins.names[lost[0]]} is on a small component that was taken for debris; "
            "move it onto the shape, or leave it out"
        )
    return Pins(source.surface.from_file[pins.vertices[:, 0]], points)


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
