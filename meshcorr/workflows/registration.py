"""`register`."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from meshcorr.batch.jobs import Destination, Job
from meshcorr.batch.runner import is_batch, run_batch
from meshcorr.batch.workers import Workers
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.mesh import Mesh
from meshcorr.core.progress import Progress, silent
from meshcorr.core.settings import MESH_FORMATS, SHIPPED_MODEL
from meshcorr.core.unmatched import MATCHED_ATTRIBUTE
from meshcorr.core.verdict import Report, Verdict, unreported
from meshcorr.formats.export import write_mesh
from meshcorr.formats.inputs import (
    Folders,
    PathLike,
    as_mesh,
    as_model,
    as_sources,
    check_choice,
    outputs_for,
    paths_among,
)
from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.meshes.materials import warn_of_left_out_maps, warn_of_missing_files
from meshcorr.matching.correspondence import Correspondence
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.options import MatchOptions


def register(
    meshes: Mesh | PathLike | Iterable[Mesh | PathLike],
    out_dir: PathLike | None = None,
    *,
    template: Mesh | PathLike | None = None,
    texture_dirs: Folders = (),
    format: str = "ply",
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    report: Report = unreported,
    **matching: Any,
) -> list[Mesh]:
    """`template`, or the model's reference, laid on each mesh in that mesh's frame and units.

    With `out_dir`, each is also written there as `<stem>.<format>`. The rest is as in `match`.
    """
    check_choice("mesh format", format, MESH_FORMATS)
    options, workers, sources = MatchOptions(**matching), Workers(jobs, scheduler), as_sources(meshes)
    inputs = [*paths_among(*sources, template), *options.files(sources)]
    if template is None:
        if options.method == "spectral":
            raise MeshcorrError("--method spectral has no reference of its own; give --template")
        options = replace(options, model=options.model or SHIPPED_MODEL).loaded()
        template = as_model(options.model or SHIPPED_MODEL).reference
    job = _RegisterJob(as_mesh(template, texture_dirs))
    if format in ("obj", "glb"):
        warn_of_missing_files(job.target)
        warn_of_left_out_maps(job.target)
    if is_batch(sources, out_dir, workers):
        files = [[path] for path in outputs_for(sources, out_dir, f".{format}")]
        destination = Destination(files, out_dir, [*inputs, *job.target.side_files], overwrite)
        return run_batch(job, sources, options, destination, workers, progress, report)
    mesh = as_mesh(sources[0])
    return [job.from_match(mesh, Matcher(options).match_meshes(mesh, job.target, progress, report))]


class _RegisterJob(Job[Mesh]):
    def from_match(self, mesh: Mesh, found: Correspondence) -> Mesh:
        result = found.registered()
        if MATCHED_ATTRIBUTE in result.attributes and (count := int((result.attributes[MATCHED_ATTRIBUTE] == 0).sum())):
            warn(
                f"{mesh.name}: has nothing like {count} of the template's {len(result.vertices)} vertices. They are "
                f"carried along, and have 0 in the attribute `{MATCHED_ATTRIBUTE}` of a PLY or GLB"
            )
        return result

    def write(self, result: Mesh, mesh: Mesh, path: Path) -> None:
        # With an image, other programs split a PLY's vertices at its seams, and the results lose their one numbering.
        write_mesh(replace(result, materials=(), face_materials=None) if path.suffix == ".ply" else result, path)

    def read_back(self, path: Path, mesh: Mesh, verdicts: tuple[Verdict, ...], notes: Any) -> Mesh:
        return replace(read_mesh(path), name=mesh.name)
