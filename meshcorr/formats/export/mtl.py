"""The material library and the images that lie beside an OBJ."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from meshcorr.core.mesh import Material, Texture, TextureSlot
from meshcorr.formats.export.faces import PLAIN_MATERIAL
from meshcorr.formats.export.images import as_png_or_jpeg, decode, one_channel, pack_opacity
from meshcorr.formats.export.metadata import without_metadata

# Programs disagree on the statement for a normal map, and each skips the one that it does not know.
_STATEMENTS: dict[TextureSlot, tuple[str, ...]] = {
    "base_color": ("map_Kd",),
    "normal": ("map_Bump", "norm"),
    "roughness": ("map_Pr",),
    "metallic": ("map_Pm",),
    "occlusion": ("map_ao",),
    "emissive": ("map_Ke",),
    "opacity": ("map_d",),
}
_LONGEST_WORD = 180  # bytes, which leaves room for an ending within a file name's 255


def material_files(materials: Sequence[Material], obj_path: Path) -> dict[Path, bytes]:
    """The library and each distinct image; nothing if there are no materials."""
    if not materials:
        return {}
    library = library_path(obj_path)
    images: dict[bytes, Path] = {}
    lines, channel_of, file_of = [], cache(one_channel), cache(_image_file)
    for index, (material, name) in enumerate(zip([*materials, PLAIN_MATERIAL], material_names(materials), strict=True)):
        lines += [f"newmtl {name}", *_factors(material)]
        for slot, texture in _separate_textures(material, channel_of).items():
            data, suffix = file_of(texture)
            image = images.setdefault(data, library.with_name(f"{library.stem}_{index}_{slot}{suffix}"))
            statements = _STATEMENTS[slot][: 1 if material.may_hold_heights else None]
            lines += [f"{statement}{_options(material, statement)} {image.name}" for statement in statements]
        lines.append("")
    return {library: "\n".join(lines).encode(), **{path: data for data, path in images.items()}}


def library_path(obj_path: Path) -> Path:
    """`out.mtl` for `out.obj`. A name that has to change gains a digest, so that no two outputs share files."""
    stem = _as_word(obj_path.stem)
    if f"{stem}.obj" != obj_path.name:
        stem += "-" + hashlib.sha256(os.fsencode(obj_path.name)).hexdigest()[:8]
    return obj_path.with_name(f"{stem}.mtl")


def material_names(materials: Sequence[Material]) -> list[str]:
    """A distinct single word for each material, and last (so at index -1) one for faces that have none."""
    names: dict[str, None] = {}
    for index, material in enumerate([*materials, PLAIN_MATERIAL]):
        name = _as_word(material.name) or "material"
        while name in names:
            name += f"_{index}"
        names[name] = None
    return list(names)


def _as_word(text: str) -> str:
    """Text that no reader takes for several words, a new line, a comment, an option or a path."""
    return re.sub(r"^-|[^\w.-]", "_", text).encode()[:_LONGEST_WORD].decode(errors="ignore")


def _factors(material: Material) -> list[str]:
    red, green, blue, alpha = material.base_color
    lines = [f"Kd {red} {green} {blue}", "Ks 0 0 0", f"d {1.0 if material.transparency == 'opaque' else alpha}"]
    lines += [f"Pr {material.roughness}", f"Pm {material.metallic_factor}"]
    return [*lines, "Ke {} {} {}".format(*material.emissive_factor), f"illum {0 if material.unlit else 2}"]


def _options(material: Material, statement: str) -> str:
    clamp = " -clamp on" if material.wrap == ("clamp", "clamp") else ""
    # Without -bm, Blender gives a normal map no strength.
    return clamp + (f" -bm {material.normal_scale}" if statement == "map_Bump" else "")


def _separate_textures(material: Material, channel_of: Callable[..., Texture]) -> dict[TextureSlot, Texture]:
    """MTL has one grey image for each of the quantities that glTF packs into the channels of one."""
    textures = dict(material.textures)
    if packed := textures.pop("metallic_roughness", None):
        textures.setdefault("roughness", channel_of(packed, "G"))
        textures.setdefault("metallic", channel_of(packed, "B"))
        if "occlusion" in textures and textures["occlusion"].data == packed.data:
            textures["occlusion"] = channel_of(packed, "R")
    if material.alpha_mode in ("mask", "blend") and (color := textures.get("base_color")) and _has_alpha(color):
        if "opacity" in textures:  # readers take map_d alone, and not the colour's alpha as well
            color = textures["base_color"] = pack_opacity(color, textures["opacity"])
        textures["opacity"] = color
    # Readers let a map replace its factor, so they would show one that a factor of zero switches off.
    factors = {"metallic": material.metallic_factor, "roughness": material.roughness}
    factors["emissive"] = max(material.emissive_factor)
    return {slot: texture for slot, texture in textures.items() if factors.get(slot, 1) > 0}


def _has_alpha(texture: Texture) -> bool:
    return decode(texture).has_transparency_data


def _image_file(texture: Texture) -> tuple[bytes, str]:
    if plain := without_metadata(texture):
        return plain
    data, kind = as_png_or_jpeg(texture)
    return data, f".{kind}"
