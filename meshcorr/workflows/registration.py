"""`register`."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from meshcorr.batch.resuming import Destination, Product, Route, match_and_write
from meshcorr.batch.workers import Workers
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, silent
from meshcorr.core.settings import MESH_FORMATS, SHIPPED_MODEL
from meshcorr.core.verdict import Report, Verdict, unreported
from meshcorr.formats.export import write_mesh
from meshcorr.formats.inputs import PathLike, as_model, as_sources, check_choice, outputs_for, paths_among
from meshcorr.formats.landmarks.pin_files import Landmarks
from meshcorr.formats.meshes import read_mesh
from meshcorr.matching.correspondence import Correspondence


def register(
    meshes: Mesh | PathLike | Iterable[Mesh | PathLike],
    out_dir: PathLike | None = None,
    *,
    template: Mesh | PathLike | None = None,
    model: Model | PathLike | None = None,
    method: str = "auto",
    landmarks: Landmarks = None,
    mirror: str = "no",
    scale: float | None = None,
    refine: str = "auto",
    format: str = "ply",
    device: str = "auto",
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    report: Report = unreported,
) -> list[Mesh]:
    """The triangulation of `template`, or of the model's reference, laid on each mesh in that mesh's frame and units.

    With `out_dir`, each is also written there as `<stem>.<format>`, with a table of the fits. If some of several meshes
    fail, the rest are finished and then a `BatchError` is raised. `jobs`, `scheduler` and the results of an
    earlier run are as in `match`.
    """
    check_choice("mesh format", format, MESH_FORMATS)
    if template is None and method == "spectral":
        raise MeshcorrError("--method spectral has no reference of its own; give --template")
    workers, sources = Workers(jobs, scheduler), as_sources(meshes)
    files = [[path] for path in outputs_for(sources, out_dir, f".{format}")]
    return match_and_write(
        sources,
        as_model(SHIPPED_MODEL if model is None else model).reference if template is None else template,
        Route(model, "model" if template is None else method, refine, mirror, device, scale),
        Product(_registered, write_mesh, _read_back),
        Destination(files, out_dir, paths_among(*sources, template, model, landmarks), overwrite),
        landmarks,
        workers,
        progress,
        report,
    )


def _registered(mesh: Mesh, found: Correspondence) -> Mesh:
    return found.registered()


def _read_back(path: Path, mesh: Mesh, target: Mesh, verdicts: tuple[Verdict, ...]) -> Mesh:
    return replace(read_mesh(path), name=mesh.name)
