"""Laying the template on the other mesh by deformation graphs, from a few nodes to many."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.surface import unit_vectors
from meshcorr.core.threads import side_by_side
from meshcorr.geometry.deformation import robust
from meshcorr.geometry.sampling import farthest_points
from meshcorr.geometry.spectrum import factorize
from meshcorr.matching.fit.graph import DeformationGraph
from meshcorr.matching.fit.pairing import Pairing, Pairs, Samples
from meshcorr.matching.fit.solver import Pulls, solve


class Level(NamedTuple):
    """One graph. Its weights are against that of the closest points."""

    nodes: int
    rounds: int
    tolerance: float
    """Closest points that are farther than this count for little."""
    guidance: float
    """The weight of the coarse map."""


class Material(NamedTuple):
    """How the template gives way."""

    levels: tuple[Level, ...]
    samples: int
    bending: float
    """The weight of what neighbouring nodes disagree by."""
    shearing: float
    """The weight of what a node's map differs from a rotation and a change of size."""
    swelling: float
    """From 0, where all nodes keep one size, to 1, where each takes its own."""


RIGID = Material((Level(40, 4, 0.04, 0.003), Level(150, 4, 0.03, 1e-4), Level(500, 4, 0.02, 0)), 5000, 0.2, 0.0005, 1)
"""For shapes that differ in their proportions, as bones and faces do."""
DETAILED = RIGID._replace(levels=(*RIGID.levels, Level(1500, 3, 0.012, 0)), samples=12_000)
JOINTED = Material((Level(200, 3, 0.03, 0.001), Level(600, 3, 0.02, 0.001)), 3500, 0.1, 0.05, 0.3)
"""For shapes whose limbs move, and whose skin hardly stretches."""

_SLIDING = 0.03  # the weight of a miss along the surface
_ASSUMED_WEIGHT = 0.1  # of the closest points in the preconditioner, which knows no directions
_STEPS = 8
_POSING_ROUNDS, _POSING_WEIGHT = 3, 0.3
_COARSE_TOLERANCE = 0.04
SAME_SHAPE = 3e-4  # a miss below which the surfaces say more than the coarse map, however it has slid
_PINS_WEIGHT, _FEW_PINS = 0.02, 5  # of all together, or many would lever a coarse graph out of shape


def guided(material: Material) -> Material:
    """Held to the coarse map for longer, for shapes of which much has no like, so that closest points mislead."""
    weights = (0.01, 0.001, 1e-4, 0)
    return material._replace(
        levels=tuple(level._replace(guidance=weight) for level, weight in zip(material.levels, weights, strict=False))
    )


class Guides(NamedTuple):
    """Points near the template, in its embedding, and where they are said to go."""

    embedded: Floats
    """(G, E)"""
    targets: Floats
    """(G, 3)"""


class Warp(NamedTuple):
    """A deformation of the space around the template."""

    graph: DeformationGraph
    unknowns: Floats
    pairs: Pairs
    """Before the last step."""
    strayed: float
    """The share of the template that has ended far from where the coarse map had it."""

    def __call__(self, embedded: Floats) -> Floats:
        return self.graph.moved(embedded, self.unknowns)


def warp(
    moving: Samples, embedded: Floats, fixed: Samples, coarse: Guides, pins: Guides, material: Material, is_posed: bool
) -> Warp:
    """`embedded` are the (P, E) `moving` samples, and `coarse` has a guide for each.

    They lie on the fixed surface roughly already, unless that `is_posed` otherwise.
    """
    rest, count, pairing = embedded[:, :3], len(embedded), Pairing(fixed)
    picks, _ = farthest_points(embedded - embedded.mean(axis=0), material.levels[-1].nodes)
    positions, linear_maps = rest, np.tile(np.eye(3), (count, 1, 1))
    stages = side_by_side(lambda level: _stage(embedded, picks[: level.nodes], coarse, pins, material), material.levels)
    for level, stage in zip(material.levels, stages, strict=True):
        graph, nodes, blend, basis, at_guides, pinned, shearing, stiffness, precondition = stage
        posing = _POSING_ROUNDS if is_posed and level is material.levels[0] else 0
        if posing:
            unknowns = graph.fitted(coarse.embedded[:, :3], coarse.targets, blend)
        else:
            unknowns = graph.unknowns(positions[nodes], linear_maps[nodes])
        for turn in range(posing + level.rounds):
            pulls, guidance = [pinned], _POSING_WEIGHT
            if turn >= posing:
                normals = _turned(moving.normals, graph.linear_maps(unknowns, blend))
                pairs = pairing.find(moving._replace(positions=basis @ unknowns, normals=normals), level.tolerance)
                planes, doubt = pairs.planes * np.sqrt(pairs.weights)[:, None], min(1, pairs.miss / SAME_SHAPE) ** 2
                sliding, guidance = _SLIDING * doubt * pairs.weights, level.guidance * doubt
                pulls.append(Pulls(basis[pairs.moving], fixed.positions[pairs.fixed], sliding, planes))
            if guidance:
                misses = np.linalg.norm(at_guides @ unknowns - coarse.targets, axis=1) / _COARSE_TOLERANCE
                pulls.append(Pulls.to_points(at_guides, coarse.targets, guidance / count * robust(misses)))
            forces = shearing * graph.unsheared(unknowns, material.swelling)
            unknowns = solve(pulls, stiffness, forces, unknowns, precondition, 3 if turn < posing else _STEPS)
        positions, linear_maps = basis @ unknowns, graph.linear_maps(unknowns, blend)
    strays = np.linalg.norm(at_guides @ unknowns - coarse.targets, axis=1) > 3 * _COARSE_TOLERANCE
    return Warp(graph, unknowns, pairs, float(strays.mean()))


class _Stage(NamedTuple):
    """All of a level that does not depend on how far the fit has come."""

    graph: DeformationGraph
    nodes: Ints
    blend: csr_array
    basis: csr_array
    at_guides: csr_array
    pinned: Pulls
    shearing: Floats
    stiffness: csr_array
    precondition: Callable[[Floats], Floats]


def _stage(embedded: Floats, nodes: Ints, coarse: Guides, pins: Guides, material: Material) -> _Stage:
    graph, rest, count = DeformationGraph(embedded[nodes]), embedded[:, :3], len(embedded)
    basis = graph.basis(rest, blend := graph.blend(embedded))
    at_pins = graph.basis(pins.embedded[:, :3], graph.blend(pins.embedded))
    weight = _PINS_WEIGHT / max(len(pins.targets), _FEW_PINS)
    pinned = Pulls.to_points(at_pins, pins.targets, np.full(len(pins.targets), weight))
    mass, moments = basis.T @ basis / count, graph.moments(rest, blend) / count
    shearing = (moments.diagonal()[::4, None] * [1e-6, *[material.shearing] * 3]).reshape(-1, 1)
    stiffness = (material.bending * (moments - mass) + diags_array(shearing[:, 0])).tocsr()
    factors = factorize(stiffness + _ASSUMED_WEIGHT * mass + weight * at_pins.T @ at_pins)
    at_guides = graph.basis(coarse.embedded[:, :3], blend)
    return _Stage(graph, nodes, blend, basis, at_guides, pinned, shearing, stiffness, factors.solve)


def _turned(normals: Floats, linear_maps: Floats) -> Floats:
    """(P, 3) by the cofactors of the (P, 3, 3) maps."""
    cofactors = np.cross(np.roll(linear_maps, -1, axis=1), np.roll(linear_maps, 1, axis=1))
    return unit_vectors(np.einsum("pi,pij->pj", normals, cofactors))
