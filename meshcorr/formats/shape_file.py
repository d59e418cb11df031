"""One preprocessed shape as one HDF5 file."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.mesh import Mesh
from meshcorr.core.settings import ShapeSettings
from meshcorr.core.shape import Patches, Shape
from meshcorr.core.surface import Surface
from meshcorr.core.truth import Marks
from meshcorr.formats.output import replacing
from meshcorr.formats.versions import check_stamp, reading, stamp


def write_shape(path: Path, shape: Shape, marks: Marks | None, distances: Floats | None) -> None:
    with replacing(path) as temporary, h5py.File(temporary, "w") as file:
        file.attrs.update(stamp("shape"), settings=json.dumps(asdict(shape.settings)))
        _store(file, "mesh/vertices", shape.mesh.vertices)
        _store(file, "mesh/faces", shape.mesh.faces.astype(np.int32))
        if shape.mesh.colors is not None:
            _store(file, "mesh/colors", shape.mesh.colors)
        if shape.mesh.scale is not None:
            _store(file, "mesh/scale", shape.mesh.scale)
        file["mesh"].attrs["is_cloud"] = shape.mesh.is_cloud
        file["mesh"].attrs["attributes"] = json.dumps(list(shape.mesh.attributes))
        for place, values in enumerate(shape.mesh.attributes.values()):
            _store(file, f"mesh/attribute_{place}", values)
        _store(file, "descriptors", shape.descriptors)
        _store(file, "frames", shape.frames)
        for name, record in (("surface", shape.surface), ("patches", shape.patches), ("truth", marks)):
            for field in fields(record) if record else ():
                if (value := getattr(record, field.name)) is not None:
                    _store(file, f"{name}/{field.name}", value)
        if distances is not None:
            _store(file, "geodesics", distances)


class ShapeFile:
    """Reads the parts of a shape's file one by one, as most callers need few of them."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def mesh(self) -> Mesh:
        with self._open() as file:
            arrays, names = _arrays(file["mesh"]), json.loads(file["mesh"].attrs["attributes"])
            return Mesh(
                arrays["vertices"],
                arrays["faces"].astype(np.int64),
                str(self.path),
                colors=arrays.get("colors"),
                attributes={name: arrays[f"attribute_{place}"] for place, name in enumerate(names)},
                scale=float(arrays["scale"]) if "scale" in arrays else None,
                is_cloud=bool(file["mesh"].attrs.get("is_cloud")),
            )

    def settings(self) -> ShapeSettings:
        with self._open() as file:
            return ShapeSettings(**json.loads(file.attrs["settings"]))

    def marks(self) -> Marks | None:
        with self._open() as file:
            if "truth" not in file:
                return None
            return Marks(**_arrays(file["truth"]) | {"kind": file["truth/kind"].asstr()[()]})

    def shape(self) -> Shape:
        with self._open() as file:
            surface, patches = Surface(**_arrays(file["surface"])), Patches(**_arrays(file["patches"]))
            return Shape(self.mesh(), surface, self.settings(), file["descriptors"][()], file["frames"][()], patches)

    def distances(self) -> Floats | None:
        """(V, V) float16, if they were stored."""
        with self._open() as file:
            return file["geodesics"][()] if "geodesics" in file else None

    @contextmanager
    def _open(self) -> Iterator[h5py.File]:
        with reading(self.path, "a shape from `meshcorr preprocess`"), h5py.File(self.path, locking=False) as file:
            check_stamp(file.attrs, "shape", self.path)
            yield file


def _store(file: h5py.File, name: str, value: Any) -> None:
    """Arrays get a checksum, without which HDF5 reads damaged bytes as numbers."""
    checked = {"chunks": value.shape, "fletcher32": True} if np.ndim(value) else {}
    file.create_dataset(name, data=value, **checked)


def _arrays(group: h5py.Group) -> dict[str, Any]:
    return {name: dataset[()] for name, dataset in group.items()}
