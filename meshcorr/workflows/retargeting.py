"""`retarget-texture`."""

from pathlib import Path

import numpy as np

from meshcorr.core.device import choose_device
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.maps import MeshIdentity, PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.core.points import UNMATCHED
from meshcorr.core.progress import Progress, silent
from meshcorr.core.verdict import Report, unreported
from meshcorr.formats.export import output_files, write_mesh
from meshcorr.formats.output import check_outputs
from meshcorr.transfer.uv_copy import copy_texture
from meshcorr.workflows.batches import Landmarks, pins_for
from meshcorr.workflows.inputs import PathLike, as_mesh, paths_among
from meshcorr.workflows.matcher import Matcher, Specimen
from meshcorr.workflows.refinement import as_map

_TASK = "Retargeting"


def retarget_texture(
    mesh: Mesh | PathLike,
    textured: Mesh | PathLike,
    output: PathLike | None = None,
    *,
    model: Model | PathLike | None = None,
    point_map: PointMap | PathLike | None = None,
    method: str = "auto",
    landmarks: Landmarks = None,
    mirror: str = "no",
    refine: str = "auto",
    index_base: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
    report: Report = unreported,
) -> Mesh:
    """`mesh` with the UVs, materials and vertex colours of `textured`; with `output`, also written as OBJ or GLB.

    The correspondence comes from `point_map` (`mesh` to `textured`), from the two meshes having the same triangles, or
    from matching them as `match` does.
    """
    is_steered = model is not None or landmarks is not None or (method, mirror, refine) != ("auto", "no", "auto")
    if is_steered and point_map is not None:
        raise MeshcorrError("give --map, or --model and the other options of matching, not both")
    bare, source, torch_device = as_mesh(mesh), as_mesh(textured), choose_device(device)
    _check_source(source)
    if output is not None:
        if Path(output).suffix.lower() not in (".obj", ".glb"):
            raise MeshcorrError(f"{output}: a textured mesh's name must end in .obj or .glb")
        inputs = [*paths_among(mesh, textured, model, point_map, landmarks), *bare.side_files, *source.side_files]
        check_outputs(output_files(source, Path(output)), inputs=inputs, overwrite=overwrite)

    progress(_TASK, 0, "matching")
    if point_map is not None:
        matches = as_map(point_map, bare, source, index_base)
    elif not is_steered and MeshIdentity.of(bare).numbering == MeshIdentity.of(source).numbering:
        matches = PointMap(np.arange(len(bare.vertices)))
    else:
        matcher, pins = Matcher(model, method, refine, mirror, device, report), pins_for(landmarks, bare, source)
        matches = matcher.match(Specimen(bare), Specimen(source), pins).point_map(bare)
    if unmatched := int((matches.vertices == UNMATCHED).sum()):
        warn(f"{bare.name}: {unmatched} vertices have no match, and their faces are left without texture")
    progress(_TASK, 0.7, "copying UVs")
    result = copy_texture(bare, source, matches, torch_device)
    if output is not None:
        write_mesh(result, Path(output))
    progress(_TASK, 1, "")
    return result


def _check_source(source: Mesh) -> None:
    if source.missing_files:
        raise MeshcorrError(f"{source.name}: needs {', '.join(source.missing_files)}, which cannot be found")
    if source.corner_uvs is None and source.colors is None and not source.materials:
        raise MeshcorrError(f"{source.name}: has no UVs, materials or vertex colours to transfer")
    if source.colors is None and not source.materials:
        warn(f"{source.name}: has UVs but names no material, so only its UVs are transferred")
