"""Polar patches: radii against exact geodesics, angles against formulas, and time against potpourri3d's log map."""

from functools import partial
from pathlib import Path

import numpy as np
from measuring import THREADS, one_thread, speed_ratio, timed
from peers import TIMED_SOURCES, exact_distances, extrapolated_seconds, mean_relative_error, sample_vertices
from potpourri3d import MeshVectorHeatSolver as LogMapSolver
from scipy.spatial import ConvexHull, KDTree

from meshcorr.core.mesh import Mesh
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.curvature import curvature_frames, tangent_bases
from meshcorr.geometry.geodesics import Geodesics

# In metres: a head and an arm, with vertices as far apart as FAUST's are on average.
RADIUS, SPACING, SPHERE_RADIUS, CYLINDER_RADIUS = 0.04, 0.016, 0.1, 0.05
JITTER = 0.25  # of the spacing: a regular grid would flatter the march
EXACT_SOURCES = 100
STRATEGIES = ("AffineLocal", "VectorHeat")  # the default, and the other one that reuses its factorisation
RUNS = 5


def run(faust: Path) -> list[tuple[str, str]]:
    surface = clean(read_mesh(faust / "tr_reg_000.ply"))
    work = partial(polar_discs, surface, largest_disc(surface))
    discs, seconds = timed(work, RUNS)
    with one_thread():
        single_seconds = timed(work, RUNS)[1]
    log_maps = {
        name: extrapolated_seconds(surface, LogMapSolver, partial(LogMapSolver.compute_log_map, strategy=name))
        for name in STRATEGIES
    }

    def beside_log_maps(ours):
        return f"{ours:.3f} s: " + ", ".join(f"{speed_ratio(ours, log_maps[name])} as {name}" for name in STRATEGIES)

    sources = sample_vertices(surface, EXACT_SOURCES)
    exact, present = exact_distances(surface, sources), np.isfinite(discs.distances[sources])
    exact_radii = np.take_along_axis(exact, discs.neighbors[sources], axis=1)[present]
    error = mean_relative_error(discs.distances[sources][present], exact_radii)
    found = (exact_radii <= RADIUS / surface.scale).sum() / (exact <= RADIUS / surface.scale).sum()
    title = f"Polar patches at {100 * RADIUS:g} cm"
    return [
        (
            f"{title}, mean radius error ({EXACT_SOURCES} patches)",
            f"{error:.3%}, holding {found:.1%} of the exact discs' vertices",
        ),
        (
            f"{title}, mean angle error up to one rotation a patch",
            f"sphere {angle_error(sphere(), sphere_angles):.2f}°, "
            f"cylinder {angle_error(cylinder(), cylinder_angles):.2f}°",
        ),
        (
            f"{title}, potpourri3d's log map at every vertex on 1 thread (extrapolated from {TIMED_SOURCES} sources)",
            ", ".join(f"{name} {total:.1f} s" for name, total in log_maps.items()),
        ),
        (f"{title}, time with frames on 1 thread", beside_log_maps(single_seconds)),
        (f"{title}, time with frames on {THREADS} threads", beside_log_maps(seconds)),
    ]


def polar_discs(surface, columns):
    geodesics = Geodesics(surface)
    return geodesics.within(RADIUS / surface.scale, columns, curvature_frames(surface, geodesics.remoteness()))


def largest_disc(surface):
    """The columns that hold every vertex of every disc."""
    radius = RADIUS / surface.scale
    in_balls = KDTree(surface.vertices).query_ball_point(surface.vertices, 1.1 * radius, return_length=True)
    return int(np.isfinite(Geodesics(surface).within(radius, in_balls.max()).distances).sum(axis=1).max())


def angle_error(mesh, true_angles):
    """Mean degrees over all patches, after taking out each one's mean rotation."""
    surface = clean(mesh)
    discs, points = polar_discs(surface, largest_disc(surface)), mesh.vertices[surface.to_file]
    has_angle = np.isfinite(discs.distances) & (discs.distances > 0)
    turns = np.exp(1j * (discs.angles - true_angles(points, points[discs.neighbors]))) * has_angle
    return np.degrees(np.abs(np.angle(turns * turns.sum(axis=1, keepdims=True).conj()))[has_angle].mean())


def sphere():
    count = round(4 * np.pi * SPHERE_RADIUS**2 / SPACING**2)
    heights, turns = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - np.sqrt(5))
    widths = np.sqrt(1 - heights**2)
    points = SPHERE_RADIUS * np.column_stack([widths * np.cos(turns), widths * np.sin(turns), heights])
    points += SPACING * np.random.default_rng(0).uniform(-JITTER, JITTER, points.shape)
    points *= SPHERE_RADIUS / np.linalg.norm(points, axis=1, keepdims=True)
    return Mesh(points, ConvexHull(points).simplices.astype(np.int64))


def sphere_angles(centers, neighbors):
    """(V, K) a great circle leaves in the direction of its chord's tangent part."""
    x, y = np.einsum("vai,vki->avk", tangent_bases(centers / SPHERE_RADIUS), neighbors)
    return np.arctan2(y, x)


def cylinder(rings=30):
    around = round(2 * np.pi * CYLINDER_RADIUS / SPACING)
    ring, place = np.divmod(np.arange(rings * around), around)
    shifts = np.random.default_rng(0).uniform(-JITTER, JITTER, (2, len(ring)))
    turns = (place + shifts[0]) * 2 * np.pi / around
    # The boundaries stay level, so that no path has to bend around them.
    heights = SPACING * (ring + shifts[1] * (ring % (rings - 1) > 0))
    here, beside = np.arange(len(ring))[:-around], (ring * around + (place + 1) % around)[:-around]
    faces = np.column_stack([here, beside, beside + around, here, beside + around, here + around]).reshape(-1, 3)
    return Mesh(np.column_stack([CYLINDER_RADIUS * np.cos(turns), CYLINDER_RADIUS * np.sin(turns), heights]), faces)


def cylinder_angles(centers, neighbors):
    """(V, K) geodesics are straight lines once the cylinder is unrolled."""
    turns = np.angle((neighbors @ [1, 1j, 0]) / (centers @ [1, 1j, 0])[:, None])
    return np.arctan2(neighbors[..., 2] - centers[:, 2:], CYLINDER_RADIUS * turns)
