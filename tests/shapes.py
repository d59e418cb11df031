"""Synthetic meshes whose geometry is known, and helpers that several test files share."""

import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from scipy.spatial import ConvexHull, KDTree
from scipy.spatial.transform import Rotation

from meshcorr.core.mesh import Material, Mesh, Texture
from meshcorr.core.settings import ShapeSettings
from meshcorr.formats.export import write_mesh

AWKWARD = Path(__file__).parent / "data" / "awkward"
_EXPECTED = json.loads((AWKWARD / "expected.json").read_text())["files"]
SOUND_FILES = {name: answers for name, answers in _EXPECTED.items() if "refuse" not in answers}
BLOB_VERTICES = 240
UNTIDY = ["inward", "mixed winding", "seams", "empty faces"]
# The default SHOT radius is less than one edge of such coarse meshes.
COARSE = ShapeSettings(shot_radius=0.25, shot_bins=4, patch_size=12)


def sphere(count, seed=0):
    """The unit sphere, sampled evenly but without symmetry. Each seed gives another triangulation."""
    heights = 1 - (2 * np.arange(count) + 1) / count
    angles, radii = np.arange(count) * np.pi * (3 - np.sqrt(5)), np.sqrt(1 - heights**2)
    points = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])
    points += np.random.default_rng(seed).uniform(-0.6, 0.6, points.shape) / np.sqrt(count)
    points = Rotation.random(rng=seed).apply(points / np.linalg.norm(points, axis=1, keepdims=True))
    faces = ConvexHull(points).simplices.astype(np.int64)
    return Mesh(points, np.where(np.linalg.det(points[faces])[:, None] > 0, faces, faces[:, ::-1]), "sphere")


def _grid(columns, rows, wrap):
    """(V, 2) jittered positions in units of the spacing, and counter-clockwise faces."""
    numbers = np.arange(rows * columns).reshape(rows, columns)
    positions = np.column_stack(np.divmod(numbers.ravel(), columns)[::-1]).astype(float)
    inner = numbers[1:-1] if wrap else numbers[1:-1, 1:-1]
    positions[inner] += np.random.default_rng(0).uniform(-0.15, 0.15, (*inner.shape, 2))
    ring = np.column_stack([numbers, numbers[:, 0]]) if wrap else numbers
    quads = np.stack([ring[:-1, :-1], ring[:-1, 1:], ring[1:, 1:], ring[1:, :-1]], axis=2).reshape(-1, 4)
    return positions, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def plane(side):
    """The unit square at z = 0, with `side` vertices along each edge."""
    positions, faces = _grid(side, side, wrap=False)
    return Mesh(np.column_stack([positions / (side - 1), np.zeros(side**2)]), faces, "plane")


def cylinder(around, along):
    """An open tube of radius 1 along z."""
    positions, faces = _grid(around, along, wrap=True)
    angles, heights = positions.T * 2 * np.pi / around
    return Mesh(np.column_stack([np.cos(angles), np.sin(angles), heights]), faces, "cylinder")


def blob(pose=0, count=BLOB_VERTICES, sampling=0, sharpness=6):
    """One lumpy, asymmetric body, bent and stretched a little by `pose`, on the triangles of `sphere`."""
    ball, lumps = sphere(count, sampling), np.random.default_rng(1)
    centres = Rotation.random(9, rng=lumps).apply([0, 0, 1])
    radii = 1 + np.exp(sharpness * (ball.vertices @ centres.T - 1)) @ lumps.uniform(-0.2, 0.7, 9)
    random = np.random.default_rng([2, pose])
    points = ball.vertices * radii[:, None] * [1.3, 1, 0.8] * random.uniform(0.96, 1.04, 3)
    points = Rotation.from_rotvec(points[:, :1] * random.uniform(-0.1, 0.1, 3)).apply(points)
    return Mesh(points, ball.faces, f"blob{pose}")


def knobbly(pose=0, count=BLOB_VERTICES, sampling=0):
    """With lumps that stand out: without training, the poses of the smooth blob have no one right match."""
    return blob(pose, count, sampling, sharpness=25)


def true_map(source_count, source_sampling, target_count=BLOB_VERTICES, target_sampling=0):
    """The nearest corresponding vertex, from one sampling of the blob to another."""
    source, target = sphere(source_count, source_sampling), sphere(target_count, target_sampling)
    return (source.vertices @ target.vertices.T).argmax(axis=1)


def gaps(found, expected):
    """(P,) distances between (P, 3) points. An edge of the default blob is about 0.3 long."""
    return np.linalg.norm(found - expected, axis=-1)


def twin_blob(pose=0, half=60):
    """A lumpy body whose only symmetry is x to -x, if `pose` is 0, and each vertex's twin under that."""
    side = sphere(2 * half).vertices
    side = side[side[:, 0] > 0.2]
    angles = np.arange(20) * np.pi / 10
    middle = np.column_stack([np.zeros(20), np.cos(angles), np.sin(angles)])
    faces = ConvexHull(points := np.vstack([side, middle])).simplices.astype(np.int64)
    faces = faces[(faces < len(side)).any(axis=1)]
    faces = np.where(np.linalg.det(points[faces])[:, None] > 0, faces, faces[:, ::-1])
    twins = np.concatenate([len(points) + np.arange(len(side)), np.arange(len(side), len(points)), range(len(side))])
    points = np.vstack([points, side * [-1, 1, 1]])
    points = points * (1 + 0.3 * np.sin(3 * points[:, 1:2] + 1) * points[:, 2:]) * [1.3, 1, 0.8]
    points = Rotation.from_rotvec(points[:, :1] * [0.02, 0.03, 0.01] * pose).apply(points)
    return Mesh(points, np.vstack([faces, twins[faces[:, ::-1]]]), f"twin{pose}"), twins


def mirrored(mesh):
    return replace(mesh, vertices=mesh.vertices * [-1, 1, 1], faces=mesh.faces[:, ::-1])


def untidy(mesh, kind):
    """The same surface as a careless exporter might write it."""
    vertices, faces = mesh.vertices, mesh.faces
    if kind == "inward":
        return Mesh(vertices, faces[:, ::-1], mesh.name)
    faces = np.where(np.arange(len(faces))[:, None] % 3 == 0, faces[:, ::-1], faces)
    if kind == "seams":
        vertices, faces = vertices[faces].reshape(-1, 3), np.arange(faces.size).reshape(-1, 3)
    elif kind == "empty faces":
        vertices, faces = np.vstack([[9, 9, 9], vertices]), np.vstack([[1, 1, 2], faces[7, [1, 0, 2]], faces]) + 1
    return Mesh(vertices, faces, mesh.name)


def shuffled(mesh, seed=0):
    """The mesh renumbered, and the old number of each of its vertices."""
    order = np.random.default_rng(seed).permutation(len(mesh.vertices))
    return mesh.renumbered(order), order


def moved(mesh, seed=3):
    """The mesh turned, in other units and far from the origin."""
    return replace(mesh, vertices=1000 * Rotation.random(rng=seed).apply(mesh.vertices) + [5000, -300, 70])


def twisted(mesh, amount=1.0):
    """A blob wrung about its long axis, so that no rigid motion lays it on the others."""
    return replace(
        mesh, vertices=Rotation.from_rotvec(mesh.vertices[:, :1] * [0.4 * amount, 0, 0]).apply(mesh.vertices)
    )


def undeformed(points, expected):
    """The (P, 3) `points` after the similarity that brings them nearest to where they are `expected`.

    No method that only aligns can do better, so a test of accuracy must beat this, or `nearest_in_space`.
    """
    return trimesh.registration.procrustes(points, expected, reflection=False)[1]


def nearest_in_space(points, expected, target):
    """(P, 3) the vertices of `target` that are nearest to the `points` when those are aligned as well as can be."""
    return target.vertices[KDTree(target.vertices).query(undeformed(points, expected))[1]]


def joined(*meshes):
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]
    return Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces), meshes[0].name)


def loose_triangle():
    return Mesh(np.array([[2.5, 0, 0], [2.6, 0, 0], [2.5, 0.1, 0]]), np.array([[0, 1, 2]]))


def with_noise(labels, count, share=0.25):
    """`labels`, with a share of them replaced by random ones below `count`."""
    random = np.random.default_rng(0)
    return np.where(random.random(len(labels)) < share, random.integers(count, size=len(labels)), labels)


def save(mesh, path):
    write_mesh(mesh, path)
    return path


def save_all(meshes, folder):
    """A folder with each mesh as `<name>.ply`."""
    for mesh in meshes:
        save(mesh, folder / f"{mesh.name}.ply")
    return folder


def save_numbers(numbers, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, numbers, "%d")
    return path


def contents(folder):
    """Everything under a folder, to show that nothing was added or changed."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def textured(mesh):
    """The mesh with an image, and with UVs of its own at every corner, so that each edge is a seam."""
    image = io.BytesIO()
    Image.new("RGB", (2, 2), "red").save(image, "PNG")
    return replace(
        mesh,
        corner_uvs=np.random.default_rng(0).random((len(mesh.faces), 3, 2)),
        materials=(Material("skin", textures={"base_color": Texture("skin.png", image.getvalue())}),),
        face_materials=np.zeros(len(mesh.faces), np.int64),
    )


def part_of(mesh, is_kept):
    """The faces whose corners are all among the (V,) `is_kept`, and the whole's number for each of their vertices."""
    used, faces = np.unique(mesh.faces[is_kept[mesh.faces].all(axis=1)], return_inverse=True)
    return Mesh(mesh.vertices[used], faces.reshape(-1, 3), mesh.name), used
