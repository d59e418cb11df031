"""Points on a mesh's triangles, and sliding them over the mesh towards a goal. P counts points."""

from dataclasses import dataclass

import torch
from torch import Tensor

_ARRIVED = 1e-9  # of the mesh's size
_NEGLIGIBLE_WEIGHT = 1e-9
_TESTS_AT_ONCE = 200_000  # point-triangle pairs; bounds the memory, however many faces meet at a vertex


@dataclass(frozen=True, eq=False)
class SurfacePoints:
    faces: Tensor
    """(...) the triangle of each point."""
    weights: Tensor
    """(..., 3) float64 barycentric coordinates."""

    def __getitem__(self, index: slice | Tensor | tuple[Tensor, Tensor]) -> "SurfacePoints":
        return SurfacePoints(self.faces[index], self.weights[index])

    def __setitem__(self, index: Tensor, points: "SurfacePoints") -> None:
        self.faces[index], self.weights[index] = points.faces, points.weights

    def interpolate(self, corner_values: Tensor) -> Tensor:
        """(F, 3, C) to (..., C)."""
        first, second, third = (self.weights[..., None] * corner_values[self.faces]).unbind(-2)
        return first + second + third  # several times sooner than a sum over so short an axis

    def at_nearest_corner(self, corner_values: Tensor) -> Tensor:
        """(F, 3) to (...), for values that cannot be averaged."""
        return corner_values[self.faces, self.weights.argmax(-1)]


class Walker:
    """Slides points from face to face for as long as that brings them nearer to their goals.

    Unlike a search for the closest point of the whole mesh, a walk cannot jump to a sheet that merely lies nearby.
    Faces are neighbours where their corners have the same joint, so giving the two sides of a seam different joints
    makes it a wall.
    """

    def __init__(self, triangles: Tensor, joints: Tensor) -> None:
        """`triangles` is (F, 3, 3) corner positions of a mesh of about unit size, and `joints` (F, 3) integers."""
        self._triangles, self._joints = triangles, joints
        self._fan_faces = joints.flatten().argsort(stable=True) // 3
        self._fan_sizes = joints.flatten().bincount()
        self._fan_starts = self._fan_sizes.cumsum(0) - self._fan_sizes

    def walk(self, start: SurfacePoints, goals: Tensor) -> SurfacePoints:
        """Where each of P points comes to rest on its way to its row of the (P, 3) goals."""
        weights, distances = _closest_on_triangles(self._triangles[start.faces], goals)
        points = SurfacePoints(start.faces.clone(), weights)
        walking = torch.arange(len(goals), device=goals.device)
        while len(walking := walking[distances[walking] > _ARRIVED]):
            # The joint nearest to a point on a face's boundary is shared by every face that the point touches.
            joints = points[walking].at_nearest_corner(self._joints)
            batch_sizes = (self._fan_sizes[joints].cumsum(0) // _TESTS_AT_ONCE).unique(return_counts=True)[1].tolist()
            moved = []
            for batch, batch_joints in zip(walking.split(batch_sizes), joints.split(batch_sizes), strict=True):
                best, best_distances = self._closest_in_fans(batch_joints, goals[batch])
                is_nearer = best_distances < distances[batch] - _ARRIVED / 2
                moved.append(batch[is_nearer])
                points[moved[-1]], distances[moved[-1]] = best[is_nearer], best_distances[is_nearer]
            walking = torch.cat(moved)
        # Rounding must not give the faces around a vertex slightly different values at it.
        weights = torch.where(points.weights < _NEGLIGIBLE_WEIGHT, 0, points.weights)
        return SurfacePoints(points.faces, weights / weights.sum(1, keepdim=True))

    def _closest_in_fans(self, joints: Tensor, goals: Tensor) -> tuple[SurfacePoints, Tensor]:
        sizes = self._fan_sizes[joints]
        owners = torch.repeat_interleave(sizes)
        tests = torch.arange(len(owners), device=goals.device)
        faces = self._fan_faces[tests + (self._fan_starts[joints] - sizes.cumsum(0) + sizes)[owners]]
        weights, distances = _closest_on_triangles(self._triangles[faces], goals[owners])
        best = first_minima(distances, owners, len(joints))
        return SurfacePoints(faces[best], weights[best]), distances[best]


def first_minima(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """(count,) the position of the smallest value in each group; `len(values)` for an empty group."""
    minima = values.new_full((count,), torch.inf).scatter_reduce(0, groups, values, "amin")
    winners = (values == minima[groups]).nonzero()[:, 0]
    return groups.new_full((count,), len(values)).scatter_reduce(0, groups[winners], winners, "amin")


def _closest_on_triangles(triangles: Tensor, goals: Tensor) -> tuple[Tensor, Tensor]:
    """The (P, 3) weights and (P,) distance of each triangle's closest point. Triangles may have no area."""
    origin = triangles[:, 0]
    # Coordinates first, so that the arithmetic below runs along whole rows.
    a, b, goal = ((point - origin).T.contiguous() for point in (triangles[:, 1], triangles[:, 2], goals))
    aa, ab, bb, ag, bg = ((left * right).sum(0) for left, right in ((a, a), (a, b), (b, b), (a, goal), (b, goal)))

    # The candidates s * a + t * b: the foot on the plane, if it is inside, and the closest point of each edge.
    determinant = aa * bb - ab * ab
    s, t = (bb * ag - ab * bg) / determinant, (aa * bg - ab * ag) / determinant
    is_inside = (s >= 0) & (t >= 0) & (s + t <= 1)
    distances = torch.where(is_inside, (s * a + t * b - goal).square().sum(0), torch.inf)
    on_a, on_b, across = (
        x.nan_to_num().clamp(0, 1) for x in (ag / aa, bg / bb, (bg - ag + aa - ab) / (aa + bb - 2 * ab))
    )
    zero = torch.zeros_like(s)
    for edge_s, edge_t in ((on_a, zero), (zero, on_b), (1 - across, across)):
        edge_distances = (edge_s * a + edge_t * b - goal).square().sum(0)
        is_nearer = edge_distances < distances
        s, t = torch.where(is_nearer, edge_s, s), torch.where(is_nearer, edge_t, t)
        distances = torch.minimum(distances, edge_distances)
    return torch.stack([1 - s - t, s, t], dim=1), distances.sqrt()
