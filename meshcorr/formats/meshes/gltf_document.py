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
from meshcorr.formats.meshes import limits
from meshcorr.formats.meshes.gltf_extensions import MESHOPT, check_required
from meshcorr.formats.meshes.polygon_mesh import truncated
from meshcorr.formats.meshes.side_files import SideFiles
from meshcorr.formats.meshes.text import quoted

Json: TypeAlias = dict[str, Any]

_COMPONENT_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_BUFFER_SUFFIXES = (".bin", ".glbin", ".glbuf")
_BEST_MESHOPT = 1024  # rows a byte


class Document:
    """A file's JSON, and its arrays, which are read and unpacked when they are first asked for."""

    def __init__(self, data: bytes, side_files: SideFiles) -> None:
        self.side_files = side_files
        self._buffer_files: dict[Path, memoryview] = {}
        self._unpacked: dict[int, memoryview] = {}
        self._size, self._values = len(data), 0
        self._buffers: dict[int, memoryview] = {}
        self._arrays: dict[int, Floats] = {}
        if data.startswith(b"glTF"):
            text, *binary = _chunks(data)
            data = bytes(text).rstrip(b"\0")
        else:
            binary = []
        self._binary = binary[0] if binary else memoryview(b"")
        try:
            self.json: Json = json.loads(data, parse_float=_number)
        except RecursionError as error:
            raise MeshcorrError("its JSON is nested far more deeply than any glTF; export it again") from error
        except ValueError as error:
            raise MeshcorrError(f"is truncated or not glTF: it starts with {quoted(data[:30])} ({error})") from error
        if not (version := str(self.json.get("asset", {}).get("version", "2.0"))).startswith("2"):
            raise MeshcorrError(f"is glTF {version}; export it as glTF 2.0")
        check_required(self.json.get("extensionsRequired", []))

    def item(self, kind: str, index: int) -> Json:
        items = self.json.get(kind, [])
        if not 0 <= index < len(items):
            raise MeshcorrError(f"index out of range: it refers to {kind}[{index}], but has {len(items)} {kind}")
        return items[index]

    def view(self, index: int) -> memoryview:
        view = self.item("bufferViews", index)
        packed = next(filter(None, map(view.get("extensions", {}).get, MESHOPT)), None)
        if packed and index not in self._unpacked:
            self._unpacked[index] = self._from_meshopt(packed, index)
        return self._unpacked[index] if packed else self._bytes(view, index)

    def _from_meshopt(self, packed: Json, index: int) -> memoryview:
        import meshopt

        count, stride, data = packed["count"], packed["byteStride"], self._bytes(packed, index)
        self._size += count * stride
        limits.BYTES.check(self._size, "unpacks to at least")
        try:
            if not 0 < count <= _BEST_MESHOPT * len(data):
                raise ValueError(f"{len(data)} bytes cannot hold {count} rows")
            rows = meshopt.decode_gltf_buffer(bytes(data), count, stride, packed["mode"], packed.get("filter", "NONE"))
        except (ValueError, RuntimeError) as error:
            raise MeshcorrError(
                f"the meshopt data of buffer view {index} are damaged ({error}); export it again"
            ) from error
        return rows.reshape(-1).view(np.uint8).data

    def _bytes(self, view: Json, index: int) -> memoryview:
        buffer, start = self._buffer(view["buffer"]), view.get("byteOffset", 0)
        if not 0 <= start <= start + view["byteLength"] <= len(buffer):
            raise truncated(f"buffer view {index} ends beyond the {len(buffer)} bytes of its buffer")
        return buffer[start : start + view["byteLength"]]

    def count(self, index: int) -> int:
        """The rows that an accessor declares."""
        count = self.item("accessors", index)["count"]
        if not isinstance(count, int) or count < 0:
            raise ValueError(f"the count of accessor {index} is not a whole number")
        return count

    def has_data(self, index: int) -> bool:
        """An accessor without any is all zeros, unless an extension fills it."""
        return index in self._arrays or bool({"bufferView", "sparse"} & self.item("accessors", index).keys())

    def fill(self, index: int | None, values: Floats) -> int:
        """Give (count, components) `values` to an empty accessor, or else to a new one, and return which."""
        accessor = {} if index is None else self.item("accessors", index)
        if index is None or self.has_data(index):
            index = len(self.json["accessors"])
            self.json["accessors"].append(accessor := dict(accessor))
        # DracoPy widens unsigned integers, and turns signed ones into floats, which it may have normalised already.
        if accessor.get("normalized") and (values.dtype.kind != "f" or np.abs(values).max(initial=0) > 1):
            values = values.astype(_COMPONENT_TYPES[accessor["componentType"]])
        self._size += values.nbytes
        accessor["count"], self._arrays[index] = len(values), _normalized(values, accessor)
        return index

    def spend(self, numbers: int) -> None:
        """Count work towards the limit: any number of accessors may lie on the same bytes, and of nodes use one."""
        self._values += numbers
        limits.GLTF_VALUES.check(self._values, "declares at least")

    def array(self, index: int) -> Floats:
        """(count, components) an accessor's values, not to be changed; normalised integers become fractions."""
        if index not in self._arrays:
            self._arrays[index] = self._decoded(index)
        return self._arrays[index]

    def _decoded(self, index: int) -> Floats:
        accessor = self.item("accessors", index)
        shape = self.count(index), _WIDTHS[accessor["type"]]
        self.spend(shape[0] * shape[1])
        dtype = np.dtype(_COMPONENT_TYPES[accessor["componentType"]])
        if "bufferView" in accessor:
            values = self._strided(accessor, shape, dtype)
        elif "sparse" in accessor and shape[0] <= self._size:
            values = np.zeros(shape, dtype)
        else:
            raise MeshcorrError(f"accessor {index} declares {shape[0]} values, but holds no data for them")
        if sparse := accessor.get("sparse"):
            row_type = np.dtype(_COMPONENT_TYPES[sparse["indices"]["componentType"]])
            rows = self._strided(sparse["indices"], (sparse["count"], 1), row_type)[:, 0]
            values = values.copy()
            values[rows] = self._strided(sparse["values"], (sparse["count"], shape[1]), dtype)
        return _normalized(values, accessor)

    def _strided(self, place: Json, shape: tuple[int, int], dtype: np.dtype[Any]) -> Floats:
        data, start, row_bytes = self.view(place["bufferView"]), place.get("byteOffset", 0), shape[1] * dtype.itemsize
        stride = max(self.item("bufferViews", place["bufferView"]).get("byteStride", 0), row_bytes)
        if min(start, shape[0]) < 0:
            raise ValueError("an accessor has a negative offset or count")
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
            else:
                self._buffers[index] = self._buffer_file(unquote(uri))
        return self._buffers[index]

    def _buffer_file(self, name: str) -> memoryview:
        """Any bytes pass for positions and would then be written out, so not every file may be a buffer."""
        path = self.side_files.find(name)
        if path is None and name not in self.side_files.outside:
            raise MeshcorrError(f"its geometry is in {name!r}, which was not found; put it beside the file")
        target = path.resolve() if path else self.side_files.outside[name]
        if path is None or target.suffix.lower() not in _BUFFER_SUFFIXES:
            raise MeshcorrError(
                f"its geometry is said to be in {name!r}, which leads to {str(target)!r}, but only .bin files within "
                "its own folder are read; if that is its buffer, put a copy there under such a name, or export a GLB"
            )
        if target not in self._buffer_files:
            self._size += limits.checked_size(target)
            limits.BYTES.check(self._size, "with its buffers it has")
            self._buffer_files[target] = memoryview(limits.read_side_file(target))
            self.side_files.found.append(target)
        return self._buffer_files[target]


def _number(text: str) -> float:
    """glTF lets an index or a count be written as 1.0 or 1e3."""
    return int(number) if (number := float(text)).is_integer() and abs(number) < 2**53 else number


def _normalized(values: Floats, accessor: Json) -> Floats:
    if accessor.get("normalized") and values.dtype.kind != "f":
        return np.maximum(values / np.iinfo(values.dtype).max, -1)
    return values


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
