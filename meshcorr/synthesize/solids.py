"""One surface round overlapping closed meshes, as a scanner or a mould would give it, with their labels carried on."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from skimage.measure import marching_cubes
from trimesh.creation import icosphere

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.jit import jit
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import area_vectors, unit_vectors
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.components import face_components
from meshcorr.geometry.remeshing import remesh
from meshcorr.geometry.topology import half_edges, neighbor_means, undirected_edges, without_unused

REFERENCE_VERTICES = 5000
_RAYS = 3  # along each side of a cell
_MARGIN = 3  # cells


class Piece(NamedTuple):
    """Triangles wound outward."""

    vertices: Floats
    """(V, 3)."""
    faces: Ints
    """(F, 3)."""

    def moved(self, move: Callable[[Floats], Floats]) -> "Piece":
        return Piece(move(self.vertices), self.faces)

    @property
    def area(self) -> float:
        return float(self.vertex_areas().sum())

    def vertex_areas(self) -> Floats:
        """(V,)"""
        thirds = np.linalg.norm(area_vectors(*self), axis=1).repeat(3) / 3
        return np.bincount(self.faces.ravel(), thirds, len(self.vertices))

    def normals(self) -> Floats:
        """(V, 3) unit, or zero at a vertex without area."""
        vectors = area_vectors(*self).repeat(3, axis=0)
        return unit_vectors(
            np.stack([np.bincount(self.faces.ravel(), axis, len(self.vertices)) for axis in vectors.T], 1)
        )

    def where(self, is_kept: Bools) -> tuple["Piece", Ints]:
        """The largest component of the faces whose (V,) corners are all kept, and its vertices' old numbers."""
        faces = self.faces[is_kept[self.faces].all(axis=1)]
        components = face_components(faces)
        used, faces = without_unused(faces[components == np.bincount(components).argmax()])
        return Piece(self.vertices[used], faces), used

    def smoothed(self, rounds: int, shrink: float = 0.0) -> "Piece":
        """Taubin's smoothing, which keeps the volume unless `shrink` is above 0."""
        vertices, mean = self.vertices, neighbor_means(self.faces)
        for step in (0.6, -0.6 * (1 - shrink)) * rounds:
            vertices = vertices + step * (mean @ vertices - vertices)
        return Piece(vertices, self.faces)

    def trimmed(self, rounds: int) -> "Piece":
        """With its boundaries made less ragged."""
        vertices, (tails, heads) = self.vertices.copy(), _boundary(self.faces).T
        for _ in range(rounds):
            pulls = (vertices[heads] - vertices[tails]) / 4
            np.add.at(vertices, tails, pulls)
            np.add.at(vertices, heads, -pulls)
        return Piece(vertices, self.faces)


def ramp(values: Floats, start: float, end: float) -> Floats:
    """Smoothly from 0 at `start` to 1 at `end`, which may be the lower."""
    share = ((values - start) / (end - start)).clip(0, 1)
    return share * share * (3 - 2 * share)


def joined(pieces: Sequence[Piece]) -> Piece:
    starts = np.cumsum([0, *(len(piece.vertices) for piece in pieces[:-1])])
    faces = [piece.faces + start for piece, start in zip(pieces, starts, strict=True)]
    return Piece(np.vstack([piece.vertices for piece in pieces]), np.vstack(faces))


@cache
def _sphere(fineness: int) -> Piece:
    sphere = icosphere(fineness)
    return Piece(np.array(sphere.vertices), np.array(sphere.faces))


def lump(
    center: Floats | Sequence[float],
    radii: Floats | Sequence[float],
    turn: Rotation | None = None,
    squareness: tuple[float, float] = (2, 2),
    fineness: int = 3,
) -> Piece:
    """A superellipsoid. `squareness` is round the Y axis and along it: 2 is round, and 8 nearly has corners."""
    (points, faces), (around, along) = _sphere(fineness), squareness
    x, y, z = np.abs(points.T)
    sizes = ((x**around + z**around) ** (along / around) + y**along) ** (1 / along)
    points = points / sizes[:, None] * radii
    return Piece((points if turn is None else turn.apply(points)) + center, faces)


def capsule(start: Floats, end: Floats, radii: tuple[float, float], across: Floats) -> Piece:
    """A cone between two balls. Capsules whose `across` directions correspond have corresponding vertices."""
    (points, faces), along = _sphere(3), unit_vectors(end - start)
    third = unit_vectors(np.cross(across, along))
    height = points[:, 1:2].clip(-0.7, 0.7)
    share = height / 1.4 + 0.5
    rounded = unit_vectors(points - height * (0, 1, 0)) * (radii[0] + share * (radii[1] - radii[0]))
    return Piece(start + share * (end - start) + rounded @ np.stack([np.cross(along, third), along, third]), faces)


def closing_faces(faces: Ints, apex: int) -> Ints:
    """(B, 3) a fan from the boundary to the vertex `apex`."""
    return np.insert(_boundary(faces)[:, ::-1], 2, apex, axis=1)


def _boundary(faces: Ints) -> Ints:
    """(B, 2) its half-edges."""
    _, edge_of_half, face_counts = undirected_edges(faces)
    return half_edges(faces)[face_counts[edge_of_half] == 1]


class Grid:
    """Cells over a box. A solid is the (X, Y, Z) share of each cell that it fills, so `np.maximum` unites two."""

    def __init__(self, low: Floats, high: Floats, cell: float) -> None:
        self.cell, self._corner = cell, low - _MARGIN * cell
        self._shape = np.ceil((high - low) / cell).astype(np.int64) + 2 * _MARGIN + 1
        self.axes = np.ix_(*(at + cell * np.arange(size) for at, size in zip(self._corner, self._shape, strict=True)))
        """The cells' x, y and z, which broadcast to the grid."""

    def inside(self, piece: Piece) -> Floats:
        """The solid that closed surfaces bound. They may pass through each other, and leave the grid."""
        steps = np.zeros(self._shape, np.float32)
        _add_crossings((piece.vertices - self._corner) / self.cell, np.ascontiguousarray(piece.faces), steps)
        return steps.cumsum(axis=2).clip(0, 1)

    def within(self, depths: Floats) -> Floats:
        """The solid where `depths`, a signed distance, is above 0."""
        return (0.5 + depths / (2 * self.cell)).clip(0, 1).astype(np.float32)

    def surface(self, solid: Floats, blur: float = 0.55) -> Piece:
        """The largest closed surface round a solid. `blur` is in cells."""
        padded = np.pad(gaussian_filter(solid, blur, truncate=2.5), 1)
        vertices, faces, _, _ = marching_cubes(padded, 0.4999, gradient_direction="ascent")
        whole = Piece(self._corner + self.cell * (vertices - 1.0).astype(np.float64), faces.astype(np.int64))
        return whole.where(np.ones(len(vertices), bool))[0].smoothed(1)


@jit()
def _add_crossings(places: Floats, faces: Ints, steps: Floats) -> None:
    """Where rays along Z enter the surface add to `steps`, and where they leave it subtract."""
    for face in faces:
        a, b, c = places[face[0]], places[face[1]], places[face[2]]
        # In the numbering of the rays, set off a little so that none runs along an edge.
        ax, bx, cx = _RAYS * a[0] + 1.0013, _RAYS * b[0] + 1.0013, _RAYS * c[0] + 1.0013
        ay, by, cy = _RAYS * a[1] + 1.0029, _RAYS * b[1] + 1.0029, _RAYS * c[1] + 1.0029
        for x in range(max(0, int(min(ax, bx, cx))), min(_RAYS * steps.shape[0], int(max(ax, bx, cx)) + 1)):
            for y in range(max(0, int(min(ay, by, cy))), min(_RAYS * steps.shape[1], int(max(ay, by, cy)) + 1)):
                u = (bx - x) * (cy - y) - (by - y) * (cx - x)
                v = (cx - x) * (ay - y) - (cy - y) * (ax - x)
                w = (ax - x) * (by - y) - (ay - y) * (bx - x)
                if u * v > 0 and u * w > 0 and abs(u + v + w) > 1e-9:  # or the signs are only rounding
                    depth = max(0.0, (u * a[2] + v * b[2] + w * c[2]) / (u + v + w) + 0.5)
                    z, step = int(depth), (-1.0 if u > 0 else 1.0) / _RAYS**2
                    if z + 1 < steps.shape[2]:
                        steps[x // _RAYS, y // _RAYS, z] += step * (z + 1 - depth)
                        steps[x // _RAYS, y // _RAYS, z + 1] += step * (depth - z)


def cell_for(area: float, vertex_count: int) -> float:
    """The cell that gives a surface of that area about so many vertices."""
    return float(np.sqrt(1.5 * area / vertex_count))


class Template:
    """A generator's reference, which turns places on it into labels."""

    def __init__(self, piece: Piece, name: str, metres: float, density: Callable[[Floats], Floats]) -> None:
        """`piece` is remeshed with the `density` of each (V, 3) place. `metres` is the length of its unit."""
        surface = clean(Mesh(*piece))
        wanted = density(surface.in_file(surface.vertices))
        vertices, faces, _ = remesh(surface, REFERENCE_VERTICES, np.random.default_rng(0), wanted)
        self.piece, self._metres = Piece(surface.in_file(vertices), faces), metres
        self.mesh = Mesh(metres * self.piece.vertices, faces, name)
        self._nearest = KDTree(self.piece.vertices)

    def places_near(self, piece: Piece) -> Floats:
        """(V, 3) the closest places that face the same way as the vertices of `piece`."""
        points, _ = ClosestPoints(*self.piece).find(piece.vertices, piece.normals(), 0.005 / self._metres)
        return points.interpolate(self.piece.faces, self.piece.vertices)

    def labelled(self, piece: Piece, places: Floats) -> tuple[Mesh, Ints]:
        """In metres, with the (V,) vertex of the reference for each of the (V, 3) `places` of its own."""
        return Mesh(self._metres * piece.vertices, piece.faces), self._nearest.query(places)[1]
