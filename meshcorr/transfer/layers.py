"""The quantities that a textured mesh's materials define, each as a function on its surface."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from meshcorr.core.arrays import Floats
from meshcorr.core.mesh import Material, Texture, TextureSlot
from meshcorr.core.srgb import to_linear
from meshcorr.formats.export.faces import PLAIN_MATERIAL, faces_with_uvs, materials_of_faces
from meshcorr.formats.export.images import decode, opacity_of
from meshcorr.formats.export.tangents import signed_areas
from meshcorr.geometry.raster import in_texels, rasterize
from meshcorr.transfer.face_functions import FaceFunction
from meshcorr.transfer.overlay import Overlay, triangle_areas
from meshcorr.transfer.sampler import Sampler
from meshcorr.transfer.texel_map import Spots

COLOR_SLOTS: tuple[TextureSlot, ...] = ("base_color", "emissive")
_SLOTS: tuple[TextureSlot, ...] = (*COLOR_SLOTS, "normal", "roughness", "metallic", "occlusion", "opacity")
_PACKED_CHANNELS = {"roughness": "G", "metallic": "B"}
_FLAT_NORMAL = (0.5, 0.5, 1.0)
_MOST_TILES = 4  # UVs that span more than this repeat their image, and so use all of it

Paint = Callable[[Spots, Tensor], Tensor]
"""From points on faces of one material, and the (P,) area that each stands for, to (C, P) linear values."""


class Layers:
    """Baked materials share one image a slot. Their own factors go into that image."""

    def __init__(self, overlay: Overlay) -> None:
        self._overlay, textured = overlay, overlay.textured
        self._all = (*textured.materials, PLAIN_MATERIAL)
        self.face_materials = materials_of_faces(textured) % len(self._all)
        """(faces,) of the textured mesh, with one more material for those that have none."""
        self.materials = {int(index): self._all[index] for index in np.unique(self.face_materials)}
        self._has_uvs = faces_with_uvs(textured)
        # Beside a colour map, vertex colours are a tint in glTF and a preview elsewhere, so they stay as they are.
        self.bakes_colors = textured.colors is not None and not self._has_map("base_color")
        self.slots = [slot for slot in _SLOTS if self._varies(slot)]
        """Those that need an image."""

    def shared_factor(self, slot: TextureSlot) -> Floats:
        """(C,). Under an image it is 1 if it can be, as many programs ignore a factor there."""
        factors = self._factors(slot)
        return np.full(factors.shape[1], max(1.0, factors.max())) if slot in self.slots else factors[0]

    def baked_material(self, index: int, textures: dict[TextureSlot, Texture]) -> Material:
        red, green, blue, alpha = [*self.shared_factor("base_color").tolist(), 1.0][:4]
        material = self._all[index]
        return replace(
            material,
            base_color=(red, green, blue, alpha),
            textures=textures,
            metallic=self.shared_factor("metallic").item(),
            roughness=self.shared_factor("roughness").item(),
            emissive=tuple(self.shared_factor("emissive").tolist()),
            alpha_mode=material.transparency,
        )

    def paints(self, slot: TextureSlot, with_colors: bool) -> Iterator[tuple[int, Paint]]:
        """Each material's function, relative to the shared factor. Only one image is in memory at a time."""
        factors = self._factors(slot)
        shares = factors / np.maximum(self.shared_factor(slot), np.finfo(float).tiny)
        colors = self._overlay.linear_colors() if with_colors and slot == "base_color" else None
        tint = None if colors is None else FaceFunction.through(colors[..., : factors.shape[1]])
        for index, share in zip(self.materials, shares, strict=True):
            plain = self._overlay.on_device(share * (_FLAT_NORMAL if slot == "normal" else 1)).float()[:, None]
            yield index, partial(self._paint, self._sampler(index, slot, share), plain, tint)

    def _paint(
        self, sampler: Sampler | None, plain: Tensor, tint: FaceFunction | None, spots: Spots, areas: Tensor
    ) -> Tensor:
        values = plain.expand(-1, len(areas))
        if sampler:
            uvs = self._uvs(*spots)
            sampled = sampler(uvs.nan_to_num(0, 0, 0), areas * self._uv_densities.index_select(0, spots.faces))
            values = sampled if self._is_all_mapped else torch.where(uvs[0].isnan(), values, sampled)
        return values * tint(*spots) if tint else values

    def _sampler(self, index: int, slot: TextureSlot, share: Floats) -> Sampler | None:
        material = self._all[index]
        if not self._has_uvs.any() or (image := _image(material, slot, len(share))) is None:
            return None
        values = np.linspace(0, 1, 256)[:, None].repeat(len(share), axis=1)
        if slot in COLOR_SLOTS:
            values[:, :3] = to_linear(values[:, :3])
            if material.transparency == "opaque":
                values[:, 3:] = 1
        pixels = np.asarray(image).reshape(image.height, image.width, -1)
        return Sampler(pixels, values * share, material.wrap, partial(self._coverage, index), self._overlay.device)

    def _coverage(self, index: int, width: int, height: int) -> Tensor:
        chosen = self._overlay.on_device(np.flatnonzero((self.face_materials == index) & self._has_uvs))
        uvs = self._overlay.atlas.uvs[chosen]
        is_inside = len(uvs) and bool(((uvs - 0.5).abs() < 0.501).all())
        is_tiled = not is_inside and self._all[index].wrap != ("repeat", "repeat")
        if is_tiled or not len(uvs) or (uvs.amax((0, 1)) - uvs.amin((0, 1))).max() > _MOST_TILES:
            return uvs.new_ones(height, width, dtype=torch.bool)
        return rasterize(in_texels(uvs, width, height), width, height)[0] >= 0

    @cached_property
    def _is_all_mapped(self) -> bool:
        return bool(self._has_uvs.all())

    @cached_property
    def _uvs(self) -> FaceFunction:
        return FaceFunction.through(self._overlay.atlas.uvs)

    @cached_property
    def _uv_densities(self) -> Tensor:
        """(faces,) area in UV space for each unit of area."""
        atlas = self._overlay.atlas
        uv_areas = self._overlay.on_device(np.abs(signed_areas(atlas.uvs.cpu().numpy())))
        return (uv_areas / triangle_areas(atlas.triangles)).float().nan_to_num(0, 0)

    def _has_map(self, slot: TextureSlot) -> bool:
        names = {slot, "metallic_roughness"} if slot in _PACKED_CHANNELS else {slot}
        return bool(self._has_uvs.any()) and any(names & set(one.textures) for one in self.materials.values())

    def _varies(self, slot: TextureSlot) -> bool:
        factors = self._factors(slot)
        has_source = self._has_map(slot) or (slot == "base_color" and self.bakes_colors)
        return bool(factors.any() and (has_source or (factors != factors[0]).any()))

    def _factors(self, slot: TextureSlot) -> Floats:
        """(materials, C). Colour has alpha only if some material is transparent."""
        factors = np.array([_factor(material, slot) for material in self.materials.values()], np.float64)
        is_opaque = all(material.transparency == "opaque" for material in self.materials.values())
        return factors[:, :3] if is_opaque else factors


def _factor(material: Material, slot: TextureSlot) -> tuple[float, ...]:
    return {
        "base_color": (*material.base_color[:3], 1 if material.transparency == "opaque" else material.base_color[3]),
        "emissive": material.emissive_factor,
        "normal": (1.0, 1.0, 1.0),
        "roughness": (material.roughness,),
        "metallic": (material.metallic_factor,),
    }.get(slot, (1.0,))


def _image(material: Material, slot: TextureSlot, channels: int) -> Image.Image | None:
    if texture := material.textures.get(slot):
        image = decode(texture)
        if slot == "opacity":
            return opacity_of(image)
        if slot == "occlusion":
            return image.convert("RGB").getchannel("R")
        return image.convert({1: "L", 3: "RGB", 4: "RGBA"}[channels])
    if slot in _PACKED_CHANNELS and (packed := material.textures.get("metallic_roughness")):
        return decode(packed).convert("RGB").getchannel(_PACKED_CHANNELS[slot])
    return None
