"""The other geodesic solvers: pygeodesic for the truth, and the cost of a potpourri3d solver at every vertex."""

import numpy as np
from measuring import timed
from pygeodesic.geodesic import PyGeodesicAlgorithmExact

TIMED_SOURCES = 200


def sample_vertices(surface, count):
    return np.random.default_rng(0).choice(len(surface.vertices), count, replace=False)


def exact_distances(surface, sources):
    """(sources, V) lengths of the shortest paths on the polyhedron."""
    solver = PyGeodesicAlgorithmExact(surface.vertices, surface.faces)
    return np.stack([solver.geodesicDistances(np.array([source]), None)[0] for source in sources])


def mean_relative_error(distances, exact):
    """Sources themselves, at distance 0, are left out."""
    apart = exact > 0
    return float(np.abs(distances[apart] / exact[apart] - 1).mean())


def extrapolated_seconds(surface, make_solver, solve):
    """Seconds for `make_solver(vertices, faces)` and then `solve(solver, vertex)` at every vertex, from a sample."""

    def set_up():
        solver = make_solver(surface.vertices, surface.faces)
        solve(solver, 0)  # factorises, which must count once and not for every sample
        return solver

    solver, set_up_seconds = timed(set_up)
    sources = sample_vertices(surface, TIMED_SOURCES)
    seconds = timed(lambda: [solve(solver, source) for source in sources], runs=2)[1]
    return set_up_seconds + seconds / len(sources) * (len(surface.vertices) - 1)
