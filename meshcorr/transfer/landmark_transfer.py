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
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.matching.correspondence import Correspondence
from meshcorr.refine.composition import InverseMap, sound_faces
from meshcorr.refine.soft_points import confidence_at
from meshcorr.transfer.landmarks import centered, onto_reference, project_landmarks

_NOT_COVERED = 0.03  # in square roots of the area: nothing of the mesh maps this near, so it lacks that part
_BEYOND_THE_BOUNDARY = 0.005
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
        # A placement's surface may be wound the other way, and points on faces hold only for their own winding.
        points, faces = self._projected.points, self._surface.faces
        anchor, reference = found.onto.forward, found.onto.reference
        laid_out = anchor.points.interpolate(reference.faces, reference.vertices)
        wanted = onto_reference(points, faces, laid_out, sound_faces(anchor, reference), reference)
        is_lost = (anchor.points.faces == UNMATCHED)[faces[points.faces]].any(axis=1)
        wanted = wanted._replace(faces=np.where(is_lost, UNMATCHED, wanted.faces))
        located, confidence = _located(wanted, found.forward, reference)
        confidence *= self._confidence * points.interpolate(faces, anchor.confidence[:, None])[:, 0]
        return self._result(located, confidence, mesh, found.forward.surface, space)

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
        return self._result(located, confidence * self._confidence, mesh, surface, space)

    def _result(
        self, points: FacePoints, confidence: Floats, mesh: Mesh, surface: Surface, space: str | None
    ) -> LandmarkSet:
        """By vertex number, which also undoes any mirroring of `surface`."""
        given, is_found = self._landmarks, points.faces != UNMATCHED
        is_turned = self._unmarked_are_turned if space is None else given.space not in (None, space)
        in_file = points.interpolate(surface.faces, mesh.vertices[surface.to_file])
        rows = np.flatnonzero(given.is_placed)
        positions, confidences = np.full((len(given.names), 3), np.nan), np.zeros(len(given.names))
        positions[rows[is_found]] = in_file[is_found] * (OTHER_SPACE if is_turned else 1)
        confidences[rows[is_found]] = confidence[is_found].clip(0, 1)
        if lost := [given.names[row] for row in rows[~is_found]]:
            warn(f"{mesh.name}: no part of it matches {listed(lost)}; left without a position")
        own_space = space or ({"LPS": "RAS", "RAS": "LPS"}.get(str(given.space)) if is_turned else given.space)
        specimen = Path(mesh.name).stem
        return replace(given, positions=positions, confidence=confidences, specimen=specimen, mesh_space=own_space)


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
