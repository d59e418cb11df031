"""`refine`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from meshcorr.core.device import device_name
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import PointMap, SoftMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.core.progress import Progress, silent
from meshcorr.core.settings import FILTERS
from meshcorr.formats.inputs import PathLike, as_mesh, check_choice, paths_among
from meshcorr.formats.maps.files import as_map, map_files, write_map
from meshcorr.formats.output import check_outputs
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.geodesics import MAX_ALL_PAIRS_VERTICES, Geodesics
from meshcorr.refine.filters import MapFilter


def refine(
    mesh: Mesh | PathLike,
    reference: Mesh | PathLike,
    point_map: PointMap | PathLike,
    output: PathLike | None = None,
    *,
    method: str = "pmf",
    index_base: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> PointMap:
    """Filter any map from `mesh` to `reference`; with `output`, also write it in the format of that extension.

    Vertices without a match stay so. The result is of vertices alone: the exact points, confidence and verdicts of an
    `.h5` map do not hold for it, and are left out.
    """
    check_choice("method", method, FILTERS)
    if output is not None:
        check_outputs(map_files(Path(output)), inputs=paths_among(mesh, reference, point_map), overwrite=overwrite)
    source, target = as_mesh(mesh), as_mesh(reference)
    noisy = as_map(point_map, source, target, index_base)
    source_surface, target_surface = clean(source), clean(target)
    if method == "bayes" and len(target_surface.vertices) > MAX_ALL_PAIRS_VERTICES:
        raise MeshcorrError(f"{target.name}: bayes takes at most {MAX_ALL_PAIRS_VERTICES} vertices; use --method pmf")
    map_filter = MapFilter(Geodesics(target_surface), device_name(device, is_light=method == "pmf"))
    soft = SoftMap.certain(noisy.labels(source_surface, target_surface))
    labels = map_filter.refine(Geodesics(source_surface), soft, method, progress)
    refined = PointMap.from_labels(labels, source, source_surface, target, target_surface)
    # The filter lets matched neighbours vote for them, and would spread the map over what has no counterpart.
    vertices = np.where(noisy.vertices == UNMATCHED, UNMATCHED, refined.vertices)
    refined = replace(refined, vertices=vertices, is_mirrored=noisy.is_mirrored)
    if output is not None:
        write_map(refined, Path(output))
    return refined
