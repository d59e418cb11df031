"""Texturing a mesh by copying UVs through a map, so that it uses the textured mesh's own images."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from torch import Tensor

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import FacePoints
from meshcorr.transfer.atlas import Atlas, side_lengths
from meshcorr.transfer.overlay import Overlay

_FACES_AT_ONCE = 100_000
_UV_STRETCH = 2.0  # against the faces under its corners, beyond which a face is checked for having jumped a gap
_NOTICEABLE = 1e-4  # square roots of the area: about a fifth of a texel at 2048


class UvCopy:
    """Each polygon takes all its UVs from one side of any seam.

    Faces with an unmatched corner get no UVs and no material.
    """

    def __init__(self, overlay: Overlay) -> None:
        self._overlay, self._atlas = overlay, overlay.atlas

    def crosses_seams(self) -> bool:
        """Whether a corner has to leave its match for its face to stay on one side."""
        both = self._overlay.corners, self._corners
        for start in range(0, len(self._corners.faces), _FACES_AT_ONCE):
            before, after = (one.at(slice(start, start + _FACES_AT_ONCE)).mix(self._atlas.triangles) for one in both)
            if ((after - before).norm(dim=2) > _NOTICEABLE).any():
                return True
        return False

    def result(self) -> Mesh:
        mesh, textured = self._overlay.mesh, self._overlay.textured
        uvs, face_materials = self._looks(self._corners)
        return replace(
            mesh,
            corner_uvs=mesh.corner_uvs if textured.corner_uvs is None else uvs,
            materials=textured.materials,
            face_materials=None if textured.face_materials is None else face_materials,
            colors=self._overlay.colors(),
            missing_files=textured.missing_files,
        )

    @cached_property
    def _corners(self) -> FacePoints:
        """The (M, 3) corner points, moved where necessary so that no seam runs between those of a polygon."""
        overlay, atlas = self._overlay, self._atlas
        corners = FacePoints(overlay.corners.faces.clone(), overlay.corners.barycentric.clone())
        if overlay.textured.corner_uvs is None and overlay.textured.face_materials is None:
            return corners
        if not overlay.is_same.all():
            for batch in (~overlay.is_same).nonzero()[:, 0].split(_FACES_AT_ONCE):
                doubtful = batch[~_is_clear_of_seams(atlas, corners.at(batch))]
                corners.put(doubtful, _clamp_to_side_of_middle(atlas, corners.at(doubtful)))
        if (overlay.mesh.polygons.sizes > 3).any():
            self._join_polygons(corners)
        return corners

    def _join_polygons(self, corners: FacePoints) -> None:
        """Bring the faces of each polygon that a seam runs through to the side of its first face."""
        overlay, atlas, polygons = self._overlay, self._atlas, self._overlay.mesh.polygons
        uvs, materials = self._looks(corners)
        is_cut = polygons.are_cut(np.dstack([np.nan_to_num(uvs), materials.repeat(3).reshape(-1, 3)]))
        is_cut &= np.logical_and.reduceat(overlay.is_mapped, polygons.first_faces)
        faces, rows = np.flatnonzero(is_cut[polygons.of_faces]), np.cumsum(overlay.is_mapped) - 1
        if len(faces):
            leaders = overlay.on_device(rows[polygons.first_faces[polygons.of_faces[faces]]])
            anchors = atlas.under_middles(overlay.corners.at(leaders))
            goals = overlay.points.at(overlay.on_device(overlay.mesh.faces[faces])).mix(atlas.triangles)
            corners.put(overlay.on_device(rows[faces]), _walk_within_seams(atlas, anchors, goals))

    def _looks(self, corners: FacePoints) -> tuple[Floats, Ints]:
        """The (F, 3, 2) UVs and (F,) materials of all faces."""
        is_mapped = self._overlay.is_mapped
        uvs, materials = np.full((len(is_mapped), 3, 2), np.nan), np.full(len(is_mapped), -1)
        uvs[is_mapped] = corners.mix(self._atlas.uvs).cpu().numpy()
        materials[is_mapped] = self._atlas.materials[corners.faces[:, 0]].cpu().numpy()
        return uvs, materials


def _is_clear_of_seams(atlas: Atlas, corners: FacePoints) -> Tensor:
    """(F,) a cautious test that spares most faces the walk."""
    lengths = side_lengths(corners.mix(atlas.triangles))
    is_far = corners.at_nearest_corner(atlas.seam_clearances).amin(1) > lengths.amax(1)
    charts = atlas.charts[corners.faces]
    # Parts that touch, such as two fingers, can be close in space and yet far apart within one chart.
    uv_limits = _UV_STRETCH * atlas.uv_scales[corners.faces].amin(1, keepdim=True) * lengths
    has_jumped = (side_lengths(corners.mix(atlas.uvs)) > uv_limits).any(1)
    return is_far & (charts == charts[:, :1]).all(1) & ~has_jumped


def _clamp_to_side_of_middle(atlas: Atlas, corners: FacePoints) -> FacePoints:
    """Walk from under each face's middle to its corners; one that lies across a seam ends on the seam.

    Extrapolating past the seam instead would show whatever lies between the charts of an atlas without padding.
    """
    return _walk_within_seams(atlas, atlas.under_middles(corners), corners.mix(atlas.triangles))


def _walk_within_seams(atlas: Atlas, anchors: FacePoints, goals: Tensor) -> FacePoints:
    """From (F,) anchors towards (F, 3, 3) positions."""
    ends = atlas.walk(anchors.faces.repeat_interleave(3), goals.flatten(0, 1), within_seams=True)
    return FacePoints(ends.faces.view(-1, 3), ends.barycentric.view(-1, 3, 3))
