"""Reducing a closed surface to an exact number of vertices on well-shaped triangles.

The shortest edges are collapsed until the count is met. Edge flips and relaxation along the surface then even out
the triangles; neither changes the count or the genus.
"""

import heapq

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from trimesh import Trimesh
from trimesh.triangles import closest_point, points_to_barycentric

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.geometry.topology import half_edges, undirected_edges

RELAXATION_ROUNDS = 30
CANDIDATE_FACES = 12
NORMAL_WEIGHT = 0.3
"""In mean edge lengths: how far a unit change of normal counts, so that a point keeps to its side of a thin part."""


def reduce_surface(vertices: Floats, faces: Ints, count: int, spacing: Floats) -> tuple[csr_array, Ints]:
    """The (count, V) barycentric stencil of the new vertices, and their faces.

    The surface must be closed, manifold and consistently wound. Edge lengths come out in proportion to the (V,)
    `spacing`, whose scale does not matter.
    """
    if not 4 <= count <= len(vertices):
        raise MeshcorrError(f"cannot reduce {len(vertices)} vertices to {count}; ask for 4 to {len(vertices)}")
    points, new_faces = _collapse_shortest_edges(vertices, faces, count, spacing)
    edge_length = Trimesh(points, new_faces, process=False).edges_unique_length.mean()
    projector = _Projector(vertices, faces, NORMAL_WEIGHT * edge_length)
    stencil = projector.project(points, new_faces)
    for _ in range(RELAXATION_ROUNDS):
        points = stencil @ vertices
        new_faces = _flip_towards_delaunay(points, new_faces)
        stencil = projector.project(_relax(points, new_faces, stencil @ spacing), new_faces)
    return stencil, _flip_towards_delaunay(stencil @ vertices, new_faces)


def _collapse_shortest_edges(vertices: Floats, faces: Ints, count: int, spacing: Floats) -> tuple[Floats, Ints]:
    points = vertices.copy()
    merged_into = np.arange(len(vertices))
    edges = undirected_edges(faces)[0].tolist()
    rings: list[set[int]] = [set() for _ in vertices]
    for a, b in edges:
        rings[a].add(b)
        rings[b].add(a)

    def entry(a: int, b: int) -> tuple[float, int, int]:
        a, b = min(a, b), max(a, b)
        return float(np.linalg.norm(points[a] - points[b]) / (spacing[a] + spacing[b])), a, b

    queue = sorted(entry(a, b) for a, b in edges)
    remaining = len(vertices)
    while remaining > count:
        if not queue:
            raise MeshcorrError(f"cannot reduce the surface to {count} vertices without tearing it; ask for more")
        length, kept, gone = heapq.heappop(queue)
        # A third shared neighbour means that the collapse would pinch the surface.
        if gone not in rings[kept] or length != entry(kept, gone)[0] or len(rings[kept] & rings[gone]) != 2:
            continue
        points[kept] = (points[kept] + points[gone]) / 2
        merged_into[gone] = kept
        for neighbour in rings[gone]:
            rings[neighbour].discard(gone)
            if neighbour != kept:
                rings[neighbour].add(kept)
                rings[kept].add(neighbour)
        rings[gone] = set()
        for neighbour in rings[kept]:
            heapq.heappush(queue, entry(kept, neighbour))
        remaining -= 1

    while (merged_into[merged_into] != merged_into).any():
        merged_into = merged_into[merged_into]
    survivors, numbers = np.unique(merged_into, return_inverse=True)
    faces = numbers[faces]
    return points[survivors], faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def _flip_towards_delaunay(points: Floats, faces: Ints) -> Ints:
    """Flip edges whose opposite angles sum to more than pi, the worst first and at most one of each face."""
    edges, edge_of_half, _ = undirected_edges(faces)
    halves = np.argsort(edge_of_half, kind="stable").reshape(-1, 2)
    ends, across = half_edges(faces), faces[:, [2, 0, 1]].ravel()
    excess = Trimesh(points, faces, process=False).face_angles[:, [2, 0, 1]].ravel()[halves].sum(axis=1) - np.pi
    links = {frozenset(edge) for edge in edges.tolist()}
    flipped: set[int] = set()
    faces = faces.copy()
    for first, second in halves[np.argsort(-excess, kind="stable")[: (excess > 1e-6).sum()]]:
        (a, b), c, d = ends[first], across[first], across[second]
        pair = [first // 3, second // 3]
        if flipped.isdisjoint(pair) and frozenset((c, d)) not in links:
            faces[pair] = [[a, d, c], [b, c, d]]
            links.add(frozenset((c, d)))
            flipped.update(pair)
    return faces


def _relax(points: Floats, faces: Ints, spacing: Floats) -> Floats:
    """Slide each point, in its tangent plane, to the centre of its faces, weighted by area over spacing squared."""
    mesh = Trimesh(points, faces, process=False)
    weights = mesh.area_faces / spacing[faces].mean(axis=1) ** 2
    around = mesh.faces_sparse.tocsr()
    step = (around @ (weights[:, None] * mesh.triangles_center)) / (around @ weights)[:, None] - points
    normals = mesh.vertex_normals
    return points + step - normals * np.vecdot(step, normals)[:, None]


class _Projector:
    """Puts the vertices of a nearby mesh onto the surface."""

    def __init__(self, vertices: Floats, faces: Ints, normal_weight: float) -> None:
        self._surface = Trimesh(vertices, faces, process=False)
        self._normal_weight = normal_weight
        self._tree = KDTree(np.hstack([self._surface.triangles_center, normal_weight * self._surface.face_normals]))

    def project(self, points: Floats, faces: Ints) -> csr_array:
        """The (len(points), V) barycentric stencil."""
        normals = Trimesh(points, faces, process=False).vertex_normals
        _, candidates = self._tree.query(np.hstack([points, self._normal_weight * normals]), CANDIDATE_FACES)
        triangles = self._surface.triangles
        feet = closest_point(triangles[candidates.ravel()], points.repeat(CANDIDATE_FACES, axis=0))
        feet = feet.reshape(len(points), CANDIDATE_FACES, 3)
        rows = np.arange(len(points))
        best = np.linalg.norm(feet - points[:, None], axis=2).argmin(axis=1)
        chosen = candidates[rows, best]
        shares = points_to_barycentric(triangles[chosen], feet[rows, best])
        return csr_array(
            (shares.ravel(), (rows.repeat(3), self._surface.faces[chosen].ravel())),
            shape=(len(points), len(self._surface.vertices)),
        )
