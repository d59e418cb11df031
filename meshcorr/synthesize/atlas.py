"""Baking colours that depend on position into a texture."""

import io
from collections.abc import Callable

import numpy as np
import torch
from PIL import Image
from scipy.ndimage import distance_transform_edt
from trimesh.triangles import points_to_barycentric

from meshcorr.core.arrays import Floats
from meshcorr.geometry.raster import in_texels, rasterize

SUPERSAMPLING = 2


def bake(corners: Floats, corner_uvs: Floats, paint: Callable[[Floats], Floats], size: int) -> bytes:
    """A square PNG of `paint`, which takes (P, 3) positions to (P, 3) sRGB from 0 to 255.

    `corners` is (F, 3, 3) and `corner_uvs` (F, 3, 2). Pixels outside the charts take the colour of the nearest one
    inside, so that filtering shows no seams.
    """
    fine = size * SUPERSAMPLING
    texel_corners = in_texels(torch.tensor(corner_uvs), fine, fine)
    face_at = rasterize(texel_corners, fine, fine)[0].numpy()
    rows, columns = np.nonzero(face_at >= 0)
    faces = face_at[rows, columns]
    shares = points_to_barycentric(texel_corners.numpy()[faces], np.column_stack([columns, rows])).clip(0)
    image = np.zeros((fine, fine, 3), np.uint8)
    image[rows, columns] = paint(np.einsum("pc,pcx->px", shares / shares.sum(axis=1, keepdims=True), corners[faces]))
    nearest = distance_transform_edt(face_at < 0, return_distances=False, return_indices=True)
    png = io.BytesIO()
    Image.fromarray(image[tuple(nearest)]).reduce(SUPERSAMPLING).save(png, "PNG", optimize=True)
    return png.getvalue()
