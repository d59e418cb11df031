"""`synthesize`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from meshcorr.batch.workers import Workers, work_through
from meshcorr.core.arrays import Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.progress import Progress, silent, tracked
from meshcorr.core.settings import SHIPPED_MODEL
from meshcorr.formats.export import output_files, write_mesh
from meshcorr.formats.export.rows import format_rows
from meshcorr.formats.inputs import PathLike, as_model, check_choice
from meshcorr.formats.output import check_outputs, write_files
from meshcorr.geometry.cleaning import clean
from meshcorr.synthesize.bodies import BodySampler
from meshcorr.synthesize.kinds import KINDS
from meshcorr.synthesize.variants import random_variant

_MOST_SHAPES = 1_000_000


def synthesize_shapes(
    kind: str,
    output: PathLike,
    count: int,
    *,
    seed: int = 0,
    source: PathLike | None = None,
    jobs: int = 1,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Write a data set of `count` labelled shapes into the folder `output`, and return the meshes' paths.

    `kind` is a command of `meshcorr synthesize`, such as `quadrupeds`, and `source` the folder that it may need.
    The first shape is the reference. Each other depends only on the seed and its number, however many `jobs` there are.
    """
    check_choice("kind", kind, list(KINDS))
    described, workers = KINDS[kind], Workers(jobs)
    if (source is None) != (described.source is None):
        raise MeshcorrError(
            f"{kind}: " + (f"need --source. {described.source}" if source is None else "take no source")
        )
    meshes, labels = _new_files(Path(output), "shapes", described.singular, count, seed, overwrite)
    sampler = described.sampler() if source is None else described.sampler(Path(source))
    reference = sampler.reference

    def make(first: int) -> list[tuple[Mesh, Ints]]:
        return [
            sampler.sample(seed, number) if number else (reference, np.arange(len(reference.vertices)))
            for number in range(first, min(first + sampler.run, count))
        ]

    def write(first: int, _: int, made: list[tuple[Mesh, Ints]]) -> None:
        for number, (mesh, truth) in enumerate(made, first):
            _write_labels(truth, labels[number])
            write_mesh(_rounded(mesh), meshes[number])

    names = {first: meshes[first].name for first in range(0, count, sampler.run)}
    work_through(names, int, lambda: make, write, workers=workers, task=f"Making {kind}", progress=progress)
    return meshes


def synthesize_bodies(
    output: PathLike,
    count: int,
    *,
    seed: int = 0,
    same_triangles: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Write a data set of `count` labelled bodies into the folder `output`, and return the meshes' paths.

    The first body is the shipped model's reference.
    Each of the others has its own triangulation and a label file, unless they are to
    have the `same_triangles`, and with them the same vertex numbers.
    """
    folder = Path(output)
    meshes, labels = _new_files(folder, "bodies", "body", count, seed, overwrite, has_labels=not same_triangles)

    progress("Loading the body model", 0, "")
    sampler = BodySampler(as_model(SHIPPED_MODEL).reference)
    reference, textured = _rounded(sampler.textured_reference()), folder / "textured" / "reference.obj"
    check_outputs(output_files(reference, textured), inputs=[], overwrite=overwrite)
    progress("Loading the body model", 1, "")
    write_mesh(reference, textured)
    for number in tracked(range(count), "Making bodies", progress):
        body, truth = sampler.sample(seed, number) if number else reference, np.arange(len(reference.vertices))
        if labels:
            if number:
                body, truth = _retriangulated(body, np.random.default_rng([seed, number, 1]))
            _write_labels(truth, labels[number])
        write_mesh(_rounded(body), meshes[number])
    return meshes


def _new_files(
    folder: Path, inner: str, stem: str, count: int, seed: int, overwrite: bool, *, has_labels: bool = True
) -> tuple[list[Path], list[Path]]:
    """The paths of a data set's meshes, which go in the folder `inner`, and of their labels."""
    if not 1 <= count <= _MOST_SHAPES or seed < 0:
        raise MeshcorrError(f"--count must be from 1 to {_MOST_SHAPES}, and --seed must not be negative")
    digits = max(2, len(str(count - 1)))
    meshes = [folder / inner / f"{stem}_{number:0{digits}}.ply" for number in range(count)]
    labels = [folder / "corres" / f"{path.stem}.txt" for path in meshes] if has_labels else []
    check_outputs([*meshes, *labels], inputs=[], overwrite=overwrite)
    present = {path for place in ("bodies", "shapes", "corres") for path in folder.glob(f"{place}/[!.]*")}
    if others := sorted(present - {*meshes, *labels}):
        raise MeshcorrError(f"{others[0]}: would be taken for part of the new data set; choose an empty folder")
    return meshes, labels


def _write_labels(labels: Ints, path: Path) -> None:
    write_files({path: format_rows("%d\n", labels[:, None]).encode()})


def _retriangulated(body: Mesh, random: np.random.Generator) -> tuple[Mesh, Ints]:
    """A variant in the body's frame, and (V,) the body's vertex for each of its own."""
    surface = clean(body)
    variant, origins = random_variant(surface, random)
    truth = surface.to_file[origins.nearest_vertices(surface.faces, surface.vertices)]
    return replace(variant, vertices=surface.in_file(variant.vertices)), truth


def _rounded(mesh: Mesh) -> Mesh:
    """To float32, in which PLY files take less space."""
    return replace(mesh, vertices=mesh.vertices.astype(np.float32).astype(np.float64))
