"""Shapes in scenery. A shape's own vertices come first and keep their numbers, and z is up."""

import numpy as np
from scipy.spatial import Delaunay, KDTree

from meshcorr.core.mesh import Mesh
from meshcorr.geometry.topology import counted_edges
from tests.shapes import plane


def standing(mesh, up=2):
    """On z = 0, over the origin."""
    points = np.roll(mesh.vertices, 2 - up, axis=1)
    return Mesh(points - [*points[:, :2].mean(axis=0), points[:, 2].min()], mesh.faces, mesh.name)


def shifted(mesh, shift, scale=1.0):
    return Mesh(mesh.vertices * scale + shift, mesh.faces, mesh.name)


def floor(width, noise=0.0, side=50):
    sheet = shifted(plane(side), (-width / 2, -width / 2, 0), width)
    sheet.vertices[:, 2] = np.random.default_rng(0).normal(0, noise, side**2)
    return sheet


def wall(width, y, noise=0.0, side=50):
    x, z, offsets = floor(width, noise, side).vertices.T
    return Mesh(np.column_stack([x, y + offsets, z + width / 2]), plane(side).faces)


def lathed(profile, around=40, noise=0.0):
    """A solid of (radius, z) rings from the bottom up. With 4 `around` it is a stack of boxes."""
    angles = 2 * np.pi * (np.arange(around) + 0.5) / around
    points = np.array(
        [[radius * np.cos(angle), radius * np.sin(angle), z] for radius, z in profile for angle in angles]
    )
    ring = np.arange(len(points)).reshape(-1, around)
    after = np.roll(ring, -1, axis=1)
    quads = np.stack([ring[:-1], after[:-1], after[1:], ring[1:]], axis=2).reshape(-1, 4)
    points += np.random.default_rng(0).normal(0, noise, points.shape) * points[:, :2].any(axis=1, keepdims=True)
    return Mesh(points, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def block(radius, height, around=40):
    return lathed([(0, -height), (radius, -height), (radius, 0), (0, 0)], around)


def fused(mesh, sheet, level):
    """The shape cut at z = `level` and welded into the sheet there, and the old numbers of its vertices."""
    is_kept = (mesh.vertices[mesh.faces, 2] > level).all(axis=1)
    kept, faces = np.unique(mesh.faces[is_kept], return_inverse=True)
    points, (edges, counts) = mesh.vertices[kept], counted_edges(faces)
    rim = np.unique(edges[counts == 1])
    points[rim, 2] = level
    soles = KDTree(mesh.vertices[np.unique(mesh.faces[~is_kept]), :2])
    reach = np.linalg.norm(np.subtract(*points[edges.T]), axis=1).mean()
    ground = sheet.vertices[soles.query(sheet.vertices[:, :2])[0] > 1.5 * reach] + (0, 0, level)
    numbers = np.concatenate([rim, len(points) + np.arange(len(ground))])
    points = np.concatenate([points, ground])
    around = numbers[Delaunay(points[numbers, :2]).simplices]
    return Mesh(points, np.concatenate([faces, around[(around >= len(kept)).any(axis=1)]]), mesh.name), kept
