"""Laying a template's own vertices on a surface, through the reference that both are placed on."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from meshcorr.core.arrays import Floats
from meshcorr.core.maps import TemplateMap
from meshcorr.core.surface import Surface, area_vectors
from meshcorr.geometry.components import small_component_vertices, vertex_components
from meshcorr.geometry.contact import ContactSearch

_SNAPPED_WITHIN = 0.015  # square roots of the area
_OFF_THE_REFERENCE = 0.008
_CARRIERS = 100


def laid_template(
    template: TemplateMap, reference: Surface, on_template: Floats, on_surface: Floats, surface: Surface
) -> Floats:
    """(V, 3) the template's vertices on `surface`, given the reference's (L, 3) vertices on each of the two."""
    own = template.surface
    positions = template.points.interpolate(reference.faces, on_surface)
    # The reference does not stand for eyes, teeth or inner walls. They move whole, with its nearest part.
    gaps = np.linalg.norm(template.points.interpolate(reference.faces, on_template) - own.vertices, axis=1)
    components, is_small = vertex_components(own.faces), small_component_vertices(own.faces, own.face_areas)
    order = np.argsort(components)
    groups, carriers = np.split(order, np.flatnonzero(np.diff(components[order])) + 1), KDTree(on_template)
    for rows in groups if len(groups) > 1 else ():
        if is_small[rows[0]] or np.median(gaps[rows]) > _OFF_THE_REFERENCE:
            samples = own.vertices[rows[:: len(rows) // _CARRIERS + 1]]
            near = np.unique(carriers.query(samples, min(_CARRIERS, len(on_template)))[1])
            positions[rows] = _moved_like(own.vertices[rows], on_template[near], on_surface[near])

    normals = own.sum_at_vertices(area_vectors(positions, own.faces))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
    nearest, gaps, is_over = ContactSearch(surface).find(positions, normals, _SNAPPED_WITHIN)
    return np.where((is_over & (gaps < _SNAPPED_WITHIN))[:, None], nearest, positions)


def _moved_like(points: Floats, before: Floats, after: Floats) -> Floats:
    """(P, 3) under the similarity that best takes (K, 3) `before` to `after`."""
    start, end = before.mean(axis=0), after.mean(axis=0)
    rotation, _ = Rotation.align_vectors(after - end, before - start)
    return end + np.linalg.norm(after - end) / np.linalg.norm(before - start) * rotation.apply(points - start)
