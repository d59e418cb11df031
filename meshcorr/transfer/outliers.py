"""Keeping wrong matches from stretching triangles over the atlas.

An edge is torn when the map puts its ends much further apart than its own length explains.
"""

import torch
from torch import Tensor

from meshcorr.core.points import FacePoints
from meshcorr.transfer.atlas import Atlas, side_lengths

_STRETCH = 2.5  # what a change of pose or build may do to an edge
_SNAPPING = 1.5  # in edges of the textured mesh, for matches rounded to vertices; at least 1, so its own never tear


def without_outliers(
    atlas: Atlas, points: FacePoints, vertices: Tensor, faces: Tensor
) -> tuple[FacePoints, FacePoints]:
    """The (N,) points of the vertices with lone outliers replaced, and the (F, 3) points of untorn faces.

    `points` are the matches of the (N, 3) `vertices`, and `faces` have matched corners only.
    """
    used = faces.flatten().bincount().nonzero()[:, 0]
    scale = (_spread(points.at(used).mix(atlas.triangles)) / _spread(vertices[used])).nan_to_num(0, 0)
    allowances = _STRETCH * scale * side_lengths(vertices[faces])
    points = _replace_lone_outliers(atlas, points, faces, _tearing(atlas, points, faces, allowances) > 1)
    return points, _shrink_torn_faces(points.at(faces), _tearing(atlas, points, faces, allowances))


def _spread(positions: Tensor) -> Tensor:
    """A size that, unlike the area, also compares a partial scan with the part that it matches."""
    return (positions - positions.mean(0)).norm(dim=1).mean()


def _tearing(atlas: Atlas, points: FacePoints, faces: Tensor, allowances: Tensor) -> Tensor:
    """(F, 3) each side's length under the map over the length at which it tears."""
    snapping = _SNAPPING * points.at_nearest_corner(atlas.longest_edges)[faces]
    limits = allowances + torch.minimum(snapping, snapping.roll(-1, dims=1))
    return (side_lengths(points.mix(atlas.triangles)[faces]) / limits).nan_to_num()


def _replace_lone_outliers(atlas: Atlas, points: FacePoints, faces: Tensor, is_torn: Tensor) -> FacePoints:
    """Move each vertex that is torn from most of its neighbours to the middle of those that are not outliers."""
    count = len(points.faces)
    ends = torch.stack([faces.flatten(), faces.roll(-1, dims=1).flatten()])
    tails, heads = torch.cat([ends, ends.flip(0)], dim=1)
    is_outlier = 2 * tails[is_torn.flatten().repeat(2)].bincount(minlength=count) > tails.bincount(minlength=count)
    to_sound = is_outlier[tails] & ~is_outlier[heads]
    outliers, groups, sizes = tails[to_sound].unique(return_inverse=True, return_counts=True)

    neighbours = points.at(heads[to_sound])
    positions = neighbours.mix(atlas.triangles)
    middles = positions.new_zeros(len(outliers), 3).index_add(0, groups, positions) / sizes[:, None]
    starts = neighbours.faces[_first_minima((positions - middles[groups]).norm(dim=1), groups, len(outliers))]
    repaired = FacePoints(points.faces.clone(), points.barycentric.clone())
    repaired.put(outliers, atlas.walk(starts, middles))
    return repaired


def _first_minima(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """(count,) the position of the smallest value in each group."""
    minima = values.new_full((count,), torch.inf).scatter_reduce(0, groups, values, "amin")
    winners = (values == minima[groups]).nonzero()[:, 0]
    return groups.new_full((count,), len(values)).scatter_reduce(0, groups[winners], winners, "amin")


def _shrink_torn_faces(corners: FacePoints, tearing: Tensor) -> FacePoints:
    """Along the border of a wrongly matched region, shrink each face to its soundest side, or else to one corner."""
    torn = (tearing > 1).any(1).nonzero()[:, 0]
    least, tails = tearing[torn].min(1, keepdim=True)
    heads = (tails + 1) % 3
    keeps_own = (torch.arange(3, device=torn.device) == heads) & (least <= 1)
    corners.put(torn, corners.at((torn[:, None], torch.where(keeps_own, heads, tails))))
    return corners
