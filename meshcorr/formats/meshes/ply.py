"""Stanford PLY: what its elements and properties mean for a mesh."""

import re
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes import limits
from meshcorr.formats.meshes.ply_records import Element, read_elements
from meshcorr.formats.meshes.ply_textures import read_texturing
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


def read(data: bytes | memoryview, path: Path, side_files: SideFiles) -> PolygonMesh:
    elements, header = read_elements(data, path)
    points = elements.get("vertex", Element("vertex", 0))
    vertices = points.columns("x y z", dtype=np.float64)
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
    texturing = read_texturing(elements, faces, sizes, header, path, side_files)
    return PolygonMesh(
        vertices,
        corners,
        sizes,
        corner_uvs=texturing.corner_uvs,
        vertex_uvs=points.columns(*_UV_NAMES),
        materials=texturing.materials,
        polygon_materials=texturing.polygon_materials,
        colors=_colors(points),
        attributes={name: values[:, None] for name, values in points.values.items() if name not in known},
        is_cloud=is_cloud,
        normals=points.columns(*normal_names),
        space=marked_space(header),
    )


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


def _colors(points: Element) -> Floats | None:
    for names in _COLOR_NAMES:
        colors = points.columns(f"{names} alpha", f"{names} a", names)
        if colors is not None:
            declared = points.declared_type(names.split()[0])
            if declared.kind == "f":
                return unit_colors(colors)
            return colors / (65535 if declared.itemsize == 2 and colors.max(initial=0) > 255 else 255)
    return None
