"""Two meshes placed on one reference, and what can be read off that."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MatchRejected, warn
from meshcorr.core.maps import PointMap, TemplateMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import Surface
from meshcorr.core.verdict import Verdict
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.deformation import distortion
from meshcorr.matching.methods.spectral import SpectralShape
from meshcorr.refine.composition import InverseMap, laid_on
from meshcorr.refine.lifting import placed_on_proxy
from meshcorr.refine.templates import laid_template

_NEARLY_WHOLE = 0.9  # a share of the whole's area


class TargetMap:
    """A target's place on the reference that maps to it go through."""

    def __init__(self, placement: TemplateMap, reference: Surface) -> None:
        self.placement, self.reference = placement, reference

    @cached_property
    def inverse(self) -> InverseMap:
        return InverseMap(self.placement, self.reference)

    @cached_property
    def laid_on(self) -> Floats:
        return laid_on(self.placement, self.reference)


class PreparedMesh:
    """A mesh, and what has been worked out about it, so that none of that is done twice."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh, self.surface = mesh, clean(mesh)
        self.by_model: TargetMap | MatchRejected | None = None
        self._pairwise: SpectralShape | None = None
        self.is_prepared = False
        """As a target."""

    @property
    def pairwise(self) -> SpectralShape:
        # Not a cached_property, whose one lock in Python 3.11 would make two specimens take turns.
        self._pairwise = self._pairwise or SpectralShape(self.surface.with_area(1))
        return self._pairwise

    @cached_property
    def by_itself(self) -> TargetMap:
        return TargetMap(placed_on_proxy(self.pairwise.surface, self.pairwise.proxy), self.pairwise.proxy)

    @cached_property
    def mirrored(self) -> "PreparedMesh":
        return PreparedMesh(_mirrored(self.mesh))


@dataclass(frozen=True, eq=False)
class Correspondence:
    source: PreparedMesh
    """The mirror image of the mesh that was asked about, if `is_mirrored`; its vertex numbers are the same."""
    placement: TemplateMap
    target: PreparedMesh
    anchor: TargetMap
    is_mirrored: bool = False
    missed_pins: tuple[int, ...] = ()
    """The rows of the landmarks that the map does not follow."""

    @property
    def verdict(self) -> Verdict | None:
        if (verdict := self.placement.verdict) is None:
            return None
        return replace(verdict, mirrored=self.is_mirrored, grade="doubtful" if self.missed_pins else verdict.grade)

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        return tuple(filter(None, (self.verdict, self.anchor.placement.verdict)))

    @cached_property
    def distortion(self) -> float:
        """Between the two meshes themselves, whatever reference the map goes through."""
        return distortion(self.anchor.laid_on, self._laid_on, self.anchor.reference.faces)

    def point_map(self, source: Mesh) -> PointMap:
        target, surface = self.target.mesh, self.anchor.placement.surface
        if self.source is self.target:
            points = FacePoints.at_vertices(surface.faces, np.arange(len(surface.vertices)))
            confidence = np.ones(len(surface.vertices))
        else:
            points, confidence = self.anchor.inverse.compose(self.placement)
        point_map = PointMap.from_points(points, confidence, source, self.source.surface, target, surface)
        return replace(point_map, verdicts=self.verdicts, is_mirrored=self.is_mirrored)

    def registered(self) -> Mesh:
        """The target's triangulation laid on the source, in the frame of the source's file."""
        surface, template = self.placement.surface, self.target.mesh
        if self.source is self.target:
            return Mesh(template.vertices, template.faces, template.name, template.corner_uvs)
        anchor = self.anchor
        if self.placement.fitted is None and surface.area < _NEARLY_WHOLE:
            warn(
                f"{self.source.mesh.name}: is a part, and only --refine fit completes it; the rest lies on its boundary"
            )
        positions = laid_template(anchor.placement, anchor.reference, anchor.laid_on, self._laid_on, surface)
        vertices = surface.in_file(positions[self.target.surface.from_file])
        registered = Mesh(vertices, template.faces, self.source.mesh.name, template.corner_uvs)
        return _mirrored(registered) if self.is_mirrored else registered

    @cached_property
    def _laid_on(self) -> Floats:
        return laid_on(self.placement, self.anchor.reference)


def _mirrored(mesh: Mesh) -> Mesh:
    """Still facing outward."""
    uvs = None if mesh.corner_uvs is None else mesh.corner_uvs[:, ::-1]
    return replace(mesh, vertices=mesh.vertices * (-1, 1, 1), faces=mesh.faces[:, ::-1], corner_uvs=uvs)
