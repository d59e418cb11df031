"""glTF's materials, and how they place their textures."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import PurePosixPath
from urllib.parse import unquote

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.mesh import AlphaMode, Material, Texture, TextureSlot, Wrap
from meshcorr.formats.meshes.gltf_document import Document, Json, inline_data

_SLOTS: dict[str, TextureSlot] = {
    "diffuseTexture": "base_color",
    "baseColorTexture": "base_color",
    "normalTexture": "normal",
    "metallicRoughnessTexture": "metallic_roughness",
    "occlusionTexture": "occlusion",
    "emissiveTexture": "emissive",
}
WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
UNLIT = "KHR_materials_unlit"
_ALPHA_MODES: dict[str, AlphaMode] = {"MASK": "mask", "BLEND": "blend"}


def read_materials(document: Document, indices: Iterable[int]) -> tuple[Material, ...]:
    image = cache(partial(_image, document))
    return tuple(_material(document, index, image) for index in indices)


def _material(document: Document, index: int, image: Callable[[int], Texture | None]) -> Material:
    settings = _settings(document, index)
    name, uses = str(settings.get("name") or f"material_{index}"), _texture_uses(settings)
    first_use = next(iter(uses.values()), {})
    textures, left_out = {}, _extension_maps(settings)
    for slot, use in uses.items():
        if _placement(use) != _placement(first_use):
            left_out.append(f"its {slot.replace('_', ' ')} map, which has other UVs than its first map")
        elif (source := _source(document, use["index"])) is not None and (texture := image(source)):
            textures[slot] = texture
    red, green, blue, alpha = map(float, settings.get("baseColorFactor") or settings.get("diffuseFactor") or [1] * 4)
    glow = settings.get("extensions", {}).get("KHR_materials_emissive_strength", {}).get("emissiveStrength", 1)
    return Material(
        name,
        (red, green, blue, alpha),
        textures,
        metallic=float(settings.get("metallicFactor", 1)),
        roughness=float(settings.get("roughnessFactor", 1)),
        emissive=tuple(float(glow * settings.get("emissiveFactor", [0] * 3)[channel]) for channel in range(3)),
        normal_scale=float(uses.get("normal", {}).get("scale", 1)),
        occlusion_strength=float(uses.get("occlusion", {}).get("strength", 1)),
        alpha_mode=_ALPHA_MODES.get(settings.get("alphaMode", ""), "opaque"),
        alpha_cutoff=float(settings.get("alphaCutoff", 0.5)),
        double_sided=bool(settings.get("doubleSided")),
        wrap=_wrap(document, first_use),
        unlit=UNLIT in settings.get("extensions", {}),
        left_out=tuple(left_out),
    )


def _extension_maps(settings: Json) -> list[str]:
    """Those for shading that a `Material` does not describe."""
    extensions = settings.get("extensions", {}).items()
    return [
        f"its {key} ({name})"
        for name, one in extensions
        for key in one
        if key.endswith("Texture") and key not in _SLOTS
    ]


def primitive_uvs(document: Document, primitive: Json, corners: Ints) -> Floats | None:
    """(corners, 2) the UVs that the colour texture uses, with its transform, and the origin at the bottom left."""
    uses = _texture_uses(_settings(document, primitive["material"])) if "material" in primitive else {}
    uv_set, scale, rotation, offset = _placement(next(iter(uses.values()), {}))
    accessor = primitive["attributes"].get(f"TEXCOORD_{uv_set}")
    if accessor is None:
        return None
    # Of a few corners on many vertices, only the corners are transformed, and otherwise only the vertices.
    rows = document.array(accessor)
    is_few = len(corners) < len(rows)
    uvs = (rows[corners] if is_few else rows).astype(np.float64)
    cos, sin = np.cos(rotation), np.sin(rotation)
    uvs = uvs * scale @ [[cos, -sin], [sin, cos]] + offset
    uvs[:, 1] = 1 - uvs[:, 1]
    return uvs if is_few else uvs.take(corners, axis=0)


def _placement(use: Json) -> tuple[int, list[float], float, list[float]]:
    """The set of UVs that a texture is used with, and their scale, rotation and offset."""
    transform = use.get("extensions", {}).get("KHR_texture_transform", {})
    uv_set = transform.get("texCoord", use.get("texCoord", 0))
    return uv_set, transform.get("scale", [1, 1]), transform.get("rotation", 0), transform.get("offset", [0, 0])


def _wrap(document: Document, use: Json) -> tuple[Wrap, Wrap]:
    texture = document.item("textures", use["index"]) if use else {}
    sampler = document.item("samplers", texture["sampler"]) if "sampler" in texture else {}
    return WRAPS.get(sampler.get("wrapS", 0), "repeat"), WRAPS.get(sampler.get("wrapT", 0), "repeat")


def _settings(document: Document, index: int) -> Json:
    material = document.item("materials", index)
    glossy = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
    if glossy:
        roughness = 1 if "specularGlossinessTexture" in glossy else 1 - glossy.get("glossinessFactor", 1)
        glossy = glossy | {"metallicFactor": 0, "roughnessFactor": roughness}
    settings = material | glossy | material.get("pbrMetallicRoughness", {})
    if UNLIT in material.get("extensions", {}):  # glTF's default of 1 would make it metal wherever it has to be lit
        settings.pop("metallicRoughnessTexture", None)
        settings["metallicFactor"] = 0
    return settings


def _texture_uses(settings: Json) -> dict[TextureSlot, Json]:
    return {slot: settings[key] for key, slot in _SLOTS.items() if key in settings}


def _source(document: Document, index: int) -> int | None:
    """A texture's image."""
    texture = document.item("textures", index)
    return next((one["source"] for one in (texture, *texture.get("extensions", {}).values()) if "source" in one), None)


def _image(document: Document, index: int) -> Texture | None:
    image = document.item("images", index)
    data = bytes(document.view(image["bufferView"])) if "bufferView" in image else inline_data(image["uri"])
    if data is None:
        return document.side_files.texture(unquote(image["uri"], errors="surrogateescape"))
    stem = PurePosixPath(str(image.get("name", "")).replace("\\", "/")).stem.strip(".") or f"image_{index}"
    return document.side_files.embedded_texture(stem, data)
