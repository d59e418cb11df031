"""Laying a surface out in the unit square, and baking colours that depend on position into an image of it."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import distance_transform_edt
from trimesh.triangles import points_to_barycentric

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError

CHART_PADDING = 4
"""Pixels."""
SUPERSAMPLING = 2


def unwrap(vertices: Floats, faces: Ints, size: int) -> Floats:
    """(F, 3, 2) UVs of the corners, for a square image of `size` pixels. Seams run along edges."""
    try:
        import xatlas
    except ImportError as error:
        raise MeshcorrError("laying out UVs needs xatlas, which is missing; install meshcorr[bodies]") from error
    atlas = xatlas.Atlas()
    # xatlas takes triangles of a fixed small area for degenerate, so give it a fixed large scale.
    atlas.add_mesh(vertices * (1000 / np.ptp(vertices, axis=0).max()), faces)
    charts, packing = xatlas.ChartOptions(), xatlas.PackOptions()
    charts.max_cost, charts.max_iterations = 8.0, 4
    packing.resolution, packing.padding, packing.bruteForce = size, CHART_PADDING, True
    atlas.generate(charts, packing)
    _, uv_faces, uvs = atlas[0]
    # Charts may touch the border, where a repeating texture would blend in the far side.
    margin = CHART_PADDING / size
    return margin + (1 - 2 * margin) * uvs[uv_faces].astype(np.float64)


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
