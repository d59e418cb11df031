"""How a mesh shows that part of it has no counterpart, in ways that its file can hold."""

from dataclasses import replace

import numpy as np

from meshcorr.core.arrays import Bools
from meshcorr.core.errors import warn
from meshcorr.core.mesh import Material, Mesh

MATCHED_ATTRIBUTE = "matched"
UNMATCHED_MATERIAL = Material("unmatched", base_color=(0.0, 0.0, 0.0, 1.0))
"""Black, so that it also hides the vertex colours of a face's matched corners, which viewers multiply in."""


def with_unmatched_marked(mesh: Mesh, is_matched: Bools) -> Mesh:
    """Vertices outside the (N,) `is_matched` are transparent black, and their polygons of UNMATCHED_MATERIAL."""
    if is_matched.all():
        return mesh
    polygons = mesh.polygons
    is_mapped = np.logical_and.reduceat(is_matched[mesh.faces].all(axis=1), polygons.first_faces)[polygons.of_faces]
    uvs = mesh.corner_uvs
    if uvs is not None:  # a polygon has UVs on all its faces or on none
        is_bare = np.logical_or.reduceat(np.isnan(uvs).any(axis=(1, 2)), polygons.first_faces)[polygons.of_faces]
        uvs = np.where((is_bare & ~is_mapped)[:, None, None], np.nan, uvs)
    return replace(
        mesh,
        corner_uvs=uvs,
        materials=(*mesh.materials, UNMATCHED_MATERIAL),
        face_materials=np.where(
            is_mapped, -1 if mesh.face_materials is None else mesh.face_materials, len(mesh.materials)
        ),
        colors=None if mesh.colors is None else mesh.colors * is_matched[:, None],
        attributes=mesh.attributes | {MATCHED_ATTRIBUTE: is_matched.astype(np.uint8)[:, None]},
    )


def warn_of_unmatched(mesh: Mesh, is_matched: Bools, mark: str) -> None:
    if count := int((~is_matched).sum()):
        share = f"{count / len(is_matched):.1%} of its {len(is_matched)}"
        warn(f"{mesh.name}: {count} vertices have no match ({share}), and {mark}")
