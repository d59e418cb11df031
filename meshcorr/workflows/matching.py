"""`match`."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from meshcorr.batch.resuming import Destination, Product, Route, match_and_write
from meshcorr.batch.workers import Workers
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, silent
from meshcorr.core.settings import MAP_FORMATS
from meshcorr.core.verdict import Report, Verdict, unreported
from meshcorr.formats.inputs import PathLike, as_sources, check_choice, outputs_for, paths_among, stem_of
from meshcorr.formats.landmarks.pin_files import Landmarks
from meshcorr.formats.maps.files import map_files, read_map, write_map
from meshcorr.matching.correspondence import Correspondence


def match(
    meshes: Mesh | PathLike | Iterable[Mesh | PathLike],
    other: Mesh | PathLike,
    output: PathLike | None = None,
    *,
    model: Model | PathLike | None = None,
    method: str = "auto",
    landmarks: Landmarks = None,
    mirror: str = "no",
    out_dir: PathLike | None = None,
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
    """Map each mesh to `other`. A folder stands for the meshes in it.

    A single map goes to the file `output`, in the format of its extension; any number go to `out_dir` as
    `<mesh>_to_<other>.<format>`, with a table of the fits. If some of several meshes fail, the rest are
    finished and then a `BatchError` is raised. `jobs` processes, or the workers of the Dask cluster at `scheduler`,
    share the meshes. A map that an earlier run made of the same inputs is kept, and returned as read from its file.
    """
    check_choice("map format", format, MAP_FORMATS)
    workers, sources = Workers(jobs, scheduler), as_sources(meshes)
    if output is not None and (out_dir is not None or len(sources) != 1):
        raise MeshcorrError("-o names the one file of one map; for several, give --out-dir alone")
    if output is not None and Path(output).is_dir():
        raise MeshcorrError(f"{output}: is a folder, and -o names a file; use --out-dir")
    outputs = outputs_for(sources, out_dir, f"_to_{stem_of(other)}.{format}") if output is None else [Path(output)]
    files = [map_files(path) for path in outputs]
    inputs = paths_among(*sources, other, model, landmarks)
    return match_and_write(
        sources,
        other,
        Route(model, method, refine, mirror, device, scale),
        Product(_point_map, write_map, _read_back),
        Destination(files, out_dir, inputs, overwrite),
        landmarks,
        workers,
        progress,
        report,
    )


def _point_map(mesh: Mesh, found: Correspondence) -> PointMap:
    return found.point_map(mesh)


def _read_back(path: Path, mesh: Mesh, target: Mesh, verdicts: tuple[Verdict, ...]) -> PointMap:
    return replace(read_map(path, mesh, target), verdicts=verdicts)
