"""The front march behind every geodesic distance and polar coordinate.

Across each triangle, the distances at two corners place a virtual source in the triangle's plane, and the straight
line from it gives the third corner its distance and direction (Melvaer and Reimers 2012). That is exact wherever the
surface unfolds flat. Behind a saddle a front is more curved than its distance says, so the virtual source can follow
the bends of the path. Sources that lie close together have nearly the same front, so a bundle of them shares one
priority queue and each step is one vector operation with a lane for each source.
"""

import heapq
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import intrinsic

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.jit import jit
from meshcorr.geometry import vectors
from meshcorr.geometry.vectors import dot, minus

LANES = 64
_NOT_QUEUED = np.int32(2**31 - 1)
_ZERO, _HALF, _ONE, _TINY = np.float32(0), np.float32(0.5), np.float32(1), np.float32(1e-30)
_INFINITY = np.float32(np.inf)
_WORTH_SPREADING = np.float32(1 - 5e-5)  # smaller gains are kept but not passed on
_BENDING, _SADDLE = 0.9, 2e-3  # a share, and radians
_THIN_AND_PLUMP = (0.1, 0.3)  # a triangle's height over its longest side


class Steps(NamedTuple):
    """Each triangle laid flat six ways: from a corner at the origin, with a partner on the x axis, to a target."""

    starts: Ints
    """(V + 1,) the steps from vertex v are rows starts[v] to starts[v + 1]."""
    vertices: Ints
    """(6F, 2) uint32 partner and target."""
    layout: Floats
    """(6F, 4) float32: the partner's x, the target's x and y, and the target's distance. No path crosses a y of NaN."""


class Front(NamedTuple):
    """One thread's working memory, with a lane for each source of the bundle."""

    distances: Floats
    """(V, LANES) float32, infinite where not reached."""
    bends: Floats
    """(V, LANES) float32 the length of each path up to its virtual source."""
    directions: Floats
    """(V, LANES) complex64 exp(i theta) with which the path leaves its source, or (0, LANES) when not wanted."""
    keys: Ints
    """(V,) int32 place in the queue."""
    seen: Ints
    """(V,) bool."""
    reached: Ints
    """(V,) starts with the vertices that the march reached."""


def lay_out_steps(vertices: Floats, faces: Ints, *, edges_only: bool) -> Steps:
    starts = np.concatenate([[0], np.cumsum(2 * np.bincount(faces.ravel(), minlength=len(vertices)))])
    steps = Steps(starts, np.empty((starts[-1], 2), np.uint32), np.empty((starts[-1], 4), np.float32))
    _lay_out(np.ascontiguousarray(vertices), np.ascontiguousarray(faces), starts.copy(), steps.vertices, steps.layout)
    if edges_only:
        steps.layout[:, 2] = np.nan
    return steps


@jit()
def _lay_out(vertices: Floats, faces: Ints, next_rows: Ints, ends: Ints, layout: Floats) -> None:
    for face in range(len(faces)):
        for origin, partner, target in ((0, 1, 2), (0, 2, 1), (1, 2, 0), (1, 0, 2), (2, 0, 1), (2, 1, 0)):
            place, at = next_rows[faces[face, origin]], vectors.row(vertices, faces[face, origin])
            next_rows[faces[face, origin]] += 1
            ends[place, 0], ends[place, 1] = faces[face, partner], faces[face, target]
            to_partner = minus(vectors.row(vertices, faces[face, partner]), at)
            to_target = minus(vectors.row(vertices, faces[face, target]), at)
            base, reach = np.sqrt(dot(to_partner, to_partner)), np.sqrt(dot(to_target, to_target))
            along = dot(to_partner, to_target) / base
            layout[place, 0], layout[place, 1] = base, along
            layout[place, 2], layout[place, 3] = np.sqrt(max(reach**2 - along**2, 0.0)), reach


def bending_shares(steps: Steps) -> Floats:
    """(V,) float32 how far a virtual source moves towards each vertex that its path bends at.

    Shortest paths bend only where the angles sum to more than a flat surface's. Elsewhere, and among thin triangles, a
    bend comes from the order of the march, and following it would make distances too short.
    """
    # The two steps across one triangle from one corner are next to each other.
    (base, x, y, reach), firsts = steps.layout[::2].T, steps.starts[:-1] // 2
    is_on_boundary = (
        np.bitwise_xor.reduceat(steps.vertices[:, 0], steps.starts[:-1]) > 0
    )  # else each partner comes twice
    excess = np.add.reduceat(np.arctan2(y, x), firsts) - np.where(is_on_boundary, np.pi, 2 * np.pi)
    longest = np.maximum(np.maximum(base, reach), np.hypot(x - base, y))
    plumpness = np.minimum.reduceat(base * y / np.square(longest), firsts)
    shares = _BENDING * np.interp(excess, (0, _SADDLE), (0, 1)) * np.interp(plumpness, _THIN_AND_PLUMP, (0, 1))
    return np.nan_to_num(shares).astype(np.float32)


def new_front(vertex_count: int, *, with_directions: bool) -> Front:
    return Front(
        np.full((vertex_count, LANES), np.inf, np.float32),
        np.zeros((vertex_count, LANES), np.float32),
        np.zeros((vertex_count if with_directions else 0, LANES), np.complex64),
        np.full(vertex_count, _NOT_QUEUED),
        np.zeros(vertex_count, bool),
        np.empty(vertex_count, np.int64),
    )


@intrinsic
def _bits(typing_context: Any, value: Any) -> Any:
    """A float32's bits as an int32; unlike `view`, this does not keep a loop from being vectorised."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(numba.int32))

    return numba.int32(numba.float32), generate


@jit(inline=True)
def _step(origin: float, partner: float, bend: float, base: float, x: float, y: float, reach: float) -> tuple[Any, Any]:
    """The target's distance from those of the other corners, which are `bend` more than from the virtual source.

    Also where its path crosses the edge between them, from 0 to 1; -1 if it bends at the origin instead.
    """
    near, far = origin - bend, partner - bend
    source_x = ((near - far) * (near + far) + base * base) * (_HALF / base)
    source_y = np.sqrt((near - source_x) * (near + source_x))  # NaN, so no crossing, if no point has both distances
    crossing, span = source_x * y + x * source_y, base * (source_y + y)
    straight = bend + np.sqrt((x - source_x) * (x - source_x) + (y + source_y) * (y + source_y))
    crosses = (crossing >= _ZERO) & (crossing < span) & (near >= _ZERO) & (far >= _ZERO)
    return (straight if crosses else origin + reach), (crossing / span if crosses else -_ONE)


@jit()
def march(
    steps: Steps, front: Front, sources: Ints, limits: Floats, bending: Floats, vertices: Floats, frames: Floats
) -> int:
    """Fill `front` from up to LANES `sources`, each as far as its float32 limit; count the vertices reached.

    Where a path bends, its virtual source moves the (V,) float32 share `bending` of the way to the bend.
    `frames` (V, 2, 3) are the tangent axes that directions are measured in. Call `clear` before the next march.
    """
    distances, bends, directions, keys, seen, reached = front
    with_directions = len(directions) > 0
    lanes = len(limits)  # not the constant, which the compiler would unroll instead of vectorising
    offers = np.empty(2 * LANES, np.float32)  # shorter distances, then where their paths cross
    queue = [np.int64(0)][:0]
    count = 0
    for lane, source in enumerate(sources):
        distances[source, lane] = bends[source, lane] = 0
        keys[source] = 0
        heapq.heappush(queue, np.int64(source))
        if with_directions:
            _seed_directions(steps, front, source, lane, vertices, frames)

    while queue:
        entry = heapq.heappop(queue)
        origin = np.uint32(entry & 0xFFFFFFFF)
        if keys[origin] != entry >> 32:
            continue
        keys[origin], pull = _NOT_QUEUED, bending[origin]
        if not seen[origin]:
            seen[origin] = True
            reached[count] = origin
            count += 1
        for row in range(steps.starts[origin], steps.starts[origin + 1]):
            partner, target = steps.vertices[row, 0], steps.vertices[row, 1]
            base, x, y, reach = steps.layout[row, 0], steps.layout[row, 1], steps.layout[row, 2], steps.layout[row, 3]
            # Each loop writes to one array, or the compiler gives up vectorising it.
            for lane in range(lanes):
                bend = (bends[origin, lane] + bends[partner, lane]) * _HALF
                offer, share = _step(distances[origin, lane], distances[partner, lane], bend, base, x, y, reach)
                wins = (offer < distances[target, lane]) & (offer <= limits[lane])
                offers[lane], offers[LANES + lane] = (offer if wins else _INFINITY), share
            if with_directions:
                _carry_directions(distances, directions, origin, partner, target, offers)
            for lane in range(lanes):
                own, old = bends[origin, lane], bends[target, lane]
                crossed, turned = (own + bends[partner, lane]) * _HALF, own + pull * (distances[origin, lane] - own)
                bend = crossed if offers[LANES + lane] >= _ZERO else turned
                bends[target, lane] = bend if offers[lane] < _INFINITY else old
            key = _NOT_QUEUED
            for lane in range(lanes):
                new, old = offers[lane], distances[target, lane]
                distances[target, lane] = new if new < old else old
                # Non-negative floats sort as their bits do, and a minimum over integers vectorises.
                key = min(key, _bits(new) if new < old * _WORTH_SPREADING else _NOT_QUEUED)
            if key < keys[target]:
                keys[target] = key
                heapq.heappush(queue, np.int64(key) << 32 | np.int64(target))
    return count


@jit()
def _carry_directions(
    distances: Floats, directions: Floats, origin: Any, partner: int, target: int, offers: Floats
) -> None:
    """In each lane with a shorter path, aim the target at the point where that path leaves the edge."""
    for lane in range(LANES):
        if offers[lane] < _INFINITY and distances[origin, lane] > _ZERO:
            share = max(offers[LANES + lane], _ZERO)
            heading = (_ONE - share) * distances[origin, lane] * directions[origin, lane]
            if share > _ZERO:
                heading += share * distances[partner, lane] * directions[partner, lane]
            length = np.sqrt(heading.real * heading.real + heading.imag * heading.imag + _TINY)
            directions[target, lane] = heading * (_ONE / length)


@jit()
def _seed_directions(steps: Steps, front: Front, source: int, lane: int, vertices: Floats, frames: Floats) -> None:
    """Point the source's direct neighbours along their edges' shadows on the tangent plane."""
    front.directions[source, lane] = 0
    for row in range(steps.starts[source], steps.starts[source + 1]):
        target = steps.vertices[row, 1]
        first = second = 0.0
        for axis in range(3):
            offset = vertices[target, axis] - vertices[source, axis]
            first += offset * frames[source, 0, axis]
            second += offset * frames[source, 1, axis]
        front.directions[target, lane] = complex(first, second) / np.sqrt(first * first + second * second + _TINY)


def clear(front: Front, count: int) -> None:
    """Undo a march that reached `count` vertices, at a cost that does not depend on the size of the mesh."""
    reached = front.reached[:count]
    front.distances[reached] = np.inf
    front.seen[reached] = False
