"""Telling skin from the shirt over it, which lie closer together than any fit is accurate."""

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.surface import Surface
from meshcorr.geometry.closest_points import TAG_SLACK, ClosestPoints
from meshcorr.geometry.components import small_component_vertices, vertex_components

_DEEPEST = 0.04  # under a covering
COVERED, SMALL = range(2)
"""The columns of the tags."""
_SIZES = TAG_SLACK + np.array([0.04, 0.004])  # beyond the slack: how much nearer another layer must be to win


def layer_tags(surface: Surface) -> Floats:
    """(V, 2) above 0 under another large component that faces the same way, and on a small one, such as an eye."""
    tags, components = np.zeros((len(surface.vertices), 2)), vertex_components(surface.faces)
    if not components.any():
        return tags
    is_small = small_component_vertices(surface.faces, surface.face_areas)
    large = surface.faces[~is_small[surface.faces[:, 0]]]
    rows = np.flatnonzero(is_small | (np.ptp(components[~is_small]) > 0))
    rays = surface.vertices[rows], _DEEPEST * surface.normals[rows], components[rows]
    tags[rows, COVERED] = ClosestPoints(surface.vertices, large).meet_backs(*rays, components[large[:, 0]])
    tags[:, SMALL] = is_small
    return tags * _SIZES
