"""`match`."""

from collections.abc import Iterable
from pathlib import Path

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, silent
from meshcorr.core.settings import MAP_FORMATS
from meshcorr.core.verdict import Report, unreported
from meshcorr.formats.map_files import map_files, write_map
from meshcorr.formats.output import check_outputs
from meshcorr.workflows.batches import Landmarks, match_each
from meshcorr.workflows.correspondence import Correspondence
from meshcorr.workflows.inputs import PathLike, as_mesh, as_sources, check_choice, outputs_for, paths_among, stem_of
from meshcorr.workflows.matcher import Matcher


def match(
    meshes: Mesh | PathLike | Iterable[Mesh | PathLike],
    other: Mesh | PathLike,
    output: PathLike | None = None,
    *,
    model: Model | PathLike | None = None,
    method: str = "auto",
    landmarks: Landmarks = None,
    mirror: str = "no",
    out_dir: PathLike | None = None,
    scale: float | None = None,
    refine: str = "auto",
    format: str = "txt",
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
    report: Report = unreported,
) -> list[PointMap]:
    """Map each mesh to `other`. A folder stands for the meshes in it.

    A single map goes to the file `output`, in the format of its extension; any number go to `out_dir` as
    `<mesh>_to_<other>.<format>`, with a table of the fits. If some of several meshes fail, the rest are
    finished and then a `BatchError` is raised.
    """
    check_choice("map format", format, MAP_FORMATS)
    sources = as_sources(meshes)
    if output is not None and (out_dir is not None or len(sources) != 1):
        raise MeshcorrError("-o names the one file of one map; for several, give --out-dir alone")
    if output is not None and Path(output).is_dir():
        raise MeshcorrError(f"{output}: is a folder, and -o names a file; use --out-dir")
    outputs = outputs_for(sources, out_dir, f"_to_{stem_of(other)}.{format}") if output is None else [Path(output)]
    files = [file for path in outputs for file in map_files(path)]
    check_outputs(files, inputs=paths_among(*sources, other, model, landmarks), overwrite=overwrite)

    def finish(position: int, mesh: Mesh, found: Correspondence) -> PointMap:
        point_map = found.point_map(mesh)
        if outputs:
            write_map(point_map, outputs[position])
        return point_map

    matcher, target = Matcher(model, method, refine, mirror, device, report, scale), as_mesh(other)
    return match_each(
        sources, target, matcher, finish, landmarks=landmarks, out_dir=out_dir, overwrite=overwrite, progress=progress
    )
