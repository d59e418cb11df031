"""`register`."""

from collections.abc import Iterable

import numpy as np

from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.points import FacePoints
from meshcorr.core.progress import Progress, silent, tracked
from meshcorr.core.settings import MESH_FORMATS
from meshcorr.formats.export import write_mesh
from meshcorr.formats.output import check_outputs
from meshcorr.refine.composition import InversePlacement
from meshcorr.workflows.inputs import PathLike, as_list, as_mesh, as_model, check_choice, outputs_for, paths_among
from meshcorr.workflows.labeling import Labeling


def register(
    meshes: Mesh | PathLike | Iterable[Mesh | PathLike],
    model: Model | PathLike,
    out_dir: PathLike | None = None,
    *,
    refine: str = "auto",
    format: str = "ply",
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Mesh]:
    """The reference's triangulation laid on each mesh, in that mesh's frame and units.

    With `out_dir`, each is also written there as `<stem>.<format>`, unless any mesh cannot be labelled.
    """
    check_choice("mesh format", format, MESH_FORMATS)
    sources = as_list(meshes)
    outputs = outputs_for(sources, out_dir, f".{format}")
    check_outputs(outputs, inputs=paths_among(*sources, model), overwrite=overwrite)
    labeling = Labeling(as_model(model), device)
    results = [_registered(as_mesh(source), labeling, refine) for source in tracked(sources, "Registering", progress)]
    for result, path in zip(results, outputs, strict=False):
        write_mesh(result, path)
    return results


def _registered(mesh: Mesh, labeling: Labeling, refinement: str) -> Mesh:
    placement, reference = labeling.place(mesh, refinement), labeling.reference.surface
    surface, positions = placement.surface, placement.fitted
    if positions is None:
        corners = FacePoints.at_vertices(reference.faces, np.arange(len(reference.vertices)))
        points, _ = InversePlacement(placement, reference).locate(corners)
        positions = points.interpolate(surface.faces, surface.vertices)
    return Mesh(
        surface.center + surface.scale * positions[reference.from_file], labeling.model.reference.faces, mesh.name
    )
