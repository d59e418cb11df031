"""`transfer`."""

from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from meshcorr.batch.runner import for_each, match_each
from meshcorr.core.data_kinds import DATA_KINDS, LANDMARK_TOLERANCE, SPACES
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.landmarks import LandmarkSet
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, silent
from meshcorr.core.settings import MAP_FORMATS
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
    stem_of,
)
from meshcorr.formats.landmarks.pin_files import Landmarks, file_for, files_named
from meshcorr.formats.output import check_outputs
from meshcorr.formats.tables.text import TABLE_SUFFIXES
from meshcorr.geometry.numbering import same_numbering
from meshcorr.matching.matcher import Correspondence, Matcher
from meshcorr.matching.pair_maps import is_steered
from meshcorr.workflows.refinement import as_map
from meshcorr.workflows.transferring.carriers import LandmarkCarrier, ValueCarrier
from meshcorr.workflows.transferring.given import Data, GivenLandmarks, data_name, read_data

_MAP_SUFFIXES = [f".{name}" for name in (*MAP_FORMATS, "map", "vts")]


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
    model: Model | PathLike | None = None,
    method: str = "auto",
    landmarks: Landmarks = None,
    mirror: str = "no",
    scale: float | None = None,
    refine: str = "auto",
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
    report: Report = unreported,
) -> list[VertexData | LandmarkSet]:
    """Carry `data`, which is values at the vertices of `other` or landmarks on it, to each mesh.

    The correspondence comes from `point_map` (a mesh to `other`, or a folder of such maps), from having the same
    triangles, or from matching as `match` does, steered by the pins in `landmarks`. A single result goes to the file
    `output`, and any number to `out_dir`.
    If some of several meshes fail, the rest are finished and then a `BatchError` is raised.
    """
    check_choice("--kind", kind, DATA_KINDS)
    if space is not None:
        check_choice("--space", space, SPACES)
    if not tolerance > 0:
        raise MeshcorrError(f"--tolerance is {tolerance}; expected a share of the square root of the area above 0")
    must_match = is_steered(model, method, landmarks, mirror, refine, scale, has_map=point_map is not None)
    sources, map_folders = as_sources(meshes), [path for path in paths_among(point_map) if path.is_dir()]
    if output is not None and (out_dir is not None or len(sources) != 1):
        raise MeshcorrError("-o names the one file of one mesh; for several, give --out-dir alone")
    if point_map is not None and len(sources) > 1 and not map_folders:
        raise MeshcorrError("--map is the map of one mesh; for several, give the folder that `match --out-dir` wrote")

    target, name = as_mesh(other), data_name(data)
    given = read_data(data, target, kind, as_list(fields))
    if isinstance(given, GivenLandmarks):
        ending = given.suffix
    else:
        ending = f"_{Path(name).stem if paths_among(data) else 'data'}{given.suffix}"
    outputs = outputs_for(sources, out_dir, ending) if output is None else [Path(output)]
    inputs = paths_among(*sources, other, data, model, point_map, landmarks)
    inputs += _files_for(sources, target, landmarks, TABLE_SUFFIXES)
    inputs += _files_for(sources, target, point_map, _MAP_SUFFIXES)
    check_outputs(outputs, inputs=inputs, overwrite=overwrite)

    carrier: LandmarkCarrier | ValueCarrier
    if isinstance(given, GivenLandmarks):
        carrier = LandmarkCarrier(given, name, target, outputs, space, tolerance)
        if out_dir is not None:
            carrier.keep_table(Path(out_dir), inputs, overwrite)
    else:
        carrier = ValueCarrier(given, name, target, outputs, kind)
    progress(f"Reading {name}", 1, carrier.summary)

    same_numbers = PointMap(np.arange(len(target.vertices)), confidence=np.ones(len(target.vertices)))

    def by_map(mesh: Mesh) -> Any:
        path = file_for(mesh, map_folders[0], _stems(mesh, target), _MAP_SUFFIXES) if map_folders else point_map
        return carrier.by_map(mesh, same_numbers if path is None else as_map(path, mesh, target, index_base))

    def by_match(mesh: Mesh, found: Correspondence) -> Any:
        # A mesh's match with itself goes through the welded copy, which has one side of each seam.
        is_same = found.source is found.target or (not must_match and same_numbering(mesh, target))
        return by_map(mesh) if is_same else carrier.by_match(mesh, found)

    def finish(position: int, mesh: Mesh, result: Any) -> VertexData | LandmarkSet:
        return carrier.write(position, mesh, result)

    with closing(carrier):
        if point_map is not None or (not must_match and _all_share_triangles(sources, target)):
            return for_each(sources, by_map, finish, "Transferring", progress)
        return match_each(
            sources,
            target,
            Matcher(model, method, refine, mirror, device, report, scale=scale),
            lambda position, mesh, found: finish(position, mesh, by_match(mesh, found)),
            landmarks=landmarks,
            out_dir=out_dir,
            outputs=outputs,
            overwrite=overwrite,
            progress=progress,
        )


def _all_share_triangles(sources: Sequence[Mesh | PathLike], target: Mesh) -> bool:
    with suppress(MeshcorrError):  # it fails in its turn, without stopping the others
        return all(same_numbering(as_mesh(source), target) for source in sources)
    return False


def _stems(mesh: Mesh | PathLike, target: Mesh) -> list[str]:
    return [f"{stem_of(mesh)}_to_{stem_of(target)}", stem_of(mesh)]


def _files_for(sources: Sequence[Mesh | PathLike], target: Mesh, folder: object, suffixes: Sequence[str]) -> list[Path]:
    """What a folder of pins or of maps may hold for these meshes, as results can have the same names."""
    stems = [stem for source in sources for stem in _stems(source, target)]
    return [file for path in paths_among(folder) if path.is_dir() for file in files_named(path, stems, suffixes)]
