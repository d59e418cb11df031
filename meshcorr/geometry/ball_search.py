"""The points within a fixed distance of each point, found one ball at a time so that no list of pairs is stored."""

from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.jit import jit


class BallGrid(NamedTuple):
    """Points sorted into cubes one radius wide. All but `order` and `members` count in that sorted order."""

    order: Ints
    """(V,) the caller's number of each point."""
    positions: Floats
    """(3, V) float64, in radii."""
    cube_of_point: Ints
    """(V,) row of `runs`."""
    members: Ints
    """(M,) the caller's number of each point that a ball may hold, in the same sorted order."""
    member_positions: Floats
    """(3, M)"""
    runs: Ints
    """(cubes, 9, 2) start and stop of the members in the nine columns of three cubes that surround a cube."""
    capacity: int
    """No ball holds more points than this."""


def sort_into_grid(points: Floats, radius: float, is_member: Bools) -> BallGrid:
    """Prepare (V, 3) finite points, V > 0, for `find_ball`, which finds those in the (V,) `is_member`."""
    positions = np.asarray(points, np.float64).T / radius
    # Numbering only the occupied layers keeps the keys small however far a stray point lies.
    layers = np.stack([np.unique(np.floor(axis), return_inverse=True)[1] + 1 for axis in positions])
    shape = layers.max(axis=1) + 2
    keys = np.ravel_multi_index(tuple(layers), tuple(shape))
    order = np.argsort(keys)
    keys = keys[order]
    cubes, cube_of_point = np.unique(keys, return_inverse=True)
    steps = np.arange(-1, 2)
    middles = cubes[:, None] + (steps[:, None] * shape[1] + steps).ravel() * shape[2]
    runs = np.searchsorted(keys[is_member[order]], middles[..., None] + [-1, 2])
    capacity = int(np.diff(runs).sum(axis=1).max())
    members = order[is_member[order]]
    own, of_members = (np.ascontiguousarray(positions[:, rows]) for rows in (order, members))
    return BallGrid(order, own, cube_of_point, members, of_members, runs, capacity)


@jit()
def find_ball(grid: BallGrid, center: int, inner: float, outer: float, members: Ints) -> int:
    """Write the members strictly between `inner` and `outer` <= 1 radii from point `center` to `members`; count them.

    `members` is (capacity,) and unsigned, which spares compiled code the test for a negative index.
    """
    xs, ys, zs = grid.member_positions[0], grid.member_positions[1], grid.member_positions[2]
    x, y, z = grid.positions[0, center], grid.positions[1, center], grid.positions[2, center]
    runs = grid.runs[grid.cube_of_point[center]]
    count = np.uint64(0)
    for run in range(len(runs)):
        for point in range(np.uint64(runs[run, 0]), np.uint64(runs[run, 1])):
            squared = (xs[point] - x) ** 2 + (ys[point] - y) ** 2 + (zs[point] - z) ** 2
            members[count] = point  # overwritten if it is outside: cheaper than a branch that cannot be predicted
            count += np.uint64((squared > inner * inner) & (squared < outer * outer))
    return np.int64(count)  # type: ignore[return-value]
