"""Cutting a region, such as a hand, out of a whole mesh by its coarse labels."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.mesh import Mesh
from meshcorr.core.priors import Region
from meshcorr.core.surface import Surface
from meshcorr.geometry.topology import counted_edges, label_components, without_unused
from meshcorr.matching.prepared import PreparedMesh, mirror_image

_CORE, _RIM = 0.7, 0.87  # of a region's radius: between them its fit fades into the whole's
_STRAY, _LEAST_SHARE = 0.1, 0.25  # of the region's area


class CutOut(NamedTuple):
    """R of a whole surface's vertices, as a mesh of the side that the region's model has."""

    mesh: PreparedMesh
    rows: Ints
    """(R,) on the whole."""
    sound_rows: Ints
    """(R,) the same, or the nearest with a sound label for one whose label has strayed."""
    weights: Floats
    """(R,) 1 in the core, and 0 well before the cut."""
    side: Floats
    """(3,) factors from the frame of the mesh's file to that of the whole, and back."""

    def in_whole(self, surface: Surface, positions: Floats) -> Floats:
        """(P, 3) from the frame of a `surface` of the mesh."""
        return self.side * surface.in_file(positions)


def reach_of(labels: Floats, region: Region) -> Floats:
    """(V,) from 0 at the region's centre to 1 at its edge."""
    return np.linalg.norm(labels - region.center, axis=1) / region.radius


def cut_out(whole: Surface, labels: Floats, reference: Surface, region: Region) -> CutOut:
    """With all the layers and small components whose (V, 3) `labels` are in the region, as some must be."""
    is_labelled = reach_of(labels, region) < 1
    is_inside = _without_strays(whole, is_labelled)
    is_kept = is_inside[whole.faces].any(axis=1)
    rows, faces = without_unused(whole.faces[is_kept])
    vertices, sound_rows, is_sound = whole.vertices[rows], rows.copy(), (is_inside == is_labelled)[rows]
    sound_rows[~is_sound] = rows[is_sound][KDTree(vertices[is_sound]).query(vertices[~is_sound])[1]]
    fade = ((_RIM - reach_of(labels[sound_rows], region)) / (_RIM - _CORE)).clip(0, 1) * is_inside[rows]
    # With its scale stated, its model need not spend a pass on finding that. A part may have only some of the region.
    area = whole.face_areas[is_kept].sum()
    usual = 0 if whole.is_whole else reference.vertex_areas @ (reach_of(reference.vertices, region) < 1)
    mesh = Mesh(vertices, faces, region.model, scale=float(np.clip(usual, area, area / _LEAST_SHARE)) ** 0.5)
    mesh, side = (mirror_image(mesh), (-1, 1, 1)) if region.is_mirrored else (mesh, (1, 1, 1))
    return CutOut(PreparedMesh(mesh), rows, sound_rows, fade**2 * (3 - 2 * fade), np.array(side, float))


def _without_strays(whole: Surface, is_inside: Bools) -> Bools:
    """(V,) with small holes filled and small islands gone: where a hand touches a cheek, labels cross over."""
    edges = counted_edges(whole.faces)[0]
    is_cut = is_inside[edges[:, 0]] != is_inside[edges[:, 1]]
    patches = label_components(edges[~is_cut], len(is_inside))
    areas = np.bincount(patches, whole.vertex_areas)
    is_small = areas < _STRAY * areas[patches[is_inside]].max()
    # Only beside a large patch: a hair card that the cut halves has no wrong half.
    sides = patches[edges[is_cut]]
    strays = sides[is_small[sides] & ~is_small[sides[:, ::-1]]]
    return is_inside ^ np.isin(patches, strays)
