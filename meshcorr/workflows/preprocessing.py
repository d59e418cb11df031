"""`preprocess`."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshcorr.batch.workers import Workers, work_through
from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.progress import Progress, silent
from meshcorr.core.settings import ShapeSettings
from meshcorr.core.shape import Shape
from meshcorr.core.truth import Marks
from meshcorr.datasets.collection import find_name
from meshcorr.formats.datasets import Dataset
from meshcorr.formats.inputs import PathLike, check_choice
from meshcorr.formats.output import check_outputs, remove_leftovers, sole_writer
from meshcorr.formats.stored.cache import INDEX_NAME, Cache
from meshcorr.formats.stored.shape_file import ShapeFile, write_shape
from meshcorr.geometry.geodesics import MAX_ALL_PAIRS_VERTICES, Geodesics
from meshcorr.preprocess.shapes import make_shape

_MOST_UNASKED_VERTICES = 13_000  # of a reference whose distances are stored by default, as they grow with the square


@dataclass(frozen=True)
class Preprocessed:
    written: list[Path]
    current: list[Path]
    """Files that were already up to date."""


class _ShapeJob(NamedTuple):
    mesh: Mesh
    marks: Marks | None
    with_distances: bool


def preprocess(
    data: PathLike,
    output: PathLike,
    *,
    geodesics: str = "reference",
    reference: str | None = None,
    settings: ShapeSettings | None = None,
    scale: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Preprocessed:
    """Store SHOT, polar patches and geodesic distances of every mesh in the folder `data`, skipping what is current.

    If the meshes are parts, `scale` is the square root of the whole shape's area in their units. It holds for all of
    them but the one that is named as the `reference`, which is whole. `jobs` processes, or the workers of the Dask
    cluster at `scheduler`, share the meshes.
    """
    check_choice("--geodesics", geodesics, ("reference", "all"))
    if settings and settings.eigenvectors:
        raise MeshcorrError("a cache holds no eigenvectors: training computes them for each remeshing")
    if scale is not None and not 0 < scale < math.inf:
        raise MeshcorrError("--scale must be above 0: it is the square root of the whole shape's area")
    workers, dataset, folder = Workers(jobs, scheduler), Dataset(Path(data)), Path(output)
    if views := dataset.views:
        if scale or (reference and views.reference not in (reference, Path(reference).stem)):
            raise MeshcorrError(f"{data}: range maps have their scale and reference; leave out --scale and --reference")
        reference = views.reference
    elif reference is not None:
        reference = find_name(reference, dataset.names, dataset.folder)
    source, settings = str(dataset.mesh_folder.resolve()), settings or ShapeSettings()
    cache = Cache(folder, dataset.names, settings, source, reference, dataset.has_truth_files, False, views, scale)
    if folder.resolve() in (dataset.folder.resolve(), dataset.mesh_folder.resolve()):
        raise MeshcorrError(f"{folder}: is the data set itself; give the cache a folder of its own")
    with sole_writer(folder, progress):
        old = _check_destination(cache, dataset, overwrite)
        if reference is None and old and old.reference in dataset.names:
            cache = replace(cache, reference=old.reference)
        remove_leftovers(cache.files() + (old.files() if old else []))
        return _fill(cache, dataset, geodesics == "all", workers, progress)


def _fill(cache: Cache, dataset: Dataset, all_distances: bool, workers: Workers, progress: Progress) -> Preprocessed:
    result = Preprocessed([], [])

    def load(name: str) -> _ShapeJob | None:
        mesh, marks = dataset.mesh(name), dataset.marks(name)
        if cache.scale and name != cache.reference:
            mesh = replace(mesh, scale=cache.scale)
        if all_distances and len(mesh.vertices) > MAX_ALL_PAIRS_VERTICES:
            raise MeshcorrError(
                f"{mesh.name}: all-pairs distances are stored only up to {MAX_ALL_PAIRS_VERTICES} vertices; "
                "use --geodesics reference"
            )
        is_reference = name == (cache.reference or dataset.names[0])
        with_distances = all_distances or (is_reference and len(mesh.vertices) <= _MOST_UNASKED_VERTICES)
        if _is_current(ShapeFile(cache.path(name)), mesh, marks, cache.settings, with_distances):
            result.current.append(cache.path(name))
            return None
        return _ShapeJob(mesh, marks, with_distances)

    def store(name: str, order: _ShapeJob, made: tuple[Shape, Floats | None]) -> None:
        if not result.written:  # only now, so that a bad first mesh changes nothing
            cache.write_index()
        write_shape(cache.path(name), made[0], order.marks, made[1])
        result.written.append(cache.path(name))

    names, prepare = {name: name for name in cache.stored_names}, partial(_maker, cache.settings)
    work_through(names, load, prepare, store, workers=workers, task="Preprocessing", progress=progress)
    replace(cache, is_finished=True).write_index()
    return result


def _maker(settings: ShapeSettings) -> Callable[[_ShapeJob], tuple[Shape, Floats | None]]:
    def make(order: _ShapeJob) -> tuple[Shape, Floats | None]:
        shape = make_shape(order.mesh, settings)
        return shape, Geodesics(shape.surface).all_pairs(np.float16) if order.with_distances else None

    return make


def _check_destination(cache: Cache, dataset: Dataset, overwrite: bool) -> Cache | None:
    """The cache that is being brought up to date from its own meshes; anything else in the way needs `overwrite`."""
    folder = cache.folder
    check_outputs([folder / INDEX_NAME], inputs=[], overwrite=True)
    if overwrite:
        return None
    old = Cache.open(folder) if Cache.is_at(folder) else None
    if old and (old.settings, old.scale) != (cache.settings, cache.scale):
        raise MeshcorrError(f"{folder}: was made with other settings; pass --overwrite, or choose another folder")
    if old and old.source != cache.source and not _has_same_meshes(old, dataset):
        raise MeshcorrError(f"{folder}: was made from {old.source}; pass --overwrite, or choose another folder")
    unlisted = set(cache.stored_names) - set(old.stored_names if old else ())
    strangers = [path for path in map(cache.path, sorted(unlisted)) if not (old and _is_shape_file(path))]
    check_outputs(strangers, inputs=dataset.files(), overwrite=False)
    return old


def _has_same_meshes(old: Cache, dataset: Dataset) -> bool:
    """Whether the data set has merely moved."""
    stored = [name for name in old.names if old.path(name).exists()]
    return all(
        name in dataset.names and old.mesh(name).fingerprint == dataset.mesh(name).fingerprint for name in stored
    )


def _is_shape_file(path: Path) -> bool:
    try:
        ShapeFile(path).settings()
    except MeshcorrError:
        return False
    return True


def _is_current(
    file: ShapeFile, mesh: Mesh, marks: Marks | None, settings: ShapeSettings, with_distances: bool
) -> bool:
    try:  # reading all of it is what finds damage
        shape, stored_marks, distances = file.shape(), file.marks(), file.distances()
    except MeshcorrError:
        return False
    return (
        shape.settings == settings
        and (shape.mesh.fingerprint, shape.mesh.scale) == (mesh.fingerprint, mesh.scale)
        and _vertex_data(shape.mesh) == _vertex_data(mesh)
        and stored_marks == marks
        and (distances is not None or not with_distances)
    )


def _vertex_data(mesh: Mesh) -> tuple[list[bytes | None], dict[str, bytes]]:
    attributes = {name: values.astype(float).tobytes() for name, values in mesh.attributes.items()}
    return [None if part is None else part.tobytes() for part in (mesh.colors, mesh.corner_uvs)], attributes
