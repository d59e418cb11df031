"""Closing the openings that cutting has left in a surface."""

from dataclasses import replace

import numpy as np

from meshcorr.core.arrays import Bools
from meshcorr.core.surface import Surface
from meshcorr.geometry.topology import half_edges, label_components, undirected_edges

_MOST_FRAYED = 0.5  # of a boundary's edges: holes in a scan that the cut ran into


def capped(surface: Surface, is_cut: Bools) -> Surface:
    """With a fan across each boundary that runs through the (V,) cut vertices. A view's outline stays open.

    In the file, a fan's face stands for the face that it adjoins, and its middle for a vertex of the boundary.
    """
    if not is_cut.any():
        return surface
    _, edge_of_half, face_counts = undirected_edges(surface.faces)
    halves = np.flatnonzero(face_counts[edge_of_half] == 1)
    edges = half_edges(surface.faces)[halves]
    loops = label_components(edges, len(surface.vertices))[edges[:, 0]]
    is_closed = (np.bincount(loops, ~is_cut[edges[:, 0]]) <= _MOST_FRAYED * np.bincount(loops))[loops]
    if not is_closed.any():
        return surface
    halves, edges = halves[is_closed], edges[is_closed]
    _, firsts, loops = np.unique(loops[is_closed], return_index=True, return_inverse=True)
    middles = np.column_stack([np.bincount(loops, axis) for axis in surface.vertices[edges[:, 0]].T])
    return replace(
        surface,
        vertices=np.concatenate([surface.vertices, middles / np.bincount(loops)[:, None]]),
        faces=np.concatenate([surface.faces, np.column_stack([edges[:, ::-1], len(surface.vertices) + loops])]),
        to_file=np.concatenate([surface.to_file, surface.to_file[edges[firsts, 0]]]),
        file_faces=np.concatenate([surface.file_faces, surface.file_faces[halves // 3]]),
    )
