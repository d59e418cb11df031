"""Binary PLY, with what is stored at vertices, and with the colour images beside it."""

import re
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.mesh import NORMALS_ATTRIBUTE, Mesh
from meshcorr.core.vertex_data import COLOR_NAMES
from meshcorr.formats.export.faces import materials_of_faces, vertex_uvs, whole_polygons
from meshcorr.formats.export.images import as_png_or_jpeg
from meshcorr.formats.export.mtl import library_path
from meshcorr.formats.meshes.space import mark
from meshcorr.geometry.polygons import ranges

_TAKEN_NAMES = {*"xyzrgbastuv", "nx", "ny", "nz", *COLOR_NAMES}  # readers would give these their usual meaning
_TYPES = {"|u1": "uchar", "<i4": "int", "<f4": "float", "<f8": "double"}


def ply_files(mesh: Mesh, path: Path) -> dict[Path, bytes]:
    """A cloud stays one, with its normals and without faces, so that maps of it hold for the new file too."""
    images, image_of_material = color_images(mesh, path)
    uvs = vertex_uvs(mesh)
    columns = _vertex_columns(mesh, uvs)
    face_images = image_of_material[materials_of_faces(mesh)] if images else None
    count, face_properties, records = _faces(mesh, mesh.corner_uvs if uvs is None else None, face_images)
    header = [
        "ply\nformat binary_little_endian 1.0\n",
        mark(mesh.space, "comment"),
        *(f"comment TextureFile {image.name}\n" for image in images),
        f"element vertex {len(mesh.vertices)}\n",
        *(f"property {_TYPES[column.dtype.str]} {name}\n" for name, column in columns.items()),
        f"element face {count}\n{face_properties}end_header\n",
    ]
    vertices = np.rec.fromarrays(list(columns.values()))
    return {path: b"".join(["".join(header).encode(), vertices.data, records.data]), **images}


def color_images(mesh: Mesh, path: Path) -> tuple[dict[Path, bytes], Ints]:
    """Each distinct one, and which of them each material has: -1 for none, as for the last, which is no material."""
    places: dict[bytes, int] = {}
    files, of_materials = {}, np.full(len(mesh.materials) + 1, -1)
    for index, material in enumerate(() if mesh.corner_uvs is None or mesh.is_cloud else mesh.materials):
        if texture := material.textures.get("base_color"):
            if texture.data not in places:
                data, kind = as_png_or_jpeg(texture)
                files[path.with_name(f"{library_path(path).stem}_{len(places)}.{kind}")] = data
            of_materials[index] = places.setdefault(texture.data, len(places))
    return files, of_materials


def _vertex_columns(mesh: Mesh, uvs: Floats | None) -> dict[str, Floats]:
    """An attribute of several columns becomes the properties `name_0`, `name_1` and so on."""
    columns = dict(zip("xyz", _narrowed(np.asarray(mesh.vertices, np.float64)).T, strict=True))
    attributes = dict(mesh.attributes)
    if mesh.is_cloud and np.shape(attributes.get(NORMALS_ATTRIBUTE, ())) == mesh.vertices.shape:
        columns |= zip(("nx", "ny", "nz"), _narrowed(attributes.pop(NORMALS_ATTRIBUTE)).T, strict=True)
    if mesh.colors is not None:
        columns |= zip(COLOR_NAMES, np.rint(255 * mesh.colors.clip(0, 1)).astype(np.uint8).T, strict=True)
    if uvs is not None:
        columns |= zip("st", uvs.astype("<f4").T, strict=True)
    for name, values in attributes.items():
        table = _narrowed(values.reshape(len(mesh.vertices), -1)).T
        for index, column in enumerate(table):
            word = re.sub(r"[^!-~]", "_", name if len(table) == 1 else f"{name}_{index}") or "_"
            while word in columns or word in _TAKEN_NAMES:
                word += "_"
            columns[word] = column
    return columns


def _faces(mesh: Mesh, uvs: Floats | None, images: Ints | None) -> tuple[int, str, Ints]:
    """How many there are, their lines of the header, and their records. `uvs` are (F, 3, 2), and `images` (F,)."""
    if mesh.is_cloud:
        return 0, "property list uchar int vertex_indices\n", np.empty(0, np.uint8)
    polygons = whole_polygons(mesh, uvs, images)
    sizes = polygons.sizes
    size_type = "|u1" if 2 * sizes.max(initial=0) < 256 else "<i4"
    properties = f"property list {_TYPES[size_type]} int vertex_indices\n"
    # Each field is its values in a row, and how many of them each polygon has.
    fields: list[tuple[Floats, Ints | int]] = [
        (sizes.astype(size_type), 1),
        (polygons.outlines(mesh.faces.astype("<i4")), sizes),
    ]
    if uvs is not None:
        # VTK and trimesh split vertices at the seams of a list named texcoord. Only an image is worth that.
        properties += f"property list {_TYPES[size_type]} float {'corner_uvs' if images is None else 'texcoord'}\n"
        is_mapped = np.isfinite(uvs[polygons.first_faces]).all(axis=(1, 2))
        counts = 2 * sizes * is_mapped
        fields += [
            (counts.astype(size_type), 1),
            (polygons.outlines(uvs.astype("<f4"))[is_mapped.repeat(sizes)].ravel(), counts),
        ]
    if images is not None and images.any():
        properties += "property int texnumber\n"
        fields.append((images[polygons.first_faces].astype("<i4"), 1))
    return len(sizes), properties, _interleaved(fields, len(sizes))


def _interleaved(fields: list[tuple[Floats, Ints | int]], count: int) -> Ints:
    """The bytes of `count` records."""
    widths = [np.broadcast_to(counts * values.itemsize, count) for values, counts in fields]
    if count and all(width.min() == width.max() > 0 for width in widths):  # numpy copies opaque items fastest
        opaque = [values.view(f"V{width[0]}") for (values, _), width in zip(fields, widths, strict=True)]
        return np.rec.fromarrays(opaque).view(np.uint8)
    lengths = np.sum(widths, axis=0)
    records, starts = np.empty(lengths.sum(), np.uint8), np.cumsum(lengths) - lengths
    for (values, _), width in zip(fields, widths, strict=True):
        records[ranges(starts, width)] = values.view(np.uint8)
        starts += width
    return records


def _narrowed(values: Floats) -> Floats:
    """In 32 bits if that loses nothing, and otherwise as float64."""
    with np.errstate(over="ignore"):
        narrow = values.astype("<f4" if values.dtype.kind == "f" else "<i4")
    return narrow if ((narrow == values) | np.isnan(narrow)).all() else np.asarray(values, "<f8")
