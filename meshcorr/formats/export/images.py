"""Decoding and encoding textures, for baking and for formats that cannot take them as they are."""

import io
from dataclasses import replace
from functools import cache
from typing import Literal

import numpy as np
from PIL import Image, ImageChops

from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.mesh import Material, Mesh, Texture
from meshcorr.formats.export.metadata import without_metadata
from meshcorr.formats.meshes.image_files import open_image

_PORTABLE_SIGNATURES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg"}
_PNG_EFFORT = 3  # zlib's usual 6 would take longer than the bake


def as_png_or_jpeg(texture: Texture) -> tuple[bytes, str]:
    """The image without its metadata, encoded anew only if it is neither, and `png` or `jpeg`."""
    for signature, kind in _PORTABLE_SIGNATURES.items():
        if texture.data.startswith(signature) and (plain := without_metadata(texture)):
            return plain[0], kind
    image = decode(texture)
    return as_png(texture.name, image.convert("RGBA" if image.has_transparency_data else "RGB")).data, "png"


def one_channel(texture: Texture, channel: Literal["R", "G", "B"]) -> Texture:
    """A channel as a grey image."""
    return as_png(texture.name, decode(texture).convert("RGB").getchannel(channel))


def pack_metallic_roughness(metallic: Texture | None, roughness: Texture | None) -> Texture:
    """glTF's one image for both: roughness in green and metalness in blue. An absent map is white."""
    white = Image.new("L", (1, 1), 255)
    channels = [white if texture is None else decode(texture).convert("L") for texture in (None, roughness, metallic)]
    size = (max(channel.width for channel in channels), max(channel.height for channel in channels))
    resized = [channel.resize(size, Image.Resampling.BILINEAR) for channel in channels]
    return as_png("metallic_roughness", Image.merge("RGB", resized))


def pack_opacity(color: Texture | None, opacity: Texture) -> Texture:
    """glTF's one image for colour and opacity."""
    alpha = opacity_of(decode(opacity))
    image = decode(color).convert("RGBA") if color else Image.new("RGBA", alpha.size, "white")
    image.putalpha(ImageChops.multiply(image.getchannel("A"), alpha.resize(image.size, Image.Resampling.BILINEAR)))
    return as_png("base_color", image)


def opacity_of(image: Image.Image) -> Image.Image:
    """An opacity map is its alpha channel if that says anything, and otherwise its grey."""
    alpha = image.convert("RGBA").getchannel("A")
    return image.convert("L") if alpha.getextrema() == (255, 255) else alpha


def without_height_maps(mesh: Mesh, *, trusts_names: bool = True) -> Mesh:
    """Heights that are read as normals would ruin the shading. With `trusts_names`, only bump maps are decoded."""
    holds_heights = cache(_is_grey)

    def checked(material: Material) -> Material:
        textures = dict(material.textures)
        is_in_doubt = material.may_hold_heights or not trusts_names
        if is_in_doubt and "normal" in textures and holds_heights(textures["normal"]):
            name = textures.pop("normal").name
            warn(f"{mesh.name}: {name} is grey, so it holds heights and not normals, and is left out")
        return replace(material, textures=textures, may_hold_heights=False)

    return replace(mesh, materials=tuple(map(checked, mesh.materials)))


def _is_grey(texture: Texture) -> bool:
    red, green, blue = decode(texture).convert("RGB").split()
    return red == green == blue


def decode(texture: Texture) -> Image.Image:
    unreadable = MeshcorrError(f"{texture.name}: cannot be read as an image; save the texture as PNG or JPEG")
    if (image := open_image(io.BytesIO(texture.data), texture.name)) is None:
        raise unreadable
    try:
        image.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise unreadable from error
    if image.mode in ("I", "F"):
        raise MeshcorrError(f"{texture.name}: has 32 bits to a pixel in no known range; save the texture as PNG")
    if image.mode.startswith("I;16"):  # Pillow's own conversion clips at 255 instead of scaling
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image


def as_png(name: str, image: Image.Image) -> Texture:
    stream = io.BytesIO()
    image.save(stream, "PNG", compress_level=_PNG_EFFORT)
    return Texture(f"{name}.png", stream.getvalue())
