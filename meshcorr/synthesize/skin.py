"""The one triangulation that all bodies share: an outer skin, as a registered scan has."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from trimesh import Trimesh

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.mesh import Mesh
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.topology import half_edges, label_components, sparse_rows
from meshcorr.synthesize.body_model import BodyModel
from meshcorr.synthesize.builds import NEUTRAL_BUILD
from meshcorr.synthesize.poses import Pose
from meshcorr.synthesize.stencils import loop_subdivision, membrane

PROBE_RADIUS = 0.007
"""Metres. A ball of this size passes neither the lips nor the eyelids."""


@dataclass(frozen=True, eq=False)
class Skin:
    stencil: csr_array
    """(N, V): a body's vertices are this times the body model's."""
    faces: Ints
    """(F, 3)."""


def make_skin(model: BodyModel, reference: Mesh) -> Skin:
    """Close the hollows of the head, smooth the model's coarse facets, and find the `reference` vertices on that."""
    vertices, _ = model.shape(NEUTRAL_BUILD, Pose())
    head = model.influence("head", "eye")
    closing = membrane(model.faces, (head > 0.5) & out_of_reach(vertices, model.faces, PROBE_RADIUS))
    subdivision, fine_faces = loop_subdivision(model.faces)
    fine = subdivision @ closing
    points, _ = ClosestPoints(fine @ vertices, fine_faces).find(reference.vertices)
    return Skin(sparse_rows(fine_faces[points.faces], points.barycentric, fine.shape[0]) @ fine, reference.faces)


def out_of_reach(vertices: Floats, faces: Ints, radius: float) -> Bools:
    """(V,) which vertices a ball of `radius` cannot touch as it rolls over the outside of a closed surface."""
    mesh = Trimesh(vertices, faces, process=False)
    clearance, _ = KDTree(np.vstack([vertices, mesh.triangles_center])).query(vertices + radius * mesh.vertex_normals)
    # The slack forgives the facets. A hollow may have room for the ball and yet no way in: keep the largest component.
    roomy = clearance > 0.85 * radius
    edges = half_edges(faces)
    components = label_components(edges[roomy[edges].all(axis=1)], len(vertices))
    return components != np.bincount(components).argmax()
