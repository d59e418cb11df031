"""What a depth camera sees of a surface as it goes round it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import Surface
from meshcorr.geometry.components import face_components
from meshcorr.geometry.range_images import RayCaster, grid_faces
from meshcorr.geometry.topology import without_unused

_MARGIN = 2  # pixels, both sides together
_FEWEST_FACES = 16  # of a component that is no speck: about 16 pixels
_FIRST_AXES = {
    "x": ((0, -1, 0), (1, 0, 0), (0, 0, 1)),
    "y": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "z": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
}


class DepthView(NamedTuple):
    """In the camera's frame and the surface's units: x to the right, y up, and everything at a negative z."""

    vertices: Floats
    """(V, 3) one for each pixel that is kept, row by row from the top left."""
    faces: Ints
    """(F, 3) wound towards the camera; none if it saw nothing but specks."""
    origins: FacePoints
    """(V,) where each pixel's ray met the surface."""
    pixel: float
    """The width and height of one."""


@dataclass(frozen=True)
class Camera:
    """Orthographic, with square pixels."""

    width: int
    height: int
    up: str
    """An axis, such as `y` or `-z`."""

    def axes(self, degrees: float) -> Floats:
        """(3, 3) right, up and towards the camera, once it has gone that far anticlockwise as seen from above."""
        right, up, back = np.array(_FIRST_AXES[self.up[-1]], float)
        if self.up.startswith("-"):
            right, up = -right, -up
        cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        return np.stack([cosine * right - sine * back, up, sine * right + cosine * back])


class Turntable:
    """Takes views of one surface, each zoomed so that the whole of it just fits the image."""

    def __init__(self, surface: Surface, camera: Camera) -> None:
        self._surface, self._camera = surface, camera
        self._caster = RayCaster(surface.vertices, surface.faces)
        self._distance = 2 * float(np.linalg.norm(surface.vertices, axis=1).max())

    def view(self, degrees: float, noise: float, random: np.random.Generator) -> DepthView:
        """`noise` is the standard deviation of each depth."""
        surface, axes = self._surface, self._camera.axes(degrees)
        size, outline = np.array([self._camera.width, self._camera.height]), surface.vertices @ axes[:2].T
        low, high = outline.min(axis=0), outline.max(axis=0)
        pixel = float(((high - low) / (size - _MARGIN)).max())
        rows, columns = np.divmod(np.arange(size.prod()), size[0])
        places = pixel * np.stack([columns - (size[0] - 1) / 2, (size[1] - 1) / 2 - rows], axis=1)
        hits = self._caster.cast((places + (low + high) / 2) @ axes[:2] + self._distance * axes[2], -axes[2])

        seen = np.flatnonzero(hits.faces >= 0)
        depths = np.full(len(places), np.nan)
        depths[seen] = self._distance - hits.at(seen).interpolate(surface.faces, surface.vertices) @ axes[2]
        depths[seen] += random.normal(0, noise, len(seen))
        faces = _without_specks(grid_faces(depths.reshape(size[::-1]), pixel))
        kept, corners = without_unused(faces)
        return DepthView(np.column_stack([places, -depths])[kept], corners, hits.at(kept), pixel)


def _without_specks(faces: Ints) -> Ints:
    components = face_components(faces)
    return faces[np.bincount(components)[components] >= _FEWEST_FACES]
