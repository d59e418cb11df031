"""The UVs of a PLY file's faces and their images, as MeshLab and as Artec Studio store them."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Material, Texture
from meshcorr.formats.meshes.ply_records import Element
from meshcorr.formats.meshes.polygon_mesh import checked_indices
from meshcorr.formats.meshes.side_files import SideFiles, file_name
from meshcorr.geometry.polygons import ranges

_ARTEC_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tga", ".tif", ".tiff")
_MOST_ARTEC_IMAGES = 256  # it numbers them with a byte


class Texturing(NamedTuple):
    corner_uvs: Floats | None
    """(C, 2)"""
    materials: tuple[Material, ...]
    polygon_materials: Ints | None
    """(P,) -1 for none."""


def read_texturing(
    elements: dict[str, Element], faces: Element, sizes: Ints, header: bytes, path: Path, side_files: SideFiles
) -> Texturing:
    names = re.findall(rb"(?im)^[ \t]*comment[ \t]+TextureFile[ \t]+(\S.*)$", header)
    textures = [side_files.texture(file_name(name.strip())) for name in names]
    uvs, numbers = _listed_uvs(faces, sizes), faces.columns("texnumber")
    mapped, points = elements.get("multi_texture_face"), elements.get("multi_texture_vertex")
    if uvs is None and mapped and points and mapped.count:
        uvs, numbers = _artec_uvs(mapped, points, sizes.astype(np.int64))
        textures = textures or _artec_images(path, int(numbers.max()) + 1, side_files)
    if not textures:
        return Texturing(uvs, (), None)
    materials = tuple(
        Material(f"material_{place}", textures={"base_color": texture} if texture else {})
        for place, texture in enumerate(textures)
    )
    numbers = np.zeros(faces.count) if numbers is None else numbers.ravel().astype(np.float64)
    return Texturing(
        uvs, materials, np.where((numbers >= 0) & (numbers < len(materials)), numbers, -1).astype(np.int64)
    )


def _listed_uvs(faces: Element, sizes: Ints) -> Floats | None:
    if (name := next((name for name in ("texcoord", "corner_uvs") if name in faces.sizes), None)) is None:
        return None
    sizes, uv_sizes = sizes.astype(np.int64), faces.sizes[name].astype(np.int64)
    is_mapped = uv_sizes == 2 * sizes
    if not is_mapped.any():
        return None
    if is_mapped.all():
        return faces.values[name].reshape(-1, 2)
    uvs = np.full((sizes.sum(), 2), np.nan)
    uvs[is_mapped.repeat(sizes)] = faces.values[name][is_mapped.repeat(uv_sizes)].reshape(-1, 2)
    return uvs


def _artec_uvs(mapped: Element, points: Element, sizes: Ints) -> tuple[Floats, Ints]:
    """(C, 2), and the (P,) image of each face. Records come in any order: `tn` is the face, and `tx` the image."""
    table, numbers = points.columns("u v", dtype=np.float64), mapped.columns("tn tx", dtype=np.float64)
    if table is None or numbers is None or "texture_vertex_indices" not in mapped.sizes:
        raise MeshcorrError("its multi_texture elements lack u, v, tn, tx or texture_vertex_indices; export it as OBJ")
    rows = checked_indices(numbers[:, 0], len(sizes), 0, "faces")
    if (mapped.sizes["texture_vertex_indices"] != sizes[rows]).any():
        raise MeshcorrError("a multi_texture_face has another number of corners than its face; export it again")
    table[:, 1] = 1 - table[:, 1]  # Artec counts from the top of the image
    uvs, images = np.full((sizes.sum(), 2), np.nan), np.full(len(sizes), -1)
    corners = checked_indices(mapped.values["texture_vertex_indices"], len(table), 0, "texture coordinates")
    uvs[ranges((np.cumsum(sizes) - sizes)[rows], sizes[rows])] = table[corners]
    images[rows] = checked_indices(numbers[:, 1], _MOST_ARTEC_IMAGES, 0, "images")
    return uvs, images


def _artec_images(path: Path, count: int, side_files: SideFiles) -> list[Texture | None]:
    """The file does not name them: they lie beside it as NAME_0.png, NAME_1.png and so on. Empty if none does."""
    choices = [[f"{path.stem}_{number}{suffix}" for suffix in _ARTEC_SUFFIXES] for number in range(count)]
    found = [next(filter(side_files.find, names), None) for names in choices]
    return (
        [side_files.texture(name or names[0]) for name, names in zip(found, choices, strict=True)] if any(found) else []
    )
