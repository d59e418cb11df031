"""`predict`."""

from collections.abc import Iterable

from meshcorr.batch.jobs import Destination
from meshcorr.batch.runner import is_batch, run_batch
from meshcorr.batch.workers import Workers
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, silent
from meshcorr.core.settings import MAP_FORMATS, SHIPPED_MODEL
from meshcorr.core.verdict import Report, unreported
from meshcorr.formats.inputs import PathLike, as_mesh, as_model, as_sources, check_choice, outputs_for, paths_among
from meshcorr.formats.maps.files import map_files
from meshcorr.matching.correspondence import Correspondence
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.options import MatchOptions
from meshcorr.workflows.matching import MapJob


def predict(
    meshes: Mesh | PathLike | Iterable[Mesh | PathLike],
    out_dir: PathLike | None = None,
    *,
    model: Model | PathLike | None = None,
    scale: float | None = None,
    refine: str = "auto",
    format: str = "txt",
    device: str = "auto",
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    report: Report = unreported,
) -> list[PointMap]:
    """Map each mesh to the model's reference; with `out_dir`, also write `<stem>.<format>` there.

    Failures, `jobs`, `scheduler` and the results of an earlier run are as in `match`.
    """
    check_choice("map format", format, MAP_FORMATS)
    workers, sources = Workers(jobs, scheduler), as_sources(meshes)
    files = list(map(map_files, outputs_for(sources, out_dir, f".{format}")))
    options = MatchOptions(
        SHIPPED_MODEL if model is None else model, scale=scale, refine=refine, device=device
    ).loaded()
    job = _LabelJob(as_model(options.model or SHIPPED_MODEL).reference)
    if is_batch(sources, out_dir, workers):
        destination = Destination(files, out_dir, paths_among(*sources, model), overwrite)
        return run_batch(job, sources, options, destination, workers, progress, report)
    return [Matcher(options).match_meshes(mesh := as_mesh(sources[0]), job.target, progress, report).labels(mesh)]


class _LabelJob(MapJob):
    def from_match(self, mesh: Mesh, found: Correspondence) -> PointMap:
        return found.labels(mesh)
