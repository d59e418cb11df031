"""Random parts of a surface, as captures give them: single views, cuts, worn-through holes, and debris beside them.

Lengths are in units of the square root of the whole's area.
"""

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.points import UNMATCHED
from meshcorr.core.surface import Surface
from meshcorr.geometry.components import face_components
from meshcorr.geometry.range_images import RayCaster, grid_faces
from meshcorr.geometry.topology import edge_graph

_PIXELS = (0.005, 0.011)
_DISTANCES = (1.3, 5.0)
_SLOPES = (2.5, 9.0)
_DEPTH_NOISE = 0.004
_ALONG_THE_LENGTH = 0.4  # cameras seldom look down a shape's longest axis
_CROPPED = 0.2
_DEBRIS_AREAS = (3e-4, 0.02)
_DEBRIS_DISTANCES = (0.03, 0.3)
_MOST_DEBRIS = 4


def single_view(surface: Surface, random: np.random.Generator) -> tuple[Floats, Ints]:
    """Vertices and faces of a noisy depth image, in the frame of `surface`."""
    eye, pixel = _camera_place(surface, random), random.uniform(*_PIXELS)
    distance = np.linalg.norm(eye)
    back = eye / distance
    right = np.cross(back, random.normal(size=3))
    right /= np.linalg.norm(right)
    axes = np.stack([right, np.cross(back, right), back])
    in_camera = (surface.vertices - eye) @ axes.T
    slopes, step = in_camera[:, :2] / -in_camera[:, 2:], pixel / distance
    (left, bottom), (far_right, top) = slopes.min(axis=0), slopes.max(axis=0)
    x, y = np.meshgrid(np.arange(left, far_right, step), np.arange(top, bottom, -step))
    rays = np.stack([x, y, -np.ones_like(x)], axis=2).reshape(-1, 3) @ axes
    hits = RayCaster(surface.vertices, surface.faces).cast(eye, rays)
    depths = (eye - hits.interpolate(surface.faces, surface.vertices)) @ back
    depths = np.where(hits.faces == UNMATCHED, np.nan, depths)
    depths += random.normal(0, _DEPTH_NOISE * random.random() ** 2, len(depths))
    grid = depths.reshape(x.shape)
    vertices, faces = (
        eye + np.nan_to_num(depths)[:, None] * rays,
        grid_faces(grid, step * grid, random.uniform(*_SLOPES)),
    )
    if len(faces) and random.random() < _CROPPED:
        heights = vertices[faces[:, 0]] @ _cut_direction(surface, random)
        faces = faces[heights < np.quantile(heights, random.uniform(0.45, 0.95))]
    return vertices, faces


def few_views(surface: Surface, random: np.random.Generator) -> tuple[Floats, Ints]:
    """What two to four cameras see between them."""
    caster, centers = RayCaster(surface.vertices, surface.faces), surface.vertices[surface.faces].mean(axis=1)
    is_seen, least_cosine = np.zeros(len(centers), bool), random.uniform(0.1, 0.4)
    for _ in range(random.integers(2, 5)):
        eye = _camera_place(surface, random)
        rays = centers - eye
        cosines = -np.einsum("fi,fi->f", rays, surface.face_vectors) / np.linalg.norm(rays, axis=1) / surface.face_areas
        is_seen |= (caster.cast(eye, rays).faces == np.arange(len(centers))) & (cosines > least_cosine)
    return surface.vertices, surface.faces[is_seen]


def cut(surface: Surface, random: np.random.Generator) -> tuple[Floats, Ints]:
    """One side of a plane, what lies near a point along the surface, or what lies far from up to three."""
    style = random.random()
    if style < 0.6:
        heights = surface.vertices @ _cut_direction(surface, random)
    else:
        heights = (
            _distances(surface, 1, random) if style < 0.75 else -_distances(surface, int(random.integers(1, 4)), random)
        )
    return _lowest(surface, heights, random.uniform(0.15, 0.92), random)


def eroded(surface: Surface, random: np.random.Generator) -> tuple[Floats, Ints]:
    """With holes grown from a few seeds or from many."""
    seeds = int(np.exp(random.uniform(np.log(4), np.log(70))))
    return _lowest(surface, -_distances(surface, seeds, random), random.uniform(0.33, 0.95), random)


def debris(vertices: Floats, edge: float, random: np.random.Generator) -> tuple[Floats, Ints]:
    """Vertices and faces of a few lumps and flakes that float near (V, 3) `vertices`, with edges about `edge` long."""
    all_vertices, all_faces, count = [], [], 0
    for _ in range(random.integers(1, _MOST_DEBRIS + 1)):
        area = np.exp(random.uniform(*np.log(_DEBRIS_AREAS)))
        points = random.normal(size=(max(8, int(area / edge**2)), 3))
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        faces = ConvexHull(points).simplices.astype(np.int64)
        if random.random() < 0.6:
            faces = faces[points[faces, 2].sum(axis=1) >= np.median(points[faces, 2].sum(axis=1))]
        points = points * np.sqrt(area / 8) * random.uniform(0.1, 1.5, 3) + random.normal(0, edge / 10, points.shape)
        turn = Rotation.from_quat(random.normal(size=4))
        place = vertices[random.integers(len(vertices))] + turn.apply([random.uniform(*_DEBRIS_DISTANCES), 0, 0])
        all_vertices.append(place + turn.apply(points))
        all_faces.append(faces + count)
        count += len(points)
    return np.vstack(all_vertices), np.vstack(all_faces)


def _longest_axis(surface: Surface) -> Floats:
    return np.linalg.eigh(np.cov(surface.vertices.T, aweights=surface.vertex_areas))[1][:, 2]


def _camera_place(surface: Surface, random: np.random.Generator) -> Floats:
    direction, axis = random.normal(size=3), _longest_axis(surface)
    direction -= (1 - _ALONG_THE_LENGTH) * (direction @ axis) * axis
    distance = max(random.uniform(*_DISTANCES), 1.8 * np.linalg.norm(surface.vertices, axis=1).max())
    return distance * direction / np.linalg.norm(direction)


def _cut_direction(surface: Surface, random: np.random.Generator) -> Floats:
    return random.normal(size=3) + random.normal() * _longest_axis(surface)


def _distances(surface: Surface, seed_count: int, random: np.random.Generator) -> Floats:
    """(V,) along edges from the nearest of some random vertices."""
    seeds = random.choice(len(surface.vertices), seed_count, p=surface.vertex_areas / surface.vertex_areas.sum())
    return np.minimum(dijkstra(edge_graph(surface.vertices, surface.faces), indices=seeds, min_only=True), 1e3)


def _lowest(surface: Surface, heights: Floats, share: float, random: np.random.Generator) -> tuple[Floats, Ints]:
    """That share of the area which has the lowest (V,) heights, or half of the time its largest component."""
    heights = heights[surface.faces].mean(axis=1)
    is_kept: Bools = heights <= np.quantile(heights, share, weights=surface.face_areas, method="inverted_cdf")
    faces = surface.faces[is_kept]
    if random.random() < 0.5:
        components = face_components(faces)
        faces = faces[components == np.bincount(components, surface.face_areas[is_kept]).argmax()]
    return surface.vertices, faces
