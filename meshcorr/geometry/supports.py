"""What a shape stands on or in front of: floors, walls and plinths. Where the geometry is in doubt, nothing is found.

Lengths are in square roots of the area of the surface that is searched, scenery included.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Bools, Floats
from meshcorr.core.surface import Surface
from meshcorr.geometry.components import face_components
from meshcorr.geometry.planes import Outline, Plane, Samples, large_planes, patch_normals
from meshcorr.geometry.topology import rim_vertices

_FEW, _MANY = 1600, 8000  # samples: to look for planes, and to judge one
_LEAST_SHARE, _LEAST_LEFT = 0.08, 0.01  # of the area: the scenery, and the shape
_MOST_BEHIND = 0.02  # of the shape
_LEAST_IN_RIM, _MOST_UNDER_FOOT = 0.4, 0.65  # of a sheet
_THICKEST = 0.035  # of its width
_FOOT = 0.03  # square roots of the shape's area
_COVERED, _MOSTLY_COVERED, _LEAST_COVERED = 0.97, 0.85, 0.6
_UPRIGHT, _ON_ALL_FOURS = 0.85, 0.5  # height over length
_LEAST_OVERHANG = 0.04

_LEAST_BASE = 0.015  # an area
_ROUGHEST = 0.06  # of the base's width
_LOWEST = 4  # bands
_SYMMETRIC_WITHIN, _MOST_OFF_CENTER = 0.002, 0.03
_LEVEL_COSINE = 0.87
_LEAST_LEDGE, _WIDEST = 0.22, 1.7  # of the base's area
_THIN, _MOST_ON_THIN = 0.15, 0.3  # of the base's width, and of its area
_LEAST_STEM = 0.15  # of the plinth
_MOST_MACHINED = 0.35


class Support(NamedTuple):
    """Scenery that was found on a surface."""

    kind: str
    faces: Bools
    """(F,)"""


FLOOR, PLINTH = "floor or wall", "plinth"


def find_support(surface: Surface) -> Support | None:
    """Of a surface of area 1. What is left may have more: a plinth may stand on the floor."""
    if not (planes := large_planes(Samples.of(surface, _FEW))):
        return None
    samples = Samples.of(surface, _MANY)
    if sheets := _sheets(surface, samples, planes):
        return Support(FLOOR, _faces_under(surface, sheets))
    tops = (_plinth_top(samples, side) for plane in planes for side in (plane, plane.turned()))
    top = next(filter(None, tops), None)
    return top and Support(PLINTH, _faces_under(surface, [top]))


def _sheets(surface: Surface, samples: Samples, planes: list[Plane]) -> list[Plane]:
    """Floors and walls, facing the shape. They are judged together, as each would pass for shape beside the other."""
    large = [plane for plane in planes if plane.holds(samples.points).mean() > _LEAST_SHARE]
    rim = surface.vertices[rim_vertices(surface.faces)] if large else np.empty((0, 3))
    large = [plane for plane in large if _is_sheet(plane, samples.points, rim)]
    for count in range(len(large), 0, -1):
        is_on = np.array([plane.holds(samples.points) for plane in large[:count]])
        shape = samples.at(is_on.sum(axis=0) == 0)
        if (share := len(shape.points) / _MANY) < _LEAST_LEFT:
            continue
        facing = [plane if np.median(plane.heights(shape.points)) > 0 else plane.turned() for plane in large[:count]]
        sheets = [(plane, samples.points[own]) for plane, own in zip(facing, is_on, strict=True)]
        sheets = [(plane, sheet) for plane, sheet in sheets if _is_apart(plane, sheet, shape, share)]
        backs = [_backs(plane, sheet, shape, share) for plane, sheet in sheets]
        if any(backs):  # then this is a room, and a side wall need not hide the shape
            return [
                plane
                for (plane, sheet), is_back in zip(sheets, backs, strict=True)
                if is_back or len(sheet) > share * _MANY
            ]
    return []


def _is_sheet(plane: Plane, points: Floats, rim: Floats) -> bool:
    """Whether it is thin, as no gently curved part is, and ends in boundary, as no side of a solid does."""
    outline = Outline(plane.flat(rim[plane.holds(rim)]))
    is_on = plane.holds(points)
    return plane.band < _THICKEST * is_on.mean() ** 0.5 and outline.share_of(plane.flat(points[is_on])) > _LEAST_IN_RIM


def _is_apart(plane: Plane, sheet: Floats, shape: Samples, share: float) -> bool:
    """Whether the shape is on one side of the (P, 3) `sheet`, and neither ends in it nor is a relief on it."""
    heights, seen, reach = plane.heights(shape.points), plane.flat(shape.points), plane.band + _FOOT * share**0.5
    foot, slopes = Outline(seen[heights < reach]), shape.normals @ plane.normal
    if (heights < -reach).mean() > _MOST_BEHIND or foot.share_of(plane.flat(sheet)) > _MOST_UNDER_FOOT:
        return False
    return bool(min((slopes > 0.2).mean(), (slopes < -0.2).mean()) > _LEAST_OVERHANG or foot.share_of(seen) < 0.5)


def _backs(plane: Plane, sheet: Floats, shape: Samples, share: float) -> bool:
    """A cape, a shield or a wing lies along its shape, and hides only some of it."""
    heights, seen, reach = plane.heights(shape.points), plane.flat(shape.points), plane.band + _FOOT * share**0.5
    covered = Outline(plane.flat(sheet)).share_of(seen, reach)
    return covered > _COVERED or (
        covered > _LEAST_COVERED and heights.min() < reach and _stands(covered, heights, seen)
    )


def _stands(covered: float, heights: Floats, seen: Floats) -> bool:
    """Whether it stands on what hides the share `covered` of it from below. The taller, the more may overhang."""
    tallness = heights.std() / np.linalg.eigvalsh(np.cov(seen.T))[1] ** 0.5
    return bool(covered > _COVERED or tallness > (_ON_ALL_FOURS if covered > _MOSTLY_COVERED else _UPRIGHT))


def _plinth_top(samples: Samples, level: Plane) -> Plane | None:
    """Where a plinth ends that is level with this plane.

    A box, a prism and whatever is turned on a lathe stay the same under half a turn, and a living thing does not.
    """
    samples = samples.at(np.argsort(level.heights(samples.points)))
    points, heights, seen = samples.points, level.heights(samples.points), level.flat(samples.points)
    is_base = heights < heights[_MANY // 200] + level.band + 0.01
    base = Outline(seen[is_base])
    if base.area < _LEAST_BASE or not base.share_of(seen.mean(axis=0, keepdims=True)):
        return None
    if level.band > _ROUGHEST * base.area**0.5:
        return None
    lowest = samples.at(heights < heights[int(_LEAST_SHARE * _MANY)] + level.band)
    middle = _middle(samples.at(slice(is_base.sum() + _MANY // 16)), level, points[is_base])
    if _is_symmetric(lowest, level, middle).mean() < 0.6:  # as for most planes, and soon known
        return None
    is_symmetric = _is_symmetric(samples, level, middle)
    count = int(np.cumsum(np.where(is_symmetric, 1, -3)).argmax()) + 1
    if count < _LEAST_SHARE * _MANY:
        return None
    # A neck, a shaft or a skirt may be round too, but has no ledge.
    rises = samples.normals @ level.normal
    rows = np.flatnonzero((heights < heights[count - 1] + level.band + _SYMMETRIC_WITHIN) & (rises > 0.5))
    patches = points[rows][KDTree(points[rows]).query(points[rows], 8)[1]] if len(rows) > 8 else np.empty((0, 8, 3))
    ledge = np.compress(np.abs(patch_normals(patches) @ level.normal) > _LEVEL_COSINE, rows)
    if rises[ledge].sum() / _MANY < _LEAST_LEDGE * base.area:
        return None
    last = ledge[int(0.95 * len(ledge))]
    top = heights[last if count - last < _LEAST_STEM * count else count - 1] + level.band
    is_above = heights > top
    if top - heights[0] < _LOWEST * level.band:  # the shape's own flat underside
        return None
    if is_above.mean() < 0.1 or Outline(seen[~is_above]).area > _WIDEST * base.area:  # as a hat's brim is
        return None
    if is_symmetric[is_above].mean() > 0.6 or _machined_share(samples.normals[is_above], level.normal) > _MOST_MACHINED:
        return None
    is_thin = top - heights[0] < _THIN * base.area**0.5
    if is_thin and _section(samples.at(is_above), level.normal) > _MOST_ON_THIN * base.area:
        return None
    if not _stands(base.share_of(seen[is_above]), heights[is_above], seen[is_above]):
        return None
    return Plane(level.origin + (top - level.band) * level.normal, level.normal, level.band)


def _middle(samples: Samples, level: Plane, base: Floats) -> Floats:
    """(3,) a point on the upright about which the low samples are most nearly symmetric."""
    points, angles = samples.points, np.linspace(0, 2 * np.pi, 32, endpoint=False)
    axes, tree = level.flat(np.eye(3) + level.origin).T, KDTree(points)
    # The outermost points of opposite sides lie equally far from the middle, however the base is sampled.
    ways = np.column_stack([np.cos(angles), np.sin(angles)]) @ axes
    middle = 2 * (base @ ways.T).max(axis=0) @ ways / len(ways)
    for _ in range(3):  # a box's corners are seldom among them
        turned = _half_turned(points[:: len(points) // 300], level, middle)
        nearest = samples.at(tree.query(turned)[1])
        slopes, offsets = nearest.normals @ axes.T, np.vecdot(nearest.points - turned, nearest.normals)
        slopes *= np.abs(offsets[:, None]) < _MOST_OFF_CENTER
        middle += np.linalg.solve(slopes.T @ slopes + 10 * np.eye(2), offsets @ slopes) @ axes / 2
    return middle


def _half_turned(points: Floats, level: Plane, middle: Floats) -> Floats:
    return 2 * (middle + np.outer((points - middle) @ level.normal, level.normal)) - points


def _is_symmetric(samples: Samples, level: Plane, middle: Floats) -> Bools:
    """(S,) whether half a turn about the upright through `middle` leaves each sample on the surface."""
    turned = _half_turned(samples.points, level, middle)
    gaps, nearest = KDTree(samples.points).query(turned, 4)
    offsets = np.abs(np.vecdot(turned[:, None] - samples.points[nearest], samples.normals[nearest]))
    return ((offsets < _SYMMETRIC_WITHIN + level.band / 3) & (gaps < 2 / _MANY**0.5)).any(axis=1)


def _machined_share(normals: Floats, axis: Floats) -> float:
    """How much is flat or runs straight along the axis."""
    normals = normals[:: len(normals) // 400 + 1]
    is_flat = (normals @ normals.T > np.cos(np.radians(2))).mean(axis=1) > 0.025
    return float((is_flat | (np.abs(normals @ axis) < 0.01)).mean())


def _section(above: Samples, axis: Floats) -> float:
    """The area of the opening at the bottom of what is otherwise closed."""
    return float((above.normals @ axis).sum() / _MANY)


def _faces_under(surface: Surface, planes: list[Plane]) -> Bools:
    """(F,) those in or behind any of the planes. A component that only rests on one keeps its soles."""
    faces, areas = surface.faces, surface.face_areas
    components = face_components(faces)
    totals, is_scenery, is_near = np.bincount(components, areas), np.zeros(len(faces), bool), np.zeros(len(faces), bool)
    for plane in planes:
        heights = plane.heights(surface.vertices)[faces]
        highest = np.maximum(np.maximum(heights[:, 0], heights[:, 1]), heights[:, 2])
        is_under = highest < plane.band
        under = np.bincount(components, areas * is_under)
        is_scenery |= is_under & ((under > totals / 2) | (under > under.sum() / 4))[components]
        is_near |= highest < 3 * plane.band + 0.005
    # Noise and dents leave crumbs.
    left = np.flatnonzero(~is_scenery)
    pieces = face_components(faces[left])
    is_scenery[left] = (np.bincount(pieces, ~is_near[left]) == 0)[pieces] & (np.bincount(components, is_scenery) > 0)[
        components[left]
    ]
    return is_scenery
