"""A vertex's geodesic polar patch."""

from dataclasses import replace

import numpy as np
from matplotlib.colors import hsv_to_rgb

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.shape import Patches
from meshcorr.core.surface import Surface, side_lengths
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.geometry.topology import without_unused
from meshcorr.view.orientation import turned
from meshcorr.view.scene import PLAIN, FaceGroup, Panel, Posed, Scene

_RINGS, _RAYS = 4, 12
_SURROUND = 1.6  # radii of the patch that are shown around its centre
_IMAGE_SIDE = 1024
_STEEP = 40  # degrees up or down that a patch may face before the mesh is tipped to show it


def patch_scene(posed: Posed, frames: Floats, patches: Patches, vertex: int, title: str) -> Scene:
    """The mesh with a polar grid on the patch of a surface `vertex`, and a close-up with the patch's own vertices."""
    surface, radius = posed.surface, float(patches.radii[vertex])
    polar = _polar_coordinates(surface, frames, vertex, _SURROUND * radius) / radius
    corners, faces = polar[surface.faces], surface.to_file[surface.faces]
    is_near = np.abs(corners).min(axis=1) < 0.8 * _SURROUND  # false with any NaN

    colors = np.ones_like(posed.mesh.vertices)
    uvs = np.stack([corners.real, corners.imag], axis=2)[is_near] / (4 * _SURROUND) + 0.5
    grid = FaceGroup(faces[is_near], colors, uvs, _grid_image(), is_tiled=False)
    normal = posed.rotation @ surface.normals[vertex]
    tilt = np.degrees(np.arctan2(normal[1], np.hypot(normal[0], normal[2])))
    rotation = turned(posed.rotation, -np.degrees(np.arctan2(normal[0], normal[2])), tilt * (abs(tilt) > _STEEP))
    facing = posed._replace(rotation=rotation)
    whole = facing.panel(title, (grid, FaceGroup(faces[~is_near], colors * PLAIN)) if not is_near.all() else (grid,))

    axes = np.vstack([frames[vertex], surface.normals[vertex]])
    shown = np.unique(surface.faces[is_near])
    points = (surface.vertices - surface.vertices[vertex]) @ axes.T
    points -= (points[shown].min(axis=0) + points[shown].max(axis=0)) / 2
    points *= 0.8 * np.ptp(whole.vertices[:, :2], axis=0).max() / np.ptp(points[shown, :2], axis=0).max()
    members = patches.neighbors[vertex][patches.weights[vertex] > 0]
    close_up = Panel(
        f"radius {radius * surface.scale:.3g}, size {len(members)}",
        points[shown],
        surface.normals[shown] @ axes.T,
        (grid._replace(faces=np.searchsorted(shown, surface.faces[is_near]), colors=colors[: len(shown)]),),
    )
    return Scene((whole, replace(close_up, dots=points[members])))


def _polar_coordinates(surface: Surface, frames: Floats, vertex: int, radius: float) -> Floats:
    """(V,) complex on all faces that come within `radius`, and NaN far away. A patch holds only a sample of them."""
    # Discs are made for every vertex at once, so they are made on the part of the surface that matters.
    gaps = np.linalg.norm(surface.vertices - surface.vertices[vertex], axis=1)[surface.faces].min(axis=1)
    reach = 1.1 * (radius + side_lengths(surface.vertices, surface.faces[gaps <= radius]).max())
    kept, faces = without_unused(surface.faces[gaps <= reach])
    part = replace(surface, vertices=surface.vertices[kept], faces=faces)
    discs = Geodesics(part).within(reach, len(kept), frames[kept])
    neighbors, distances, angles = (field[np.searchsorted(kept, vertex)] for field in discs)
    found = np.isfinite(distances)
    polar = np.full(len(surface.vertices), np.nan, complex)
    polar[kept[neighbors[found]]] = distances[found] * np.exp(1j * angles[found])
    return polar


def _grid_image() -> Ints:
    """The tangent plane out to twice _SURROUND radii: hue is the angle, red at 0, and lines part rings and rays."""
    steps = np.linspace(-2 * _SURROUND, 2 * _SURROUND, _IMAGE_SIDE)
    points = steps - 1j * steps[:, None]
    rho, turns = np.abs(points), np.angle(points) / (2 * np.pi) % 1
    image = hsv_to_rgb(np.stack([turns, np.minimum(0.2 + 0.6 * rho, 1), np.ones_like(rho)], axis=2))
    to_ring = np.abs(rho * _RINGS - np.round(rho * _RINGS)) / _RINGS
    to_ray = np.abs(turns * _RAYS - np.round(turns * _RAYS)) / _RAYS * 2 * np.pi * rho
    image[np.minimum(to_ring, to_ray) < 0.01] *= 0.45
    image[rho > 1.01] = PLAIN
    return np.round(255 * image).astype(np.uint8)
