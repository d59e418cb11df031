"""`range-maps`."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from meshcorr.batch.workers import Prepare, Workers, work_through
from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError, listed, warn
from meshcorr.core.maps import MeshIdentity
from meshcorr.core.mesh import NORMALS_ATTRIBUTE, Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.core.progress import Progress, silent, tracked
from meshcorr.core.surface import Surface, area_vectors
from meshcorr.core.truth import Marks
from meshcorr.core.views import UP_AXES
from meshcorr.datasets.collection import ShapeCollection, find_name
from meshcorr.formats.datasets import holds_meshes, places_of
from meshcorr.formats.export import write_mesh
from meshcorr.formats.export.rows import format_rows
from meshcorr.formats.inputs import PathLike, check_choice
from meshcorr.formats.output import check_outputs, remove_leftovers, sole_writer, write_files
from meshcorr.formats.stored.cache import Cache
from meshcorr.formats.stored.view_index import (
    LABEL_FOLDER,
    REFERENCE_FOLDER,
    VIEW_FOLDER,
    VIEW_INDEX_NAME,
    Source,
    ViewIndex,
    label_path,
    view_name,
    view_path,
)
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.synthesize.depth_views import Camera, Turntable

_MOST_VIEWS = 360
_SIDES = (16, 2048)  # pixels
_MOST_NOISE = 0.05
_LEAST_AREA = 0.01  # of a view, as a share of its source's

_View: TypeAlias = tuple[str, Mesh, Ints]
"""Its name, its mesh and its (N,) labels."""


class _WholeShape(NamedTuple):
    name: str
    mesh: Mesh
    marks: Marks | None
    source: Source


def range_maps(
    data: PathLike,
    output: PathLike,
    *,
    views: int = 10,
    step: float | None = None,
    size: tuple[int, int] = (100, 180),
    noise: float = 0.001,
    up: str = "y",
    seed: int = 0,
    reference: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Write depth views of every mesh of `data`, with their truth, as a data set in `output`; return their paths.

    The views are `step` degrees apart about the axis `up`, by default evenly all round. `size` is the width and height
    in pixels, and `noise` the standard deviation of each depth as a share of the mesh's geodesic diameter. The mesh
    `reference`, by default the first, is also kept whole. `jobs` processes, or the workers of the Dask cluster at
    `scheduler`, share the meshes.
    """
    check_choice("--up", up, UP_AXES)
    if not 1 <= views <= _MOST_VIEWS or not (step is None or 0 < abs(step) < 360):
        raise MeshcorrError(f"--views must be from 1 to {_MOST_VIEWS}, and --step under 360 degrees but not 0")
    if len(size) != 2 or not _SIDES[0] <= min(size) <= max(size) <= _SIDES[1]:
        raise MeshcorrError(f"--size takes a width and a height, each from {_SIDES[0]} to {_SIDES[1]} pixels")
    if not 0 <= noise <= _MOST_NOISE or seed < 0:
        raise MeshcorrError(f"--noise must be from 0 to {_MOST_NOISE} of the diameter, and --seed must not be negative")
    workers = Workers(jobs, scheduler)
    shapes, folder, step = ShapeCollection(Path(data)), Path(output), step or 360 / views
    if shapes.views:
        raise MeshcorrError(f"{data}: holds range maps already; give the whole meshes")
    reference = find_name(reference or shapes.default_reference or shapes.names[0], shapes.names, shapes.folder)
    angles = [number * step % 360 for number in range(views)]
    options = {"views": views, "step": step, "size": list(size), "noise": noise, "up": up, "seed": seed}
    with sole_writer(folder, progress):
        old = _check_destination(folder, shapes, overwrite)
        # Every mesh is read before anything is written, so that a bad one changes nothing.
        sources = {name: _source(shapes, name, angles) for name in tracked(shapes.names, "Checking shapes", progress)}
        marks = shapes.marks(reference)
        index = ViewIndex(sources, reference, marks.kind if marks else "numbering", options, is_finished=False)
        if reference in index.source_of:
            raise MeshcorrError(f"{data}: a view would be called {reference} too; choose another --reference")
        prepare = partial(_photographer, Camera(*size, up), noise, seed)
        written = _write_views(shapes, index, old, folder, prepare, workers, progress)
        _finished(index, written, shapes.folder).write(folder)
    return [view_path(folder, view) for view in written]


def _write_views(
    shapes: ShapeCollection,
    index: ViewIndex,
    old: ViewIndex | None,
    folder: Path,
    prepare: Prepare[_WholeShape, list[_View]],
    workers: Workers,
    progress: Progress,
) -> list[str]:
    written: list[str] = []

    @cache
    def begin() -> None:
        """Only once there are views to write, so that a cluster that is down costs no old ones."""
        if old:
            replace(old, is_finished=False).write(folder)
            remove_leftovers(old.files(folder))
            for path in old.files(folder):
                path.unlink(missing_ok=True)
        index.write(folder)
        whole = index.reference
        _write_whole(shapes.mesh(whole), shapes.marks(whole), folder / REFERENCE_FOLDER, whole)

    def load(name: str) -> _WholeShape:
        return _WholeShape(name, shapes.mesh(name), shapes.marks(name), index.sources[name])

    def store(name: str, whole: _WholeShape, views: list[_View]) -> None:
        begin()
        for view, mesh, labels in views:
            write_mesh(mesh, view_path(folder, view))
            write_files({label_path(folder, view): _lines(labels)})
            written.append(view)

    names = {name: source.identity.name for name, source in index.sources.items()}
    work_through(names, load, prepare, store, workers=workers, task="Taking views", progress=progress)
    return written


def _photographer(camera: Camera, noise: float, seed: int) -> Callable[[_WholeShape], list[_View]]:
    def take(whole: _WholeShape) -> list[_View]:
        random = np.random.default_rng([seed, zlib.crc32(whole.name.encode(errors="replace"))])
        return list(_take(whole.mesh, whole.marks, whole.source, camera, noise, random))

    return take


def _check_destination(folder: Path, shapes: ShapeCollection, overwrite: bool) -> ViewIndex | None:
    """The views that are to be replaced. Nothing else is, even with `overwrite`."""
    inputs = shapes.files()
    if folder.resolve() in {place.resolve() for place in (*places_of(shapes.folder), inputs[0].parent)}:
        raise MeshcorrError(f"{folder}: is part of the data set itself; give the views a folder of their own")
    check_outputs([folder / VIEW_INDEX_NAME], inputs=[], overwrite=True)
    old = ViewIndex.read(folder)
    if old and old.is_finished and not overwrite:
        raise MeshcorrError(f"{folder}: holds range maps already; pass --overwrite to replace them")
    known = old.files(folder) if old else []
    check_outputs([path for path in known if path.exists()], inputs=inputs, overwrite=True)
    present = {
        path for place in (VIEW_FOLDER, LABEL_FOLDER, REFERENCE_FOLDER) for path in folder.glob(f"{place}/[!.]*")
    }
    if others := sorted(present - set(known)):
        raise MeshcorrError(f"{others[0]}: would be taken for part of the new data set; choose an empty folder")
    if not old and (Cache.is_at(folder) or holds_meshes(folder)):
        raise MeshcorrError(f"{folder}: holds another data set; choose an empty folder")
    return old


def _source(shapes: ShapeCollection, name: str, angles: list[float]) -> Source:
    mesh = shapes.mesh(name)
    if shapes.marks(name) is None and shapes.has_truth_files:
        raise MeshcorrError(f"{mesh.name}: has no truth file, though other meshes of its data set do; add it")
    views = {view_name(name, number, len(angles)): angle for number, angle in enumerate(angles)}
    return Source(MeshIdentity.of(mesh), float(clean(mesh).scale), views)


def _take(
    mesh: Mesh, marks: Marks | None, source: Source, camera: Camera, noise: float, random: np.random.Generator
) -> Iterator[_View]:
    """Each view that shows something with a truth."""
    surface = clean(mesh)
    turntable, labels = Turntable(surface, camera), _surface_labels(surface, marks)
    deviation = noise * Geodesics(surface).diameter if noise else 0.0
    for name, angle in source.views.items():
        view = turntable.view(angle, deviation, random)
        nearest = view.origins.nearest_vertices(surface.faces, surface.vertices)
        area = np.linalg.norm(area_vectors(view.vertices, view.faces), axis=1).sum()
        if area < _LEAST_AREA or (labels[nearest] == UNMATCHED).all():
            continue
        colors: Floats | None = None
        if mesh.colors is not None:
            colors = view.origins.interpolate(surface.faces, mesh.colors[surface.to_file])
        attributes = {key: values[surface.to_file[nearest]] for key, values in mesh.attributes.items()}
        attributes.pop(NORMALS_ATTRIBUTE, None)  # they are in the source's frame
        vertices = (surface.scale * view.vertices).astype(np.float32).astype(np.float64)  # halves the file
        yield name, Mesh(vertices, view.faces, name, colors=colors, attributes=attributes), labels[nearest]


def _surface_labels(surface: Surface, marks: Marks | None) -> Ints:
    """(V,) a mark of each vertex, or UNMATCHED; without marks, its number in the file."""
    if marks is None:
        return surface.to_file
    labels = np.full(len(surface.vertices), UNMATCHED)
    marked, first = np.unique(surface.from_file[marks.vertices], return_index=True)
    labels[marked] = marks.marks[first]
    return labels


def _write_whole(mesh: Mesh, marks: Marks | None, folder: Path, name: str) -> None:
    """As a data set of one mesh."""
    write_mesh(replace(mesh, materials=(), face_materials=None), folder / f"{name}.ply")
    if marks and marks.kind == "vts":
        columns = {".vts": marks.vertices, ".sym.vts": marks.mirrored}
        write_files({folder / f"{name}{end}": _lines(rows + 1) for end, rows in columns.items() if rows is not None})
    elif marks:
        labels = np.full(len(mesh.vertices), UNMATCHED)
        labels[marks.vertices] = marks.marks
        write_files({folder / f"{name}.txt": _lines(labels)})


def _finished(index: ViewIndex, written: list[str], data: Path) -> ViewIndex:
    """Without the views that had nothing to show."""
    if not written:
        raise MeshcorrError(f"{data}: no view shows a surface with a truth; check --up, or give a larger --size")
    if empty := sorted(set(index.source_of) - (kept := set(written))):
        warn(f"{len(empty)} views show next to nothing, or nothing with a truth, and are left out: {listed(empty)}")
        sources = {
            name: replace(source, views={view: angle for view, angle in source.views.items() if view in kept})
            for name, source in index.sources.items()
        }
        index = replace(index, sources=sources)
    return replace(index, is_finished=True)


def _lines(numbers: Ints) -> bytes:
    return format_rows("%d\n", numbers[:, None]).encode()
