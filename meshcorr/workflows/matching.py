"""`match`."""

from collections.abc import Iterable
from pathlib import Path

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, silent, tracked
from meshcorr.core.settings import MAP_FORMATS
from meshcorr.formats.map_files import map_files, write_map
from meshcorr.formats.output import check_outputs
from meshcorr.workflows.inputs import (
    PathLike,
    as_list,
    as_mesh,
    as_model,
    check_choice,
    outputs_for,
    paths_among,
    stem_of,
)
from meshcorr.workflows.labeling import Labeling


def match(
    meshes: Mesh | PathLike | Iterable[Mesh | PathLike],
    other: Mesh | PathLike,
    model: Model | PathLike,
    output: PathLike | None = None,
    *,
    out_dir: PathLike | None = None,
    refine: str = "auto",
    format: str = "txt",
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[PointMap]:
    """Map each mesh to `other`, through the model's reference.

    A single map goes to the file `output`, in the format of its extension; any number go to `out_dir` as
    `<mesh>_to_<other>.<format>`. Nothing is written unless every mesh can be labelled.
    """
    check_choice("map format", format, MAP_FORMATS)
    sources = as_list(meshes)
    if output is not None and (out_dir is not None or len(sources) != 1):
        raise MeshcorrError("-o names the one file of one map; for several, give --out-dir alone")
    if output is not None and Path(output).is_dir():
        raise MeshcorrError(f"{output}: is a folder, and -o names a file; use --out-dir")
    outputs = outputs_for(sources, out_dir, f"_to_{stem_of(other)}.{format}") if output is None else [Path(output)]
    for path in outputs:
        check_outputs(map_files(path), inputs=paths_among(*sources, other, model), overwrite=overwrite)

    labeling = Labeling(as_model(model), device)
    target = as_mesh(other)
    to_target = labeling.mapper(target, labeling.place(target, refine), refine)
    maps = [to_target(as_mesh(source)) for source in tracked(sources, "Matching", progress)]
    for point_map, path in zip(maps, outputs, strict=False):
        write_map(point_map, path)
    return maps
