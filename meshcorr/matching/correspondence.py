"""Two meshes laid on one reference, and what can be read off that."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import warn
from meshcorr.core.maps import PointMap, TemplateMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import FacePoints
from meshcorr.core.verdict import Report, Verdict
from meshcorr.geometry.deformation import distortion
from meshcorr.matching.methods import TargetMap
from meshcorr.matching.prepared import PreparedMesh, mirror_image
from meshcorr.refine.composition import laid_on
from meshcorr.refine.templates import laid_template

_NEARLY_WHOLE = 0.9  # a share of the whole's area


@dataclass(frozen=True, eq=False)
class Correspondence:
    """An accepted match, from which each command takes its own kind of result."""

    source: PreparedMesh
    """The mirror image of the mesh that was asked about, if `is_mirrored`; its vertex numbers are the same."""
    forward: TemplateMap
    target: PreparedMesh
    onto: TargetMap
    is_mirrored: bool = False
    missed_pins: tuple[str, ...] = ()
    """The names of those that the map does not follow."""

    @property
    def verdict(self) -> Verdict | None:
        if (verdict := self.forward.verdict) is None:
            return None
        return replace(verdict, mirrored=self.is_mirrored, grade="doubtful" if self.missed_pins else verdict.grade)

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        return tuple(filter(None, (self.verdict, self.onto.forward.verdict)))

    def tell(self, report: Report) -> None:
        for verdict in reversed(self.verdicts):
            report(verdict)

    @cached_property
    def distortion(self) -> float:
        """Between the two meshes themselves, whatever reference the map goes through."""
        return distortion(self.onto.laid_on, self._laid_on, self.onto.reference.faces)

    def point_map(self, source: Mesh) -> PointMap:
        surface = self.onto.forward.surface
        if self.source is self.target:
            points = FacePoints.at_vertices(surface.faces, np.arange(len(surface.vertices)))
            return self._in_files(points, np.ones(len(surface.vertices)), source)
        return self._in_files(*self.onto.inverse.compose(self.forward), source)

    def labels(self, source: Mesh) -> PointMap:
        """The map to a target that is the model's own reference. Unless it has a stand-in, nothing is composed."""
        if len(self.onto.forward.surface.vertices) != len(self.onto.reference.vertices):
            return self.point_map(source)
        return self._in_files(self.forward.points, self.forward.confidence, source)

    def _in_files(self, points: FacePoints, confidence: Floats, source: Mesh) -> PointMap:
        surfaces = self.forward.surface, self.onto.forward.surface
        point_map = PointMap.from_points(points, confidence, source, surfaces[0], self.target.mesh, surfaces[1])
        return replace(point_map, verdicts=self.verdicts, is_mirrored=self.is_mirrored)

    def registered(self) -> Mesh:
        """The target's triangulation laid on the source, in the frame of the source's file."""
        surface, template, onto = self.forward.surface, self.target.mesh, self.onto
        if self.source is self.target:
            return Mesh(template.vertices, template.faces, template.name, template.corner_uvs)
        if self.forward.fitted is None and surface.area < _NEARLY_WHOLE:
            warn(
                f"{self.source.mesh.name}: is a part, and only --refine fit completes it; the rest lies on its boundary"
            )
        positions = laid_template(onto.forward, onto.reference, onto.laid_on, self._laid_on, surface)
        vertices = surface.in_file(positions[self.target.surface.from_file])
        registered = Mesh(vertices, template.faces, self.source.mesh.name, template.corner_uvs)
        return mirror_image(registered) if self.is_mirrored else registered

    @cached_property
    def _laid_on(self) -> Floats:
        return laid_on(self.forward, self.onto.reference)
