"""`synthesize`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.progress import Progress, silent, tracked
from meshcorr.core.settings import SHIPPED_MODEL
from meshcorr.formats.export import output_files, write_mesh
from meshcorr.formats.export.rows import format_rows
from meshcorr.formats.inputs import PathLike, as_model
from meshcorr.formats.output import check_outputs, write_files
from meshcorr.geometry.cleaning import clean
from meshcorr.synthesize.bodies import BodySampler
from meshcorr.synthesize.variants import random_variant

_MOST_BODIES = 1_000_000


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
    if not 1 <= count <= _MOST_BODIES or seed < 0:
        raise MeshcorrError(f"--count must be from 1 to {_MOST_BODIES}, and --seed must not be negative")
    folder, digits = Path(output), max(2, len(str(count - 1)))
    meshes = [folder / "bodies" / f"body_{number:0{digits}}.ply" for number in range(count)]
    labels = [] if same_triangles else [folder / "corres" / f"{path.stem}.txt" for path in meshes]
    check_outputs([*meshes, *labels], inputs=[], overwrite=overwrite)
    if others := sorted({*folder.glob("bodies/[!.]*"), *folder.glob("corres/[!.]*")} - {*meshes, *labels}):
        raise MeshcorrError(f"{others[0]}: would be taken for part of the new data set; choose an empty folder")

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
            write_files({labels[number]: format_rows("%d\n", truth[:, None]).encode()})
        write_mesh(_rounded(body), meshes[number])
    return meshes


def _retriangulated(body: Mesh, random: np.random.Generator) -> tuple[Mesh, Ints]:
    """A variant in the body's frame, and (V,) the body's vertex for each of its own."""
    surface = clean(body)
    variant, origins = random_variant(surface, random)
    truth = surface.to_file[origins.nearest_vertices(surface.faces, surface.vertices)]
    return replace(variant, vertices=surface.in_file(variant.vertices)), truth


def _rounded(mesh: Mesh) -> Mesh:
    """To float32, in which PLY files take less space."""
    return replace(mesh, vertices=mesh.vertices.astype(np.float32).astype(np.float64))
