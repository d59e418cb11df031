"""The SHOT descriptor (Tombari, Salti and Di Stefano 2010), in the layout and with the interpolation of PCL.

In the kernels lengths are in radii, and a `ball` is a table with one column for each neighbour and the rows below.
"""

import math

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.jit import jit
from meshcorr.core.threads import in_threads
from meshcorr.geometry.ball_search import BallGrid, find_ball, sort_into_grid
from meshcorr.geometry.vectors import Vector, cross, dot

VOLUMES = 32  # 8 sectors x 2 shells x 2 hemispheres
MOST_NEIGHBORS = 30_000
"""Over the whole shape."""

_OFFSET, _NORMAL, _WEIGHT, _DISTANCE, _BALL_ROWS = 0, 3, 6, 7, 8

# Flat, regular and mirrored meshes put neighbours exactly on the borders of cells and make votes exactly equal.
# Differences below this count as none, so that rounding, even of float32 input, decides nothing there.
_TIE = 2e-5
_EQUAL_SPREAD = 1e-4  # eigenvalues this close, as a share of their sum, do not tell their axes apart


def shot_descriptors(
    points: Floats, normals: Floats, radius: float, bins: int = 16, *, weights: Floats | None = None
) -> Floats:
    """(V, 32 * (bins + 1)) float32 descriptors of unit length, or zero for a point with no neighbour.

    `points` (V, 3) and `radius` share one unit, and `normals` (V, 3) have unit length. `weights` (V,), usually vertex
    areas, scale each neighbour's part in the frame and the histogram; without them, 10 bins give PCL's SHOT352.
    Where symmetry leaves several frames equally good, their histograms are added.
    """
    weights = np.ones(len(points)) if weights is None else weights
    _check(points, normals, radius, bins, weights)
    descriptors = np.zeros((len(points), VOLUMES * (bins + 1)), np.float32)
    if len(points) == 0:
        return descriptors
    grid = sort_into_grid(points, radius, _even_sample(points))
    attributes = np.ascontiguousarray(np.column_stack([normals, weights])[grid.members], np.float64)
    own_normals = np.ascontiguousarray(normals[grid.order], np.float64)

    def describe(start: int, stop: int) -> None:
        members = np.empty(grid.capacity, np.uint32)
        ball, places = np.empty((_BALL_ROWS, grid.capacity)), np.empty((4, grid.capacity))
        histogram = np.empty(descriptors.shape[1])
        _describe(grid, own_normals, attributes, start, stop, members, ball, places, histogram, descriptors)

    in_threads(describe, len(points))
    return descriptors


def _even_sample(points: Floats) -> Bools:
    """(V,) which points count as neighbours. If all of a fine mesh's did, the time would grow with their square."""
    if len(points) <= MOST_NEIGHBORS:
        return np.ones(len(points), bool)
    is_taken, along_leaves = np.zeros(len(points), bool), KDTree(points, leafsize=2).indices
    is_taken[along_leaves[np.arange(MOST_NEIGHBORS) * len(points) // MOST_NEIGHBORS]] = True
    return is_taken


def _check(points: Floats, normals: Floats, radius: float, bins: int, weights: Floats) -> None:
    if not 0 < radius < math.inf:
        raise MeshcorrError(f"the SHOT radius is {radius}; give a positive, finite length")
    if bins < 1:
        raise MeshcorrError(f"SHOT was asked for {bins} bins; give at least 1")
    count = len(points)
    for name, values, shape in (
        ("points", points, (count, 3)),
        ("normals", normals, (count, 3)),
        ("weights", weights, (count,)),
    ):
        if values.shape != shape:
            raise MeshcorrError(f"the {name} for SHOT have shape {values.shape}; expected {shape}")
        if not np.isfinite(values).all():
            raise MeshcorrError(f"the {name} for SHOT hold NaN or infinity; expected finite numbers")
    if (weights < 0).any():
        raise MeshcorrError(f"the weights for SHOT go down to {weights.min()}; expected none below 0")


@jit()
def _describe(
    grid: BallGrid,
    normals: Floats,
    attributes: Floats,
    start: int,
    stop: int,
    members: Ints,
    ball: Floats,
    places: Floats,
    histogram: Floats,
    descriptors: Floats,
) -> None:
    """Describe the grid's points `start` to `stop`. Its members' `attributes` are (M, 4): normal and weight."""
    bins = len(histogram) // VOLUMES - 1
    for center in range(start, stop):
        count = find_ball(grid, center, _TIE, 1 - _TIE, members)
        for k in range(count):
            for axis in range(3):
                ball[_OFFSET + axis, k] = grid.member_positions[axis, members[k]] - grid.positions[axis, center]
            for column in range(4):
                ball[_NORMAL + column, k] = attributes[members[k], column]
        for k in range(count):
            offset = _column(ball, _OFFSET, k)
            ball[_DISTANCE, k] = math.sqrt(dot(offset, offset))

        for cell in range(len(histogram)):
            histogram[cell] = 0.0
        normal = normals[center, 0], normals[center, 1], normals[center, 2]
        _add_frames(ball, count, normal, bins, places, histogram)
        squared = 0.0
        for cell in range(len(histogram)):
            squared += histogram[cell] ** 2
        if squared > 0:
            row, scale = descriptors[grid.order[center]], 1 / math.sqrt(squared)
            for cell in range(len(histogram)):
                row[cell] = histogram[cell] * scale


@jit()
def _add_frames(ball: Floats, count: int, normal: Vector, bins: int, places: Floats, histogram: Floats) -> None:
    """Add the histogram in the ball's frame, or in each of its frames if it has several."""
    x, z, has_x = _principal_axes(_covariance(ball, count), normal)
    z_side = _heavier_side(ball, count, z)
    if z_side == 0:
        z_side = _side(dot(z, normal))
    x_side = _heavier_side(ball, count, x) if has_x else 1.0
    nearest = 1.0 if has_x else _distance_of_rank(ball, count, 0)
    for k in range(1 if has_x else count):
        if not has_x:  # as wide one way as another: each of the nearest neighbours gives a direction
            if ball[_DISTANCE, k] > nearest + _TIE:
                continue
            x = _unit(cross(z, cross(_column(ball, _OFFSET, k), z)))
        for z_sign in (1.0, -1.0):
            for x_sign in (1.0, -1.0):
                if z_sign != -z_side and x_sign != -x_side:
                    _place(ball, count, _scaled(x, x_sign), _scaled(z, z_sign), bins, places)
                    _vote(places, ball[_WEIGHT], count, bins, histogram)


@jit()
def _covariance(ball: Floats, count: int) -> tuple[Vector, Vector, Vector]:
    """The second moments about the centre, in which near neighbours count most, scaled to a trace of 1."""
    xx = xy = xz = yy = yz = zz = 0.0
    for k in range(count):
        x, y, z = _column(ball, _OFFSET, k)
        weight = ball[_WEIGHT, k] * (1 - ball[_DISTANCE, k])
        xx, xy, xz = xx + weight * x * x, xy + weight * x * y, xz + weight * x * z
        yy, yz, zz = yy + weight * y * y, yz + weight * y * z, zz + weight * z * z
    scale = 1 / (xx + yy + zz) if xx + yy + zz > 0 else 0.0
    return _scaled((xx, xy, xz), scale), _scaled((xy, yy, yz), scale), _scaled((xz, yz, zz), scale)


@jit()
def _principal_axes(rows: tuple[Vector, Vector, Vector], normal: Vector) -> tuple[Vector, Vector, bool]:
    """The axes of most and least spread, up to sign, and whether the first is determined.

    Where the second is not, as along a line, the normal stands in for it.
    """
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = rows
    # The eigenvalues are 1/3 + 2 size cos(angle + n 120 degrees), by the trigonometric solution of the cubic.
    a, b, c = (xx - 1 / 3, xy, xz), (xy, yy - 1 / 3, yz), (xz, yz, zz - 1 / 3)
    size = math.sqrt((dot(a, a) + dot(b, b) + dot(c, c)) / 6) + 1e-30
    angle = math.acos(max(-1.0, min(1.0, dot(a, cross(b, c)) / (2 * size**3)))) / 3
    least = 1 / 3 + 2 * size * math.cos(angle + 2 * math.pi / 3)
    z = normal
    if 2 * math.sqrt(3.0) * size * math.sin(angle) > _EQUAL_SPREAD:  # the gap between the two least
        a, b, c = (xx - least, xy, xz), (xy, yy - least, yz), (xz, yz, zz - least)
        z = _longer(cross(a, b), _longer(cross(b, c), cross(c, a)))
    z = _unit(z)

    u = _unit(_longer(cross(z, (1.0, 0.0, 0.0)), cross(z, (0.0, 1.0, 0.0))))
    v = cross(z, u)
    times_u = dot(rows[0], u), dot(rows[1], u), dot(rows[2], u)
    times_v = dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)
    difference, coupling = dot(u, times_u) - dot(v, times_v), 2 * dot(u, times_v)
    turn = math.atan2(coupling, difference) / 2
    u, v = _scaled(u, math.cos(turn)), _scaled(v, math.sin(turn))
    return (u[0] + v[0], u[1] + v[1], u[2] + v[2]), z, difference**2 + coupling**2 > _EQUAL_SPREAD**2


@jit()
def _heavier_side(ball: Floats, count: int, axis: Vector) -> float:
    """1 if most neighbours lie along `axis`, -1 if most lie against it, 0 if nothing tells.

    As in PCL, the five neighbours around the median distance settle a tie; here so does any that is just as far.
    """
    side = _majority(ball, count, axis, 0.0, 1.0)
    if side != 0:
        return side
    nearest, farthest = _distance_of_rank(ball, count, count // 2 - 2), _distance_of_rank(ball, count, count // 2 + 2)
    return _majority(ball, count, axis, nearest - _TIE, farthest + _TIE)


@jit()
def _majority(ball: Floats, count: int, axis: Vector, nearest: float, farthest: float) -> float:
    balance = total = 0.0
    for k in range(count):
        weight = ball[_WEIGHT, k] * ((ball[_DISTANCE, k] >= nearest) & (ball[_DISTANCE, k] <= farthest))
        balance += weight * _side(dot(_column(ball, _OFFSET, k), axis))
        total += weight
    return _side(balance / total) if total > 0 else 0.0


@jit()
def _distance_of_rank(ball: Floats, count: int, rank: int) -> float:
    """The distance of the neighbour that has `rank` nearer ones, by bisection, which needs no sorting."""
    low, high = 0.0, 1.0
    while high - low > _TIE / 16:
        middle, within = (low + high) / 2, 0
        for k in range(count):
            within += ball[_DISTANCE, k] <= middle
        low, high = (low, middle) if within > rank else (middle, high)
    return high


@jit()
def _place(ball: Floats, count: int, x_axis: Vector, z_axis: Vector, bins: int, places: Floats) -> None:
    """Write each neighbour's azimuth, distance, elevation and cosine to `places`, in cells: cell n spans n to n + 1."""
    y_axis = cross(z_axis, x_axis)
    for k in range(count):
        offset = _column(ball, _OFFSET, k)
        x, y, z = dot(offset, x_axis), dot(offset, y_axis), dot(offset, z_axis)
        across = math.sqrt(x * x + y * y)
        places[0, k] = 4 + _eighths_of_turn(y, x) if across > _TIE else 4.0
        places[1, k] = 2 * ball[_DISTANCE, k]
        places[2, k] = 1 + _eighths_of_turn(z, across) / 2
        cosine = max(-1.0, min(1.0, dot(_column(ball, _NORMAL, k), z_axis)))
        places[3, k] = (1 + cosine) * bins / 2 + 0.5


@jit()
def _vote(places: Floats, weights: Floats, count: int, bins: int, histogram: Floats) -> None:
    """Each neighbour casts four votes, and shares each between its own cell and the next one along one dimension."""
    for k in range(count):
        sector, shell = int(places[0, k] + _TIE), int(places[1, k] > 1 + _TIE)
        hemisphere, level = int(places[2, k] > 1 + _TIE), int(places[3, k] + _TIE)
        around, outward = places[0, k] - sector - 0.5, places[1, k] - shell - 0.5
        upward, along = places[2, k] - hemisphere - 0.5, places[3, k] - level - 0.5
        volume = (4 * sector + 2 * shell + hemisphere) % VOLUMES
        next_sector = (volume + (4 if around > 0 else -4)) % VOLUMES
        # PCL wraps at `bins` though there is one level more, so what is due to the top level goes to level 0.
        next_level = level + (1 if along > 0 else -1)
        next_level = next_level if 0 <= next_level < bins else 0

        weight, own = weights[k], 4 - abs(around) - abs(outward) - abs(upward) - abs(along)
        histogram[np.uint64(volume * (bins + 1) + level)] += weight * own
        histogram[np.uint64(volume * (bins + 1) + next_level)] += weight * abs(along)
        histogram[np.uint64(next_sector * (bins + 1) + level)] += weight * abs(around)
        # A share that points away from the other shell or hemisphere has no cell to go to.
        histogram[np.uint64((volume ^ 2) * (bins + 1) + level)] += weight * max(0.0, outward * (1 - 2 * shell))
        histogram[np.uint64((volume ^ 1) * (bins + 1) + level)] += weight * max(0.0, upward * (1 - 2 * hemisphere))


@jit()
def _eighths_of_turn(y: float, x: float) -> float:
    """atan2(y, x) in units of 45 degrees, to 3e-5 and exact at whole numbers. Unlike atan2, it vectorises."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), 1e-30)
    squared = ratio * ratio
    # Hastings's polynomial for the arctangent, over its value at 1.
    angle = 0.999866 + squared * (-0.3302995 + squared * (0.180141 + squared * (-0.085133 + squared * 0.0208351)))
    angle *= ratio / 0.7854096
    angle = 2 - angle if abs(y) > abs(x) else angle
    angle = 4 - angle if x < 0 else angle
    return -angle if y < 0 else angle


@jit()
def _side(value: float) -> float:
    return 1.0 if value > _TIE else -1.0 if value < -_TIE else 0.0


@jit(inline=True)
def _column(ball: Floats, row: int, k: int) -> Vector:
    return ball[row, k], ball[row + 1, k], ball[row + 2, k]


@jit()
def _scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@jit()
def _unit(a: Vector) -> Vector:
    return _scaled(a, 1 / math.sqrt(dot(a, a))) if dot(a, a) > 0 else (0.0, 0.0, 1.0)


@jit()
def _longer(a: Vector, b: Vector) -> Vector:
    return a if dot(a, a) > dot(b, b) else b
