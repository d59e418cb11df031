"""Working through many meshes, of which some may be bad."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from meshcorr.batch.workers import Workers, work_through
from meshcorr.core.arrays import Ints
from meshcorr.core.errors import BatchError, MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.progress import Progress
from meshcorr.core.verdict import Report, Verdict, unreported
from meshcorr.formats.inputs import PathLike, as_mesh, name_of, paths_among
from meshcorr.formats.landmarks.pin_files import Landmarks, check_landmarks, pins_for
from meshcorr.formats.tables.fits import FIT_TABLE_NAME, FitRow, FitTable
from meshcorr.matching.correspondence import Correspondence, PreparedMesh
from meshcorr.matching.matcher import Matcher

Found = TypeVar("Found")
Result = TypeVar("Result")
Pinned: TypeAlias = tuple[Mesh, Ints | None]
"""A mesh, and the (P, 2) vertices of it and of the target that correspond."""

_ALONE = Workers()


class Fitted(NamedTuple):
    """What is left of a `Correspondence` once its result is made: small enough to send and to store."""

    row: FitRow
    verdicts: tuple[Verdict, ...]
    """The target's comes first, as it does for the user."""


class MatchBatch:
    """Meshes that are matched to one target, and the table of their fits."""

    def __init__(
        self,
        sources: Sequence[Mesh | PathLike],
        target: Mesh,
        landmarks: Landmarks,
        out_dir: PathLike | None,
        outputs: Sequence[Path],
        overwrite: bool,
    ) -> None:
        check_landmarks(landmarks, len(sources))
        self._sources, self._target, self._landmarks, self._tally = sources, target, landmarks, _Tally(len(sources))
        self._table, self._outputs = None, outputs
        if out_dir is not None:
            self._table = FitTable(Path(out_dir) / FIT_TABLE_NAME, paths_among(landmarks), overwrite)

    def load(self, position: int) -> Pinned:
        mesh = as_mesh(self._sources[position])
        is_template = len(self._sources) > 1 and mesh.fingerprint == self._target.fingerprint
        return mesh, None if is_template else pins_for(self._landmarks, mesh, self._target)

    def keep(self, earlier: Mapping[int, tuple[Any, Fitted]], report: Report) -> None:
        """Take the results of an earlier run for these positions."""
        self._tally.results |= {position: result for position, (result, _) in earlier.items()}
        for verdict in dict.fromkeys(verdict for _, fitted in earlier.values() for verdict in fitted.verdicts):
            report(verdict)
        self._note({position: fitted.row for position, (_, fitted) in earlier.items()}, are_kept=True)

    def _note(self, rows: Mapping[int, FitRow], are_kept: bool = False) -> None:
        if self._table and rows:
            named = (row._replace(result=self._outputs[position].name) for position, row in rows.items())
            self._table.add(*named, are_kept=are_kept)

    def run(
        self,
        matcher: Callable[[Report], Matcher],
        make: Callable[[Mesh, Correspondence], Found],
        finish: Callable[[int, Pinned, Found, Fitted], Result],
        progress: Progress,
        workers: Workers = _ALONE,
        report: Report = unreported,
    ) -> list[Result]:
        """`matcher` and `make` are called in the workers, and `finish` here."""

        def record(position: int, pinned: Pinned, made: tuple[Found, Fitted]) -> None:
            self._tally.results[position] = finish(position, pinned, *made)
            self._note({position: made[1].row})

        def fail(position: int, error: MeshcorrError) -> None:
            self._tally.fail(position, error)
            self._note({position: FitRow(names[position], self._target.name, "failed", error=str(error))})

        names = {place: name_of(mesh) for place, mesh in enumerate(self._sources) if place not in self._tally.results}
        prepare = partial(_finder, matcher, self._target, make, len(self._sources) > 1)
        work_through(
            names,
            self.load,
            prepare,
            record,
            workers=workers,
            task="Matching",
            progress=progress,
            report=report,
            fail=fail,
        )
        return self._tally.concluded()


def _finder(
    matcher: Callable[[Report], Matcher],
    target: Mesh,
    make: Callable[[Mesh, Correspondence], Found],
    is_shared: bool,
    report: Report,
) -> Callable[[Pinned], tuple[Found, Fitted]]:
    own, onto = matcher(report), PreparedMesh(target)
    if is_shared:  # a bad target is one error, and not one for each mesh
        own.prepare(onto)

    def find(pinned: Pinned) -> tuple[Found, Fitted]:
        mesh, pins = pinned
        found = own.match(PreparedMesh(mesh), onto, pins)
        return make(mesh, found), Fitted(_row(mesh, found), found.verdicts[::-1])

    return find


def match_each(
    sources: Sequence[Mesh | PathLike],
    target: Mesh,
    matcher: Matcher,
    finish: Callable[[int, Mesh, Correspondence], Result],
    *,
    landmarks: Landmarks = None,
    out_dir: PathLike | None,
    outputs: Sequence[Path],
    overwrite: bool,
    progress: Progress,
) -> list[Result]:
    """In this process. `finish` makes and writes the result for the mesh at a position."""
    return MatchBatch(sources, target, landmarks, out_dir, outputs, overwrite).run(
        lambda report: matcher,
        lambda mesh, found: found,
        lambda position, pinned, found, fitted: finish(position, pinned[0], found),
        progress,
    )


def for_each(
    sources: Sequence[Mesh | PathLike],
    find: Callable[[Mesh], Found],
    finish: Callable[[int, Mesh, Found], Result],
    task: str,
    progress: Progress,
) -> list[Result]:
    """In this process, for work that needs no matching."""
    tally = _Tally(len(sources))

    def record(position: int, mesh: Mesh, found: Found) -> None:
        tally.results[position] = finish(position, mesh, found)

    work_through(
        dict(enumerate(map(name_of, sources))),
        lambda position: as_mesh(sources[position]),
        lambda report: find,
        record,
        workers=_ALONE,
        task=task,
        progress=progress,
        fail=tally.fail,
    )
    return tally.concluded()


class _Tally:
    """A mesh that cannot be read, or that is refused, ends in a `BatchError` once the others are finished."""

    def __init__(self, count: int) -> None:
        self._count = count
        self.results: dict[int, Any] = {}
        self._failures: dict[int, str] = {}

    def fail(self, position: int, error: MeshcorrError) -> None:
        if self._count == 1:
            raise error
        self._failures[position] = str(error)

    def concluded(self) -> list[Any]:
        results = dict(sorted(self.results.items()))
        if self._failures:
            raise BatchError(results, self._failures)
        return list(results.values())


def _row(mesh: Mesh, found: Correspondence) -> FitRow:
    row = FitRow(mesh.name, found.target.mesh.name, "not fitted", distortion=found.distortion)
    if (verdict := found.verdict) is None:
        return row
    other = found.anchor.placement.verdict
    return row._replace(
        verdict=other.grade if other and verdict.grade == "good" else verdict.grade,
        method=verdict.method,
        mirrored="yes" if verdict.mirrored else "no",
        residual=verdict.quality.residual,
        agreement=verdict.quality.agreement,
        likeness=verdict.quality.likeness,
        share=verdict.share,
    )
