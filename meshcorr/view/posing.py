"""Which way up to show a mesh."""

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.options import MatchOptions
from meshcorr.matching.prepared import PreparedMesh
from meshcorr.view.orientation import broadside, like
from meshcorr.view.scene import Posed


def upright(mesh: Mesh, up: str | None = None, device: str = "auto", known: PreparedMesh | None = None) -> Posed:
    """A person stands and faces the viewer, as the shipped model's reference does. Other shapes show their broad side.

    `up`, such as `z` or `-y`, names the file's upward axis instead.
    """
    specimen = known or PreparedMesh(mesh)
    surface = specimen.surface
    if up is not None:
        return Posed(mesh, surface, broadside(surface, np.eye(3)["xyz".index(up[-1])] * (-1 if "-" in up else 1)))
    try:
        onto = (
            Matcher(MatchOptions(method="model", keep_scenery=True, device=device))
            .prepare(specimen)
            .as_target(specimen)
        )
    except MeshcorrError:  # a shape that the model cannot take is still to be shown
        return Posed(mesh, surface, broadside(surface))
    placement, reference = onto.forward, onto.reference
    labels = placement.points.nearest_vertices(reference.faces, reference.vertices)
    return Posed(mesh, surface, like(placement.surface, labels, reference, np.eye(3)))
