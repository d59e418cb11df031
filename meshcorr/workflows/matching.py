"""`match`."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from meshcorr.batch.jobs import Destination, Job
from meshcorr.batch.runner import is_batch, run_batch
from meshcorr.batch.workers import Workers
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.progress import Progress, silent
from meshcorr.core.settings import MAP_FORMATS
from meshcorr.core.verdict import Report, Verdict, unreported
from meshcorr.formats.inputs import PathLike, as_mesh, as_sources, check_choice, outputs_for, paths_among, stem_of
from meshcorr.formats.maps.files import map_files, read_map, write_map
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.options import MatchOptions


def match(
    meshes: Mesh | PathLike | Iterable[Mesh | PathLike],
    other: Mesh | PathLike,
    output: PathLike | None = None,
    *,
    out_dir: PathLike | None = None,
    format: str = "txt",
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    report: Report = unreported,
    **matching: Any,
) -> list[PointMap]:
    """Map each mesh to `other`. A folder stands for the meshes in it, and `matching` are the fields of `MatchOptions`.

    A single map goes to the file `output`, in the format of its extension; any number go to `out_dir` as
    `<mesh>_to_<other>.<format>`, with a table of the fits. If some of several meshes fail, the rest are
    finished and then a `BatchError` is raised. `jobs` processes, or the workers of the Dask cluster at `scheduler`,
    share the meshes. A map that an earlier run made of the same inputs is kept, and returned as read from its file.
    """
    check_choice("map format", format, MAP_FORMATS)
    options, workers, sources = MatchOptions(**matching), Workers(jobs, scheduler), as_sources(meshes)
    files = list(map(map_files, outputs_for(sources, out_dir, f"_to_{stem_of(other)}.{format}", output)))
    destination = Destination(files, out_dir, [*paths_among(*sources, other), *options.files(sources)], overwrite)
    if is_batch(sources, out_dir, workers):
        return run_batch(MapJob(as_mesh(other)), sources, options, destination, workers, progress, report)
    destination.check()
    target, mesh = as_mesh(other), as_mesh(sources[0])
    point_map = Matcher(options).match_meshes(mesh, target, progress, report, MapJob.carries_back).point_map(mesh)
    if output is not None:
        write_map(point_map, Path(output))
    return [point_map]


class MapJob(Job[PointMap]):
    """Writes each match as a map."""

    carries_back = False

    def from_map(self, mesh: Mesh, point_map: PointMap) -> PointMap:
        return point_map

    def write(self, result: PointMap, mesh: Mesh, path: Path) -> None:
        write_map(result, path)

    def read_back(self, path: Path, mesh: Mesh, verdicts: tuple[Verdict, ...], notes: Any) -> PointMap:
        return replace(read_map(path, mesh, self.target), verdicts=verdicts)
