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
from meshcorr.formats.export import output_files, write_mesh
from meshcorr.formats.output import check_outputs
from meshcorr.geometry.cleaning import clean
from meshcorr.transfer.uv_copy import copy_texture
from meshcorr.workflows.inputs import PathLike, as_mesh, as_model, paths_among
from meshcorr.workflows.labeling import Labeling
from meshcorr.workflows.refinement import as_map

_TASK = "Retargeting"


def retarget_texture(
    mesh: Mesh | PathLike,
    textured: Mesh | PathLike,
    output: PathLike | None = None,
    *,
    model: Model | PathLike | None = None,
    point_map: PointMap | PathLike | None = None,
    refine: str = "auto",
    index_base: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> Mesh:
    """`mesh` with the UVs, materials and vertex colours of `textured`; with `output`, also written as OBJ or GLB.

    The correspondence comes from `model`, or from `point_map` (`mesh` to `textured`), or, with neither, from the two
    meshes having the same triangles.
    """
    if model is not None and point_map is not None:
        raise MeshcorrError("give --model or --map, not both")
    bare, source, torch_device = as_mesh(mesh), as_mesh(textured), choose_device(device)
    _check_source(source)
    if output is not None:
        if Path(output).suffix.lower() not in (".obj", ".glb"):
            raise MeshcorrError(f"{output}: a textured mesh's name must end in .obj or .glb")
        inputs = [*paths_among(mesh, textured, model, point_map), *bare.side_files, *source.side_files]
        check_outputs(output_files(source, Path(output)), inputs=inputs, overwrite=overwrite)

    progress(_TASK, 0, "matching")
    if point_map is not None:
        matches = as_map(point_map, bare, source, index_base)
    elif model is not None:
        matches = _match(bare, source, Labeling(as_model(model), device), refine)
    elif MeshIdentity.of(bare).numbering == MeshIdentity.of(source).numbering:
        matches = PointMap(np.arange(len(bare.vertices)))
    else:
        raise MeshcorrError(f"{bare.name}: has other triangles than {source.name}; give --model or --map to match them")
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


def _match(mesh: Mesh, textured: Mesh, labeling: Labeling, refinement: str) -> PointMap:
    if MeshIdentity.of(textured).numbering == MeshIdentity.of(labeling.model.reference).numbering:
        surface = clean(textured)
        placement = labeling.known_placement(surface, labeling.reference.surface.from_file[surface.to_file])
    else:
        placement = labeling.place(textured, refinement)
    return labeling.mapper(textured, placement, refinement)(mesh)
