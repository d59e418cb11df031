"""What `retarget-texture`, `transfer` and `view` share in coming by the map between two meshes."""

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import PointMap
from meshcorr.core.points import UNMATCHED
from meshcorr.geometry.topology import same_degrees
from meshcorr.transfer.tightening import tightened
from meshcorr.workflows.batches import Landmarks
from meshcorr.workflows.correspondence import Specimen


def is_steered(model: object, method: str, landmarks: Landmarks, mirror: str, refine: str, *, has_map: bool) -> bool:
    """Whether any option of matching was given. Beside a map that is refused, as it would have no effect."""
    is_given = model is not None or landmarks is not None or (method, mirror, refine) != ("auto", "no", "auto")
    if is_given and has_map:
        raise MeshcorrError("give --map, or --model and the other options of matching, not both")
    return is_given


def for_texture(matches: PointMap, bare: Specimen, source: Specimen, landmarks: Landmarks, refine: str) -> PointMap:
    """A match made exact, if the two meshes have one shape and the user has not asked for this very match."""
    if landmarks is not None or refine not in ("auto", "fit"):
        return matches
    if matches.points is None or (matches.vertices == UNMATCHED).any():
        return matches
    if (matches.points.barycentric.max(axis=1) == 1).all() and same_degrees(bare.surface.faces, source.surface.faces):
        return matches  # vertex to vertex on one triangulation is exact already
    positions = matches.points.at(bare.surface.to_file).interpolate(source.mesh.faces, source.mesh.vertices)
    points = tightened(bare.surface, source.surface, (positions - source.surface.center) / source.surface.scale)
    if points is None:
        return matches
    return PointMap.from_points(points, np.ones(len(positions)), bare.mesh, bare.surface, source.mesh, source.surface)
