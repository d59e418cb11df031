"""What `retarget-texture`, `transfer` and `view` share in coming by the map between two meshes."""

import numpy as np

from meshcorr.core.arrays import Bools
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.formats.landmarks.pin_files import Landmarks
from meshcorr.geometry.topology import same_degrees
from meshcorr.matching.correspondence import PreparedMesh
from meshcorr.matching.tightening import tightened


def is_steered(
    model: object, method: str, landmarks: Landmarks, mirror: str, refine: str, scale: float | None, *, has_map: bool
) -> bool:
    """Whether any option of matching was given. Beside a map that is refused, as it would have no effect."""
    is_given = any(one is not None for one in (model, landmarks, scale)) or (method, mirror, refine) != (
        "auto",
        "no",
        "auto",
    )
    if is_given and has_map:
        raise MeshcorrError("give --map, or --model and the other options of matching, not both")
    return is_given


def warn_of_unmatched(mesh: Mesh, is_matched: Bools, mark: str) -> None:
    if count := int((~is_matched).sum()):
        share = f"{count / len(is_matched):.1%} of its {len(is_matched)}"
        warn(f"{mesh.name}: {count} vertices have no match ({share}), and {mark}")


def for_texture(
    matches: PointMap, bare: PreparedMesh, source: PreparedMesh, landmarks: Landmarks, refine: str
) -> PointMap:
    """A match made exact, if the two meshes have one shape and the user has not asked for this very match."""
    if landmarks is not None or refine not in ("auto", "fit"):
        return matches
    is_matched = matches.vertices[bare.surface.to_file] != UNMATCHED
    if matches.points is None or not is_matched.any():
        return matches
    if (matches.points.barycentric.max(axis=1) == 1).all() and same_degrees(bare.surface.faces, source.surface.faces):
        return matches  # vertex to vertex on one triangulation is exact already
    positions = matches.points.at(bare.surface.to_file).interpolate(source.mesh.faces, source.mesh.vertices)
    positions = (positions - source.surface.center) / source.surface.scale
    points = tightened(bare.surface, source.surface, np.where(is_matched[:, None], positions, np.nan))
    if points is None:
        return matches
    return PointMap.from_points(points, is_matched * 1.0, bare.mesh, bare.surface, source.mesh, source.surface)
