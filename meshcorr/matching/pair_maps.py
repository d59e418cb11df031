"""What `retarget-texture`, `transfer` and `view` share in coming by the map between two meshes."""

import numpy as np

from meshcorr.core.maps import PointMap
from meshcorr.core.points import UNMATCHED
from meshcorr.geometry.topology import same_degrees
from meshcorr.matching.options import MatchOptions
from meshcorr.matching.prepared import PreparedMesh
from meshcorr.matching.tightening import tightened


def for_texture(matches: PointMap, bare: PreparedMesh, source: PreparedMesh, options: MatchOptions) -> PointMap:
    """A match made exact, if the two meshes have one shape and the user has not asked for this very match."""
    if options.landmarks is not None or not options.allows_fit:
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
