"""Texturing a mesh by copying UVs through a map, so that it uses the textured mesh's own images."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.transfer.atlas import Atlas, copy_to_device, side_lengths
from meshcorr.transfer.outliers import without_outliers
from meshcorr.transfer.same_faces import find_same_faces
from meshcorr.transfer.surface_points import SurfacePoints

_FACES_AT_ONCE = 100_000
_UV_STRETCH = 2.0  # against the faces under its corners, beyond which a face is checked for having jumped a gap


def copy_texture(mesh: Mesh, textured: Mesh, point_map: PointMap, device: torch.device) -> Mesh:
    """`mesh` with the UVs, materials and vertex colours that `point_map` finds for it on `textured`.

    Each face takes all its UVs from one side of any seam. Faces with an unmatched corner get no UVs and no material,
    and unmatched vertices are white.
    """
    is_matched = point_map.vertices != UNMATCHED
    is_mapped = is_matched[mesh.faces].all(axis=1)
    atlas = Atlas(textured, device)
    points, corners = without_outliers(
        atlas,
        _points_on(atlas, point_map, device),
        copy_to_device(mesh.vertices, device),
        copy_to_device(mesh.faces[is_mapped], device),
    )

    uvs = np.full((len(mesh.faces), 3, 2), np.nan)
    face_materials = np.full(len(mesh.faces), -1)
    if textured.corner_uvs is not None or textured.face_materials is not None:
        corners = _on_one_side(atlas, corners)
        uvs[is_mapped] = corners.interpolate(atlas.uvs).cpu().numpy()
        face_materials[is_mapped] = atlas.materials[corners.faces[:, 0]].cpu().numpy()
    colors = None
    if textured.colors is not None:
        found = points.interpolate(copy_to_device(textured.colors, device)[atlas.faces]).cpu().numpy()
        colors = np.where(is_matched[:, None], found, 1).astype(np.float32)
    return replace(
        mesh,
        corner_uvs=None if textured.corner_uvs is None else uvs,
        materials=textured.materials,
        face_materials=None if textured.face_materials is None else face_materials,
        colors=colors,
        missing_files=textured.missing_files,
    )


def _points_on(atlas: Atlas, point_map: PointMap, device: torch.device) -> SurfacePoints:
    """Unmatched vertices get an arbitrary point."""
    if point_map.points is None:
        return atlas.points_at(np.maximum(point_map.vertices, 0))
    faces, barycentric = point_map.points
    return SurfacePoints(copy_to_device(np.maximum(faces, 0), device), copy_to_device(barycentric, device))


def _on_one_side(atlas: Atlas, corners: SurfacePoints) -> SurfacePoints:
    """The (F, 3) corner points, moved where necessary so that no seam runs between those of a face."""
    same_faces, same_corners = find_same_faces(atlas, corners)
    is_same = same_faces >= 0
    weights = torch.nn.functional.one_hot(same_corners[is_same], 3).double()
    corners[is_same] = SurfacePoints(same_faces[is_same, None].expand(-1, 3), weights)
    if not is_same.all():
        for batch in (~is_same).nonzero()[:, 0].split(_FACES_AT_ONCE):
            doubtful = batch[~_is_clear_of_seams(atlas, corners[batch])]
            corners[doubtful] = _clamp_to_side_of_middle(atlas, corners[doubtful])
    return corners


def _is_clear_of_seams(atlas: Atlas, corners: SurfacePoints) -> Tensor:
    """(F,) a cautious test that spares most faces the walk."""
    lengths = side_lengths(corners.interpolate(atlas.triangles))
    is_far = corners.at_nearest_corner(atlas.seam_clearances).amin(1) > lengths.amax(1)
    charts = atlas.charts[corners.faces]
    # Parts that touch, such as two fingers, can be close in space and yet far apart within one chart.
    uv_limits = _UV_STRETCH * atlas.uv_scales[corners.faces].amin(1, keepdim=True) * lengths
    has_jumped = (side_lengths(corners.interpolate(atlas.uvs)) > uv_limits).any(1)
    return is_far & (charts == charts[:, :1]).all(1) & ~has_jumped


def _clamp_to_side_of_middle(atlas: Atlas, corners: SurfacePoints) -> SurfacePoints:
    """Walk from under each face's middle to its corners; one that lies across a seam ends on the seam.

    Extrapolating past the seam instead would show whatever lies between the charts of an atlas without padding.
    """
    positions = corners.interpolate(atlas.triangles)
    middles = positions.mean(1)
    rows = torch.arange(len(middles), device=middles.device)
    nearest = (positions - middles[:, None]).norm(dim=2).argmin(1)
    anchors = atlas.across_seams.walk(corners[rows, nearest], middles)
    ends = atlas.within_seams.walk(anchors[rows.repeat_interleave(3)], positions.flatten(0, 1))
    return SurfacePoints(ends.faces.view(-1, 3), ends.weights.view(-1, 3, 3))
