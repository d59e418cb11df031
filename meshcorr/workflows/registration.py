"""`register`."""

from collections.abc import Iterable

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, silent
from meshcorr.core.settings import MESH_FORMATS
from meshcorr.core.verdict import Report, unreported
from meshcorr.formats.export import write_mesh
from meshcorr.formats.output import check_outputs
from meshcorr.workflows.batches import Landmarks, match_each
from meshcorr.workflows.correspondence import Correspondence
from meshcorr.workflows.inputs import PathLike, as_mesh, as_sources, check_choice, outputs_for, paths_among
from meshcorr.workflows.matcher import Matcher


def register(
    meshes: Mesh | PathLike | Iterable[Mesh | PathLike],
    out_dir: PathLike | None = None,
    *,
    template: Mesh | PathLike | None = None,
    model: Model | PathLike | None = None,
    method: str = "auto",
    landmarks: Landmarks = None,
    mirror: str = "no",
    scale: float | None = None,
    refine: str = "auto",
    format: str = "ply",
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
    report: Report = unreported,
) -> list[Mesh]:
    """The triangulation of `template`, or of the model's reference, laid on each mesh in that mesh's frame and units.

    With `out_dir`, each is also written there as `<stem>.<format>`, with a table of the fits. If some of several meshes
    fail, the rest are finished and then a `BatchError` is raised.
    """
    check_choice("mesh format", format, MESH_FORMATS)
    if template is None and method == "spectral":
        raise MeshcorrError("--method spectral has no reference of its own; give --template")
    sources = as_sources(meshes)
    outputs = outputs_for(sources, out_dir, f".{format}")
    check_outputs(outputs, inputs=paths_among(*sources, template, model, landmarks), overwrite=overwrite)

    def finish(position: int, mesh: Mesh, found: Correspondence) -> Mesh:
        registered = found.registered()
        if outputs:
            write_mesh(registered, outputs[position])
        return registered

    matcher = Matcher(model, "model" if template is None else method, refine, mirror, device, report, scale)
    target = matcher.labeling.model.reference if template is None else as_mesh(template)
    return match_each(
        sources, target, matcher, finish, landmarks=landmarks, out_dir=out_dir, overwrite=overwrite, progress=progress
    )
