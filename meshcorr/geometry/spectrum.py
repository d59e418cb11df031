"""The low eigenfunctions of a surface."""

import numpy as np
import robust_laplacian
import scipy.linalg
from scipy.sparse import coo_array, csr_array, diags_array, eye_array
from scipy.sparse.linalg import SuperLU, splu
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.shape import Spectrum
from meshcorr.core.surface import Surface
from meshcorr.geometry.components import small_component_vertices, vertex_components
from meshcorr.geometry.curvature import tangent_bases
from meshcorr.geometry.lanczos import largest_eigenpairs

_SHIFT = 100.0  # among the wanted eigenvalues in size, so that inverting does not spread them over many magnitudes
# A sliver at a boundary can have an eigenvector to itself, and gradients whose products overflow.
_HIGHEST, _LEAST_AREA = 300.0, 1e-3
_MOST_LINKED_COMPONENTS = 64
_LINKS = 4
_LINK_WEIGHT = 0.1  # together they conduct about as well as an arm does


def laplace_spectrum(surface: Surface, count: int) -> Spectrum:
    """Of the intrinsic Delaunay Laplacian (Sharp and Crane 2020), which bad triangles and fins do not upset.

    Small components are left out, as each would crowd out a useful eigenfunction, and the others are linked. A
    surface with fewer than `count` vertices gets zero vectors for the rest.
    """
    is_main = ~small_component_vertices(surface.faces, surface.face_areas)
    stand_ins = np.cumsum(is_main) - 1
    vertices, faces = surface.vertices[is_main], stand_ins[surface.faces[is_main[surface.faces[:, 0]]]]
    if not is_main.all():
        stand_ins[~is_main] = KDTree(vertices).query(surface.vertices[~is_main])[1]

    stiffness, mass = robust_laplacian.mesh_laplacian(vertices, faces)
    stiffness, masses = csr_array(stiffness) + _links(vertices, faces), mass.diagonal()
    scaling = diags_array(masses**-0.5)
    symmetric = scaling @ stiffness @ scaling
    if len(vertices) < 4 * count:
        values, vectors = scipy.linalg.eigh(symmetric.toarray(), subset_by_index=(0, min(count, len(vertices)) - 1))
    else:
        factors = factorize(symmetric + _SHIFT * eye_array(len(vertices)))
        inverted, vectors = largest_eigenpairs(factors.solve, len(vertices), count)
        values = 1 / inverted - _SHIFT
    missing = (0, count - len(values))
    vectors = np.pad(scaling @ vectors, ((0, 0), missing))[stand_ins].clip(-_HIGHEST, _HIGHEST).astype(np.float32)
    return Spectrum(
        np.pad(np.maximum(values, 0), missing, "edge").astype(np.float32),
        vectors,
        _gradient_matrix(surface).astype(np.float32) @ vectors,
        (masses[stand_ins] * is_main).astype(np.float32),
    )


def _links(vertices: Floats, faces: Ints) -> csr_array:
    """(V, V) the Laplacian of weak springs that join the components into a tree where they are nearest.

    A forearm that a view cuts off could not otherwise tell which side of the body it is on.
    """
    count, components = len(vertices), vertex_components(faces)
    is_joined, pairs = components == np.bincount(components).argmax(), [np.empty((2, 0), np.int64)]
    for _ in range(components.max() if components.max() < _MOST_LINKED_COMPONENTS else 0):
        joined, rest = np.flatnonzero(is_joined), np.flatnonzero(~is_joined)
        gaps, nearest = KDTree(vertices[joined]).query(vertices[rest])
        order = np.argsort(gaps)
        order = order[components[rest[order]] == components[rest[order[0]]]]
        pairs.append(np.stack([rest, joined[nearest]])[:, order[:_LINKS]])
        is_joined[rest[order]] = True
    ends = np.hstack(pairs)
    springs = csr_array((np.full(ends.shape[1], _LINK_WEIGHT), tuple(ends)), shape=(count, count))
    springs = springs + springs.T
    return diags_array(springs.sum(axis=1)) - springs


def factorize(matrix: csr_array) -> SuperLU:
    """Of a symmetric positive definite matrix, with the ordering that suits one."""
    # A mesh's factors have few columns alike, and looking for wide panels costs more than they save.
    options = {"SymmetricMode": True}
    return splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, relax=1, panel_size=2, options=options)


def _gradient_matrix(surface: Surface) -> csr_array:
    """(2V, V) the area-weighted mean gradient around each vertex, along the first and then the second tangent axes."""
    count = len(surface.vertices)
    areas = np.maximum(surface.vertex_areas, _LEAST_AREA * surface.vertex_areas.mean())
    bases = tangent_bases(surface.normals) / (3 * areas[:, None, None])
    entries = bases[surface.faces] @ surface.hat_gradients.transpose(0, 2, 1)[:, None]  # (F, corner, axis, corner)
    rows = surface.faces[:, :, None, None] + count * np.arange(2)[:, None]
    rows, columns = np.broadcast_arrays(rows, surface.faces[:, None, None, :])
    return coo_array((entries.ravel(), (rows.ravel(), columns.ravel())), shape=(2 * count, count)).tocsr()
