"""Giving a mesh something to transfer: an image, or a pattern that shows where each part goes."""

from dataclasses import replace

import numpy as np
from PIL import Image

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Material, Mesh, Texture
from meshcorr.formats.export.faces import materials_of_faces
from meshcorr.formats.export.images import as_png
from meshcorr.transfer.unwrap import unwrap

_CELLS, _CELL_TEXELS = 32, 32
_DARK_CELL = 0.35


def with_image(mesh: Mesh, image: Texture) -> Mesh:
    """`image` as the colour of every face. The other maps of its materials stay."""
    if mesh.corner_uvs is None:
        raise MeshcorrError(f"{mesh.name}: has no UVs to place {image.name} with; use --pattern, or a mesh with UVs")
    materials = (*mesh.materials, Material("texture"))
    used, face_materials = np.unique(materials_of_faces(mesh) % len(materials), return_inverse=True)
    painted = tuple(
        replace(one, base_color=(1, 1, 1, one.base_color[3]), textures=one.textures | {"base_color": image})
        for one in (materials[index] for index in used)
    )
    return replace(mesh, materials=painted, face_materials=face_materials, colors=None, missing_files=())


def with_pattern(mesh: Mesh, pattern: str) -> Mesh:
    """`checker` is an image on the mesh's UVs or on new ones; `colors` turns x, y and z into red, green and blue."""
    bare = replace(mesh, materials=(), face_materials=None, colors=None, missing_files=())
    if pattern == "colors":
        used = mesh.vertices[mesh.faces.ravel()]
        shares = (mesh.vertices - used.min(axis=0)) / np.maximum(np.ptp(used, axis=0), np.finfo(float).tiny)
        colors = np.column_stack([shares.clip(0, 1), np.ones(len(shares))])
        return replace(bare, corner_uvs=None, colors=colors.astype(np.float32))
    if mesh.corner_uvs is None:
        bare = replace(bare, corner_uvs=unwrap(mesh, _CELLS * _CELL_TEXELS, 2))
    rows, columns = np.indices((_CELLS, _CELLS))
    tints = 0.3 + 0.7 * np.dstack([columns, rows, _CELLS - 1 - columns]) / (_CELLS - 1)
    cells = 255 * tints * np.where((rows + columns) % 2, _DARK_CELL, 1)[..., None]
    pixels = cells.astype(np.uint8).repeat(_CELL_TEXELS, axis=0).repeat(_CELL_TEXELS, axis=1)
    return with_image(bare, as_png("checker", Image.fromarray(pixels)))
