"""A glTF 2.0 document as it is built up: its JSON, its one binary buffer, and its materials."""

import json
import struct
from functools import cache
from typing import Any

import numpy as np

from meshcorr import __version__
from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.mesh import Material, Space, Texture, TextureSlot, Wrap
from meshcorr.formats.export.images import as_png_or_jpeg, pack_metallic_roughness, pack_opacity
from meshcorr.formats.meshes.gltf_materials import UNLIT, WRAPS
from meshcorr.formats.meshes.space import mark

_FLOAT, _UNSIGNED_INT = 5126, 5125
_VERTEX_DATA, _INDEX_DATA = 34962, 34963
_OUTER_SLOTS: tuple[TextureSlot, ...] = ("normal", "occlusion", "emissive")
_WRAP_CODES = {wrap: code for code, wrap in WRAPS.items()}
_GLOW = "KHR_materials_emissive_strength"


class GltfDocument:
    """Each `add` method returns the index by which the rest of the document refers to what was added."""

    def __init__(self, space: Space | None) -> None:
        self._json: dict[str, Any] = {"asset": {"version": "2.0", "generator": f"meshcorr {__version__}"}, "scene": 0}
        if space:
            self._json["asset"]["extras"] = {"meshcorr": mark(space, "").strip()}
        self._buffer = bytearray()
        self._images: dict[bytes, int] = {}
        # Baked materials share their maps.
        self._pack_opacity, self._pack_metallic_roughness = cache(pack_opacity), cache(pack_metallic_roughness)

    def add(self, collection: str, item: Any) -> int:
        self._json.setdefault(collection, []).append(item)
        return len(self._json[collection]) - 1

    def add_attribute(self, values: Floats) -> int:
        """(vertices, 1 to 4)."""
        values = values.astype("<f4")
        view = self._add_view(values.tobytes(), target=_VERTEX_DATA)
        kind = "SCALAR" if values.shape[1] == 1 else f"VEC{values.shape[1]}"
        layout = {"componentType": _FLOAT, "type": kind, "count": len(values)}
        bounds = {"min": [float(axis.min()) for axis in values.T], "max": [float(axis.max()) for axis in values.T]}
        return self.add("accessors", {"bufferView": view, **layout, **bounds})

    def add_indices(self, faces: Ints) -> int:
        view = self._add_view(faces.astype("<u4").tobytes(), target=_INDEX_DATA)
        layout = {"componentType": _UNSIGNED_INT, "type": "SCALAR", "count": faces.size}
        return self.add("accessors", {"bufferView": view, **layout})

    def add_material(self, material: Material) -> int:
        textures, wrap = material.textures, material.wrap
        shading: dict[str, Any] = {
            "baseColorFactor": _fractions(material.base_color),
            "metallicFactor": _fractions(material.metallic_factor),
            "roughnessFactor": _fractions(material.roughness),
        }
        color, packed = textures.get("base_color"), textures.get("metallic_roughness")
        if "opacity" in textures:
            color = self._pack_opacity(color, textures["opacity"])
        if not packed and ("metallic" in textures or "roughness" in textures):
            packed = self._pack_metallic_roughness(textures.get("metallic"), textures.get("roughness"))
        for key, texture in (("baseColorTexture", color), ("metallicRoughnessTexture", packed)):
            if texture:
                shading[key] = self._use(texture, wrap)

        item: dict[str, Any] = {"name": material.name, "pbrMetallicRoughness": shading}
        item |= {f"{slot}Texture": self._use(textures[slot], wrap) for slot in _OUTER_SLOTS if slot in textures}
        item |= {"doubleSided": material.double_sided, "alphaMode": material.transparency.upper()}
        if material.transparency == "mask":
            item["alphaCutoff"] = max(material.alpha_cutoff, 0)
        if "normal" in textures:
            item["normalTexture"]["scale"] = material.normal_scale
        if "occlusion" in textures:
            item["occlusionTexture"]["strength"] = _fractions(material.occlusion_strength)
        glow = max(1, *material.emissive_factor)
        item["emissiveFactor"] = _fractions(np.divide(material.emissive_factor, glow))
        if material.unlit or glow > 1:
            item["extensions"] = {UNLIT: {}} if material.unlit else {_GLOW: {"emissiveStrength": glow}}
            self._add_once("extensionsUsed", *item["extensions"])
        return self._add_once("materials", item)

    def as_glb(self) -> bytes:
        text = json.dumps({**self._json, "buffers": [{"byteLength": len(self._buffer)}]}, allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        chunks = [struct.pack("<I4s", len(text), b"JSON"), text, struct.pack("<I4s", len(self._buffer), b"BIN\0")]
        length = 12 + sum(map(len, chunks)) + len(self._buffer)
        return b"".join([struct.pack("<4sII", b"glTF", 2, length), *chunks, self._buffer])

    def _use(self, texture: Texture, wrap: tuple[Wrap, Wrap]) -> dict[str, Any]:
        if texture.data not in self._images:
            data, kind = as_png_or_jpeg(texture)
            image = {"bufferView": self._add_view(data), "mimeType": f"image/{kind}"}
            self._images[texture.data] = self.add("images", image)
        sampler = self._add_once("samplers", {"wrapS": _WRAP_CODES[wrap[0]], "wrapT": _WRAP_CODES[wrap[1]]})
        return {"index": self._add_once("textures", {"source": self._images[texture.data], "sampler": sampler})}

    def _add_once(self, collection: str, item: Any) -> int:
        items = self._json.get(collection, [])
        return items.index(item) if item in items else self.add(collection, item)

    def _add_view(self, data: bytes, **properties: int) -> int:
        view = {"buffer": 0, "byteOffset": len(self._buffer), "byteLength": len(data), **properties}
        self._buffer += data
        self._buffer += bytes(-len(data) % 4)
        return self.add("bufferViews", view)


def _fractions(values: Any) -> Any:
    return np.clip(values, 0, 1).tolist()
