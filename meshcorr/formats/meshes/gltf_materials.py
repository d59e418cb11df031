"""glTF's materials, and how they place their textures."""

from pathlib import PurePosixPath
from urllib.parse import unquote

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.mesh import Material, Texture, TextureSlot
from meshcorr.formats.meshes.gltf_document import Document, Json, inline_data
from meshcorr.formats.meshes.side_files import SideFiles, embedded_texture

_SLOTS: dict[str, TextureSlot] = {
    "diffuseTexture": "base_color",
    "baseColorTexture": "base_color",
    "normalTexture": "normal",
    "metallicRoughnessTexture": "metallic_roughness",
    "occlusionTexture": "occlusion",
    "emissiveTexture": "emissive",
}


def read_material(document: Document, index: int, side_files: SideFiles) -> Material:
    settings = _settings(document, index)
    textures = {slot: _texture(document, use["index"], side_files) for slot, use in _texture_uses(settings).items()}
    red, green, blue, alpha = map(float, settings.get("baseColorFactor") or settings.get("diffuseFactor") or [1] * 4)
    return Material(
        str(settings.get("name") or f"material_{index}"),
        (red, green, blue, alpha),
        {slot: texture for slot, texture in textures.items() if texture},
    )


def primitive_uvs(document: Document, primitive: Json) -> Floats | None:
    """(vertices, 2) the UVs that the colour texture uses, with its transform, and the origin at the bottom left."""
    uses = _texture_uses(_settings(document, primitive["material"])) if "material" in primitive else {}
    use = next(iter(uses.values()), {})
    transform = use.get("extensions", {}).get("KHR_texture_transform", {})
    accessor = primitive["attributes"].get(f"TEXCOORD_{transform.get('texCoord', use.get('texCoord', 0))}")
    if accessor is None:
        return None
    uvs = document.array(accessor).astype(np.float64)
    if transform:
        cos, sin = np.cos(transform.get("rotation", 0)), np.sin(transform.get("rotation", 0))
        uvs = uvs * transform.get("scale", 1) @ [[cos, -sin], [sin, cos]] + transform.get("offset", 0)
    uvs[:, 1] = 1 - uvs[:, 1]
    return uvs


def _settings(document: Document, index: int) -> Json:
    material = document.item("materials", index)
    glossy = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
    return material | glossy | material.get("pbrMetallicRoughness", {})


def _texture_uses(settings: Json) -> dict[TextureSlot, Json]:
    return {slot: settings[key] for key, slot in _SLOTS.items() if key in settings}


def _texture(document: Document, index: int, side_files: SideFiles) -> Texture | None:
    texture = document.item("textures", index)
    sources = [holder["source"] for holder in (texture, *texture.get("extensions", {}).values()) if "source" in holder]
    if not sources:
        return None
    image = document.item("images", sources[0])
    data = bytes(document.view(image["bufferView"])) if "bufferView" in image else inline_data(image["uri"])
    if data is None:
        return side_files.texture(unquote(image["uri"]), document.folder)
    stem = PurePosixPath(str(image.get("name", "")).replace("\\", "/")).stem.strip(".") or f"image_{sources[0]}"
    if not (found := embedded_texture(stem, data)):
        side_files.missing.append(f"{stem} (embedded, in an image format that is not read)")
    return found
