"""`predict`."""

from collections.abc import Iterable

from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, silent, tracked
from meshcorr.core.settings import MAP_FORMATS
from meshcorr.formats.map_files import map_files, write_map
from meshcorr.formats.output import check_outputs
from meshcorr.workflows.inputs import PathLike, as_list, as_mesh, as_model, check_choice, outputs_for, paths_among
from meshcorr.workflows.labeling import Labeling


def predict(
    meshes: Mesh | PathLike | Iterable[Mesh | PathLike],
    model: Model | PathLike,
    out_dir: PathLike | None = None,
    *,
    refine: str = "auto",
    format: str = "txt",
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[PointMap]:
    """Map each mesh to the model's reference; with `out_dir`, also write `<stem>.<format>` there.

    Nothing is written unless every mesh can be labelled.
    """
    check_choice("map format", format, MAP_FORMATS)
    sources = as_list(meshes)
    outputs = outputs_for(sources, out_dir, f".{format}")
    for output in outputs:
        check_outputs(map_files(output), inputs=paths_among(*sources, model), overwrite=overwrite)

    labeling = Labeling(as_model(model), device)
    maps = [labeling.to_reference(as_mesh(source), refine) for source in tracked(sources, "Labelling", progress)]
    for point_map, output in zip(maps, outputs, strict=False):
        write_map(point_map, output)
    return maps
