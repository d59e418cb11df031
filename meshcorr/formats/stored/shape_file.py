"""One preprocessed shape as one HDF5 file."""

import json
from contextlib import AbstractContextManager
from dataclasses import asdict, fields
from pathlib import Path

import h5py

from meshcorr.core.arrays import Floats
from meshcorr.core.mesh import Mesh
from meshcorr.core.settings import ShapeSettings
from meshcorr.core.shape import Patches, Shape
from meshcorr.core.surface import Surface
from meshcorr.core.truth import Marks
from meshcorr.formats.output import replacing
from meshcorr.formats.stored.arrays import (
    check_arrays,
    check_numbers,
    mesh_arrays,
    stored_marks,
    stored_mesh,
    stored_settings,
)
from meshcorr.formats.stored.hdf5 import load, load_all, new_file, opened, set_attributes, store


def write_shape(path: Path, shape: Shape, marks: Marks | None, distances: Floats | None) -> None:
    with replacing(path) as stream, new_file(stream, "shape") as file:
        set_attributes(file, {"settings": json.dumps(asdict(shape.settings))})
        for name, array in mesh_arrays(shape.mesh).items():
            store(file, f"mesh/{name}", array)
        set_attributes(
            file["mesh"], {"is_cloud": shape.mesh.is_cloud, "attributes": json.dumps([*shape.mesh.attributes])}
        )
        store(file, "descriptors", shape.descriptors)
        store(file, "frames", shape.frames)
        for name, record in (("surface", shape.surface), ("patches", shape.patches), ("truth", marks)):
            for field in fields(record) if record else ():
                if (value := getattr(record, field.name)) is not None:
                    store(file, f"{name}/{field.name}", value)
        if distances is not None:
            store(file, "geodesics", distances)


class ShapeFile:
    """Reads the parts of a shape's file one by one, as most callers need few of them."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def mesh(self) -> Mesh:
        with self._open() as file:
            return self._mesh(file["mesh"])

    def settings(self) -> ShapeSettings:
        with self._open() as file:
            return _settings(file)

    def marks(self) -> Marks | None:
        with self._open() as file:
            if "truth" not in file:
                return None
            arrays = load_all(file["truth"])
            return stored_marks(arrays["kind"], arrays, len(load(file, "mesh/vertices")))

    def shape(self) -> Shape:
        with self._open() as file:
            surface, patches = Surface(**load_all(file["surface"])), Patches(**load_all(file["patches"]))
            descriptors, frames = load(file, "descriptors"), load(file, "frames")
            return _checked(Shape(self._mesh(file["mesh"]), surface, _settings(file), descriptors, frames, patches))

    def distances(self) -> Floats | None:
        """(V, V) float16, if they were stored."""
        with self._open() as file:
            if "geodesics" not in file:
                return None
            distances = load(file, "geodesics")
            check_arrays({"geodesics": distances}, geodesics=(len(load(file, "surface/to_file")),) * 2)
            return distances

    def _mesh(self, group: h5py.Group) -> Mesh:
        names, is_cloud = json.loads(group.attrs["attributes"]), bool(group.attrs.get("is_cloud"))
        return stored_mesh(load_all(group), str(self.path), names, is_cloud)

    def _open(self) -> AbstractContextManager[h5py.File]:
        return opened(self.path, "shape", "a shape from `meshcorr preprocess`")


def _settings(file: h5py.File) -> ShapeSettings:
    return stored_settings(json.loads(file.attrs["settings"]))


def _checked(shape: Shape) -> Shape:
    surface, patches = vars(shape.surface), vars(shape.patches)
    count, faces, in_file = len(shape.surface.vertices), len(shape.surface.faces), len(shape.mesh.vertices)
    check_arrays(surface, vertices=(count, 3), faces=(faces, 3), center=(3,), scale=())
    check_arrays(surface, from_file=(in_file,), to_file=(count,), file_faces=(faces,))
    check_numbers(surface, faces=count, from_file=count, to_file=in_file, file_faces=len(shape.mesh.faces))
    padded = count, shape.patches.neighbors.shape[1]
    check_arrays(patches, neighbors=padded, coordinates=(*padded, 2), weights=padded, radii=(count,))
    check_numbers(patches, neighbors=count)
    check_arrays(vars(shape), descriptors=(count, shape.settings.descriptor_size), frames=(count, 2, 3))
    return shape
