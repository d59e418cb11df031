"""The last of the way onto the surface, vertex by vertex, for a template that lies close to it already."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array
from scipy.spatial import KDTree

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.surface import Surface, area_vectors, gaps_between
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.components import vertex_components
from meshcorr.geometry.contact import Contacts, ContactSearch
from meshcorr.geometry.deformation import robust
from meshcorr.geometry.similarity import best_similarity
from meshcorr.geometry.topology import counted_edges
from meshcorr.matching.fit.layers import COVERED, SMALL
from meshcorr.matching.fit.solver import Pulls, solve

SETTLED_TURN_COST = 0.01  # less than a coarse fit's, as gaps are smaller
_STIFFNESSES = (0.01, 0.004)  # the lengths over which moves are averaged
_STEPS = 12
_REACH = 0.02
_SHADOW = 0.003
_TOUCHING = 0.001
_SNAPPED = 0.008
_NEAR = 0.012
_MOSTLY = 0.7
_CARRIERS = 8
_PIN_WEIGHT = 1.0
_LEAST_COSINE = 0.2  # between a face's normals before and after
_MOST_STRETCH = 2.5  # of an edge, against those around it
_MOST_REPAIRS = 40


class Settled(NamedTuple):
    """The template on the other mesh."""

    vertices: Floats
    """(V, 3)"""
    is_present: Bools
    """(V,) False where the other mesh has nothing like it, so that the vertex was only carried along."""


def settle(
    rest: Surface,
    warped: Floats,
    freedom: Floats,
    tags: Sequence[Floats],
    onto: ContactSearch,
    at_pins: csr_array,
    pins: Floats,
    is_jointed: bool,
) -> Settled:
    """From the (V, 3) `warped` vertices of `rest`. (P, V) `at_pins` go to the (P, 3) `pins`.

    The (V,) `freedom` to move falls from 1 to 0 where they are settled already. The `tags` of the template's vertices
    and of the other mesh's begin with their `layer_tags`.
    """
    count, edges, components = len(warped), counted_edges(rest.faces)[0], vertex_components(rest.faces)
    links = csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(count, count))
    links = (links + links.T).tocsr()
    degrees = links.sum(axis=1)
    laplacian, average = (diags_array(degrees) - links).tocsr(), (diags_array(1 / degrees) @ links).tocsr()
    pinned = Pulls.to_points(at_pins, pins - at_pins @ warped, np.full(len(pins), _PIN_WEIGHT))

    def shares(values: Bools) -> Floats:
        """(V,) of the area of each vertex's component."""
        return (np.bincount(components, values * rest.vertex_areas) / np.bincount(components, rest.vertex_areas))[
            components
        ]

    def contacts(moves: Floats) -> tuple[Surface, Contacts]:
        now = replace(rest, vertices=warped + moves)
        found = onto.find(now.vertices, now.normals, SETTLED_TURN_COST, tags[0])
        return now, found._replace(is_over=found.is_over | (found.gaps < _TOUCHING))

    now, (nearest, gaps, is_over, points) = contacts(moves := np.zeros_like(warped))
    # A vertex is not the surface's counterpart if another part of the template is nearer to that.
    shadows = (
        gaps - ClosestPoints(warped, rest.faces, tags[0]).find(nearest, now.normals, SETTLED_TURN_COST, tags[0])[1]
    )
    is_bare = (tags[0][:, COVERED] > 0) & ~tags[1][:, COVERED].any()
    presence = robust(shadows.clip(0) / _SHADOW) * ~is_bare
    # A lash or a button is drawn only to another of its kind, and never flat onto the skin.
    is_carried = (tags[0][:, SMALL] > 0) & (shares(tags[1][onto.faces[points.faces, 0], SMALL] > 0) < 0.5)
    for stiffness in _STIFFNESSES:
        weights = presence * is_over * robust(gaps / _REACH) * ~is_carried * rest.vertex_areas
        pulled = Pulls.to_points(eye_array(count, format="csr"), nearest - warped, weights)
        inverse = 1 / (weights + stiffness**2 * degrees + at_pins.power(2).T @ pinned.weights)[:, None]
        moves = solve([pulled, pinned], stiffness**2 * laplacian, 0 * moves, moves, inverse.__mul__, _STEPS)
        now, (nearest, gaps, is_over, points) = contacts(moves)
    is_held = average @ (average @ (presence * is_over * robust(gaps / _REACH))) > 0.3
    closeness = (2 * robust(gaps / _SNAPPED)).clip(0, 1)
    moves += (is_held * is_over * ~is_carried * closeness)[:, None] * (nearest - now.vertices)
    if is_carried.any():
        carriers = KDTree(warped[~is_carried]).query(warped[is_carried], _CARRIERS)[1].clip(0, (~is_carried).sum() - 1)
        moves[is_carried] = moves[~is_carried][carriers].mean(axis=1)
    moves *= freedom[:, None]

    is_near = is_over & ~is_bare & ((gaps < _NEAR) | (presence > 0.5) & (gaps < 2 * _REACH))
    is_found = shares(is_held & (gaps < _SHADOW) | ~is_carried & is_held) > np.where(is_carried, 0.6, 0.1)
    is_present = is_found & (average @ (average @ is_near) > 0.5)
    if is_jointed:  # a finger that is bent otherwise may be left beside its like, which is there all the same
        is_outside = np.vecdot(now.vertices - nearest, onto.surface.face_vectors[points.faces]) > 0
        is_beside = (gaps < np.where(is_outside, 2 * _REACH, _NEAR)) & ~onto.is_at_boundary(points) & ~is_bare
        is_skin = shares(is_beside & (is_carried | is_held)) > _MOSTLY
        is_present |= is_skin & (average @ (average @ is_beside) > 0.5)
    vertices = _in_shape(rest, _unfolded(rest.faces, warped, moves, average), edges, components, ~is_found)
    vertices = _without_spikes(rest.vertices, vertices, edges)
    if len(pins):  # the least move that meets them
        vertices += at_pins.T @ np.linalg.lstsq((at_pins @ at_pins.T).toarray(), pins - at_pins @ vertices, 1e-3)[0]
    return Settled(vertices, is_present)


def _in_shape(rest: Surface, vertices: Floats, edges: Ints, components: Ints, is_alone: Bools) -> Floats:
    """(V, 3) with each component that `is_alone`, and was torn out of shape, moved whole instead."""
    edges = edges[is_alone[edges[:, 0]]]
    stretches = gaps_between(vertices, *edges.T) / (gaps_between(rest.vertices, *edges.T) + 1e-12)
    longest, shortest = np.zeros(components.max() + 1), np.full(components.max() + 1, np.inf)
    np.maximum.at(longest, components[edges[:, 0]], stretches)
    np.minimum.at(shortest, components[edges[:, 0]], stretches)
    members = np.split(np.argsort(components, kind="stable"), np.cumsum(np.bincount(components))[:-1])
    for component in np.flatnonzero(longest > _MOST_STRETCH * shortest):
        own = rest.vertices[rows := members[component]]
        vertices[rows] = best_similarity(own, vertices[rows], rest.vertex_areas[rows])(own)
    return vertices


def _unfolded(faces: Ints, warped: Floats, moves: Floats, average: csr_array) -> Floats:
    """(V, 3) with the moves evened out wherever they turn a face over."""
    vertices, before = warped + moves, area_vectors(warped, faces)
    suspects, is_near = np.arange(len(faces)), np.zeros(len(warped), bool)
    for turn in range(_MOST_REPAIRS):
        after = area_vectors(vertices, faces[suspects])
        sizes = np.linalg.norm(after, axis=1) * np.linalg.norm(before[suspects], axis=1)
        if not len(rows := np.unique(faces[suspects[np.vecdot(after, before[suspects]) <= _LEAST_COSINE * sizes]])):
            break
        if turn % 4 == 3:  # the fold is held by its surroundings
            rows = np.unique(average[rows].indices)
        moves[rows] = average[rows] @ moves
        vertices[rows] = warped[rows] + moves[rows]
        if not is_near[rows].all():
            is_near[rows] = True
            suspects = np.flatnonzero(is_near[faces[:, 0]] | is_near[faces[:, 1]] | is_near[faces[:, 2]])
    return vertices


def _without_spikes(rest: Floats, vertices: Floats, edges: Ints) -> Floats:
    lengths, count = gaps_between(rest, *edges.T) + 1e-12, len(rest)
    stretches = gaps_between(vertices, *edges.T) / lengths
    # Weighted by length, as a tiny edge's own stretch says nothing of its surroundings.
    usual = np.bincount(edges.ravel(), (stretches * lengths).repeat(2)) / np.bincount(edges.ravel(), lengths.repeat(2))
    longest = _MOST_STRETCH * lengths * usual[edges].min(axis=1)
    is_near = np.bincount(edges[stretches * lengths > longest].ravel(), minlength=count) > 0
    for _ in range(2):
        is_near[edges[is_near[edges[:, 0]] | is_near[edges[:, 1]]]] = True
    suspects = np.flatnonzero(is_near[edges[:, 0]] | is_near[edges[:, 1]])
    for _ in range(2 * _MOST_REPAIRS if len(suspects) else 0):
        tails, heads = edges[suspects].T
        ways = vertices[heads] - vertices[tails]
        excess = (1 - longest[suspects] / (np.linalg.norm(ways, axis=1) + 1e-300)).clip(0)
        times = np.bincount(edges[suspects[excess > 0]].ravel(), minlength=count).clip(1)
        np.add.at(vertices, tails, ways * (excess / 2 / times[tails])[:, None])
        np.add.at(vertices, heads, -ways * (excess / 2 / times[heads])[:, None])
    return vertices
