"""From a mesh as found to a `Surface` that the algorithms can rely on."""

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import Surface, area_vectors
from meshcorr.geometry.topology import without_unused
from meshcorr.geometry.welding import distinct_faces, weld_seams
from meshcorr.geometry.winding import turned_outward

_EMPTY_FACE = 1e-9  # of the mean face area
_SHARES = (0.005, 4)  # of the whole, beyond which a stated scale is in the wrong units


def clean(mesh: Mesh) -> Surface:
    """Weld seams, drop repeated and empty faces and unused vertices, turn faces outward, and normalise the size."""
    faces = weld_seams(mesh.vertices, mesh.faces)[mesh.faces]
    file_faces = distinct_faces(faces)
    faces = faces.take(file_faces, axis=0)
    areas = np.linalg.norm(area_vectors(mesh.vertices, faces), axis=1)
    if not 0 < areas.sum() < np.inf:
        raise MeshcorrError(f"{mesh.name}: has no triangle with an area, so there is no surface to work on")
    kept = areas > _EMPTY_FACE * areas.mean()
    faces, areas, file_faces = faces.compress(kept, axis=0), areas[kept], file_faces[kept]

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
    return Surface(vertices, turned_outward(vertices, faces), from_file, to_file, file_faces, center, scale)
