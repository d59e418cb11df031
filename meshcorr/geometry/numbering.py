"""Whether vertex i of one mesh is vertex i of another.

Equal face lists are evidence of that only where the list could hardly have come about twice. Two kinds come about all
the time. An unwelded export numbers its corners in a row, whatever the mesh, so there the seams must agree as well. And
height fields and range scans get their faces from a grid, so there a vertex stands for a ray, and not for a place on
the shape.
"""

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.maps import MeshIdentity, shares_triangles
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import area_vectors, side_lengths
from meshcorr.geometry.coherence import coherence
from meshcorr.geometry.topology import boundary_vertices, half_edges
from meshcorr.geometry.welding import weld_seams

_SAMPLES = 2000
_COPY = 1e-3  # of the spread along each axis: what rounding leaves between a mesh and its moved or stretched copy
_EXACT = 0.02  # of the difference between the shapes
_TORN = 0.25  # median edges
_MOST_TORN = 0.02  # of the vertices: lips that meet in one pose, or parts that touch
_BENT = 0.5
_LEAST_COHERENCE = 0.9


def same_numbering(mesh: Mesh, other: Mesh) -> bool:
    """True for one triangulation in two poses, on two people or registered to two scans, whether welded or not."""
    if mesh.fingerprint == other.fingerprint:
        return True
    if mesh.is_cloud or other.is_cloud or not shares_triangles(mesh, other):
        return False
    used = np.flatnonzero(np.bincount(mesh.faces.ravel()))
    sample = np.random.default_rng(0).choice(used, min(len(used), _SAMPLES), replace=False)
    frames = [_whitened(one.vertices[sample]) for one in (mesh, other)]
    difference = max(_misfit(*frames), _misfit(*frames[::-1]))
    if difference < _COPY:
        return True
    welds = [weld_seams(one.vertices, one.faces) for one in (mesh, other)]
    if max(_torn(welds[0], other), _torn(welds[1], mesh)) > _MOST_TORN * len(used):
        return False
    faces = welds[0][mesh.faces]
    if len(np.unique(faces)) > 1.5 * len(faces):  # even welded, the faces do not hang together
        return coherence(*(_of_unit_area(one)[used] for one in (mesh, other))) >= _LEAST_COHERENCE
    is_sampled = _lie_on_common_rays(frames, difference) and any(_is_grid(one, faces) for one in (mesh, other))
    return not is_sampled or _is_bent(mesh, other, sample)


def numbering_fault(mesh: Mesh, other: Mesh) -> str:
    """Why `same_numbering` fails, to stand between the names of the two meshes."""
    if shares_triangles(mesh, other):
        return "has only by accident, being unwelded or a grid, the faces of"
    return "has other triangles than"


def is_numbered_as(mesh: Mesh, known: MeshIdentity) -> bool:
    """`same_numbering` for a mesh of which only the identity was stored. That shows nothing about a grid."""
    if known.geometry == mesh.fingerprint:
        return True
    if known.numbering != MeshIdentity.of(mesh).numbering:
        return False
    return not _is_grid(mesh, weld_seams(mesh.vertices, mesh.faces)[mesh.faces])


def _whitened(points: Floats) -> Floats:
    """(P, 4) orthonormal columns that span the constant and the coordinates; fewer for a flat mesh."""
    axes, spreads, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return np.column_stack([np.full(len(points), len(points) ** -0.5), axes[:, spreads > 1e-5 * spreads[0]]])


def _misfit(frame: Floats, other: Floats) -> float:
    """What the best affine map from `frame` leaves of the worst direction of `other`, from 0 to 1."""
    return float(np.linalg.norm(other - frame @ (frame.T @ other), 2))


def _torn(welded: Ints, other: Mesh) -> int:
    """How many vertices that are `welded` to another are apart from it in `other`."""
    copies = np.flatnonzero(welded != np.arange(len(welded)))
    gaps = np.linalg.norm(other.vertices[copies] - other.vertices[welded[copies]], axis=1)
    return int((gaps > _TORN * np.median(side_lengths(other.vertices, other.faces[:_SAMPLES]))).sum())


def _of_unit_area(mesh: Mesh) -> Floats:
    return mesh.vertices / (np.sqrt(np.linalg.norm(area_vectors(mesh.vertices, mesh.faces), axis=1).sum()) or 1)


def _lie_on_common_rays(frames: list[Floats], difference: float) -> bool:
    """Whether vertex i of both lies on one ray, once the meshes are laid over each other.

    Points a and b are on a ray through the origin if their cross product is 0: three equations that are linear in the
    products of their coordinates, in any frames. Parallel rays give three too, and rays from an axis two.
    """
    frame, other = frames
    products = (frame[:, :, None] * other[:, None, :]).reshape(len(frame), -1) * np.sqrt(len(frame))
    return bool((np.linalg.svd(products, compute_uv=False) < _EXACT * difference).sum() >= 2)


def _is_bent(mesh: Mesh, other: Mesh, sample: Ints) -> bool:
    """Bending a sheet changes long distances and keeps edges. Other heights on a grid change its edges the most."""
    changes = []
    for pairs in (half_edges(mesh.faces[:: 1 + len(mesh.faces) // _SAMPLES]), np.c_[sample, np.roll(sample, 1)]):
        lengths = np.array([np.linalg.norm(np.subtract(*one.vertices[pairs.T]), axis=1) for one in (mesh, other)])
        ratios = np.divide(*lengths[:, (lengths > 0).all(axis=0)])
        changes.append(np.log(ratios).std() if len(ratios) else 0)
    return bool(changes[0] < _BENT * changes[1])


def _is_grid(mesh: Mesh, faces: Ints) -> bool:
    """An open sheet or tube of regular `faces`, which are welded, or any faces over a lattice along two of the axes."""
    degrees, is_outer = np.bincount(faces.ravel()), boundary_vertices(faces)
    inner = degrees[(degrees > 0) & ~is_outer]
    if is_outer.any() and len(inner) > 3 and (~np.isin(inner, (4, 6, 8))).sum() <= 1:
        return True
    fewest, second, _ = sorted(len(np.unique(column)) for column in mesh.vertices.T)
    count = np.count_nonzero(degrees)
    return bool(fewest * second <= 4 * count and count >= 25)
