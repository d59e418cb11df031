"""`transfer`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from meshcorr.batch.jobs import Destination
from meshcorr.batch.runner import is_batch, run_batch
from meshcorr.batch.workers import Workers
from meshcorr.core.data_kinds import DATA_KINDS, LANDMARK_TOLERANCE, SPACES
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.landmarks import LandmarkSet
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.progress import Progress, silent
from meshcorr.core.verdict import Report, unreported
from meshcorr.core.vertex_data import VertexData
from meshcorr.formats.inputs import (
    PathLike,
    as_list,
    as_mesh,
    as_sources,
    check_choice,
    outputs_for,
    paths_among,
)
from meshcorr.matching.known_maps import KnownMaps
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.options import MatchOptions
from meshcorr.workflows.transferring.given import Data, GivenLandmarks, data_name, read_data
from meshcorr.workflows.transferring.jobs import LandmarkJob, ValueJob


def transfer(
    meshes: Mesh | PathLike | Iterable[Mesh | PathLike],
    other: Mesh | PathLike,
    data: Data,
    output: PathLike | None = None,
    *,
    out_dir: PathLike | None = None,
    kind: str = "auto",
    fields: str | Sequence[str] = (),
    space: str | None = None,
    tolerance: float = LANDMARK_TOLERANCE,
    point_map: PointMap | PathLike | None = None,
    index_base: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    report: Report = unreported,
    **matching: Any,
) -> list[VertexData | LandmarkSet]:
    """Carry `data`, which is values at the vertices of `other` or landmarks on it, to each mesh.

    The correspondence comes from `point_map` (a mesh to `other`, or a folder of such maps), from having the same
    numbering, or from matching. A single result goes to the file `output`, and any number to `out_dir`. The rest is as
    in `match`.
    """
    check_choice("--kind", kind, DATA_KINDS)
    if space is not None:
        check_choice("--space", space, SPACES)
    if not tolerance > 0:
        raise MeshcorrError(f"--tolerance is {tolerance}; expected a share of the square root of the area above 0")
    options, workers, sources = MatchOptions(**matching), Workers(jobs, scheduler), as_sources(meshes)
    target, name = as_mesh(other), data_name(data)
    known = KnownMaps(target, options, point_map, index_base, len(sources))
    given = read_data(data, target, kind, as_list(fields))
    label = "" if isinstance(given, GivenLandmarks) else f"_{Path(name).stem if paths_among(data) else 'data'}"
    outputs = outputs_for(sources, out_dir, label + given.suffix, output)
    inputs = [*paths_among(*sources, other, data), *options.files(sources), *known.files(sources)]
    destination = Destination([[path] for path in outputs], out_dir, inputs, overwrite)
    destination.check(may_exist=out_dir is not None)

    job: Any
    if isinstance(given, GivenLandmarks):
        job = LandmarkJob(given, name, target, known, outputs, space, tolerance)
        if out_dir is not None:
            destination = destination._replace(specimens=job.table(Path(out_dir), inputs, overwrite))
    else:
        job = ValueJob(given, name, target, known, outputs, kind)
    progress(f"Reading {name}", 1, job.summary)
    if is_batch(sources, out_dir, workers):
        return run_batch(job, sources, options, destination, workers, progress, report)
    if found := known.find(mesh := as_mesh(sources[0])):
        result = job.from_map(mesh, found)
    else:
        result = job.from_match(mesh, Matcher(options).match_meshes(mesh, target, progress, report))
    for path in outputs:
        job.write(result, mesh, path)
    return [result]
