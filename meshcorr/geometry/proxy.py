"""Stand-ins of even triangles, for surfaces that are too fine, too coarse, too uneven or disconnected."""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import dijkstra

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import Surface, side_lengths
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.components import face_components, main_components
from meshcorr.geometry.reconstruction import outer_shell
from meshcorr.geometry.remeshing import decimate, remesh
from meshcorr.geometry.topology import edge_graph

THIN_PART_TURN_COST = 0.005
"""Picks the right side of a thin part, yet leaves a rough scan's normals little say."""
_USABLE_SIZES = (0.6, 1.6)  # times the wanted vertex count
_LONG_EDGE = 3.0  # times the edge of the wanted triangles
_MOST_AREA_ON_LONG_EDGES = 0.1
_LEAST_IN_ONE_COMPONENT = 0.9
_LEAST_WHOLE = 0.9
_FEWEST_VERTICES = 20
_DECIMATE_TO = 4  # times the wanted vertex count, before the dearer remeshing
_SHELL_CELL = 0.4  # edges


def make_proxy(surface: Surface, vertex_count: int) -> Surface:
    """Evenly spread vertices, about `vertex_count` on the whole: `surface` itself, if it is that already.

    A whole shape comes out as one component, and a part keeps its components.
    """
    is_nearly_whole = surface.area > _LEAST_WHOLE
    if is_nearly_whole and is_disconnected(surface) and (shell := shell_proxy(surface, vertex_count)):
        return shell
    if _is_usable(surface, vertex_count):
        return surface
    proxy = remeshed(surface, vertex_count)
    # Remeshing keeps every handle and pinhole, of which a raw scan may have thousands.
    is_stuck = len(proxy.vertices) > _USABLE_SIZES[1] * vertex_count * surface.area
    return (is_stuck and is_nearly_whole and shell_proxy(surface, vertex_count)) or proxy


def is_disconnected(surface: Surface) -> bool:
    return bool(
        np.bincount(face_components(surface.faces), surface.face_areas).max() < _LEAST_IN_ONE_COMPONENT * surface.area
    )


def shell_proxy(surface: Surface, vertex_count: int) -> Surface | None:
    """The outside alone, with parts that overlap or nearly touch made one; None if it has no thickness."""
    shell = outer_shell(surface, _SHELL_CELL * _edge(vertex_count), 1, np.random.default_rng(0))
    return None if shell is None else remeshed(standing_for(surface, *shell), vertex_count)


def standing_for(surface: Surface, vertices: Floats, faces: Ints) -> Surface:
    """The surface of other triangles in the frame of `surface`, which knows its own place in the same file."""
    other = clean(Mesh(vertices, faces, scale=None if surface.is_whole else 1.0))
    return replace(other, center=surface.in_file(other.center), scale=surface.scale * other.scale)


def _is_usable(surface: Surface, vertex_count: int) -> bool:
    if not _USABLE_SIZES[0] <= len(surface.vertices) / (vertex_count * surface.area) <= _USABLE_SIZES[1]:
        return False
    is_long = side_lengths(surface.vertices, surface.faces).max(axis=1) > _LONG_EDGE * _edge(vertex_count)
    return bool(surface.face_areas[is_long].sum() < _MOST_AREA_ON_LONG_EDGES * surface.area)


def remeshed(surface: Surface, vertex_count: int, seed: int = 0) -> Surface:
    """Evenly, with `vertex_count` vertices on the whole, and without its small components."""
    random, vertex_count = np.random.default_rng(seed), max(int(vertex_count * surface.area), _FEWEST_VERTICES)
    if not (is_main := main_components(surface.faces, surface.face_areas)).all():
        surface = standing_for(surface, surface.vertices, surface.faces[is_main])
    if len(surface.vertices) > 2 * _DECIMATE_TO * vertex_count:
        surface = standing_for(surface, *decimate(surface, _DECIMATE_TO * vertex_count, random)[:2])
    return standing_for(surface, *remesh(surface, vertex_count, random)[:2])


def nearest_on_proxy(surface: Surface, proxy: Surface) -> tuple[Ints, Floats]:
    """For each of the surface's vertices, the (V,) nearest vertex of the proxy and the (V,) distance along edges.

    On a component that the proxy has left out, the distance is infinite and the vertex arbitrary.
    """
    places = proxy.into(surface, proxy.vertices)
    points, _ = ClosestPoints(surface.vertices, surface.faces).find(places, proxy.normals, THIN_PART_TURN_COST)
    seeds = points.nearest_vertices(surface.faces, surface.vertices)
    offsets = np.linalg.norm(surface.vertices[seeds] - places, axis=1)
    order = np.argsort(offsets)
    seeds, first = np.unique(seeds[order], return_index=True)
    distances, _, sources = dijkstra(
        edge_graph(surface.vertices, surface.faces), indices=seeds, return_predecessors=True, min_only=True
    )
    anchors = order[first][np.searchsorted(seeds, sources)]
    return anchors, distances + offsets[anchors]


def _edge(vertex_count: int) -> float:
    """Of equilateral triangles on a surface of area 1."""
    return float(np.sqrt(2 / np.sqrt(3) / vertex_count))
