"""Landmarks: laying them on their mesh, and finding them again on a mesh that was mapped to it. P counts them."""

from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.landmarks import OTHER_SPACE, LandmarkSet
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.surface import Surface
from meshcorr.geometry.closest_points import ClosestPoints

_UNIT_RATIOS = (1, 10, 100, 1000, 25.4, 2.54, 1 / 10, 1 / 100, 1 / 1000, 1 / 25.4, 1 / 2.54)
_CLEARLY_NEARER = 5  # times
_ROUNDING = 1e-5  # in square roots of the area, as are the lengths below
_NOTICEABLE = 0.005
_DEEPEST = 0.15


class ProjectedLandmarks(NamedTuple):
    """Where the landmarks that have a position lie on their mesh."""

    points: FacePoints
    gaps: Floats
    """(P,) how far each is from the surface, in square roots of the area."""
    places: Floats
    """(P, 3) the landmarks themselves, in the surface's frame."""
    is_turned: bool
    """Whether one of the landmarks and the mesh is in LPS and the other in RAS."""


def project_landmarks(
    landmarks: LandmarkSet, surface: Surface, mesh_space: str | None, tolerance: float, name: str, mesh_name: str
) -> ProjectedLandmarks:
    """Refuses landmarks that are far off the surface, or that fit it clearly better in another space or unit."""
    if not landmarks.is_placed.any():
        raise MeshcorrError(f"{name}: holds no landmark that has a position")
    search, positions = ClosestPoints(surface.vertices, surface.faces), landmarks.positions[landmarks.is_placed]

    def projected(is_turned: bool, ratio: float) -> ProjectedLandmarks:
        in_file = positions * ratio * (OTHER_SPACE if is_turned else 1)
        places = surface.from_file_frame(in_file)
        return ProjectedLandmarks(*search.find(places), places, is_turned)

    readings = {
        (is_turned, ratio): projected(is_turned, ratio) for ratio in _UNIT_RATIOS for is_turned in (False, True)
    }
    # In the landmarks' own units, or shrinking them all onto a point of the surface would look like a fit.
    misfits = {key: (np.median(found.gaps) + _ROUNDING) / key[1] for key, found in readings.items()}

    def beats(rival: tuple[bool, float], own: tuple[bool, float]) -> bool:
        return np.median(readings[rival].gaps) <= tolerance and _CLEARLY_NEARER * misfits[rival] < misfits[own]

    is_open = landmarks.space is not None and mesh_space is None
    own = (landmarks.space is not None and landmarks.space != (mesh_space or "LPS"), 1.0)
    turned = (not own[0], 1.0)
    if is_open and beats(turned, own):
        own, turned = turned, own
    gaps = readings[own].gaps
    names = [label for label, is_placed in zip(landmarks.names, landmarks.is_placed, strict=True) if is_placed]
    # A few points can fit in other units by chance, so those that are spread over the surface are not rescaled.
    is_on = np.median(gaps) <= tolerance and np.ptp(positions, axis=0).max() > 2 * tolerance * surface.scale
    rivals = [key for key in readings if beats(key, own) and (key[1] == 1 or not (is_on or len(positions) == 1))]
    if rivals:
        raise MeshcorrError(
            f"{name}: the landmarks {_remedy(min(rivals, key=misfits.__getitem__), own[0], landmarks, mesh_name)}"
        )
    # A joint's centre is off the surface on purpose. It is inside the shape, or among landmarks that show the frame.
    points, _, places, _ = readings[own]
    outward = points.interpolate(surface.faces, surface.normals)
    is_inside = np.vecdot(places - points.interpolate(surface.faces, surface.vertices), outward) < 0
    is_meant = (gaps < _DEEPEST) & (is_inside | (np.median(gaps) <= tolerance))
    if (is_far := (gaps > tolerance) & ~is_meant).any():
        gaps = gaps * is_far
        raise MeshcorrError(
            f"{name}: {is_far.sum()} of its {len(gaps)} landmarks are off the surface of {mesh_name}, "
            f"{names[gaps.argmax()]!r} by {gaps.max() * surface.scale:.3g} ({gaps.max():.2g} of the square root of its "
            "area); give them in that mesh's frame and units, or raise --tolerance"
        )
    # Slicer has written unmarked meshes in both spaces; for LPS landmarks, its convention and the plain reading agree.
    if is_open and landmarks.space == "RAS" and not beats(own, turned) and readings[turned].gaps.max() <= tolerance:
        raise MeshcorrError(f"{name}: lies on {mesh_name} whether that is in LPS or in RAS; say which with --space")
    if is_open and own[0]:
        warn(f"{name}: is in {landmarks.space}, and lies on {mesh_name} with x and y negated, so it is read that way")
    if (count := (gaps > _NOTICEABLE).sum()) > 0:
        warn(
            f"{name}: {count} of its landmarks are off the surface of {mesh_name}, "
            f"{names[gaps.argmax()]!r} by {gaps.max() * surface.scale:.3g}, and are carried so"
        )
    return readings[own]


def _remedy(reading: tuple[bool, float], was_turned: bool, landmarks: LandmarkSet, mesh_name: str) -> str:
    is_turned, ratio = reading
    if ratio != 1:
        also = " and x and y are negated" * (is_turned != was_turned and landmarks.space is None)
        return f"lie on {mesh_name} only when they are multiplied by {ratio:.4g}{also}; give them in that mesh's units"
    fault = f"lie on {mesh_name} only with x and y the other way, as between LPS and RAS"
    if landmarks.space is None:
        return f"{fault}; head the columns r, a, s or l, p, s to say which they are in"
    other = "LPS" if landmarks.space == "RAS" else "RAS"
    return f"{fault}; if the meshes are in {other if is_turned else landmarks.space}, say so with --space"


def centered(found: FacePoints, wanted: FacePoints, labels: Ints, surface: Surface, target: Surface) -> FacePoints:
    """Better points than those `found` for the target's points `wanted`, under a map that was rounded to vertices.

    Where many of the (V,) `labels` are the same vertex, any of them is as close as another, and the middle one is best.
    """
    positions = found.interpolate(surface.faces, surface.vertices)
    for row, (corners, shares) in enumerate(zip(target.faces[wanted.faces], wanted.barycentric, strict=True)):
        # Vertices farther off than the face is wide have the same label by mistake.
        reach = 3 * np.linalg.norm(target.vertices[corners] - np.roll(target.vertices[corners], 1, 0), axis=1).max()
        cells = [np.flatnonzero(labels == corner) for corner in corners[shares > _ROUNDING]]
        cells = [cell[np.linalg.norm(surface.vertices[cell] - positions[row], axis=1) < reach] for cell in cells]
        if all(map(len, cells)):
            middles = [np.average(surface.vertices[cell], 0, surface.vertex_areas[cell]) for cell in cells]
            positions[row] = np.average(middles, 0, shares[shares > _ROUNDING])
    points, _ = ClosestPoints(surface.vertices, surface.faces).find(positions)
    return points._replace(faces=np.where(found.faces == UNMATCHED, UNMATCHED, points.faces))
