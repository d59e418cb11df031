"""The ways to a coarse map. Each lays both meshes on one reference, or says why it cannot."""

from functools import cached_property
from typing import Protocol

from meshcorr.core.arrays import Floats
from meshcorr.core.maps import Pins, TemplateMap
from meshcorr.core.surface import Surface
from meshcorr.matching.acceptance import Rejection
from meshcorr.matching.prepared import PreparedMesh
from meshcorr.refine.composition import InverseMap, laid_on


class TargetMap:
    """A target's place on the reference that maps to it go through, and the way back from there."""

    def __init__(self, forward: TemplateMap, reference: Surface, is_jointed: bool = False) -> None:
        self.forward, self.reference, self.is_jointed = forward, reference, is_jointed

    @cached_property
    def inverse(self) -> InverseMap:
        return InverseMap(self.forward, self.reference)

    @cached_property
    def laid_on(self) -> Floats:
        """(L, 3) the reference's vertices on the target."""
        return laid_on(self.forward, self.reference)


class Method(Protocol):
    """One way to a coarse map. It keeps its work on each mesh in that mesh's `work`."""

    def prepare(self, mesh: PreparedMesh) -> Rejection | None:
        """Do all that takes only one mesh, whether that is to be the source or the target."""

    def as_target(self, mesh: PreparedMesh) -> TargetMap:
        """Of a mesh that was not rejected."""

    def propose(self, source: PreparedMesh, target: PreparedMesh, pins: Pins | None) -> TemplateMap | Rejection:
        """Where `source` lies on the reference of `target`."""
