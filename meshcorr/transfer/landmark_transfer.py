"""Taking landmarks from the target of a map to its source, against the arrow."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import listed, warn
from meshcorr.core.landmarks import OTHER_SPACE, LandmarkSet
from meshcorr.core.maps import PointMap, TemplateMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.surface import Surface
from meshcorr.geometry.carrying import Motion
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.matching.correspondence import Correspondence
from meshcorr.refine.composition import InverseMap, sound_faces
from meshcorr.refine.soft_points import confidence_at
from meshcorr.transfer.landmarks import centered, project_landmarks

_NOT_COVERED = 0.03  # in square roots of the area: nothing of the mesh maps this near, so it lacks that part
_BEYOND_THE_BOUNDARY = 0.005
_ON_THE_SURFACE = 1e-7
_AS_CLOSE = 0.003
_DOUBTFUL_SHARE = 0.1  # of the vertices


class LandmarkTransfer:
    """A mesh's `space` is LPS or RAS if its file or the user says so, and otherwise None."""

    def __init__(self, landmarks: LandmarkSet, name: str, target: Mesh, space: str | None, tolerance: float) -> None:
        self._landmarks, self._target, self._surface = landmarks, target, clean(target)
        self._projected = project_landmarks(landmarks, self._surface, space, tolerance, name, target.name)
        self._confidence = confidence_at(self._projected.gaps, self._surface)
        # Unmarked meshes are taken to be alike. Beside a marked one they are LPS, which is how 3D Slicer opens them.
        self._unmarked_are_turned = self._projected.is_turned if space is None else landmarks.space == "RAS"

    def by_match(self, found: Correspondence, mesh: Mesh, space: str | None) -> LandmarkSet:
        if (fit := found.registration) is None:
            return self.by_map(found.point_map(mesh), mesh, space)
        # The fit's template may be scaled or wound otherwise, or lack what was ignored.
        template, places = fit.template, self._surface.into(fit.template, self._projected.places)
        feet, _ = ClosestPoints(template.vertices, template.faces).find(places)
        located, confidence = fit.on_source(feet)
        motion = Motion(template.vertices, fit.vertices, template.vertex_areas)
        positions = _carried(places, feet.interpolate(template.faces, template.vertices), located, fit.source, motion)
        return self._result(positions * (-1 if found.is_mirrored else 1, 1, 1), confidence, mesh, space)

    def by_map(self, point_map: PointMap, mesh: Mesh, space: str | None) -> LandmarkSet:
        surface, target, wanted = clean(mesh), self._surface, self._projected.points
        labels = point_map.labels(surface, target)
        if point_map.points is None:
            points = FacePoints.at_vertices(target.faces, labels)
        else:
            in_file = point_map.points.at(surface.to_file).interpolate(self._target.faces, self._target.vertices)
            points, _ = ClosestPoints(target.vertices, target.faces).find((in_file - target.center) / target.scale)
            points = points._replace(faces=np.where(labels == UNMATCHED, UNMATCHED, points.faces))
        if 0 < (labels == UNMATCHED).mean() < 1:  # the target may be a part, whose own area would make it seem enlarged
            target = target.with_area(target.area * surface.vertex_areas[labels != UNMATCHED].sum() / surface.area)
        if point_map.confidence is None:  # then all that there is to go by is whether neighbours stay together
            is_sound = sound_faces(TemplateMap(surface, points, np.ones(len(labels))), target)
            sums = surface.sum_at_vertices(np.stack([is_sound, np.ones(len(is_sound))], axis=1))
            trust = sums[:, 0] / sums[:, 1]
        else:
            trust = point_map.confidence[surface.to_file]
        located, confidence = _located(wanted, TemplateMap(surface, points, trust), target)
        if point_map.points is None:
            located = centered(located, wanted, labels, surface, target)
        side, rows = np.array([-1 if point_map.is_mirrored else 1, 1, 1]), labels != UNMATCHED
        upright = replace(surface, vertices=side * surface.vertices, center=side * surface.center)
        images = points.at(rows).interpolate(target.faces, target.vertices)
        motion = Motion(images, upright.vertices[rows], surface.vertex_areas[rows])
        places, feet = (
            self._surface.into(target, self._projected.places),
            wanted.interpolate(target.faces, target.vertices),
        )
        return self._result(side * _carried(places, feet, located, upright, motion), confidence, mesh, space)

    def _result(self, in_file: Floats, confidence: Floats, mesh: Mesh, space: str | None) -> LandmarkSet:
        """From the (P, 3) positions of those that were placed, NaN where the mesh lacks their place."""
        given, is_found = self._landmarks, np.isfinite(in_file).all(axis=1)
        is_turned = self._unmarked_are_turned if space is None else given.space not in (None, space)
        rows = np.flatnonzero(given.is_placed)
        positions, confidences = np.full((len(given.names), 3), np.nan), np.zeros(len(given.names))
        positions[rows[is_found]] = in_file[is_found] * (OTHER_SPACE if is_turned else 1)
        confidences[rows[is_found]] = (self._confidence * confidence)[is_found].clip(0, 1)
        if lost := [given.names[row] for row in rows[~is_found]]:
            warn(f"{mesh.name}: no part of it matches {listed(lost)}; left without a position")
        own_space = space or ({"LPS": "RAS", "RAS": "LPS"}.get(str(given.space)) if is_turned else given.space)
        specimen = Path(mesh.name).stem
        return replace(given, positions=positions, confidence=confidences, specimen=specimen, mesh_space=own_space)


def _carried(places: Floats, feet: Floats, located: FacePoints, surface: Surface, motion: Motion) -> Floats:
    """(P, 3) in the file of `surface`, where the `feet` of the `places` were `located`; NaN where they were not."""
    moved, motion = located.interpolate(surface.faces, surface.vertices), motion.thinned()
    moved[located.faces == UNMATCHED] = np.nan
    for row in np.flatnonzero((located.faces != UNMATCHED) & (np.linalg.norm(places - feet, axis=1) > _ON_THE_SURFACE)):
        moved[row] = motion.of_point(places[row], feet[row], moved[row])
    return surface.in_file(moved)


def _located(wanted: FacePoints, placement: TemplateMap, reference: Surface) -> tuple[FacePoints, Floats]:
    """(P,) points of the reference as points of the placed surface, where it has that part, and (P,) confidences."""
    if not sound_faces(placement, reference).any():
        return wanted._replace(faces=np.full(len(wanted.faces), UNMATCHED)), np.zeros(len(wanted.faces))
    points, confidence, gaps = _closest(wanted, placement, reference)
    # A wrongly placed patch lies on top of the right one, and is as close. It is seldom as confident.
    is_matched = placement.points.faces != UNMATCHED
    is_doubtful = is_matched & (placement.confidence < np.quantile(placement.confidence[is_matched], _DOUBTFUL_SHARE))
    if is_doubtful.any():
        faces = np.where(is_doubtful, UNMATCHED, placement.points.faces)
        trusted = replace(placement, points=placement.points._replace(faces=faces))
        rivals, rival_confidence, rival_gaps = _closest(wanted, trusted, reference)
        laid_at = (found.interpolate(placement.surface.faces, placement.surface.vertices) for found in (points, rivals))
        wins = np.linalg.norm(np.subtract(*laid_at), axis=1) > _NOT_COVERED * placement.surface.coarseness
        wins &= (rival_gaps < 2 * gaps + _AS_CLOSE) & (rival_confidence > confidence)
        for own, rival in zip((*points, confidence, gaps), (*rivals, rival_confidence, rival_gaps), strict=True):
            own[wins] = rival[wins]
    # The closest point to a landmark on the unmatched part is on that part's boundary, and is not the landmark.
    triangles = placement.surface.faces
    on_boundary = np.isin(triangles[points.faces], triangles[~is_matched[triangles].all(axis=1)]).any(axis=1)
    reach = np.where(on_boundary, _BEYOND_THE_BOUNDARY, _NOT_COVERED)
    is_covered = gaps < reach * max(reference.coarseness, placement.surface.coarseness)
    faces = np.where(is_covered, points.faces, UNMATCHED)
    return points._replace(faces=faces), confidence * confidence_at(gaps, reference)


def _closest(wanted: FacePoints, placement: TemplateMap, reference: Surface) -> tuple[FacePoints, Floats, Floats]:
    """The points that are placed nearest to those `wanted`, the (P,) confidence there, and (P,) how near that is."""
    points, confidence = InverseMap(placement, reference).locate(wanted)
    laid_out = placement.points.interpolate(reference.faces, reference.vertices)
    reached = points.interpolate(placement.surface.faces, laid_out)
    gaps = np.linalg.norm(reached - wanted.interpolate(reference.faces, reference.vertices), axis=1)
    return points, confidence, np.where(sound_faces(placement, reference)[points.faces], gaps, np.inf)
