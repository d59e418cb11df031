"""Turning faces outward, however the file winds each of its components."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.batching import in_batches
from meshcorr.core.surface import area_vectors
from meshcorr.geometry.topology import agreeing_signs, label_components
from meshcorr.geometry.twins import twin_half_edges
from meshcorr.geometry.welding import number_rows

_SHEET = 0.4  # the opening over the area; 0.5 for a hemisphere
_SHALLOW = 0.05  # the volume of a cap of about 30 degrees, for an area of 1
_WIDEST_CRACK = 0.01  # square roots of the area
_LEAST_CONTINUED = (0.2, 0.6)  # of the boundary of a sheet, and of a component whose own volume is a good guide
_NEIGHBORS, _BODY_SAMPLES = 6, 300


def turned_outward(vertices: Floats, faces: Ints) -> Ints:
    """Wind each shell consistently, the way that encloses a positive volume.

    A shell is a component with all that continue it across cracks. Flat shells and shallow open ones keep their usual
    winding, as a slight bend would decide their volume's sign. Lesser sheets may truly be hollow, as the scraps of a
    single view are: they turn with the largest shell, or if their hollow side is in front and faces a closed body,
    as on a cape that is wound inward.
    """
    twins = twin_half_edges(faces)
    signs, shells = _consistent_signs(faces, twins)
    vectors = area_vectors(vertices, faces)
    areas = np.linalg.norm(vectors, axis=1)
    if shells.any() and twins.size < faces.size:
        turns, joined = _across_cracks(vertices, faces, twins, signs, shells, vectors)
        signs, shells = signs * turns[shells], joined[shells]
    centroids = in_batches(lambda some: vertices.take(some.T, axis=0).mean(axis=0), faces)
    shell_areas, usual = np.bincount(shells, areas), np.bincount(shells, signs * areas)
    vectors *= signs[:, None]
    middles, gaps = _sums(shells, areas[:, None] * centroids) / shell_areas[:, None], _sums(shells, vectors)
    about_origin = np.bincount(shells, _dots(centroids, vectors))
    volumes, openings = (about_origin - _dots(middles, gaps)) / 3, np.linalg.norm(gaps, axis=1)
    is_flat = np.abs(volumes) < (1e-3 + _SHALLOW * openings / shell_areas) * shell_areas**1.5
    outward, largest = np.where(is_flat, usual, volumes), shell_areas.argmax()
    is_sheet = openings > _SHEET * shell_areas
    follows = is_sheet & (np.abs(usual) > 0.99 * shell_areas)
    follows[largest] = False
    outward = np.where(follows, usual * (1 if usual[largest] * outward[largest] >= 0 else -1), outward)
    solid_area = shell_areas[~is_sheet].sum()
    if follows.any() and solid_area > areas.sum() / 2 and openings[~is_sheet].sum() < _SHEET / 2 * solid_area:
        doubted = np.flatnonzero(follows & (np.sign(outward) * volumes < -_SHALLOW / 2 * shell_areas**1.5))
        fronts = np.sign(outward[doubted, None]) * gaps[doubted]
        outward[doubted[_face_the_body(middles[doubted], fronts, centroids, areas * ~is_sheet[shells])]] *= -1
    is_turned, turned = signs * outward[shells] < 0, faces.copy()
    turned[is_turned] = faces[is_turned, ::-1]
    return turned


def _consistent_signs(faces: Ints, twins: Ints) -> tuple[Floats, Ints]:
    """(F,) -1 for the faces to reverse so that each agrees with the first of its component, and (F,) components."""
    is_opposed, pairs = np.equal(*faces.ravel()[twins]), twins // 3
    # Faces that agree already move as one patch, and most meshes are a single patch.
    patches = label_components(pairs.compress(~is_opposed, axis=1).T, len(faces))
    links = patches[pairs[:, is_opposed].T]
    signs, components = agreeing_signs(links, np.ones(len(links), bool), patches.max() + 1)
    return signs[patches], components[patches]


def _across_cracks(
    vertices: Floats, faces: Ints, twins: Ints, signs: Floats, components: Ints, vectors: Floats
) -> tuple[Floats, Ints]:
    """(components,) -1 for those to turn over so that each agrees with the ones that it continues, and their shells.

    Boundary edges continue each other if they are near and their faces lie on opposite sides. Layers with a common
    hem lie on the same side.
    """
    count, areas = int(components.max()) + 1, np.bincount(components, np.linalg.norm(vectors, axis=1))
    widest = _WIDEST_CRACK * areas.sum() ** 0.5
    rows, corners = np.divmod(_boundary_half_edges(faces, twins), 3)
    if not len(rows):
        return np.ones(count), np.arange(count)
    tails, heads, apexes = (vertices[faces[rows, (corners + step) % 3]] for step in range(3))
    owners, lengths, middles = components[rows], np.linalg.norm(heads - tails, axis=1), (tails + heads) / 2
    normals = _unit(np.cross(heads - tails, apexes - tails))
    onward = _unit(np.cross(heads - tails, normals))
    normals *= signs[rows, None]

    gaps, near = KDTree(middles).query(middles, _NEIGHBORS, distance_upper_bound=2 * widest)
    edges, others, gaps = np.nonzero(np.isfinite(gaps))[0], near[np.isfinite(gaps)], gaps[np.isfinite(gaps)]
    agreement, steps = _dots(normals[edges], normals[others]), middles[others] - middles[edges]
    continues = (owners[edges] != owners[others]) & (_dots(onward[edges], onward[others]) < -0.5)
    continues &= (np.abs(agreement) > 0.7) & (np.abs(_dots(steps, normals[edges])) < widest / 2)
    edges, nearest = np.unique(edges[continues], return_index=True)
    pairs = np.sort([owners[edges], owners[others[continues][nearest]]], axis=0)
    votes = coo_array((lengths[edges] * agreement[continues][nearest], tuple(pairs)), shape=(count, count))
    votes.sum_duplicates()

    # The longest cracks decide, so that a chance meeting cannot contradict them.
    is_sheet = np.linalg.norm(_sums(components, signs[:, None] * vectors), axis=1) > _SHEET * areas
    least = np.where(is_sheet, *_LEAST_CONTINUED) * np.bincount(owners, lengths, count)
    is_patch = np.bincount(owners[edges], lengths[edges], count) > least
    strengths = np.abs(votes.data) * (is_patch[votes.row] | is_patch[votes.col])
    cracks = coo_array((-strengths, (votes.row, votes.col)), shape=(count, count)).tocsr()
    cracks.eliminate_zeros()
    links = minimum_spanning_tree(cracks).astype(bool).multiply(votes + votes.T).tocoo()
    return agreeing_signs(np.stack([links.row, links.col], axis=1), links.data < 0, count)


def _boundary_half_edges(faces: Ints, twins: Ints) -> Ints:
    """Those that are alone at their edge. Solids that touch along an edge do not continue each other."""
    lone = np.flatnonzero(np.bincount(twins.ravel(), minlength=faces.size) == 0)
    ends = np.sort([faces.ravel()[lone], faces[lone // 3, (lone + 1) % 3]], axis=0)
    places = number_rows(ends)[1]
    return lone[np.bincount(places)[places] == 1]


def _face_the_body(middles: Floats, fronts: Floats, centroids: Floats, areas: Floats) -> Bools:
    """(sheets,) which face the nearby bulk of a body, whose faces have those (F, 3) `centroids` and (F,) `areas`."""
    body = centroids[np.searchsorted(np.cumsum(areas), (np.arange(_BODY_SAMPLES) + 0.5) / _BODY_SAMPLES * areas.sum())]
    away = np.zeros_like(middles)
    for sample in body:
        steps = middles - sample
        away += steps / (_dots(steps, steps)[:, None] + areas.sum() / _BODY_SAMPLES) ** 1.5
    return _dots(_unit(away), _unit(fronts)) < -0.5


def _sums(groups: Ints, values: Floats) -> Floats:
    """(F, 3) to (groups, 3)."""
    return np.stack([np.bincount(groups, axis) for axis in values.T], axis=1)


def _dots(first: Floats, second: Floats) -> Floats:
    return np.einsum("pi,pi->p", first, second)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-300)
