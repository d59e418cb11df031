"""`predict`."""

from collections.abc import Iterable
from pathlib import Path

from meshcorr.core.device import choose_device
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, silent, tracked
from meshcorr.core.settings import MAP_FORMATS, REFINEMENTS
from meshcorr.formats.map_files import map_files, write_map
from meshcorr.formats.output import check_outputs
from meshcorr.workflows.inputs import PathLike, as_list, as_mesh, check_choice, paths_among
from meshcorr.workflows.labeling import Labeling, as_model


def predict(
    meshes: Mesh | PathLike | Iterable[Mesh | PathLike],
    model: Model | PathLike,
    out_dir: PathLike | None = None,
    *,
    refine: str = "pmf",
    format: str = "txt",
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[PointMap]:
    """Map each mesh to the model's reference; with `out_dir`, also write `<stem>.<format>` there.

    Nothing is written unless every mesh can be labelled.
    """
    check_choice("refinement", refine, (*REFINEMENTS, "none"))
    check_choice("map format", format, MAP_FORMATS)
    sources: list[Mesh | PathLike] = as_list(meshes)
    names = [source.name if isinstance(source, Mesh) else str(source) for source in sources]
    outputs = [] if out_dir is None else [Path(out_dir) / f"{Path(name).stem}.{format}" for name in names]
    claimed: dict[str, str] = {}
    for name, output in zip(names, outputs, strict=False):
        if output.name.casefold() in claimed:
            raise MeshcorrError(f"{claimed[output.name.casefold()]} and {name} would both be written to {output}")
        claimed[output.name.casefold()] = name
        check_outputs(map_files(output), inputs=paths_among(*sources, model), overwrite=overwrite)

    labeling = Labeling(as_model(model), choose_device(device))
    maps = [labeling.point_map(as_mesh(source), refine) for source in tracked(sources, "Labelling", progress)]
    for point_map, output in zip(maps, outputs, strict=False):
        write_map(point_map, output)
    return maps
