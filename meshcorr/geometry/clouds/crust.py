"""The surface through oriented points, as the border between the inner and outer cells of their Delaunay tetrahedra.

Such a border has no pinholes, whatever the density. Where the points leave it open, it is trimmed. P counts points,
and T tetrahedra.
"""

import itertools

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow
from scipy.spatial import Delaunay

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.surface import area_vectors, side_lengths
from meshcorr.geometry.clouds.neighborhoods import Neighborhoods
from meshcorr.geometry.components import face_components
from meshcorr.geometry.topology import label_components, undirected_edges
from meshcorr.geometry.twins import twin_half_edges

_FACES = np.array([[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]])  # opposite each corner, facing out
_JOGGLE = 1e-3  # spacings; points on a lattice or a plane have no one triangulation
_FACE_COST = 0.1  # for each squared spacing of a face's longest side, where a point has votes of 2 pi
_LONGEST_SIDE = 2.8  # spacings
_CAPACITY_STEPS = 200  # to a vote; the flow is in whole numbers
_SMALL_GAP = 60  # squared spacings
_GAP_SHARE = 0.1  # of the component around it; more is the back of an island
_FEWEST_FACES = 12  # of a component


def crust(around: Neighborhoods, normals: Floats) -> Ints:
    """(F, 3) faces that are wound as the (P, 3) unit `normals` say."""
    count = len(normals)
    spacings = around.spacings[around.neighbors].mean(axis=1)
    points = around.points + _JOGGLE * spacings[:, None] * np.random.default_rng(0).normal(size=(count, 3))
    # Far corners put a cell on both sides of every face.
    box = 4 * np.abs(points).max() * np.array(list(itertools.product((-1, 1), repeat=3)))
    points, normals = np.concatenate([points, box]), np.concatenate([normals, np.zeros_like(box)])
    spacings = np.append(spacings, np.full(len(box), spacings.min()))

    delaunay = Delaunay(points)
    cells, beside = delaunay.simplices.astype(np.int64), delaunay.neighbors
    is_mirrored = np.linalg.det(points[cells[:, 1:]] - points[cells[:, :1]]) < 0
    cells[is_mirrored], beside[is_mirrored] = cells[is_mirrored][:, [1, 0, 2, 3]], beside[is_mirrored][:, [1, 0, 2, 3]]
    first, corners = np.nonzero(beside > np.arange(len(cells))[:, None])
    second, faces = beside[first, corners], cells[first[:, None], _FACES[corners]]
    lengths = side_lengths(points, faces).max(axis=1) / spacings[faces].mean(axis=1)

    costs = _FACE_COST * np.square(np.minimum(lengths, _LONGEST_SIDE))
    is_inside = _cheapest_cut(_inward_votes(points, normals, cells), first, second, costs)
    is_border = (is_inside[first] != is_inside[second]) & (faces < count).all(axis=1)
    faces = np.where(is_inside[first, None], faces, faces[:, ::-1])[is_border]
    return _trimmed(points, normals, spacings, faces, lengths[is_border])


def _inward_votes(points: Floats, normals: Floats, cells: Ints) -> Floats:
    """(T,) how much of the view from its corners each cell fills behind their tangent planes, less that in front."""
    votes = np.zeros(len(cells))
    for corner, opposite in enumerate(_FACES):
        rays = points[cells[:, opposite]] - points[cells[:, corner, None]]
        following = np.roll(rays, -1, axis=1)
        walls = np.cross(rays, following)
        sines = np.linalg.norm(walls, axis=2)
        angles = np.arctan2(sines, np.einsum("tci,tci->tc", rays, following))
        # Lambert's formula for the integral of the cosine over a spherical triangle.
        votes -= (angles / sines * np.einsum("tci,ti->tc", walls, normals[cells[:, corner]])).sum(axis=1) / 2
    return votes


def _cheapest_cut(votes: Floats, first: Ints, second: Ints, costs: Floats) -> Bools:
    """(T,) the inner cells, such that the overruled votes and the `costs` of the parted pairs have the least sum."""
    count = len(votes)
    source, sink, cells = count, count + 1, np.arange(count)
    tails = np.concatenate([first, second, np.where(votes > 0, source, cells)])
    heads = np.concatenate([second, first, np.where(votes > 0, cells, sink)])
    capacities = np.rint(_CAPACITY_STEPS * np.concatenate([costs, costs, np.abs(votes)])).astype(np.int32)
    graph = coo_array((capacities, (tails.astype(np.int32), heads.astype(np.int32))), (count + 2,) * 2).tocsr()
    has_room = graph - maximum_flow(graph, source, sink).flow > 0
    is_inside = np.zeros(count + 2, bool)
    is_inside[breadth_first_order(has_room, source, return_predecessors=False)] = True
    return is_inside[:count]


def _trimmed(points: Floats, normals: Floats, spacings: Floats, faces: Ints, lengths: Floats) -> Ints:
    """Without the faces that span an opening or close off the back of a sheet, unless they only fill a small gap."""
    vectors = area_vectors(points, faces)
    is_sound = (lengths < _LONGEST_SIDE) & (np.einsum("fi,fci->f", vectors, normals[faces]) > 0)
    if not is_sound.any():
        return faces[is_sound]
    areas = np.linalg.norm(vectors, axis=1) / np.square(spacings[faces].mean(axis=1))
    pairs = twin_half_edges(faces).T // 3
    regions = label_components(pairs[is_sound[pairs[:, 0]] == is_sound[pairs[:, 1]]], len(faces))
    region_areas = np.bincount(regions, areas)
    largest_beside = np.zeros(len(region_areas))
    np.maximum.at(largest_beside, regions[pairs], region_areas[regions[pairs[:, ::-1]]])
    is_gap = region_areas < np.minimum(_SMALL_GAP, _GAP_SHARE * largest_beside)
    _, edge_of_half, face_counts = undirected_edges(faces)
    is_gap[regions[np.flatnonzero(face_counts[edge_of_half] == 1) // 3]] = False  # a bay in the outline
    faces = faces[is_sound | is_gap[regions]]
    components = face_components(faces)
    return faces[np.bincount(components)[components] >= _FEWEST_FACES]
