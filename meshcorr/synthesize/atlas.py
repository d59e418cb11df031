"""Baking colours that depend on position into a texture."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import distance_transform_edt
from trimesh.triangles import points_to_barycentric

from meshcorr.core.arrays import Floats

SUPERSAMPLING = 2


def bake(corners: Floats, corner_uvs: Floats, paint: Callable[[Floats], Floats], size: int) -> bytes:
    """A square PNG of `paint`, which takes (P, 3) positions to (P, 3) sRGB from 0 to 255.

    `corners` is (F, 3, 3) and `corner_uvs` (F, 3, 2). Pixels outside the charts take the colour of the nearest one
    inside, so that filtering shows no seams.
    """
    fine = size * SUPERSAMPLING
    pixel_corners = (corner_uvs * (1, -1) + (0, 1)) * fine
    canvas = Image.new("I", (fine, fine), -1)
    pen = ImageDraw.Draw(canvas)
    for face, triangle in enumerate(pixel_corners):
        pen.polygon(triangle.ravel().tolist(), fill=face)
    face_at = np.asarray(canvas)

    rows, columns = np.nonzero(face_at >= 0)
    faces = face_at[rows, columns]
    shares = points_to_barycentric(pixel_corners[faces], np.column_stack([columns, rows]) + 0.5).clip(0)
    image = np.zeros((fine, fine, 3), np.uint8)
    image[rows, columns] = paint(np.einsum("pc,pcx->px", shares / shares.sum(axis=1, keepdims=True), corners[faces]))
    nearest = distance_transform_edt(face_at < 0, return_distances=False, return_indices=True)
    png = io.BytesIO()
    Image.fromarray(image[tuple(nearest)]).reduce(SUPERSAMPLING).save(png, "PNG", optimize=True)
    return png.getvalue()
