"""From a mesh as found to a `Surface` that the algorithms can rely on."""

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import Surface, area_vectors
from meshcorr.geometry.topology import half_edges, label_components, twin_half_edges, without_unused
from meshcorr.geometry.welding import distinct_faces, weld_seams

_EMPTY_FACE = 1e-9  # of the mean face area
_SHARES = (0.005, 4)  # of the whole, beyond which a stated scale is in the wrong units
_SHEET = 0.4  # the opening over the area; 0.5 for a hemisphere
_SHALLOW = 0.05  # the volume of a cap of about 30 degrees, for an area of 1


def clean(mesh: Mesh) -> Surface:
    """Weld seams, drop repeated and empty faces and unused vertices, turn faces outward, and normalise the size."""
    faces = weld_seams(mesh.vertices, mesh.faces)[mesh.faces]
    file_faces = distinct_faces(faces)
    faces = faces[file_faces]
    areas = np.linalg.norm(area_vectors(mesh.vertices, faces), axis=1)
    if not 0 < areas.sum() < np.inf:
        raise MeshcorrError(f"{mesh.name}: has no triangle with an area, so there is no surface to work on")
    kept = areas > _EMPTY_FACE * areas.mean()
    faces, areas, file_faces = faces[kept], areas[kept], file_faces[kept]

    to_file, own_faces = without_unused(faces)
    from_file = np.full(len(mesh.vertices), -1)
    from_file[to_file] = np.arange(len(to_file))
    center = np.average(mesh.vertices[to_file], axis=0, weights=np.bincount(own_faces.ravel(), areas.repeat(3)))
    scale = mesh.scale or float(np.sqrt(areas.sum()))
    if not _SHARES[0] < (share := areas.sum() / scale**2) < _SHARES[1]:
        raise MeshcorrError(
            f"{mesh.name}: a scale of {scale:g} would make it {share:.3g} times the whole shape. The scale is the "
            f"square root of the whole's area in the mesh's own units; its own is {np.sqrt(areas.sum()):.4g}"
        )
    positions = (mesh.vertices - center) / scale
    vertices, faces = positions[to_file], own_faces
    if (dropped := from_file < 0).any():
        from_file[dropped] = KDTree(vertices).query(positions[dropped])[1]
    return Surface(vertices, _turned_outward(vertices, faces), from_file, to_file, file_faces, center, scale)


def _turned_outward(vertices: Floats, faces: Ints) -> Ints:
    """Wind each piece consistently, the way that encloses a positive volume.

    Flat pieces and shallow open ones keep their usual winding, as a slight bend would decide their volume's sign.
    Lesser sheets, such as the scraps of a single view, may truly be hollow: they turn only with the largest piece.
    """
    count = len(faces)
    left, right = twin_half_edges(faces)
    tails = half_edges(faces)[:, 0]
    opposed = tails[left] == tails[right]
    # Node f is face f as it is and node count + f is face f reversed; linked nodes agree along their edge.
    links = np.stack([left // 3, right // 3 + count * opposed], axis=1)
    sheets = label_components(np.concatenate([links, (links + count) % (2 * count)]), 2 * count)
    signs = np.where(sheets[:count] <= sheets[count:], 1.0, -1.0)
    pieces = np.minimum(sheets[:count], sheets[count:])

    vectors = area_vectors(vertices, faces)
    areas = np.linalg.norm(vectors, axis=1)
    centroids = (vertices[faces[:, 0]] + vertices[faces[:, 1]] + vertices[faces[:, 2]]) / 3
    piece_areas = np.bincount(pieces, areas)[pieces]
    middles = np.stack([np.bincount(pieces, areas * axis)[pieces] / piece_areas for axis in centroids.T], axis=1)
    volumes = np.bincount(pieces, signs * np.einsum("fi,fi->f", centroids - middles, vectors))[pieces] / 3
    openings = np.linalg.norm([np.bincount(pieces, signs * axis) for axis in vectors.T], axis=0)[pieces]
    is_flat = np.abs(volumes) < (1e-3 + _SHALLOW * openings / piece_areas) * piece_areas**1.5
    usual = np.bincount(pieces, signs * areas)[pieces]
    outward, largest = np.where(is_flat, usual, volumes), piece_areas.argmax()
    follows = (openings > _SHEET * piece_areas) & (np.abs(usual) > 0.99 * piece_areas) & (pieces != pieces[largest])
    outward = np.where(follows, usual * (1 if usual[largest] * outward[largest] >= 0 else -1), outward)
    return np.where((signs * outward < 0)[:, None], faces[:, ::-1], faces)
