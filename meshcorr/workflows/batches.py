"""Working through many meshes, of which some may be bad."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import BatchError, MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.progress import Progress, tracked
from meshcorr.formats.fit_tables import FIT_TABLE_NAME, FitRow, FitTable
from meshcorr.formats.landmark_pairs import landmark_vertices, read_landmark_pairs
from meshcorr.formats.output import check_outputs
from meshcorr.formats.tables import TABLE_SUFFIXES
from meshcorr.workflows.correspondence import Correspondence, Specimen
from meshcorr.workflows.inputs import PathLike, as_mesh, name_of, paths_among, stem_of
from meshcorr.workflows.matcher import Matcher

Found = TypeVar("Found")
Result = TypeVar("Result")
Landmarks: TypeAlias = PathLike | Ints | Floats | None
"""A file, a folder with a file for each mesh, (P, 2) vertex numbers or (P, 6) points."""


def match_each(
    sources: Sequence[Mesh | PathLike],
    target: Mesh,
    matcher: Matcher,
    finish: Callable[[int, Mesh, Correspondence], Result],
    *,
    landmarks: Landmarks = None,
    out_dir: PathLike | None,
    overwrite: bool,
    progress: Progress,
) -> list[Result]:
    """`finish` makes and writes the result for the mesh at a position. A bad mesh does not stop the others."""
    check_landmarks(landmarks, len(sources))
    table = None
    if out_dir is not None:
        check_outputs([Path(out_dir) / FIT_TABLE_NAME], inputs=paths_among(landmarks), overwrite=True)
        table = FitTable(Path(out_dir) / FIT_TABLE_NAME, overwrite)

    onto = Specimen(target)
    if len(sources) > 1:  # a bad target is one error, and not one for each mesh
        matcher.prepare(onto)

    def find(mesh: Mesh) -> Correspondence:
        is_template = len(sources) > 1 and mesh.fingerprint == target.fingerprint
        pins = None if is_template else pins_for(landmarks, mesh, target)
        return matcher.match(Specimen(mesh), onto, pins)

    def finish_and_record(position: int, mesh: Mesh, found: Correspondence) -> Result:
        result = finish(position, mesh, found)
        if table:
            table.add(_row(mesh, found))
        return result

    def record_failure(name: str, error: str) -> None:
        if table:
            table.add(FitRow(name, target.name, "failed", error=error))

    return for_each(sources, find, finish_and_record, "Matching", progress, record_failure)


def for_each(
    sources: Sequence[Mesh | PathLike],
    find: Callable[[Mesh], Found],
    finish: Callable[[int, Mesh, Found], Result],
    task: str,
    progress: Progress,
    record_failure: Callable[[str, str], None] | None = None,
) -> list[Result]:
    """A mesh that cannot be read, or that `find` refuses, ends in a `BatchError` once the others are finished."""
    results: dict[int, Result] = {}
    failures: dict[int, str] = {}
    for position, source in enumerate(tracked(sources, task, progress)):
        try:
            mesh = as_mesh(source)
            found = find(mesh)
        except MeshcorrError as error:
            if len(sources) == 1:
                raise
            failures[position] = str(error)
            if record_failure:
                record_failure(name_of(source), str(error))
        else:
            results[position] = finish(position, mesh, found)
    if failures:
        raise BatchError(results, failures)
    return list(results.values())


def check_landmarks(landmarks: Landmarks, mesh_count: int) -> None:
    if landmarks is not None and mesh_count > 1 and not any(map(Path.is_dir, paths_among(landmarks))):
        raise MeshcorrError("--landmarks holds the pins of one pair; for several meshes, give a folder of <mesh>.csv")


def pins_for(landmarks: Landmarks, source: Mesh, target: Mesh) -> Ints | None:
    if landmarks is None:
        return None
    if not (paths := paths_among(landmarks)):
        return landmark_vertices(np.asarray(landmarks, np.float64), source, target, "the landmarks")
    path = file_for(source, paths[0], [stem_of(source)], TABLE_SUFFIXES) if paths[0].is_dir() else paths[0]
    return read_landmark_pairs(path, source, target)


def file_for(mesh: Mesh, folder: Path, stems: Sequence[str], suffixes: Sequence[str]) -> Path:
    """The one file in `folder` that goes with `mesh`."""
    paths = files_named(folder, stems, suffixes)
    if len(paths) != 1:
        raise MeshcorrError(f"{mesh.name}: {folder} has {len(paths)} files like {stems[0]}{suffixes[0]}; expected one")
    return paths[0]


def files_named(folder: Path, stems: Sequence[str], suffixes: Sequence[str]) -> list[Path]:
    """In any letter case."""
    wanted = {f"{stem}{suffix}".casefold() for stem in stems for suffix in suffixes}
    return [path for path in folder.iterdir() if path.name.casefold() in wanted]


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
