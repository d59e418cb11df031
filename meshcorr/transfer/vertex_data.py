"""Reading the values at a target's vertices off at the points of a map. M counts the source's vertices."""

import numpy as np

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.core.srgb import to_linear, to_srgb
from meshcorr.core.vertex_data import Column, VertexData, full_brightness
from meshcorr.transfer.vertex_kinds import Kinds, stacked


def transfer_vertex_data(data: VertexData, kinds: Kinds, target: Mesh, point_map: PointMap) -> VertexData:
    """`data` is at the vertices of `target`, and the result at those of the map's source."""
    is_matched = point_map.vertices != UNMATCHED
    if point_map.points is None:
        corners, shares = point_map.vertices[:, None], np.ones((len(is_matched), 1))
    else:
        corners, shares = target.faces[point_map.points.faces], point_map.points.barycentric.clip(0)
        is_matched &= point_map.points.faces != UNMATCHED
    corners, shares = corners[is_matched], shares[is_matched]
    shares = shares / shares.sum(axis=1, keepdims=True)

    given = data.columns
    columns = {name: _blend(given[name], corners, shares).astype(_float_type(given[name])) for name in kinds.scalars}
    if kinds.labels:
        winners = _vote([given[name] for name in kinds.labels], corners, shares)
        columns |= {name: given[name][winners] for name in kinds.labels}
    if kinds.colors:
        columns |= _blend_colors(given, kinds.colors, corners, shares)
    if kinds.weights:
        columns |= _blend_weights(given, kinds, corners, shares)
    marked = {name: _with_unmatched(columns[name], is_matched, given[name]) for name in given}
    return VertexData(marked, kinds.by_column, is_matched, point_map.confidence)


def _blend(column: Column, corners: Ints, shares: Floats) -> Floats:
    """(M,). A missing or infinite value reaches as far as its vertex is the nearest, and no farther."""
    values = column[corners].astype(np.float64)
    nearest = values[np.arange(len(values)), shares.argmax(axis=1)]
    is_finite = np.isfinite(values)
    sums, totals = (np.where(is_finite, values, 0) * shares).sum(axis=1), (shares * is_finite).sum(axis=1)
    return np.divide(sums, totals, out=nearest, where=np.isfinite(nearest))


def _vote(columns: list[Column], corners: Ints, shares: Floats) -> Ints:
    """(M,) a corner whose labels have the largest share. One corner gives them all, so no new combination arises."""
    agree = np.ones((*corners.shape, corners.shape[1]), bool)
    for column in columns:
        codes = np.unique(column, return_inverse=True)[1][corners]
        agree &= codes[:, :, None] == codes[:, None]
    return corners[np.arange(len(corners)), (agree * shares[:, None]).sum(axis=2).argmax(axis=1)]


def _blend_colors(given: dict[str, Column], names: tuple[str, ...], corners: Ints, shares: Floats) -> dict[str, Column]:
    full, blended = full_brightness(stacked(given, names)), {}
    for channel, name in enumerate(names):
        unit = given[name] / full
        is_alpha = channel == 3
        values = full * (
            _blend(unit, corners, shares) if is_alpha else to_srgb(_blend(to_linear(unit), corners, shares))
        )
        is_8_bit = full > 1 and given[name].dtype.kind in "iu"
        blended[name] = (
            np.rint(values).astype(given[name].dtype) if is_8_bit else values.astype(_float_type(given[name]))
        )
    return blended


def _blend_weights(given: dict[str, Column], kinds: Kinds, corners: Ints, shares: Floats) -> dict[str, Column]:
    weights, columns = _normalized(np.nan_to_num(stacked(given, kinds.weights))), {}
    if kinds.joints:
        joints = np.stack([given[name] for name in kinds.joints], axis=1)
        joints, blended = _strongest(joints[corners], weights[corners] * shares[:, :, None])
        columns = dict(zip(kinds.joints, joints.T, strict=True))
    else:
        blended = np.zeros((len(corners), weights.shape[1]))
        for corner, share in zip(corners.T, shares.T, strict=True):
            blended += weights[corner] * share[:, None]
    for name, column in zip(kinds.weights, _normalized(blended).T, strict=True):
        columns[name] = column.astype(_float_type(given[name]))
    return columns


def _strongest(joints: Column, weights: Floats) -> tuple[Column, Floats]:
    """From (M, corners, K) joints and weights to (M, K): each joint's weights summed, and the K largest kept."""
    count, _, kept = joints.shape
    joints, weights = joints.reshape(count, -1), weights.reshape(count, -1).copy()
    for slot in range(1, joints.shape[1]):
        is_same = joints[:, :slot] == joints[:, slot, None]
        repeats = np.flatnonzero(is_same.any(axis=1))
        weights[repeats, is_same[repeats].argmax(axis=1)] += weights[repeats, slot]
        weights[repeats, slot] = 0
    order = np.argsort(-weights, axis=1, kind="stable")[:, :kept]
    return np.take_along_axis(joints, order, axis=1), np.take_along_axis(weights, order, axis=1)


def _normalized(weights: Floats) -> Floats:
    """Rows of zeros stay so."""
    sums = weights.sum(axis=1, keepdims=True)
    return weights / np.where(sums > 0, sums, 1)


def _float_type(column: Column) -> np.dtype:
    return np.promote_types(column.dtype, np.float32) if column.dtype.kind == "f" else np.dtype(np.float64)


def _with_unmatched(values: Column, is_matched: Bools, given: Column) -> Column:
    """Spread the values of the matched vertices over all of them, marking the others."""
    if is_matched.all():
        return values
    if values.dtype.kind in "fU":
        column = np.full(len(is_matched), np.nan if values.dtype.kind == "f" else "", values.dtype)
    else:
        column = np.full(len(is_matched), min(int(given.min()), 0) - 1, np.int64)
    column[is_matched] = values
    return column
