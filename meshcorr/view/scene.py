"""What a picture shows, as plain arrays. In the view's frame, x is right, y is up and z points at the viewer."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Bools, Floats, Ints
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import Surface, area_vectors
from meshcorr.view.pinning import Pinboard

PLAIN = (0.8, 0.8, 0.8)
UNKNOWN = (0.45, 0.52, 0.62)
"""A slate blue that no scale of colours here contains."""

_MARGIN = 1.08
_WIDEST_ROW = 4.0  # times its height
_MOST_WIDTH, _ROW_HEIGHT = 1800, 640  # pixels
_NARROWEST_PANEL = 0.35  # times its height, to leave room for a title


class FaceGroup(NamedTuple):
    """Faces that are drawn alike."""

    faces: Ints
    """(F, 3)."""
    colors: Floats
    """(N, 3) sRGB from 0 to 1 at the panel's vertices, which multiplies the image."""
    corner_uvs: Floats | None = None
    """(F, 3, 2)."""
    image: Ints | None = None
    """(height, width, 3) uint8."""
    is_tiled: bool = True
    """Beyond UVs of 0 and 1; otherwise the image's edge goes on."""


class Legend(NamedTuple):
    """The colour bar that says what a scene's colours mean."""

    title: str
    colormap: str
    """Its name in matplotlib."""
    top: float
    """The value at which it saturates; it starts at 0."""


@dataclass(frozen=True, eq=False)
class Panel:
    """One mesh, centred in the view's frame."""

    title: str
    vertices: Floats
    """(N, 3)."""
    normals: Floats | None
    """(N, 3); None for a flat picture, which is not lit."""
    face_groups: tuple[FaceGroup, ...]
    places: Floats | None = None
    """(N, 3) where each vertex lies on the scene's last mesh, or NaN. Picking needs them."""
    dots: Floats | None = None
    """(P, 3) points to mark."""


@dataclass(frozen=True, eq=False)
class Scene:
    """Panels at one scale, in rows."""

    panels: tuple[Panel, ...]
    legend: Legend | None = None
    pins: Pinboard | None = None

    @property
    def extents(self) -> Floats:
        """(panels, 2) the width and height that each needs."""
        extents = _MARGIN * np.array([np.ptp(panel.vertices[:, :2], axis=0) for panel in self.panels])
        return np.maximum(extents, [_NARROWEST_PANEL * extents[:, 1].max(), 0.2 * extents[:, 0].max()])

    @property
    def grid(self) -> tuple[int, Floats]:
        """The number of rows, and the (columns,) width of each column."""
        widths, heights = self.extents.T
        rows = min(len(widths), math.ceil(math.sqrt(widths.sum() / heights.max() / _WIDEST_ROW)))
        columns = math.ceil(len(widths) / rows)
        return math.ceil(len(widths) / columns), np.array([widths[column::columns].max() for column in range(columns)])

    @property
    def natural_size(self) -> tuple[int, int]:
        """The width and height in pixels that the panels fill."""
        (rows, widths), height = self.grid, self.extents[:, 1].max()
        pixels = min(_ROW_HEIGHT / height, _MOST_WIDTH / widths.sum())
        return round(pixels * widths.sum()), round(pixels * height * rows)


class Posed(NamedTuple):
    """A mesh and the turn that takes it to the view's frame."""

    mesh: Mesh
    surface: Surface
    rotation: Floats
    """(3, 3) whose rows are the view's axes in the file's frame."""

    @property
    def positions(self) -> Floats:
        """(N, 3) at the surface's scale, centred. Unused vertices lie on the surface, and so do not widen the view."""
        return (self.surface.vertices @ self.rotation.T - self._middle)[self.surface.from_file]

    @property
    def _middle(self) -> Floats:
        turned = self.surface.vertices @ self.rotation.T
        return (turned.min(axis=0) + turned.max(axis=0)) / 2

    def in_view(self, points: Floats) -> Floats:
        """(P, 3) from the file's frame."""
        return (points - self.surface.center) / self.surface.scale @ self.rotation.T - self._middle

    def in_file(self, points: Floats) -> Floats:
        """(P, 3) from the view's frame."""
        return self.surface.in_file((points + self._middle) @ self.rotation)

    @property
    def normals(self) -> Floats:
        """(N, 3)."""
        return self.surface.normals[self.surface.from_file] @ self.rotation.T

    @property
    def faces(self) -> Ints:
        """(F, 3) the surface's faces, wound outward, in the file's vertex numbers."""
        faces = self.mesh.faces[self.surface.file_faces]
        return np.where(self.is_rewound[:, None], faces[:, ::-1], faces)

    @property
    def is_rewound(self) -> Bools:
        """(F,) whether the file winds each of the surface's faces inward."""
        in_file = area_vectors(self.mesh.vertices, self.mesh.faces[self.surface.file_faces])
        return np.einsum("fi,fi->f", in_file, self.surface.face_vectors) < 0

    def panel(self, title: str, face_groups: tuple[FaceGroup, ...], places: Floats | None = None) -> Panel:
        return Panel(title, self.positions, self.normals, face_groups, places)

    def in_colors(self, colors: Floats | tuple[float, float, float]) -> tuple[FaceGroup]:
        """One group, of (N, 3) colours or a single one."""
        return (FaceGroup(self.faces, np.broadcast_to(colors, self.mesh.vertices.shape)),)


def picture_scene(image: Ints) -> Scene:
    """A (height, width, 3) uint8 image, to show in a window."""
    corners, faces = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]), np.array([[0, 1, 2], [0, 2, 3]])
    vertices = np.pad((corners - 0.5) * [image.shape[1] / image.shape[0], 1], ((0, 0), (0, 1)))
    return Scene((Panel("", vertices, None, (FaceGroup(faces, np.ones((4, 3)), corners[faces], image),)),))
