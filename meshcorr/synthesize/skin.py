"""The one triangulation that all bodies share: an outer skin, as a registered scan has."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from trimesh import Trimesh

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.geometry.topology import half_edges, label_components
from meshcorr.synthesize.body_model import BodyModel
from meshcorr.synthesize.builds import NEUTRAL_BUILD
from meshcorr.synthesize.poses import Pose
from meshcorr.synthesize.reduction import reduce_surface
from meshcorr.synthesize.stencils import loop_subdivision, membrane

PROBE_RADIUS = 0.007
"""Metres. A ball of this size passes neither the lips nor the eyelids."""
FINGER_SPACING, PALM_SPACING, FACE_SPACING, SCALP_SPACING, FOOT_SPACING = 0.34, 0.52, 0.42, 0.75, 0.75
"""Edge lengths, as shares of those on the trunk."""


@dataclass(frozen=True, eq=False)
class Skin:
    stencil: csr_array
    """(N, V): a body's vertices are this times the body model's."""
    faces: Ints
    """(F, 3)."""


def make_skin(model: BodyModel, vertex_count: int) -> Skin:
    """Close the hollows of the head, smooth the model's coarse facets, and spread `vertex_count` vertices over it."""
    vertices, joints = model.shape(NEUTRAL_BUILD, Pose())
    head = model.influence("head", "eye")
    closing = membrane(model.faces, (head > 0.5) & out_of_reach(vertices, model.faces, PROBE_RADIUS))
    subdivision, fine_faces = loop_subdivision(model.faces)
    fine = subdivision @ closing

    # The face runs from the ears forwards and from the brow down.
    offsets = vertices - joints["eye.L"]
    face = np.interp(offsets[:, 2], (-0.13, -0.10), (0, 1)) * np.interp(offsets[:, 1], (0.02, 0.07), (1, 0))
    spacing = (
        1
        + head * (SCALP_SPACING - 1 + face * (FACE_SPACING - SCALP_SPACING))
        + model.influence("wrist", "metacarpal", "finger1-1") * (PALM_SPACING - 1)
        + (model.influence("finger") - model.influence("finger1-1")) * (FINGER_SPACING - 1)
        + model.influence("foot", "toe") * (FOOT_SPACING - 1)
    )
    reduction, faces = reduce_surface(fine @ vertices, fine_faces, vertex_count, fine @ spacing)
    return Skin(reduction @ fine, faces)


def out_of_reach(vertices: Floats, faces: Ints, radius: float) -> Bools:
    """(V,) which vertices a ball of `radius` cannot touch as it rolls over the outside of a closed surface."""
    mesh = Trimesh(vertices, faces, process=False)
    clearance, _ = KDTree(np.vstack([vertices, mesh.triangles_center])).query(vertices + radius * mesh.vertex_normals)
    # The slack forgives the facets. A hollow may have room for the ball and yet no way in: keep the largest piece.
    roomy = clearance > 0.85 * radius
    edges = half_edges(faces)
    pieces = label_components(edges[roomy[edges].all(axis=1)], len(vertices))
    return pieces != np.bincount(pieces).argmax()
