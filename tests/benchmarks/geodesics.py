"""All-pairs geodesics against potpourri3d's heat method, with pygeodesic's exact distances as the truth."""

from pathlib import Path

import numpy as np
from measuring import THREADS, one_thread, speed_ratio, timed
from peers import TIMED_SOURCES, exact_distances, extrapolated_seconds, mean_relative_error, sample_vertices
from potpourri3d import MeshHeatMethodDistanceSolver as HeatSolver

from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.geodesics import Geodesics

MESHES = ("tr_reg_000.ply", "tr_reg_034.ply", "tr_reg_077.ply")  # three people in three poses
EXACT_SOURCES = 30
RUNS = 2


def run(faust: Path) -> list[tuple[str, str]]:
    """Every figure is a mean over the meshes, and both sides' times include their set-up."""
    our_error, heat_error, seconds, single_seconds, heat_seconds = np.mean(
        [measure(clean(read_mesh(faust / name))) for name in MESHES], axis=0
    )
    return [
        (
            f"All-pairs geodesics, mean relative error ({EXACT_SOURCES} sources on each of {len(MESHES)} meshes)",
            f"{our_error:.2%}, heat method {heat_error:.2%}",
        ),
        (
            f"All-pairs geodesics, potpourri3d's heat method on 1 thread (extrapolated from {TIMED_SOURCES} sources)",
            f"{heat_seconds:.1f} s",
        ),
        (
            "All-pairs geodesics, time on 1 thread",
            f"{single_seconds:.2f} s: {speed_ratio(single_seconds, heat_seconds)}",
        ),
        (f"All-pairs geodesics, time on {THREADS} threads", f"{seconds:.2f} s: {speed_ratio(seconds, heat_seconds)}"),
    ]


def measure(surface):
    sources = sample_vertices(surface, EXACT_SOURCES)
    Geodesics(surface).from_sources(sources)  # compiles
    ours, seconds = timed(lambda: Geodesics(surface).all_pairs(), RUNS)
    with one_thread():
        single_seconds = timed(lambda: Geodesics(surface).all_pairs(), RUNS)[1]
    solver = HeatSolver(surface.vertices, surface.faces)
    heat = np.stack([solver.compute_distance(source) for source in sources])
    exact = exact_distances(surface, sources)
    return (
        mean_relative_error(ours[sources], exact),
        mean_relative_error(heat, exact),
        seconds,
        single_seconds,
        extrapolated_seconds(surface, HeatSolver, HeatSolver.compute_distance),
    )
