"""The one way that a command matches many meshes to a target, of which some may be bad or done already."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from meshcorr.batch.jobs import Destination, Job, Loaded, Result
from meshcorr.batch.results import Fitted, ResultFolder
from meshcorr.batch.workers import Workers, work_through
from meshcorr.core.errors import BatchError, MeshcorrError, TargetRejected, warn
from meshcorr.core.mesh import Mesh
from meshcorr.core.progress import Progress
from meshcorr.core.verdict import Report, once_each
from meshcorr.formats.inputs import PathLike, as_mesh, name_of
from meshcorr.formats.landmarks.pin_files import check_landmarks, pins_for
from meshcorr.formats.landmarks.specimens import MixedTable
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.options import MatchOptions
from meshcorr.matching.prepared import PreparedMesh, unknown_names


def is_batch(sources: Sequence[Mesh | PathLike], out_dir: PathLike | None, workers: Workers) -> bool:
    """One pair that is matched here, and goes into no folder of results, needs none of this."""
    return len(sources) != 1 or out_dir is not None or workers.scheduler is not None


def run_batch(
    job: Job[Result],
    sources: Sequence[Mesh | PathLike],
    options: MatchOptions,
    destination: Destination,
    workers: Workers,
    progress: Progress,
    report: Report,
) -> list[Result]:
    """A mesh that cannot be read, or that is refused, ends in a `BatchError` once the others are finished."""
    check_landmarks(options.landmarks, len(sources))
    options, report, target, folder = options.loaded(), once_each(report), job.target, None
    results: dict[int, Result] = {}
    failures: dict[int, str] = {}

    def load(position: int) -> Loaded:
        mesh = as_mesh(sources[position])
        is_template = len(sources) > 1 and mesh.fingerprint == target.fingerprint
        pins = None if is_template else pins_for(options.landmarks, mesh, target, job.carries_back)
        return Loaded(mesh, pins, job.known_map(mesh))

    def done(position: int, result: Result, fitted: Fitted) -> None:
        results[position] = result
        for verdict in fitted.verdicts:
            report(verdict)

    def finish(position: int, loaded: Loaded, made: tuple[Result, Fitted]) -> None:
        try:
            if folder:
                folder.add(position, loaded, *made)
            elif destination.files:
                job.write(made[0], loaded.mesh, destination.files[position][0])
        except MixedTable as error:
            fail(position, MeshcorrError(f"{names[position]}: {error}"))
        else:
            done(position, *made)

    def fail(position: int, error: MeshcorrError) -> None:
        if len(sources) == 1 or isinstance(error, TargetRejected):  # a bad target is one error, not one for each mesh
            raise error
        failures[position] = str(error)
        if folder:
            folder.add_failure(position, names[position], str(error))

    if destination.folder is None:
        destination.check()
    else:
        folder = ResultFolder(Path(destination.folder), destination, job, options)
        if kept := folder.earlier(load, progress):
            warn(
                f"{folder.path}: {len(kept)} of the {len(sources)} results are there from an earlier run, and are kept"
            )
        for position, earlier in kept.items():
            done(position, *earlier)
    names = {position: name_of(mesh) for position, mesh in enumerate(sources) if position not in results}
    prepare = partial(_maker, job, options, len(sources) == 1)
    work_through(names, load, prepare, finish, workers=workers, task="Matching", progress=progress, fail=fail)
    if failures:
        raise BatchError(dict(sorted(results.items())), failures)
    if folder:
        folder.finish()
    return [results[position] for position in range(len(sources))]


def _maker(job: Job[Any], options: MatchOptions, is_alone: bool) -> Callable[[Loaded], tuple[Any, Fitted]]:
    """The work on one mesh, in a worker."""
    matcher, target = Matcher(options), PreparedMesh(job.target)

    def make(loaded: Loaded) -> tuple[Any, Fitted]:
        mesh, pins, known = loaded
        if known:
            return job.from_map(mesh, known), Fitted.of(mesh, job.target, None)
        if doubt := unknown_names(options.ignore, mesh, job.target):
            if is_alone:
                raise MeshcorrError(doubt)
            warn(doubt)  # other meshes may have it
        matcher.prepare(target)  # alone, or the first mesh's result would be rounded otherwise than the rest
        found = matcher.match(PreparedMesh(mesh), target, pins)
        return job.from_match(mesh, found), Fitted.of(mesh, job.target, found)

    return make
