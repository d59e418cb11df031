"""A batch's folder: its results, the tables of them all, and the journal by which a later run goes on."""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from meshcorr import __version__
from meshcorr.batch.jobs import Destination, Job, Loaded
from meshcorr.batch.journal import Journal
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, tracked
from meshcorr.core.verdict import Verdict
from meshcorr.formats.output import check_outputs, held_back, sole_writer, write_files
from meshcorr.formats.tables.fits import FIT_TABLE_NAME, FitRow, FitTable
from meshcorr.matching.correspondence import Correspondence
from meshcorr.matching.options import MatchOptions


class Fitted(NamedTuple):
    """What is left of a `Correspondence` once its result is made: small enough to send and to store."""

    row: FitRow
    verdicts: tuple[Verdict, ...] = ()
    """The target's comes first, as it does for the user."""

    @classmethod
    def of(cls, mesh: Mesh, target: Mesh, found: Correspondence | None) -> "Fitted":
        row = FitRow(mesh.name, target.name, "not fitted")
        if found is None:
            return cls(row)
        row = row._replace(distortion=found.distortion)
        if verdict := found.verdict:
            row = row._replace(
                verdict="good" if all(one.grade == "good" for one in found.verdicts) else "doubtful",
                method=verdict.method,
                mirrored="yes" if verdict.mirrored else "no",
                residual=verdict.quality.residual,
                agreement=verdict.quality.agreement,
                likeness=verdict.quality.likeness,
                share=verdict.share,
            )
        return cls(row, found.verdicts[::-1])


class ResultFolder:
    """Other runs may be writing the same folder, so each result goes in with its rows while they wait."""

    def __init__(self, path: Path, destination: Destination, job: Job[Any], options: MatchOptions) -> None:
        self.path, self._job, self._model = path, job, options.model
        self._files, _, self._inputs, self._overwrite, self._specimens = destination
        self._journal, self._ours = Journal(path), set[Path]()
        destination.check(may_exist=bool(self._journal.entries))
        self._fits = FitTable(path / FIT_TABLE_NAME, self._inputs, self._overwrite)
        self._recipe = _digest((__version__, replace(options, landmarks=None, device=""), job.target, job.recipe))

    def earlier(self, load: Callable[[int], Loaded], progress: Progress) -> dict[int, tuple[Any, Fitted]]:
        """The results that are there as this run would write them. Any other file in the way needs `overwrite`.

        With that, a finished batch is done anew, and only an interrupted one goes on.
        """
        if not self._journal.entries:
            return {}
        kept = {}
        for position in tracked(range(len(self._files)), "Checking earlier results", progress):
            first = self._files[position][0]
            entry = self._journal.entries.get(first.name)
            if not entry or (self._overwrite and first.name not in self._journal.unfinished):
                continue
            # A mesh that cannot be read fails in its turn, and a damaged entry counts as none.
            with suppress(MeshcorrError, TypeError, ValueError, KeyError):
                if _digest((self._recipe, loaded := load(position))) == entry.recipe:
                    ours = {path for name in entry.digests if entry.describes(path := first.with_name(name))}
                    self._ours |= ours
                    if len(ours) == len(entry.digests):
                        fitted = self._fitted(loaded.mesh, *entry.notes[:2])
                        result = self._job.read_back(first, loaded.mesh, fitted.verdicts[::-1], entry.notes[2])
                        kept[position] = loaded.mesh, result, fitted
        self._check_free([file for own in self._files for file in own])
        if kept:
            with sole_writer(self.path):  # a kill may have come between a result and its rows
                for mesh, result, _ in kept.values():
                    write_files(self._specimen_files(mesh, result, is_kept=True))
                self._fits.add(*(self._named(place, one[2].row) for place, one in kept.items()), are_kept=True)
        return {position: (result, fitted) for position, (_, result, fitted) in kept.items()}

    def add(self, position: int, loaded: Loaded, result: Any, fitted: Fitted) -> None:
        own = self._files[position]
        with held_back() as contents:
            self._job.write(result, loaded.mesh, own[0])
        self._check_free([path for path in contents if path not in own])  # such as images
        # Without folders, as the hidden journal goes wherever the results are sent.
        cells = fitted.row._replace(method=Path(fitted.row.method).name)[2:]
        notes = [cells, [one.without_folders().to_json() for one in fitted.verdicts], self._job.notes(result)]
        with sole_writer(self.path):
            table = self._specimen_files(loaded.mesh, result)  # which may refuse the row
            self._journal.write(contents, _digest((self._recipe, loaded)), notes)
            write_files(table)
            self._fits.add(self._named(position, fitted.row))

    def add_failure(self, position: int, name: str, error: str) -> None:
        with sole_writer(self.path):
            self._fits.add(self._named(position, FitRow(name, self._job.target.name, "failed", error=error)))

    def finish(self) -> None:
        with sole_writer(self.path):
            self._journal.finish([own[0] for own in self._files])

    def _specimen_files(self, mesh: Mesh, result: Any, is_kept: bool = False) -> Mapping[Path, bytes]:
        return self._specimens.with_row(mesh, result, is_kept) if self._specimens else {}

    def _check_free(self, files: list[Path]) -> None:
        check_outputs(
            [file for file in files if file not in self._ours], inputs=self._inputs, overwrite=self._overwrite
        )

    def _named(self, position: int, row: FitRow) -> FitRow:
        return row._replace(result=self._files[position][0].name)

    def _fitted(self, mesh: Mesh, cells: list[Any], stored: list[Any]) -> Fitted:
        """From the journal's notes, with the meshes and the model named as they are now."""
        row, model = FitRow(mesh.name, self._job.target.name, *cells), self._model
        methods = {Path(model.name).name: model.name} if isinstance(model, Model) else {}
        names = [self._job.target.name] * len(stored)
        if row.method:  # then the last verdict is the mesh's own
            names[-1:] = [mesh.name]
        verdicts = (Verdict.from_json(one, name) for one, name in zip(stored, names, strict=True))
        return Fitted(
            row._replace(method=methods.get(row.method, row.method)),
            tuple(replace(verdict, method=methods.get(verdict.method, verdict.method)) for verdict in verdicts),
        )


def _digest(value: Any) -> str:
    """Of everything in `value` but where its files lie."""
    if is_dataclass(value):
        local = ("name", "side_files") if isinstance(value, Mesh | Model) else ()
        value = [getattr(value, one.name) for one in fields(value) if one.name not in local]
    elif isinstance(value, dict):
        value = sorted(value.items(), key=lambda item: item[0])
    if isinstance(value, list | tuple):
        value = "".join(map(_digest, value))
    data = value.tobytes() if isinstance(value, np.ndarray) else value
    return hashlib.sha256(data if isinstance(data, bytes) else repr(data).encode()).hexdigest()
