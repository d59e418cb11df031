"""Removing vertices by collapsing the cheapest edges, with the quadric error of Garland and Heckbert (1997).

A vertex's quadric is the (4, 4) matrix that sums area times squared distance to the planes of the faces it stands for.
"""

import numpy as np

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.jit import jit
from meshcorr.geometry.remeshing.half_edges import (
    OUTSIDE,
    EditableMesh,
    collapse,
    collapse_keeps_topology,
    edges_of,
    is_surface,
    place,
)
from meshcorr.geometry.remeshing.shaping import folds
from meshcorr.geometry.twins import after, before
from meshcorr.geometry.vectors import Vector, cross, dot, minus, moved, row, unit
from meshcorr.geometry.walking import Fans, walk, walk_from_either

_BOUNDARY_WEIGHT = 2.0  # in squared edge lengths: the area of the upright plane that holds a boundary edge in place
_EDGES_PER_PASS = 0.6  # per vertex, of about 3: only the cheapest compete, which stays close to the greedy order
_MOST_CACHED_VERTICES = 50_000  # on more, jumping about the mesh in order of cost is mostly waiting for memory
_EDGES_TOGETHER = 2**12


class Collapser:
    """Collapses edges of `mesh` in place. An edge costs its mean squared error plus `evenness` times its length²."""

    def __init__(self, mesh: EditableMesh, original: Fans, evenness: float, by_area: bool) -> None:
        """With `by_area` the cost is also multiplied by the area that the edge's ends stand for."""
        self._mesh, self._original, self._evenness, self._by_area = mesh, original, evenness, by_area
        self.vertex_count = len(mesh.points) - 1
        self._quadrics = np.zeros((len(mesh.points), 4, 4))
        _sum_quadrics(mesh.tails, mesh.twins, mesh.points, self._quadrics)
        self._on_boundary = np.zeros(len(mesh.points), bool)
        self._on_boundary[mesh.tails[mesh.twins[mesh.tails == OUTSIDE]]] = True

    def collapse_some(self, target: int, tolerance: Floats) -> bool:
        """One pass towards `target` vertices, with costs divided by the (V,) `tolerance`²; whether it removed any."""
        if self.vertex_count <= target:
            return False
        mesh, edges = self._mesh, edges_of(self._mesh)
        costs, shares = np.empty((2, len(edges)))
        weights = self._quadrics, self._on_boundary, tolerance, self._evenness, self._by_area
        _price(mesh.tails, mesh.points, *weights, edges, costs, shares)
        order, changed = np.argsort(costs), np.zeros(len(mesh.points), bool)
        most_removed, most_tried = limits = self.vertex_count - target, int(_EDGES_PER_PASS * self.vertex_count) + 1
        if self.vertex_count > _MOST_CACHED_VERTICES and most_removed >= most_tried:
            # These all get a turn and only neighbours compete, so cost need decide only among edges stored together.
            tried = order[:most_tried]
            order[:most_tried] = tried[np.argsort((tried // _EDGES_TOGETHER).astype(np.uint16), kind="stable")]
        removed = _collapse(
            mesh, self._original, self._quadrics, self._on_boundary, changed, edges[order], shares[order], *limits
        )
        self.vertex_count -= removed
        return removed > 0


@jit()
def _add_plane(quadrics: Floats, vertex: int, normal: Vector, point: Vector, area: float) -> None:
    plane = normal[0], normal[1], normal[2], -dot(normal, point)
    for i in range(4):
        for j in range(4):
            quadrics[vertex, i, j] += area * plane[i] * plane[j]


@jit()
def _sum_quadrics(tails: Ints, twins: Ints, points: Floats, quadrics: Floats) -> None:
    for half in range(len(tails)):
        if is_surface(tails, half // 3):
            tail, head = tails[half], tails[after(half)]
            a = row(points, tail)
            along = minus(row(points, head), a)
            doubled_area = cross(along, minus(row(points, tails[before(half)]), a))
            normal = unit(doubled_area)
            _add_plane(quadrics, tail, normal, a, dot(normal, doubled_area) / 6)
            if not is_surface(tails, twins[half] // 3):
                for end in (tail, head):
                    _add_plane(quadrics, end, unit(cross(along, normal)), a, _BOUNDARY_WEIGHT * dot(along, along))


@jit()
def _price(
    tails: Ints,
    points: Floats,
    quadrics: Floats,
    on_boundary: Bools,
    tolerance: Floats,
    evenness: float,
    by_area: bool,
    edges: Ints,
    costs: Floats,
    shares: Floats,
) -> None:
    """Write each edge's cost, and the share of the way along it where its ends best meet."""
    for index in range(len(edges)):
        a, b = tails[edges[index]], tails[after(edges[index])]
        along = minus(row(points, b), row(points, a))
        start, step = (points[a, 0], points[a, 1], points[a, 2], 1.0), (along[0], along[1], along[2], 0.0)
        constant = slope = bend = area = 0.0
        for i in range(4):
            for j in range(4):
                entry = quadrics[a, i, j] + quadrics[b, i, j]
                constant += entry * start[i] * start[j]
                slope += entry * start[i] * step[j]
                bend += entry * step[i] * step[j]
        for i in range(3):
            area += quadrics[a, i, i] + quadrics[b, i, i]
        # As much as this draws the meeting point to the middle, where the error has no preference.
        centring = evenness * area * dot(along, along)
        if on_boundary[a] or on_boundary[b]:
            share = 1.0 if on_boundary[b] and (not on_boundary[a] or 2 * slope + bend < 0) else 0.0
        else:
            share = min(1.0, max(0.0, (centring / 2 - slope) / (centring + bend))) if centring > 0 else 0.5
        cost = constant + share * (2 * slope + share * bend) + centring
        shares[index] = share
        costs[index] = (cost if by_area or area == 0 else cost / area) / (tolerance[a] + tolerance[b]) ** 2


@jit()
def _collapse(
    mesh: EditableMesh,
    original: Fans,
    quadrics: Floats,
    on_boundary: Bools,
    changed: Bools,
    edges: Ints,
    shares: Floats,
    most_removed: int,
    most_tried: int,
) -> int:
    """Collapse edges in the order given, at most one at each vertex, and count them. Forbidden ones are not tries."""
    tails, twins, leaving, points, anchors, _ = mesh
    removed = tried = 0
    for index in range(len(edges)):
        if removed == most_removed or tried == most_tried:
            break
        edge, share = edges[index], shares[index]
        a, b = tails[edge], tails[after(edge)]
        if a == OUTSIDE or changed[a] or changed[b]:
            tried += 1
            continue
        if not collapse_keeps_topology(tails, twins, edge):
            continue
        goal = moved(row(points, a), share, minus(row(points, b), row(points, a)))
        if 0 < share < 1:
            foot = walk_from_either(original, anchors[a], anchors[b], goal)
        else:
            foot = walk(original, anchors[b if share else a], goal)
        if folds(tails, twins, points, edge, foot[3], b) or folds(tails, twins, points, twins[edge], foot[3], a):
            continue
        collapse(tails, twins, leaving, edge)
        place(mesh, a, foot)
        for i in range(4):
            for j in range(4):
                quadrics[a, i, j] += quadrics[b, i, j]
        on_boundary[a], changed[a] = on_boundary[a] or on_boundary[b], True
        removed, tried = removed + 1, tried + 1
    return removed
