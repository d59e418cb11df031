"""`predict`."""

from collections.abc import Iterable
from dataclasses import replace

from meshcorr.batch.runner import match_each
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress, silent
from meshcorr.core.settings import MAP_FORMATS
from meshcorr.core.verdict import Report, unreported
from meshcorr.formats.inputs import PathLike, as_sources, check_choice, outputs_for, paths_among
from meshcorr.formats.maps.files import map_files, write_map
from meshcorr.formats.output import check_outputs
from meshcorr.matching.correspondence import Correspondence
from meshcorr.matching.matcher import Matcher


def predict(
    meshes: Mesh | PathLike | Iterable[Mesh | PathLike],
    out_dir: PathLike | None = None,
    *,
    model: Model | PathLike | None = None,
    scale: float | None = None,
    refine: str = "auto",
    format: str = "txt",
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
    report: Report = unreported,
) -> list[PointMap]:
    """Map each mesh to the model's reference; with `out_dir`, also write `<stem>.<format>` there.

    If some of several meshes fail, the rest are finished and then a `BatchError` is raised.
    """
    check_choice("map format", format, MAP_FORMATS)
    sources = as_sources(meshes)
    outputs = outputs_for(sources, out_dir, f".{format}")
    files = [file for path in outputs for file in map_files(path)]
    check_outputs(files, inputs=paths_among(*sources, model), overwrite=overwrite)

    def finish(position: int, mesh: Mesh, found: Correspondence) -> PointMap:
        point_map = found.point_map(mesh) if matcher.labeling.model.stand_in else _as_placed(mesh, found)
        if outputs:
            write_map(point_map, outputs[position])
        return point_map

    matcher = Matcher(model, "model", refine, device=device, report=report, scale=scale)
    reference = matcher.labeling.model.reference
    return match_each(
        sources, reference, matcher, finish, out_dir=out_dir, outputs=outputs, overwrite=overwrite, progress=progress
    )


def _as_placed(mesh: Mesh, found: Correspondence) -> PointMap:
    """The target is the surface that the placement is on, so nothing need be composed."""
    placed, target = found.placement, found.target
    point_map = PointMap.from_points(
        placed.points, placed.confidence, mesh, placed.surface, target.mesh, target.surface
    )
    return replace(point_map, verdicts=found.verdicts)
