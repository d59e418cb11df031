"""What morphometricians use in place of `transfer` and `register`.

Each peer takes a template that `aligned` has laid on the specimen, and (P, 3) landmarks on that template. It returns
the landmarks on the specimen, and the deformed template if it makes one. None of them uses meshcorr.
"""

import numpy as np
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

# ALPACA's defaults (Porto, Rolfe and Maga 2021), as in SlicerMorph's ALPACA.py.
VOXELS_ALONG_DIAGONAL = 55
CPD_BOX = 25
CPD = {"alpha": 2, "beta": 2, "max_iterations": 100, "tolerance": 0.001, "low_rank": True}
PROJECTION_REACH = 0.01  # of the diagonal

# MeshMonk's lengths are millimetres, and are meant for a face of several thousand vertices.
MESHMONK_SPACING = 2.0
MESHMONK_FACES = 20_000


def load(path):
    """Without the faces at vertices that are not numbers, which no peer could read."""
    mesh = trimesh.load_mesh(path, process=False)
    mesh.update_faces(np.isfinite(mesh.vertices).all(axis=1)[mesh.faces].all(axis=1))
    mesh.remove_unreferenced_vertices()
    return mesh


def aligned(template, specimen, own, true, is_mirrored=False):
    """The 4 x 4 similarity, with a reflection if `is_mirrored`, that ICP finds from template to specimen.

    ALPACA starts ICP from RANSAC, which can fail. So that no peer loses by that, the start here is the similarity from
    the template's points `own` to the `true` ones, which meshcorr is never told.
    """
    side = np.diag([-1.0 if is_mirrored else 1, 1, 1, 1])
    matrix = trimesh.registration.procrustes(own @ side[:3, :3], true, reflection=False)[0] @ side
    spacing = diagonal(specimen.vertices) / VOXELS_ALONG_DIAGONAL
    moving = voxel_means(trimesh.transform_points(template.vertices, matrix), spacing)
    tree = KDTree(specimen.vertices)
    for _ in range(50):  # point to plane, with scale
        gaps, nearest = tree.query(moving, distance_upper_bound=1.5 * spacing)
        points, nearest = moving[np.isfinite(gaps)], nearest[np.isfinite(gaps)]
        normals, center = specimen.vertex_normals[nearest], points.mean(axis=0)
        arms = points - center
        system = np.column_stack([np.cross(arms, normals), normals, (arms * normals).sum(axis=1)])
        change = np.linalg.lstsq(system, ((specimen.vertices[nearest] - points) * normals).sum(axis=1))[0]
        step = np.eye(4)
        step[:3, :3] = np.exp(change[6]) * Rotation.from_rotvec(change[:3]).as_matrix()
        step[:3, 3] = center + change[3:6] - step[:3, :3] @ center
        moving, matrix = trimesh.transform_points(moving, step), step @ matrix
    return matrix


def icp(template, landmarks, specimen):
    """No deformation at all, which any other tool should beat."""
    return projected(landmarks, normals_at(landmarks, template), specimen), None


def cpd(template, landmarks, specimen):
    """Coherent point drift between voxel means, with the landmarks among the moving points."""
    from cpdalp import DeformableRegistration

    spacing = diagonal(specimen.vertices) / VOXELS_ALONG_DIAGONAL
    fixed, moving = voxel_means(specimen.vertices, spacing), voxel_means(template.vertices, spacing)
    stretch = CPD_BOX / np.ptp(fixed, axis=0)
    moved, _ = DeformableRegistration(X=fixed * stretch, Y=np.vstack([landmarks, moving]) * stretch, **CPD).register()
    return projected(moved[: len(landmarks)] / stretch, normals_at(landmarks, template), specimen), None


def meshmonk(template, landmarks, specimen):
    """Its pyramid at the default settings. Larger meshes than its own would take it many minutes, and are thinned."""
    import meshmonk

    moving, fixed = (thinned(mesh) for mesh in (template, specimen))
    unit, center = np.sqrt(moving.area / len(moving.vertices)) / MESHMONK_SPACING, fixed.centroid
    floating, target = (
        trimesh.Trimesh((mesh.vertices - center) / unit, mesh.faces, process=False) for mesh in (moving, fixed)
    )
    moved = meshmonk.pyramid_register(floating, target).aligned_vertices * unit + center

    def carried(points):
        faces, weights = places_on(moving, points)
        return points + np.einsum("pc,pci->pi", weights, (moved - moving.vertices)[moving.faces[faces]])

    return carried(landmarks), moved if moving is template else carried(template.vertices)


def amberg(template, landmarks, specimen):
    """trimesh's `nricp_amberg` at its default settings, which needs the package rtree."""
    moved = trimesh.registration.nricp_amberg(template, specimen)
    faces, weights = places_on(template, landmarks)
    return np.einsum("pc,pci->pi", weights, moved[template.faces[faces]]), moved


PEERS = {"icp": icp, "cpd": cpd, "meshmonk": meshmonk, "amberg": amberg}


def diagonal(points):
    return np.linalg.norm(np.ptp(points, axis=0))


def voxel_means(points, spacing):
    _, voxels = np.unique((points - points.min(axis=0)) // spacing, axis=0, return_inverse=True)
    return np.column_stack([np.bincount(voxels, column) for column in points.T]) / np.bincount(voxels)[:, None]


def normals_at(points, mesh):
    return mesh.vertex_normals[KDTree(mesh.vertices).query(points)[1]]


def projected(points, normals, specimen):
    """ALPACA's last step: the outermost hit within reach along the normal, or else the nearest vertex."""
    result = np.array(specimen.vertices[KDTree(specimen.vertices).query(points)[1]])
    reach = PROJECTION_REACH * diagonal(specimen.vertices)
    hits, rays, _ = specimen.ray.intersects_location(points - reach * normals, normals)
    heights = ((hits - points[rays]) * normals[rays]).sum(axis=1)
    for hit in np.argsort(heights):
        if heights[hit] <= reach:
            result[rays[hit]] = hits[hit]
    return result


def places_on(mesh, points):
    """The (P,) closest faces, and (P, 3) barycentric weights."""
    import pyvista

    faces, closest = pyvista.wrap(mesh).find_closest_cell(np.asarray(points), return_closest_point=True)
    return faces, np.nan_to_num(trimesh.triangles.points_to_barycentric(mesh.triangles[faces], closest), nan=1 / 3)


def thinned(mesh):
    import pymeshlab

    if len(mesh.faces) <= MESHMONK_FACES:
        return mesh
    meshes = pymeshlab.MeshSet()
    meshes.add_mesh(pymeshlab.Mesh(mesh.vertices, mesh.faces))
    meshes.meshing_decimation_quadric_edge_collapse(
        targetfacenum=MESHMONK_FACES, preservenormal=True, preservetopology=True, preserveboundary=True
    )
    meshes.meshing_repair_non_manifold_edges()
    meshes.meshing_repair_non_manifold_vertices()
    return trimesh.Trimesh(meshes.current_mesh().vertex_matrix(), meshes.current_mesh().face_matrix(), process=False)
