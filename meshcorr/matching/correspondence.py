"""Two meshes laid on one reference, and what can be read off that."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import warn
from meshcorr.core.landmarks import PinPairs
from meshcorr.core.maps import PointMap, TemplateMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.unmatched import MATCHED_ATTRIBUTE
from meshcorr.core.verdict import Report, Verdict
from meshcorr.formats.maps.files import agreeing_on_unmatched
from meshcorr.geometry.carrying import Motion
from meshcorr.geometry.components import small_component_vertices, vertex_components
from meshcorr.geometry.deformation import distortion
from meshcorr.geometry.welding import weld_seams
from meshcorr.matching.fit.copies import copy_registration
from meshcorr.matching.fit.final import Side, final_fit
from meshcorr.matching.fit.regions import Whole, details
from meshcorr.matching.fit.registration import Registration
from meshcorr.matching.methods import TargetMap
from meshcorr.matching.prepared import PreparedMesh, mirror_image
from meshcorr.refine.composition import laid_on

_STALE = ("normals", MATCHED_ATTRIBUTE)  # attributes that say nothing of a template once it has moved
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
    pins: PinPairs | None = None
    missed_pins: tuple[str, ...] = ()
    """The names of those that the map does not follow."""
    is_copy: bool = False
    labelled: tuple[TargetMap, TargetMap] | None = None
    """The source and the target on a model's reference, if the map itself goes direct."""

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

    @cached_property
    def registration(self) -> Registration | None:
        """The final fit. There is none if both meshes' labels name exact vertices, or were asked for unfitted."""
        if self.source is self.target or (self.forward.fitted is None and self.onto.forward.fitted is None):
            return None
        return copy_registration(self.forward, self.onto.reference) if self.is_copy else self._fitted()

    def _fitted(self) -> Registration:
        onto, places = self.onto, np.empty((0, 2, 3))
        if self.pins:
            places = self.pins.positions[[name not in self.missed_pins for name in self.pins.names]]
            places = places * [(-1 if self.is_mirrored else 1, 1, 1), (1, 1, 1)]
        template = Side.of(onto.forward, onto.laid_on, places[:, 1])
        source = Side.of(self.forward, self._laid_on, places[:, 0])
        own, other = self.labelled or (TargetMap(self.forward, onto.reference), onto)
        refine = partial(details, Whole(self.target, other, template.pinned), Whole(self.source, own, source.pinned))
        return final_fit(template, source, onto.reference, onto.is_jointed, refine)

    def point_map(self, source: Mesh) -> PointMap:
        surface = self.onto.forward.surface
        if self.source is self.target:
            points = FacePoints.at_vertices(surface.faces, np.arange(len(surface.vertices)))
            return self._in_files(points, np.ones(len(surface.vertices)), source)
        found = self.registration.on_template() if self.registration else self.onto.inverse.compose(self.forward)
        return self._in_files(*found, source)

    def labels(self, source: Mesh) -> PointMap:
        """The map to a target that is the model's own reference. Unless it has a stand-in, nothing is composed."""
        if len(self.onto.forward.surface.vertices) != len(self.onto.reference.vertices):
            return self._in_files(*self.onto.inverse.compose(self.forward), source)
        return self._in_files(self.forward.points, self.forward.confidence, source)

    def _in_files(self, points: FacePoints, confidence: Floats, source: Mesh) -> PointMap:
        surfaces = self.forward.surface, self.onto.forward.surface
        point_map = PointMap.from_points(points, confidence, source, surfaces[0], self.target.mesh, surfaces[1])
        point_map.vertices[self.source.ignored_vertices] = UNMATCHED
        return replace(agreeing_on_unmatched(point_map), verdicts=self.verdicts, is_mirrored=self.is_mirrored)

    def registered(self) -> Mesh:
        """The target as it is but for its positions, which are on the source and in the frame of the source's file."""
        template, rest, surface = self.target.mesh, self.onto.forward.surface, self.forward.surface
        if self.source is self.target:
            return template
        if fit := self.registration:
            positions, is_present = fit.vertices, fit.is_present
        else:
            positions, is_present = self._unfitted_positions(), np.ones(len(rest.vertices), bool)
        motion = Motion(rest.vertices, positions, rest.vertex_areas).thinned()
        positions, is_present = positions[rest.from_file], is_present[rest.from_file]
        if len(ignored := self.target.ignored_vertices):
            places, is_present[ignored] = rest.from_file_frame(template.vertices), False
            faces = weld_seams(template.vertices, template.faces)[template.faces]
            bodies = np.zeros(len(places), np.int64)
            bodies[template.faces] = vertex_components(faces)[faces]
            for body in np.unique(bodies[ignored]):
                rows = ignored[bodies[ignored] == body]
                positions[rows] = motion.of_body(places[rows])
        is_present[template.non_finite] = False
        attributes = {name: values for name, values in template.attributes.items() if name.casefold() not in _STALE}
        if not is_present.all():
            attributes[MATCHED_ATTRIBUTE] = is_present.astype(np.uint8)[:, None]
        own = self.source.mesh
        registered = replace(template, vertices=surface.in_file(positions), attributes=attributes, is_cloud=False)
        registered = replace(registered, name=own.name, space=own.space, scale=None)
        return mirror_image(registered) if self.is_mirrored else registered

    def _unfitted_positions(self) -> Floats:
        """(V, 3) by the labels alone, but for what the reference does not stand for, such as eyes and teeth."""
        rest = self.onto.forward.surface
        if self.forward.surface.area < _NEARLY_WHOLE:
            warn(
                f"{self.source.mesh.name}: is a part, and only --refine fit completes it; the rest lies on its boundary"
            )
        positions = self.onto.forward.points.interpolate(self.onto.reference.faces, self._laid_on)
        if (is_small := small_component_vertices(rest.faces, rest.face_areas)).any():
            positions[is_small] = self._fitted().vertices[is_small]
        return positions

    @cached_property
    def _laid_on(self) -> Floats:
        return laid_on(self.forward, self.onto.reference)
