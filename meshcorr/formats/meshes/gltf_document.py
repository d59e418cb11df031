"""The container under glTF and GLB: JSON, buffers and the typed arrays in them."""

import base64
import json
import struct
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import unquote

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes.polygon_mesh import truncated
from meshcorr.formats.meshes.side_files import find_file
from meshcorr.formats.meshes.text import quoted

Json: TypeAlias = dict[str, Any]

_COMPONENT_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
_COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")


class Document:
    def __init__(self, data: bytes, folder: Path) -> None:
        self.folder = folder
        self._size = len(data)
        self._buffers: dict[int, memoryview] = {}
        if data.startswith(b"glTF"):
            text, *binary = _chunks(data)
            data = bytes(text).rstrip(b"\0")
        else:
            binary = []
        self._binary = binary[0] if binary else memoryview(b"")
        try:
            self.json: Json = json.loads(data)
        except ValueError as error:
            raise MeshcorrError(f"is truncated or not glTF: it starts with {quoted(data[:30])} ({error})") from error
        if not (version := str(self.json.get("asset", {}).get("version", "2.0"))).startswith("2"):
            raise MeshcorrError(f"is glTF {version}; export it as glTF 2.0")
        for extension in set(_COMPRESSIONS).intersection(self.json.get("extensionsRequired", ())):
            raise MeshcorrError(f"is compressed with {extension}, which is not read; export it without compression")

    def item(self, kind: str, index: int) -> Json:
        items = self.json.get(kind, [])
        if not 0 <= index < len(items):
            raise MeshcorrError(f"index out of range: it refers to {kind}[{index}], but has {len(items)} {kind}")
        return items[index]

    def view(self, index: int) -> memoryview:
        view = self.item("bufferViews", index)
        buffer, start = self._buffer(view["buffer"]), view.get("byteOffset", 0)
        if not 0 <= start <= start + view["byteLength"] <= len(buffer):
            raise truncated(f"buffer view {index} ends beyond the {len(buffer)} bytes of its buffer")
        return buffer[start : start + view["byteLength"]]

    def array(self, index: int) -> Floats:
        """(count, components) an accessor's values; normalised integers become fractions."""
        accessor = self.item("accessors", index)
        shape = accessor["count"], _WIDTHS[accessor["type"]]
        dtype = np.dtype(_COMPONENT_TYPES[accessor["componentType"]])
        if "bufferView" in accessor:
            values = self._strided(accessor, shape, dtype)
        elif "sparse" in accessor and shape[0] <= self._size + sum(map(len, self._buffers.values())):
            values = np.zeros(shape, dtype)
        else:
            raise MeshcorrError(f"accessor {index} declares {shape[0]} values, but holds no data for them")
        if sparse := accessor.get("sparse"):
            row_type = np.dtype(_COMPONENT_TYPES[sparse["indices"]["componentType"]])
            rows = self._strided(sparse["indices"], (sparse["count"], 1), row_type)[:, 0]
            values = values.copy()
            values[rows] = self._strided(sparse["values"], (sparse["count"], shape[1]), dtype)
        if accessor.get("normalized") and dtype.kind != "f":
            return np.maximum(values / np.iinfo(dtype).max, -1)
        return values

    def _strided(self, place: Json, shape: tuple[int, int], dtype: np.dtype[Any]) -> Floats:
        data, start, row_bytes = self.view(place["bufferView"]), place.get("byteOffset", 0), shape[1] * dtype.itemsize
        stride = max(self.item("bufferViews", place["bufferView"]).get("byteStride", 0), row_bytes)
        if start + (shape[0] - 1) * stride + row_bytes > len(data):
            raise truncated(f"an accessor declares {shape[0]} values, more than its {len(data)} bytes hold")
        return np.ndarray(shape, dtype, data, start, (stride, dtype.itemsize))

    def _buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            uri = self.item("buffers", index).get("uri")
            if uri is None:
                self._buffers[index] = self._binary
            elif (data := inline_data(uri)) is not None:
                self._buffers[index] = memoryview(data)
            elif path := find_file(unquote(uri), self.folder):
                self._buffers[index] = memoryview(path.read_bytes())
            else:
                raise MeshcorrError(f"its geometry is in {unquote(uri)!r}, which was not found; put it beside the file")
        return self._buffers[index]


def inline_data(uri: str) -> bytes | None:
    """The bytes of a data URI; None for a URI that names a file."""
    return base64.b64decode(uri.partition(",")[2]) if uri.startswith("data:") else None


def _chunks(data: bytes) -> list[memoryview]:
    if len(data) < 20:
        raise truncated("it ends inside the GLB header")
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise MeshcorrError(f"is GLB version {version}; export it as glTF 2.0")
    if length > len(data):
        raise truncated(f"the header declares {length} bytes, and there are {len(data)}")
    chunks: list[memoryview] = []
    offset = 12
    while offset + 8 <= length and len(chunks) < 2:
        end = offset + 8 + struct.unpack_from("<I", data, offset)[0]
        chunks.append(memoryview(data)[offset + 8 : end])
        offset = end
    return chunks
