"""Stanford PLY: what its elements and properties mean for a mesh."""

import os
import re
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Material
from meshcorr.formats.meshes import limits
from meshcorr.formats.meshes.ply_records import Element, read_elements
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh, unit_colors
from meshcorr.formats.meshes.side_files import SideFiles
from meshcorr.formats.meshes.space import marked_space
from meshcorr.geometry.polygons import unstrip

_UV_NAMES = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
_COLOR_NAMES = ("red green blue", "r g b", "diffuse_red diffuse_green diffuse_blue")
_NORMAL_NAMES = ("nx ny nz", "normal_x normal_y normal_z")
_KNOWN = " ".join(["x y z nx ny nz alpha a", *_UV_NAMES, *_COLOR_NAMES]).split()
_COUNTS = re.compile(rb"[\r\n][ \t]*element[ \t]+(vertex|face)[ \t]+(\d{1,40})")


def check_start(start: bytes, size: int) -> None:
    for name, count in _COUNTS.findall(start.partition(b"end_header")[0].lower()):
        (limits.VERTICES if name == b"vertex" else limits.TRIANGLES).check(int(count), "declares")


def is_binary(start: bytes, size: int) -> bool:
    return b"format binary" in start


def read(data: bytes | memoryview, path: Path) -> PolygonMesh:
    elements, header = read_elements(data, path)
    points = elements.get("vertex", Element("vertex", 0))
    vertices = _columns(points, "x y z", dtype=np.float64)
    if vertices is None:
        raise MeshcorrError("its header declares no vertex element with the properties x, y and z")
    faces = elements.get("face", Element("face", 0))
    if not faces.count and "tristrips" in elements:
        faces = _from_strips(elements["tristrips"])
    corners, sizes = _index_lists(faces)
    # Any other list of indices, or edges, would make it a mesh or a drawing that is not understood.
    is_cloud = not faces.count and not any(
        one.count and (one.sizes or one.name in ("edge", "tristrips"))
        for one in elements.values()
        if one.name not in ("vertex", "range_grid")
    )
    normal_names = _NORMAL_NAMES if is_cloud else ()
    known = {*_KNOWN, *points.sizes, *" ".join(normal_names).split()}

    side_files = SideFiles()
    materials: list[Material] = []
    for name in re.findall(rb"(?im)^[ \t]*comment[ \t]+TextureFile[ \t]+(\S.*)$", header):
        texture = side_files.texture(os.fsdecode(name.strip()), path.parent)
        materials.append(Material(f"material_{len(materials)}", textures={"base_color": texture} if texture else {}))
    return PolygonMesh(
        vertices,
        corners,
        sizes,
        corner_uvs=_corner_uvs(faces, sizes),
        vertex_uvs=_columns(points, *_UV_NAMES),
        materials=tuple(materials),
        polygon_materials=_texture_numbers(faces, len(materials)) if materials else None,
        colors=_colors(points),
        attributes={name: values[:, None] for name, values in points.values.items() if name not in known},
        is_cloud=is_cloud,
        normals=_columns(points, *normal_names),
        missing_files=tuple(side_files.missing),
        side_files=tuple(side_files.found),
        space=marked_space(header),
    )


def _columns(element: Element, *spellings: str, dtype: type | None = None) -> Floats | None:
    """(count, names) the properties of the first spelling that the element has, each a string of names."""
    for names in map(str.split, spellings):
        if all(name in element.values and name not in element.sizes for name in names):
            if element.records is not None and names == [item.name for item in element.properties]:
                return element.records.astype(dtype or element.records.dtype)
            return np.stack([element.values[name] for name in names], axis=1, dtype=dtype)
    return None


def _texture_numbers(faces: Element, texture_count: int) -> Ints:
    """(P,) -1 for none."""
    if (numbers := _columns(faces, "texnumber", dtype=np.float64)) is None:
        return np.zeros(faces.count, np.int64)
    return np.where((numbers >= 0) & (numbers < texture_count), numbers, -1).astype(np.int64)[:, 0]


def _index_lists(faces: Element) -> tuple[Ints, Ints]:
    for name in ("vertex_indices", "vertex_index"):
        if name in faces.sizes:
            return faces.values[name], faces.sizes[name]
    if faces.count:
        raise MeshcorrError(f"its {faces.name} element has no list named vertex_indices or vertex_index")
    return np.empty(0, np.int64), np.empty(0, np.int64)


def _from_strips(strips: Element) -> Element:
    """A strip ends with its list, or at an index of -1."""
    indices, sizes = _index_lists(strips)
    is_corner = indices != -1
    strip_of_index = np.cumsum(~is_corner) + np.repeat(np.arange(len(sizes)), sizes.astype(np.int64))
    triangles = unstrip(indices[is_corner], np.bincount(strip_of_index[is_corner]))
    count = len(triangles)
    return Element("face", count, values={"vertex_index": triangles.ravel()}, sizes={"vertex_index": np.full(count, 3)})


def _corner_uvs(faces: Element, sizes: Ints) -> Floats | None:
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


def _colors(points: Element) -> Floats | None:
    for names in _COLOR_NAMES:
        colors = _columns(points, f"{names} alpha", f"{names} a", names)
        if colors is not None:
            declared = points.declared_type(names.split()[0])
            if declared.kind == "f":
                return unit_colors(colors)
            return colors / (65535 if declared.itemsize == 2 and colors.max(initial=0) > 255 else 255)
    return None
