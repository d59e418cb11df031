"""Matching many meshes into a folder, and going on with that after an interruption."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, NamedTuple

import numpy as np

from meshcorr import __version__
from meshcorr.batch.journal import Journal
from meshcorr.batch.runner import Fitted, MatchBatch, Pinned, Result
from meshcorr.batch.workers import Workers
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, tracked
from meshcorr.core.settings import SHIPPED_MODEL
from meshcorr.core.verdict import Report, Verdict, unreported
from meshcorr.formats.inputs import PathLike, as_mesh, as_model
from meshcorr.formats.landmarks.pin_files import Landmarks
from meshcorr.formats.output import check_outputs, held_back
from meshcorr.formats.tables.fits import FitRow
from meshcorr.matching.correspondence import Correspondence
from meshcorr.matching.matcher import Matcher


@dataclass(frozen=True)
class Route:
    """The options of a `Matcher`, from which each worker makes its own."""

    model: Model | PathLike | None
    method: str
    refine: str
    mirror: str
    device: str
    scale: float | None

    def matcher(self, report: Report) -> Matcher:
        return Matcher(self.model, self.method, self.refine, self.mirror, self.device, report, self.scale)

    def loaded(self) -> "Route":
        """For workers, which have the shipped model but may not see a file."""
        return self if self.model is None or self.model == SHIPPED_MODEL else replace(self, model=as_model(self.model))


class Product(NamedTuple, Generic[Result]):
    """The kind of result."""

    make: Callable[[Mesh, Correspondence], Result]
    write: Callable[[Result, Path], None]
    read_back: Callable[[Path, Mesh, Mesh, tuple[Verdict, ...]], Result]
    """From its file, its mesh, the target and the verdicts on those two."""


class Destination(NamedTuple):
    files: list[list[Path]]
    """Of each mesh's result, the one that it is written to first; empty if nothing is to be written."""
    folder: PathLike | None
    inputs: list[Path]
    overwrite: bool


def match_and_write(
    sources: Sequence[Mesh | PathLike],
    other: Mesh | PathLike,
    route: Route,
    product: Product[Result],
    destination: Destination,
    landmarks: Landmarks,
    workers: Workers,
    progress: Progress,
    report: Report,
) -> list[Result]:
    files, folder, inputs, overwrite = destination
    firsts = [own[0] for own in files]
    journal = None if folder is None else Journal(Path(folder))
    may_keep = bool(journal and journal.entries)
    check_outputs([path for own in files for path in own], inputs=inputs, overwrite=overwrite or may_keep)
    route.matcher(unreported)  # a mistaken option is refused before any worker starts
    route, target = route.loaded(), as_mesh(other)
    batch = MatchBatch(sources, target, landmarks, folder, firsts, overwrite)
    if journal is None:

        def write(position: int, pinned: Pinned, result: Result, fitted: Fitted) -> Result:
            if files:
                product.write(result, files[position][0])
            return result

        return batch.run(route.matcher, product.make, write, progress, workers, report)

    ledger = _Ledger(journal, route, target, product, files)
    earlier = ledger.earlier(batch, overwrite, progress) if may_keep else {}
    if earlier:
        warn(f"{folder}: {len(earlier)} of the {len(sources)} results are there from an earlier run, and are kept")
    batch.keep(earlier, report)
    # The target's verdict comes with the kept results, and again when it is prepared for the others.
    told = {verdict for _, fitted in earlier.values() for verdict in fitted.verdicts}
    results = batch.run(
        route.matcher,
        product.make,
        ledger.write,
        progress,
        workers,
        lambda verdict: None if verdict in told else report(verdict),
    )
    journal.finish(firsts)
    return results


class _Ledger(Generic[Result]):
    """A batch's results in the journal of their folder."""

    def __init__(
        self, journal: Journal, route: Route, target: Mesh, product: Product[Result], files: list[list[Path]]
    ) -> None:
        self._journal, self._target, self._product, self._files = journal, target, product, files
        options = (__version__, route.method, route.refine, route.mirror, route.scale)
        model: tuple[Any, ...] = (route.model,)
        if isinstance(given := route.model, Model):
            weights = [part for item in sorted(given.weights.items()) for part in item]
            model = (given.arch, given.settings, given.reference.fingerprint, *weights)
        self._model_name = given.name if isinstance(given, Model) else SHIPPED_MODEL
        self._common = _digest(*options, *model, *_parts_of(target))

    def write(self, position: int, pinned: Pinned, result: Result, fitted: Fitted) -> Result:
        with held_back() as contents:
            self._product.write(result, self._files[position][0])
        self._journal.write(contents, self._recipe(pinned), _notes(fitted))
        return result

    def earlier(self, batch: MatchBatch, overwrite: bool, progress: Progress) -> dict[int, tuple[Result, Fitted]]:
        """The results that are as this run would write them. Any other file in the way needs `overwrite`.

        With that, a finished batch is done anew, and only an interrupted one goes on.
        """
        kept, in_the_way = {}, []
        for position in tracked(range(len(self._files)), "Checking earlier results", progress):
            files = self._files[position]
            entry, ours = self._journal.entries.get(files[0].name), []
            if entry and (not overwrite or files[0].name in self._journal.unfinished):
                # A mesh that cannot be read fails in its turn, and a damaged entry counts as none.
                with suppress(MeshcorrError, TypeError, ValueError, KeyError):
                    if self._recipe(pinned := batch.load(position)) == entry.recipe:
                        ours = list(filter(entry.describes, files))
                    if ours == files:
                        fitted = self._fitted(pinned[0], *entry.notes)
                        result = self._product.read_back(files[0], pinned[0], self._target, fitted.verdicts[::-1])
                        kept[position] = result, fitted
            in_the_way += [path for path in files if path not in ours]
        check_outputs(in_the_way, inputs=[], overwrite=overwrite)
        return kept

    def _recipe(self, pinned: Pinned) -> str:
        return _digest(self._common, *_parts_of(pinned[0]), pinned[1])

    def _fitted(self, mesh: Mesh, cells: list[Any], stored: list[Any]) -> Fitted:
        """From `_notes`, with the meshes and the model named as they are now."""
        row, methods = FitRow(mesh.name, self._target.name, *cells), {Path(self._model_name).name: self._model_name}
        names = [self._target.name] * len(stored)
        if row.method:  # then the last verdict is the mesh's own
            names[-1:] = [mesh.name]
        verdicts = (Verdict.from_json(fields, name) for fields, name in zip(stored, names, strict=True))
        return Fitted(
            row._replace(method=methods.get(row.method, row.method)),
            tuple(replace(verdict, method=methods.get(verdict.method, verdict.method)) for verdict in verdicts),
        )


def _notes(fitted: Fitted) -> list[Any]:
    """Without folders, as the hidden journal goes wherever the results are sent."""
    row = fitted.row._replace(method=Path(fitted.row.method).name)
    return [row[2:], [verdict.without_folders().to_json() for verdict in fitted.verdicts]]


def _parts_of(mesh: Mesh) -> list[Any]:
    """All that can change its match."""
    attributes = [part for item in sorted(mesh.attributes.items()) for part in item]
    return [mesh.fingerprint, mesh.scale, mesh.corner_uvs, mesh.colors, *attributes]


def _digest(*parts: Any) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode()).digest())
    return digest.hexdigest()
