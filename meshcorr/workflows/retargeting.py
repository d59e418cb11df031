"""`retarget-texture`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from meshcorr.batch.jobs import Destination, Job
from meshcorr.batch.runner import run_batch
from meshcorr.batch.workers import Workers
from meshcorr.core.baking import TEXTURED_FORMATS
from meshcorr.core.device import choose_device
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.core.progress import Progress, silent
from meshcorr.core.unmatched import UNMATCHED_MATERIAL, warn_of_unmatched
from meshcorr.core.verdict import Report, Verdict, unreported
from meshcorr.formats.export import output_files, write_mesh
from meshcorr.formats.export.mtl import library_path
from meshcorr.formats.inputs import Folders, PathLike, as_mesh, as_sources, check_choice, outputs_for, paths_among
from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.output import check_outputs
from meshcorr.matching.known_maps import KnownMaps
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.options import MatchOptions
from meshcorr.transfer.dressing import dressed
from meshcorr.transfer.retargeting import TextureOptions, retargeted


def retarget_texture(
    mesh: Mesh | PathLike,
    textured: Mesh | PathLike,
    output: PathLike | None = None,
    *,
    overwrite: bool = False,
    progress: Progress = silent,
    report: Report = unreported,
    **choices: Any,
) -> Mesh:
    """`mesh` with the look of `textured`; with `output`, also written as OBJ or GLB, or as PLY with vertex colours.

    `mode` is `copy` for the UVs and images of `textured`, or `bake` for new images of `size` texels a side on the
    mesh's own UVs or on new ones. `auto` bakes if the mesh has UVs, if seams would cross its faces, or with `unwrap`.

    The correspondence comes from `point_map` (`mesh` to `textured`), from the two meshes having the same numbering, or
    from matching them as `match` does. Where it has no match, the result has a black material named `unmatched`,
    transparent black vertex colours, and 0 in the attribute `matched`.
    """
    format = None if output is None else Path(output).suffix.lower()[1:]
    if format not in (None, *TEXTURED_FORMATS):
        raise MeshcorrError(f"{output}: a textured mesh's name must end in .obj or .glb, or .ply for vertex colours")
    job, bare = _TextureJob([mesh], textured, format, progress, **choices), as_mesh(mesh)
    inputs = [*job.inputs, *bare.side_files]
    if output is not None:
        check_outputs(job.first_files(Path(output)), inputs=inputs, overwrite=overwrite)
    if point_map := job.known_map(bare):
        result = job.from_map(bare, point_map)
    else:
        result = job.from_match(bare, Matcher(job.options).match_meshes(bare, job.target, progress, report))
    if output is not None:
        check_outputs(output_files(result, Path(output)), inputs=inputs, overwrite=overwrite)
        write_mesh(result, Path(output))
    return result


def retarget_textures(
    meshes: Mesh | PathLike | Iterable[Mesh | PathLike],
    textured: Mesh | PathLike,
    out_dir: PathLike | None = None,
    *,
    format: str = "glb",
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    report: Report = unreported,
    **choices: Any,
) -> list[Mesh]:
    """`retarget_texture` for each mesh, written to `out_dir` as `<stem>.<format>`. The rest is as in `match`."""
    check_choice("format of a textured mesh", format, TEXTURED_FORMATS)
    workers, sources = Workers(jobs, scheduler), as_sources(meshes)
    job = _TextureJob(sources, textured, format, silent, **choices)
    files = list(map(job.first_files, outputs_for(sources, out_dir, f".{format}")))
    destination = Destination(files, out_dir, job.inputs, overwrite)
    return run_batch(job, sources, job.options, destination, workers, progress, report)


class _TextureJob(Job[Mesh]):
    def __init__(
        self,
        sources: Sequence[Mesh | PathLike],
        textured: Mesh | PathLike,
        format: str | None,
        progress: Progress,
        *,
        mode: str = "auto",
        size: int | None = None,
        padding: int | None = None,
        unwrap: bool = False,
        vertex_colors: bool = False,
        texture: PathLike | None = None,
        texture_dirs: Folders = (),
        pattern: str | None = None,
        point_map: PointMap | PathLike | None = None,
        index_base: int | None = None,
        **matching: Any,
    ) -> None:
        self.options, self._format, self._progress = MatchOptions(**matching), format, progress
        self._look = look = TextureOptions(mode, size, padding, unwrap, vertex_colors or format == "ply")
        choose_device(self.options.device)
        known = KnownMaps(given := as_mesh(textured, texture_dirs), self.options, point_map, index_base, len(sources))
        super().__init__(source := dressed(given, texture, pattern), known, look)
        self.inputs = [*paths_among(*sources, textured, texture), *given.side_files]
        self.inputs += [*self.options.files(sources), *known.files(sources)]
        if source.colors is None and not source.materials:
            if mode == "bake" or unwrap or look.vertex_colors:
                raise MeshcorrError(f"{source.name}: has UVs but names no material; give --texture IMAGE or --pattern")
            warn(f"{source.name}: has UVs but names no material, so only its UVs are transferred; see --texture")

    def first_files(self, output: Path) -> list[Path]:
        """Which images there will be is known only later."""
        has_library = self._format == "obj" and self.target.materials and not self._look.vertex_colors
        return [output, library_path(output)] if has_library else [output]

    def from_map(self, mesh: Mesh, point_map: PointMap) -> Mesh:
        material = f"their faces have the material `{UNMATCHED_MATERIAL.name}`"
        mark = "are transparent black" if self._format == "ply" else material
        warn_of_unmatched(mesh, point_map.vertices != UNMATCHED, mark)
        return retargeted(mesh, self.target, point_map, self._look, self.options.device, self._progress)

    def write(self, result: Mesh, mesh: Mesh, path: Path) -> None:
        check_outputs(output_files(result, path), inputs=mesh.side_files, overwrite=True)
        write_mesh(result, path)

    def read_back(self, path: Path, mesh: Mesh, verdicts: tuple[Verdict, ...], notes: Any) -> Mesh:
        return replace(read_mesh(path), name=mesh.name)
