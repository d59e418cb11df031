"""Exact closest points on a soup of triangles, through a tree of bounding boxes."""

from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.jit import jit
from meshcorr.core.points import FacePoints
from meshcorr.core.threads import in_threads
from meshcorr.geometry.vectors import Vector, cross, dot, minus, moved, row, set_row, unit

TURN_COST = 0.03
"""A `turn_cost`, on a surface of area 1, that keeps a finger from snapping to the facing side of its neighbour."""
TAG_SLACK = 0.02
_LEAF_FACES = 4
_SPATIAL_DEPTH = 64  # deeper nodes are halved by count, which bounds the depth however uneven the soup is
_STACK = 2 * _SPATIAL_DEPTH
_AGREEING_COSINE = 0.5
_FLAT_SQUARED_SINE = 1e-16  # rounding decides the plane of a thinner triangle, so it counts as its three edges


class _Tree(NamedTuple):
    order: Ints
    """(F,) the caller's number of each face; the faces of a leaf are a run in this order."""
    face_boxes: Floats
    """(F, 6) lowest and highest corner, in that order of faces."""
    boxes: Floats
    """(nodes, 6) likewise."""
    links: Ints
    """(nodes, 2) a leaf's first face and its number of faces; or the first of two adjacent children, and 0."""


class ClosestPoints:
    """Searches (F, 3) faces on (V, 3) vertices. Faces may be empty, long or unconnected."""

    def __init__(self, vertices: Floats, faces: Ints, tags: Floats | None = None) -> None:
        """(V, T) `tags` say what each vertex is, for `find` to prefer like places by."""
        self._vertices, self._tags = np.array(vertices, np.float64, order="C"), _as_tags(tags, len(vertices))
        self._faces = np.array(faces, np.int64, order="C")
        if not len(faces) or not np.isfinite(self._vertices).all():
            raise MeshcorrError("closest points need at least one triangle, and finite vertices")
        face_boxes = np.empty((len(faces), 6))
        most_nodes = 2 * len(faces)  # pages that the tree does not reach are never touched
        tree = _Tree(np.arange(len(faces)), face_boxes, np.empty((most_nodes, 6)), np.empty((most_nodes, 2), np.int64))
        _box_faces(self._vertices, self._faces, face_boxes)
        _build(tree, np.empty(most_nodes, np.uint8))
        self._tree = tree

    def find(
        self, points: Floats, normals: Floats | None = None, turn_cost: float = 0, tags: Floats | None = None
    ) -> tuple[FacePoints, Floats]:
        """The closest point to each of (P, 3) points, and the (P,) plain distances to them.

        With (P, 3) unit `normals`, the least of distance² + (turn_cost * max(0, 0.5 - normal . face normal))² wins:
        faces within 60 degrees compete by distance alone, and one that faces the opposite way is as bad as one that
        is 1.5 `turn_cost` away. With (P, T) `tags`, the square of their distance beyond TAG_SLACK is added too.
        """
        points = np.array(points, np.float64, order="C")
        directions = np.zeros_like(points) if normals is None else np.array(normals, np.float64, order="C")
        if not (np.isfinite(points).all() and np.isfinite(directions).all()):
            raise MeshcorrError("closest points need finite points and normals")
        cost = 0.0 if normals is None else float(turn_cost)
        found = FacePoints(np.zeros(len(points), np.int64), np.empty((len(points), 3)))
        distances, own_tags = np.empty(len(points)), _as_tags(tags, len(points))

        def search(start: int, stop: int) -> None:
            part = slice(start, stop)
            results = found.faces[part], found.barycentric[part], distances[part]
            stack = np.empty(_STACK, np.int64), np.empty(_STACK)
            queries = points[part], directions[part], own_tags[part]
            _search(self._tree, self._vertices, self._faces, self._tags, *queries, cost, *stack, *results)

        in_threads(search, len(points))
        return found, distances

    def meet_backs(self, starts: Floats, ways: Floats, groups: Ints, face_groups: Ints) -> Bools:
        """(P,) whether each segment, from (P, 3) `starts` by `ways`, meets the back of a face of another group."""
        meets = np.zeros(len(starts), bool)

        def cast(start: int, stop: int) -> None:
            rays = (np.ascontiguousarray(values[start:stop]) for values in (starts, ways, groups))
            stack = np.empty(_STACK, np.int64)
            _meet_backs(self._tree, self._vertices, self._faces, face_groups, stack, meets[start:stop], *rays)

        in_threads(cast, len(starts))
        return meets


def _as_tags(tags: Floats | None, count: int) -> Floats:
    return np.empty((count, 0)) if tags is None else np.array(tags, np.float64, order="C")


@jit()
def closest_on_triangle(point: Vector, a: Vector, b: Vector, c: Vector) -> tuple[float, Vector]:
    """The squared distance, and the weights of the corners."""
    ab, ac, ap = minus(b, a), minus(c, a), minus(point, a)
    normal = cross(ab, ac)
    squared_normal = dot(normal, normal)
    if squared_normal > _FLAT_SQUARED_SINE * dot(ab, ab) * dot(ac, ac):
        sideways = cross(ap, normal)
        v, w = -dot(sideways, ac) / squared_normal, dot(sideways, ab) / squared_normal
        if v >= 0 and w >= 0 and v + w <= 1:
            return dot(ap, normal) ** 2 / squared_normal, (1 - (v + w), v, w)
    to_ab, along_ab = _closest_on_segment(ap, ab)
    to_ac, along_ac = _closest_on_segment(ap, ac)
    to_bc, along_bc = _closest_on_segment(minus(point, b), minus(c, b))
    if to_ab <= to_ac and to_ab <= to_bc:
        return to_ab, (1 - along_ab, along_ab, 0.0)
    if to_ac <= to_bc:
        return to_ac, (1 - along_ac, 0.0, along_ac)
    return to_bc, (0.0, 1 - along_bc, along_bc)


@jit()
def _closest_on_segment(point: Vector, end: Vector) -> tuple[float, float]:
    """The squared distance to the segment from the origin to `end`, and the share of the way along it."""
    squared_length = dot(end, end)
    share = min(1.0, max(0.0, dot(point, end) / squared_length)) if squared_length > 0 else 0.0
    gap = moved(point, -share, end)
    return dot(gap, gap), share


@jit()
def _box_faces(vertices: Floats, faces: Ints, boxes: Floats) -> None:
    for face in range(len(faces)):
        for axis in range(3):
            a, b, c = vertices[faces[face, 0], axis], vertices[faces[face, 1], axis], vertices[faces[face, 2], axis]
            boxes[face, axis], boxes[face, 3 + axis] = min(a, min(b, c)), max(a, max(b, c))


@jit()
def _build(tree: _Tree, depths: Ints) -> None:
    """Cut each node across the longest side of its box, at the mean of its faces."""
    order, face_boxes, boxes, links = tree
    links[0, 0], links[0, 1], depths[0] = 0, len(order), 0
    node, node_count = 0, 1
    while node < node_count:
        start, stop = links[node, 0], links[node, 0] + links[node, 1]
        longest, axis, doubled_mean = -1.0, 0, 0.0
        for side in range(3):
            low, high, total = np.inf, -np.inf, 0.0
            for face in range(np.uint64(start), np.uint64(stop)):
                low, high = min(low, face_boxes[face, side]), max(high, face_boxes[face, 3 + side])
                total += face_boxes[face, side] + face_boxes[face, 3 + side]
            boxes[node, side], boxes[node, 3 + side] = low, high
            if high - low > longest:
                longest, axis, doubled_mean = high - low, side, total / (stop - start)
        if stop - start > _LEAF_FACES:
            middle = start
            for face in range(start, stop):
                if face_boxes[face, axis] + face_boxes[face, 3 + axis] < doubled_mean:
                    order[face], order[middle] = order[middle], order[face]
                    for side in range(6):
                        held = face_boxes[face, side]
                        face_boxes[face, side], face_boxes[middle, side] = face_boxes[middle, side], held
                    middle += 1
            if not start < middle < stop or depths[node] >= _SPATIAL_DEPTH:
                middle = (start + stop) // 2
            links[node_count, 0], links[node_count, 1] = start, middle - start
            links[node_count + 1, 0], links[node_count + 1, 1] = middle, stop - middle
            depths[node_count] = depths[node_count + 1] = depths[node] + 1
            links[node, 0], links[node, 1] = node_count, 0
            node_count += 2
        node += 1


@jit()
def _squared_to_box(point: Vector, boxes: Floats, box: int) -> float:
    x = max(0.0, max(boxes[box, 0] - point[0], point[0] - boxes[box, 3]))
    y = max(0.0, max(boxes[box, 1] - point[1], point[1] - boxes[box, 4]))
    z = max(0.0, max(boxes[box, 2] - point[2], point[2] - boxes[box, 5]))
    return x * x + y * y + z * z


@jit()
def _search(
    tree: _Tree,
    vertices: Floats,
    faces: Ints,
    tags: Floats,
    points: Floats,
    normals: Floats,
    own_tags: Floats,
    turn_cost: float,
    waiting: Ints,
    waiting_gaps: Floats,
    found: Ints,
    barycentric: Floats,
    distances: Floats,
) -> None:
    order, face_boxes, boxes, links = tree
    for query in range(len(points)):
        point, normal = row(points, query), row(normals, query)
        best = np.inf
        waiting[0], waiting_gaps[0], height = 0, 0.0, 1
        while height:
            height -= 1
            if waiting_gaps[height] >= best:
                continue
            first, count = links[waiting[height], 0], links[waiting[height], 1]
            if count == 0:
                left, right = _squared_to_box(point, boxes, first), _squared_to_box(point, boxes, first + 1)
                waiting[height], waiting_gaps[height] = first + (left < right), max(left, right)
                waiting[height + 1], waiting_gaps[height + 1] = first + (left >= right), min(left, right)
                height += 2
            for place in range(first, first + count):
                if _squared_to_box(point, face_boxes, place) >= best:
                    continue
                face = order[place]
                a, b, c = row(vertices, faces[face, 0]), row(vertices, faces[face, 1]), row(vertices, faces[face, 2])
                squared, weights = closest_on_triangle(point, a, b, c)
                cost = squared
                if turn_cost > 0 and cost < best:
                    cosine = dot(normal, unit(cross(minus(b, a), minus(c, a))))
                    cost += (turn_cost * max(0.0, _AGREEING_COSINE - cosine)) ** 2
                if own_tags.shape[1] and cost < best:
                    unlike = 0.0
                    for column in range(own_tags.shape[1]):
                        there = -own_tags[query, column]
                        for corner in range(3):
                            there += weights[corner] * tags[faces[face, corner], column]
                        unlike += there * there
                    cost += max(0.0, np.sqrt(unlike) - TAG_SLACK) ** 2
                if cost < best:
                    best, found[query], distances[query] = cost, face, np.sqrt(squared)
                    set_row(barycentric, query, weights)


@jit()
def _meet_backs(
    tree: _Tree,
    vertices: Floats,
    faces: Ints,
    face_groups: Ints,
    waiting: Ints,
    meets: Bools,
    starts: Floats,
    ways: Floats,
    groups: Ints,
) -> None:
    order, _, boxes, links = tree
    for ray in range(len(starts)):
        start, way = row(starts, ray), row(ways, ray)
        waiting[0], height = 0, 1
        while height and not meets[ray]:
            height -= 1
            node, enters, leaves = waiting[height], 0.0, 1.0
            for axis in range(3):
                step = way[axis] if way[axis] else 1e-300
                low, high = (boxes[node, axis] - start[axis]) / step, (boxes[node, 3 + axis] - start[axis]) / step
                enters, leaves = max(enters, min(low, high)), min(leaves, max(low, high))
            if enters > leaves:
                continue
            first, count = links[node, 0], links[node, 1]
            if count == 0:
                waiting[height], waiting[height + 1], height = first, first + 1, height + 2
            for face in order[first : first + count]:
                a = row(vertices, faces[face, 0])
                ab, ac = minus(row(vertices, faces[face, 1]), a), minus(row(vertices, faces[face, 2]), a)
                normal, to_a = cross(ab, ac), minus(a, start)
                facing, sideways = dot(way, normal), cross(to_a, way)
                v, w = dot(sideways, ac), -dot(sideways, ab)  # both times `facing`, by Cramer's rule
                if face_groups[face] != groups[ray] and 0 < dot(to_a, normal) < facing:
                    meets[ray] |= v >= 0 and w >= 0 and v + w <= facing
