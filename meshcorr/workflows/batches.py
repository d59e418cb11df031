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
from meshcorr.workflows.inputs import PathLike, as_mesh, name_of, paths_among, stem_of
from meshcorr.workflows.matcher import Correspondence, Matcher, Specimen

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
    given = paths_among(landmarks)
    if landmarks is not None and len(sources) > 1 and not (given and given[0].is_dir()):
        raise MeshcorrError("--landmarks holds the pins of one pair; for several meshes, give a folder of <mesh>.csv")
    table = None
    if out_dir is not None:
        check_outputs([Path(out_dir) / FIT_TABLE_NAME], inputs=given, overwrite=True)
        table = FitTable(Path(out_dir) / FIT_TABLE_NAME, overwrite)

    onto = Specimen(target)
    if len(sources) > 1:  # a bad target is one error, and not one for each mesh
        matcher.prepare(onto)
    results: dict[int, Result] = {}
    failures: dict[int, str] = {}
    for position, source in enumerate(tracked(sources, "Matching", progress)):
        try:
            mesh = as_mesh(source)
            pins = pins_for(landmarks, mesh, target)
            found = matcher.match(Specimen(mesh), onto, pins)
        except MeshcorrError as error:
            if len(sources) == 1:
                raise
            failures[position] = str(error)
            if table:
                table.add(FitRow(name_of(source), target.name, "failed", error=str(error)))
        else:
            results[position] = finish(position, mesh, found)
            if table:
                table.add(_row(found))
    if failures:
        raise BatchError(results, failures)
    return list(results.values())


def pins_for(landmarks: Landmarks, source: Mesh, target: Mesh) -> Ints | None:
    if landmarks is None:
        return None
    if not (paths := paths_among(landmarks)):
        return landmark_vertices(np.asarray(landmarks, np.float64), source, target, "the landmarks")
    if paths[0].is_dir():
        folder, stem = paths[0], stem_of(source)
        paths = [
            path
            for path in folder.iterdir()
            if path.stem.casefold() == stem.casefold() and path.suffix.lower() in (".csv", ".tsv", ".txt")
        ]
        if len(paths) != 1:
            raise MeshcorrError(f"{source.name}: {folder} has {len(paths)} files like {stem}.csv; expected one")
    return read_landmark_pairs(paths[0], source, target)


def _row(found: Correspondence) -> FitRow:
    row = FitRow(found.source.mesh.name, found.target.mesh.name, "not fitted", distortion=found.distortion)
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
    )
