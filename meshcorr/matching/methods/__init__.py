"""The ways to a coarse map. Each lays both meshes on one reference, or says why it cannot."""

from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.landmarks import PinPairs
from meshcorr.core.maps import Pins, TemplateMap
from meshcorr.core.points import UNMATCHED
from meshcorr.core.priors import Priors
from meshcorr.core.surface import Surface
from meshcorr.matching.acceptance import Rejection
from meshcorr.matching.prepared import PreparedMesh
from meshcorr.refine.composition import InverseMap, laid_on

if TYPE_CHECKING:
    from meshcorr.matching.correspondence import Correspondence


class TargetMap:
    """A target's place on the reference that maps to it go through, and the way back from there."""

    def __init__(
        self, forward: TemplateMap, reference: Surface, priors: Priors | None = None, device: str = "auto"
    ) -> None:
        """With the `priors` of the model that made it, if any did, and the `device` that was asked for."""
        self.forward, self.reference, self.priors, self.device = forward, reference, priors, device

    @property
    def is_jointed(self) -> bool | None:
        return self.priors.is_jointed if self.priors else None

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

    def propose(
        self, source: PreparedMesh, target: PreparedMesh, pins: PinPairs | None
    ) -> "Correspondence | Rejection":
        """For a `target` that was not rejected."""


def pins_onto(onto: TargetMap, pins: PinPairs | None, source: PreparedMesh, target: PreparedMesh) -> Pins | None:
    """The user's pins, from the source to the reference."""
    if pins is None:
        return None
    points = onto.forward.points.at(target.surface.from_file[pins.vertices[:, 1]])
    if len(lost := np.flatnonzero(points.faces == UNMATCHED)):
        raise MeshcorrError(
            f"{target.mesh.name}: landmark {pins.names[lost[0]]} is on a small component that was taken for debris; "
            "move it onto the shape, or leave it out"
        )
    return Pins(source.surface.from_file[pins.vertices[:, 0]], points)
