"""A glTF 2.0 document as it is built up: its JSON, its one binary buffer, and its materials."""

import json
import struct
from typing import Any

import numpy as np

from meshcorr import __version__
from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.mesh import Material, Texture, TextureSlot
from meshcorr.formats.export.images import as_png_or_jpeg, pack_metallic_roughness

_FLOAT, _UNSIGNED_INT = 5126, 5125
_VERTEX_DATA, _INDEX_DATA = 34962, 34963
_OUTER_SLOTS: tuple[TextureSlot, ...] = ("normal", "occlusion", "emissive")


class GltfDocument:
    """Each `add` method returns the index by which the rest of the document refers to what was added."""

    def __init__(self) -> None:
        self._json: dict[str, Any] = {"asset": {"version": "2.0", "generator": f"meshcorr {__version__}"}, "scene": 0}
        self._buffer = bytearray()
        self._textures: dict[bytes, int] = {}

    def add(self, collection: str, item: dict[str, Any]) -> int:
        self._json.setdefault(collection, []).append(item)
        return len(self._json[collection]) - 1

    def add_attribute(self, values: Floats) -> int:
        """(vertices, 2 to 4)."""
        values = values.astype("<f4")
        view = self._add_view(values.tobytes(), target=_VERTEX_DATA)
        layout = {"componentType": _FLOAT, "type": f"VEC{values.shape[1]}", "count": len(values)}
        bounds = {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        return self.add("accessors", {"bufferView": view, **layout, **bounds})

    def add_indices(self, faces: Ints) -> int:
        view = self._add_view(faces.astype("<u4").tobytes(), target=_INDEX_DATA)
        layout = {"componentType": _UNSIGNED_INT, "type": "SCALAR", "count": faces.size}
        return self.add("accessors", {"bufferView": view, **layout})

    def add_material(self, material: Material) -> int:
        textures = material.textures
        color = np.clip(material.base_color, 0, 1).tolist()
        has_metalness = "metallic" in textures or "metallic_roughness" in textures
        shading: dict[str, Any] = {"baseColorFactor": color, "metallicFactor": float(has_metalness)}
        if "base_color" in textures:
            shading["baseColorTexture"] = {"index": self._add_texture(textures["base_color"])}
        if has_metalness or "roughness" in textures:
            packed = textures.get("metallic_roughness") or pack_metallic_roughness(
                textures.get("metallic"), textures.get("roughness")
            )
            shading["metallicRoughnessTexture"] = {"index": self._add_texture(packed)}

        # Scans are open and not always wound one way, so their backs must show.
        item: dict[str, Any] = {"name": material.name, "pbrMetallicRoughness": shading, "doubleSided": True}
        for slot in _OUTER_SLOTS:
            if slot in textures:
                item[f"{slot}Texture"] = {"index": self._add_texture(textures[slot])}
        if "emissive" in textures:
            item["emissiveFactor"] = [1, 1, 1]
        if color[3] < 1:
            item["alphaMode"] = "BLEND"
        return self.add("materials", item)

    def as_glb(self) -> bytes:
        text = json.dumps({**self._json, "buffers": [{"byteLength": len(self._buffer)}]}, allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        chunks = [struct.pack("<I4s", len(text), b"JSON"), text, struct.pack("<I4s", len(self._buffer), b"BIN\0")]
        length = 12 + sum(map(len, chunks)) + len(self._buffer)
        return b"".join([struct.pack("<4sII", b"glTF", 2, length), *chunks, self._buffer])

    def _add_texture(self, texture: Texture) -> int:
        if texture.data not in self._textures:
            data, kind = as_png_or_jpeg(texture)
            image = self.add("images", {"bufferView": self._add_view(data), "mimeType": f"image/{kind}"})
            self._textures[texture.data] = self.add("textures", {"source": image})
        return self._textures[texture.data]

    def _add_view(self, data: bytes, **properties: int) -> int:
        view = {"buffer": 0, "byteOffset": len(self._buffer), "byteLength": len(data), **properties}
        self._buffer += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view)
