"""A textured mesh with its seams found, held on the device that does the transfer."""

from functools import cached_property

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from torch import Tensor

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import area_vectors
from meshcorr.formats.export.faces import materials_of_faces
from meshcorr.geometry.topology import half_edges, label_components, undirected_edges
from meshcorr.geometry.twins import twin_half_edges
from meshcorr.geometry.walking import Fans
from meshcorr.geometry.welding import weld_seams

_SAME_UV = 1e-6  # exporters that write a UV for every corner may round them differently
_FACES_AT_AN_EDGE = 4  # of a double-sided sheet
_EDGE_DETOUR = 1.5  # how much longer than the straight way a path along edges may be


class Atlas:
    """Positions are in units of the square root of the mesh's area.

    A seam is an edge across which the UVs or the material change, or a boundary. A wedge is the set of corners around a
    vertex that no seam separates. Working with wedges instead of charts also finds seams with one chart on both sides.
    """

    def __init__(self, mesh: Mesh, device: torch.device) -> None:
        self._mesh, self._device = mesh, device
        self._areas = np.linalg.norm(area_vectors(mesh.vertices, mesh.faces), axis=1)
        if not 0 < self._areas.sum() < np.inf:
            raise MeshcorrError(f"{mesh.name}: has no triangle with an area, so there is no texture to take from it")
        self._positions = (mesh.vertices - mesh.vertices[mesh.faces[0, 0]]) / np.sqrt(self._areas.sum())
        self._welded_faces = weld_seams(mesh.vertices, mesh.faces)[mesh.faces]
        self._uvs = np.full((*mesh.faces.shape, 2), np.nan) if mesh.corner_uvs is None else mesh.corner_uvs
        self._materials = materials_of_faces(mesh)

        self.faces = self._on_device(mesh.faces)
        """(F, 3) numbered as in the file."""
        self.welded_faces = self._on_device(self._welded_faces)
        """(F, 3) with one number for the copies of a vertex along a seam."""
        self.triangles = self._on_device(self._positions[mesh.faces])
        """(F, 3, 3)"""
        self.uvs = self._on_device(self._uvs)
        """(F, 3, 2); NaN on faces that have none."""
        self.materials = self._on_device(self._materials)
        """(F,); -1 for none."""

    def points_at(self, vertices: Ints) -> FacePoints:
        """The points at vertices of the file. A vertex in no face stands for the nearest one that is in a face."""
        faces = self._mesh.faces
        # Each vertex takes its largest face, as the UVs of a face without area mean nothing.
        by_area = np.argsort(self._areas, kind="stable")
        ranks = np.full(len(self._positions), -1)
        np.maximum.at(ranks, faces[by_area].ravel(), np.arange(faces.size))
        if (is_unused := ranks < 0).any():
            ranks[is_unused] = ranks[~is_unused][
                KDTree(self._positions[~is_unused]).query(self._positions[is_unused])[1]
            ]
        face_ranks, corners = np.divmod(ranks[vertices], 3)
        return FacePoints(self._on_device(by_area[face_ranks]), self._on_device(np.eye(3)[corners]))

    def under_middles(self, corners: FacePoints) -> FacePoints:
        """The (F,) points under the middles of triangles whose corners are the given (F, 3) points."""
        positions = corners.mix(self.triangles)
        middles = positions.mean(1)
        nearest = (positions - middles[:, None]).norm(dim=2).argmin(1)
        return self.walk(corners.faces.gather(1, nearest[:, None])[:, 0], middles)

    def walk(self, starts: Tensor, goals: Tensor, *, within_seams: bool = False) -> FacePoints:
        """Where points come to rest on their way from (P,) faces to (P, 3) goals. Short loops are sooner on the CPU."""
        fans = self._wedge_fans if within_seams else self._welded_fans
        return FacePoints(*map(self._on_device, fans.walk(starts.cpu().numpy(), goals.cpu().numpy())))

    @cached_property
    def neighbours(self) -> Tensor:
        """(F, 3) the face beyond the side opposite each corner, seam or not; -1 unless there is exactly one."""
        twins, beyond = twin_half_edges(self._welded_faces), np.full(self._welded_faces.size, -1)
        beyond[twins] = twins[::-1] // 3
        return self._on_device(np.roll(beyond.reshape(-1, 3), -1, axis=1))

    @cached_property
    def _welded_fans(self) -> Fans:
        return Fans.of(self._welded_faces, self._positions[self._mesh.faces])

    @cached_property
    def _wedge_fans(self) -> Fans:
        return Fans.of(self._wedges, self._positions[self._mesh.faces])

    @cached_property
    def longest_edges(self) -> Tensor:
        """(F, 3) the longest edge at each corner's vertex."""
        lengths = side_lengths(self.triangles)
        at_corners = torch.maximum(lengths, lengths.roll(1, dims=1)).flatten()
        longest = lengths.new_zeros(len(self._positions))
        return longest.scatter_reduce(0, self.welded_faces.flatten(), at_corners, "amax")[self.welded_faces]

    @cached_property
    def uv_scales(self) -> Tensor:
        """(F,) the most UV length per unit of length along a side of each face."""
        return (side_lengths(self.uvs) / side_lengths(self.triangles)).nan_to_num(0, 0).amax(1)

    @cached_property
    def seam_clearances(self) -> Tensor:
        """(F, 3) a low estimate of the distance to a seam from any point nearest to each corner."""
        edges, edge_of_half, face_counts = undirected_edges(self._wedges)
        lengths = np.empty(len(edges))
        lengths[edge_of_half] = side_lengths(self.triangles).flatten().cpu().numpy()
        graph = coo_array((lengths, tuple(edges.T)), shape=(self._wedges.max() + 1,) * 2)
        distances = dijkstra(graph, directed=False, indices=np.unique(edges[face_counts != 2]), min_only=True)
        return self._on_device(distances[self._wedges]) / _EDGE_DETOUR - self.longest_edges

    @cached_property
    def charts(self) -> Tensor:
        """(F,) the same for faces that can be reached from each other without crossing a seam."""
        return self._on_device(label_components(half_edges(self._wedges), self._wedges.max() + 1)[self._wedges[:, 0]])

    @cached_property
    def _wedges(self) -> Ints:
        """(F, 3) the wedge of each corner."""
        vertices = self._welded_faces.ravel()
        uvs = np.nan_to_num(self._uvs.reshape(-1, 2), nan=1e30)
        next_corners = np.roll(np.arange(len(vertices)).reshape(-1, 3), -1, axis=1).ravel()
        edges = undirected_edges(self._welded_faces)[1]
        tails = np.argsort(edges, kind="stable")
        heads, edges = next_corners[tails], edges[tails]
        # The two corners of each half-edge, lower vertex first, with the half-edges of an edge next to each other.
        ends = np.where(vertices[tails] < vertices[heads], [tails, heads], [heads, tails])

        links = []
        for gap in range(1, _FACES_AT_AN_EDGE):
            pairs = np.flatnonzero(edges[gap:] == edges[:-gap])
            left, right = ends[:, pairs], ends[:, pairs + gap]
            is_smooth = (np.abs(uvs[left] - uvs[right]) <= _SAME_UV).all(axis=(0, 2))
            is_smooth &= self._materials[left[0] // 3] == self._materials[right[0] // 3]
            links.append(np.stack([left[:, is_smooth].ravel(), right[:, is_smooth].ravel()], axis=1))
        return label_components(np.concatenate(links), len(vertices)).reshape(-1, 3)

    def _on_device(self, array: Floats | Ints) -> Tensor:
        return copy_to_device(array, self._device)


def copy_to_device(array: Floats | Ints, device: torch.device) -> Tensor:
    """As float64 or int64."""
    return torch.as_tensor(array.astype(np.float64 if array.dtype.kind == "f" else np.int64, "C"), device=device)


def side_lengths(triangles: Tensor) -> Tensor:
    """(F, 3, C) to (F, 3): the side from each corner to the next."""
    return (triangles.roll(-1, dims=1) - triangles).norm(dim=2)
