"""Re-encoding textures, for the cases where a format cannot take them as they are."""

import io
from typing import Literal

import numpy as np
from PIL import Image

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Texture

_PORTABLE_SIGNATURES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg"}


def as_png_or_jpeg(texture: Texture) -> tuple[bytes, str]:
    """The image, unchanged if it is one of the two already, and `png` or `jpeg`."""
    for signature, kind in _PORTABLE_SIGNATURES.items():
        if texture.data.startswith(signature):
            return texture.data, kind
    image = _decode(texture)
    return _as_png(texture.name, image.convert("RGBA" if image.has_transparency_data else "RGB")).data, "png"


def one_channel(texture: Texture, channel: Literal["R", "G", "B"]) -> Texture:
    """A channel as a grey image."""
    return _as_png(texture.name, _decode(texture).convert("RGB").getchannel(channel))


def pack_metallic_roughness(metallic: Texture | None, roughness: Texture | None) -> Texture:
    """glTF's one image for both: roughness in green and metalness in blue. An absent map is white."""
    white = Image.new("L", (1, 1), 255)
    channels = [white if texture is None else _decode(texture).convert("L") for texture in (None, roughness, metallic)]
    size = (max(channel.width for channel in channels), max(channel.height for channel in channels))
    resized = [channel.resize(size, Image.Resampling.BILINEAR) for channel in channels]
    return _as_png("metallic_roughness", Image.merge("RGB", resized))


def _decode(texture: Texture) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(texture.data))
        image.load()
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise MeshcorrError(f"{texture.name}: cannot be read as an image; save the texture as PNG or JPEG") from error
    if image.mode.startswith("I;16"):  # Pillow's own conversion clips at 255 instead of scaling
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image


def _as_png(name: str, image: Image.Image) -> Texture:
    stream = io.BytesIO()
    image.save(stream, "PNG")
    return Texture(f"{name}.png", stream.getvalue())
