"""From a mesh as found to a `Surface` that the algorithms can rely on."""

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.batching import in_batches
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import Surface, area_vectors
from meshcorr.geometry.topology import agreeing_signs, label_components, without_unused
from meshcorr.geometry.twins import twin_half_edges
from meshcorr.geometry.welding import distinct_faces, weld_seams

_EMPTY_FACE = 1e-9  # of the mean face area
_SHARES = (0.005, 4)  # of the whole, beyond which a stated scale is in the wrong units
_SHEET = 0.4  # the opening over the area; 0.5 for a hemisphere
_SHALLOW = 0.05  # the volume of a cap of about 30 degrees, for an area of 1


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
    return Surface(vertices, _turned_outward(vertices, faces), from_file, to_file, file_faces, center, scale)


def _turned_outward(vertices: Floats, faces: Ints) -> Ints:
    """Wind each component consistently, the way that encloses a positive volume.

    Flat components and shallow open ones keep their usual winding, as a slight bend would decide their volume's sign.
    Lesser sheets, such as the scraps of a single view, may truly be hollow: they turn only with the largest component.
    """
    signs, components = _consistent_signs(faces)
    vectors = area_vectors(vertices, faces)
    areas = np.linalg.norm(vectors, axis=1)
    centroids = in_batches(lambda some: vertices.take(some.T, axis=0).mean(axis=0), faces)

    def component_sums(values: Floats) -> Floats:
        """(F, 3) to (components, 3)."""
        return np.stack([np.bincount(components, axis) for axis in values.T], axis=1)

    component_areas, usual = np.bincount(components, areas), np.bincount(components, signs * areas)
    vectors *= signs[:, None]
    middles, gaps = component_sums(areas[:, None] * centroids) / component_areas[:, None], component_sums(vectors)
    about_origin = np.bincount(components, np.einsum("fi,fi->f", centroids, vectors))
    volumes, openings = (about_origin - np.einsum("pi,pi->p", middles, gaps)) / 3, np.linalg.norm(gaps, axis=1)
    is_flat = np.abs(volumes) < (1e-3 + _SHALLOW * openings / component_areas) * component_areas**1.5
    outward, largest = np.where(is_flat, usual, volumes), component_areas.argmax()
    follows = (openings > _SHEET * component_areas) & (np.abs(usual) > 0.99 * component_areas)
    follows[largest] = False
    outward = np.where(follows, usual * (1 if usual[largest] * outward[largest] >= 0 else -1), outward)
    is_turned, turned = signs * outward[components] < 0, faces.copy()
    turned[is_turned] = faces[is_turned, ::-1]
    return turned


def _consistent_signs(faces: Ints) -> tuple[Floats, Ints]:
    """(F,) -1 for the faces to reverse so that each agrees with the first of its component, and (F,) components."""
    twins = twin_half_edges(faces)
    is_opposed, pairs = np.equal(*faces.ravel()[twins]), twins // 3
    # Faces that agree already move as one patch, and most meshes are a single patch.
    patches = label_components(pairs.compress(~is_opposed, axis=1).T, len(faces))
    links = patches[pairs[:, is_opposed].T]
    signs, components = agreeing_signs(links, np.ones(len(links), bool), patches.max() + 1)
    return signs[patches], components[patches]
