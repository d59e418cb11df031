"""A mesh laid on a textured one by a map: what copying and baking both start from."""

import numpy as np
import torch
from torch import Tensor

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED, FacePoints
from meshcorr.core.srgb import to_linear, to_srgb
from meshcorr.core.surface import area_vectors
from meshcorr.transfer.atlas import Atlas, copy_to_device
from meshcorr.transfer.outliers import without_outliers
from meshcorr.transfer.same_faces import find_same_faces


class Overlay:
    """M of the mesh's F faces are mapped, which means that all their corners have a match."""

    def __init__(self, mesh: Mesh, textured: Mesh, point_map: PointMap, device: torch.device) -> None:
        self.mesh, self.textured, self.device = mesh, textured, device
        self.atlas = Atlas(textured, device)
        self.is_matched = point_map.vertices != UNMATCHED
        """(N,)"""
        self.is_mapped = self.is_matched[mesh.faces].all(axis=1)
        """(F,)"""
        self.points, self.corners = without_outliers(
            self.atlas, self._matches(point_map), *map(self.on_device, (mesh.vertices, mesh.faces[self.is_mapped]))
        )
        """The (N,) points of the vertices, and the (M, 3) points of the corners."""
        same_faces, same_corners = find_same_faces(self.atlas, self.corners)
        self.is_same = same_faces >= 0
        """(M,) which lie exactly on a face of the textured mesh. Their corners are points of that face."""
        weights = torch.eye(3, dtype=torch.float64, device=device)[same_corners[self.is_same]]
        self.corners.put(self.is_same, FacePoints(same_faces[self.is_same, None].expand(-1, 3), weights))

    def on_device(self, array: Floats | Ints) -> Tensor:
        return copy_to_device(array, self.device)

    def areas(self) -> Floats:
        """(F,) the faces' own areas, scaled to the atlas. Those under the map are noisy, or zero."""
        own = np.linalg.norm(area_vectors(self.mesh.vertices, self.mesh.faces), axis=1)
        laid = float(triangle_areas(self.corners.mix(self.atlas.triangles)).sum())
        return own * laid / max(own[self.is_mapped].sum(), np.finfo(float).tiny) if laid else 0 * own

    def linear_colors(self) -> Tensor | None:
        """The textured mesh's vertex colours at its corners, as (faces, 3, 4) linear light and alpha."""
        if (colors := self.textured.colors) is None:
            return None
        return self.on_device(np.hstack([to_linear(colors[:, :3].astype(float)), colors[:, 3:]]))[self.atlas.faces]

    def colors(self) -> Floats | None:
        """(N, 4) those colours at the matches."""
        linear = self.linear_colors()
        return None if linear is None else self.as_vertex_colors(self.points.mix(linear))

    def as_vertex_colors(self, linear: Tensor) -> Floats:
        """(N, 4) sRGB and alpha; transparent black where there is no match."""
        colors = torch.cat([to_srgb(linear[:, :3]), linear[:, 3:].clamp(0, 1)], dim=1).cpu().numpy()
        return np.where(self.is_matched[:, None], colors, 0).astype(np.float32)

    def _matches(self, point_map: PointMap) -> FacePoints:
        """Unmatched vertices get an arbitrary point."""
        if point_map.points is None:
            return self.atlas.points_at(np.maximum(point_map.vertices, 0))
        faces, barycentric = point_map.points
        return FacePoints(self.on_device(np.maximum(faces, 0)), self.on_device(barycentric))


def triangle_areas(triangles: Tensor) -> Tensor:
    """(F, 3, 3) to (F,)."""
    return torch.linalg.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]).norm(dim=1) / 2
