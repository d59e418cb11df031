"""Resampling a textured mesh's materials into another mesh's UV layout, or onto its vertices."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import warn
from meshcorr.core.mesh import Material, Mesh, Texture, TextureSlot, Wrap
from meshcorr.core.progress import Progress, silent
from meshcorr.core.srgb import to_srgb
from meshcorr.formats.export.faces import materials_of_faces
from meshcorr.formats.export.images import as_png
from meshcorr.formats.export.tangents import signed_areas
from meshcorr.geometry.raster import in_texels, rasterize, rings_around
from meshcorr.transfer.layers import COLOR_SLOTS, Layers
from meshcorr.transfer.normal_maps import NormalTurner
from meshcorr.transfer.overlay import Overlay
from meshcorr.transfer.texel_map import Spots, TexelMap

_TEXELS_AT_ONCE = 1 << 16
_MAPPED_RINGS = 2  # of padding go through the map, as bilinear filtering reads them; the rest repeat those
_SLIGHT_OVERLAP = 0.01
_UNUSED_NORMAL = (128, 128, 255)


class _Batch(NamedTuple):
    texels: Tensor
    """(P,) int32."""
    faces: Tensor
    """(P,) int32, among the mapped faces."""
    spots: Spots
    """(P,) on the textured mesh."""


class Baker:
    """Paints the textured mesh's look into new images, or vertex colours, of the mesh that is laid on it."""

    def __init__(self, overlay: Overlay) -> None:
        self._overlay, self._layers = overlay, Layers(overlay)
        self._face_materials = overlay.on_device(self._layers.face_materials)

    @property
    def has_work(self) -> bool:
        """False if there is no match, or if the materials are the same everywhere."""
        return bool(self._layers.slots and self._overlay.is_mapped.any())

    def vertex_colors(self) -> Mesh:
        """The mesh with the base colour at its vertices, averaged over the area of each, and without materials."""
        overlay, mesh, layers = self._overlay, self._overlay.mesh, self._layers
        areas = np.bincount(mesh.faces.ravel(), overlay.areas().repeat(3) / 3, len(mesh.vertices))
        spots = Spots(overlay.points.faces.int(), overlay.points.barycentric[:, 1:].T.float())
        sizes, factor = overlay.on_device(areas).float(), overlay.on_device(layers.shared_factor("base_color")).float()
        linear = sizes.new_ones(4, len(sizes))
        for material, paint in layers.paints("base_color", with_colors=True):
            if len(rows := (self._face_materials[spots.faces] == material).nonzero()[:, 0]):
                linear[: len(factor), rows] = factor[:, None] * paint(spots.at(rows), sizes[rows])
        colors = overlay.as_vertex_colors(linear.T)
        return replace(mesh, materials=(), face_materials=None, colors=colors, missing_files=())

    def bake(self, corner_uvs: Floats, size: int, padding: int, progress: Progress = silent) -> Mesh:
        """The mesh with these (F, 3, 2) UVs, and the textured mesh's materials on `size` by `size` images."""
        overlay, mesh = self._overlay, self._overlay.mesh
        layout = _Layout(overlay, corner_uvs, size, padding)
        sources, mapped = self._source_materials(), np.flatnonzero(overlay.is_mapped)
        materials: list[Material] = []
        face_materials = np.full(len(mesh.faces), -1)
        for rows, owners in layout.sheets():
            progress("Baking", 0, "following the map")
            batches, rings = layout.follow(owners)
            textures: dict[TextureSlot, Texture] = {}
            for done, slot in enumerate(self._layers.slots, 1):
                progress("Baking", done / (1 + len(self._layers.slots)), slot.replace("_", " "))
                textures[slot] = self._image(slot, layout, batches, rings)
            for source in np.unique(sources[rows]):
                face_materials[mapped[rows[sources[rows] == source]]] = len(materials)
                materials.append(replace(self._layers.baked_material(source, textures), wrap=layout.wrap))
        progress("Baking", 1, "")
        return replace(
            mesh,
            corner_uvs=corner_uvs,
            materials=tuple(materials),
            face_materials=face_materials,
            colors=None if self._layers.bakes_colors else overlay.colors(),
            missing_files=(),
        )

    def _source_materials(self) -> Ints:
        """(M,) the material under each mapped face; the same for those of a polygon."""
        overlay, polygons = self._overlay, self._overlay.mesh.polygons
        under = self._face_materials[overlay.corners.faces]
        if len(mixed := (under != under[:, :1]).any(1).nonzero()[:, 0]):
            under[mixed, 0] = self._face_materials[overlay.atlas.under_middles(overlay.corners.at(mixed)).faces]
        _, firsts, groups = np.unique(polygons.of_faces[overlay.is_mapped], return_index=True, return_inverse=True)
        return under[:, 0].cpu().numpy()[firsts][groups]

    def _image(
        self, slot: TextureSlot, layout: "_Layout", batches: list[_Batch], rings: list[tuple[Tensor, Tensor]]
    ) -> Texture:
        layers, size = self._layers, layout.size
        # Texels that no face reaches show only in a viewer's coarse mipmaps, where mid grey or flat does least harm.
        unused = _UNUSED_NORMAL if slot == "normal" else (128, 128, 128, 255)[: len(layers.shared_factor(slot))]
        image = torch.tensor(unused, dtype=torch.uint8, device=self._overlay.device)[:, None].repeat(1, size * size)
        for material, paint in layers.paints(slot, layers.bakes_colors):
            for texels, faces, spots in batches:
                if len(layers.materials) > 1:
                    rows = (self._face_materials[spots.faces] == material).nonzero()[:, 0]
                    texels, faces, spots = texels[rows], faces[rows], spots.at(rows)
                if not len(texels):
                    continue
                values = paint(spots, layout.texel_areas.index_select(0, faces))
                if slot == "normal":
                    values = layout.turner(values, layout.texel_map.on_mesh(texels, faces), spots)
                elif slot in COLOR_SLOTS:
                    values = torch.cat([to_srgb(values[:3]), values[3:]])
                image.scatter_(1, texels.long().expand(len(image), -1), (255 * values.clamp(0, 1) + 0.5).byte())
            del paint  # frees its image before the next is decoded
        for texels, parents in rings:
            image[:, texels] = image[:, parents]
        bands = [Image.fromarray(band) for band in image.view(-1, size, size).cpu().numpy()]
        return as_png(slot, Image.merge({1: "L", 3: "RGB", 4: "RGBA"}[len(bands)], bands))


class _Layout:
    """The mapped faces in the image that is being baked."""

    def __init__(self, overlay: Overlay, corner_uvs: Floats, size: int, padding: int) -> None:
        self._overlay, self._corner_uvs, self.size, self._padding = overlay, corner_uvs, size, padding
        uvs = corner_uvs[overlay.is_mapped]
        self._triangles = in_texels(overlay.on_device(uvs), size, size)
        self.texel_map = TexelMap(overlay, self._triangles, size)
        texel_counts = np.maximum(np.abs(signed_areas(uvs)) * size**2, 1e-2)
        self.texel_areas = overlay.on_device(overlay.areas()[overlay.is_mapped] / texel_counts).float()
        """(M,) how much of the textured mesh a texel of each face stands for."""
        # On a repeating image, a chart that touches the border would be blended with the opposite one.
        wrap: Wrap = "clamp" if 0.5 - 0.5 / size < np.abs(uvs - 0.5).max() < 0.5 + 0.5 / size else "repeat"
        self.wrap = (wrap, wrap)

    @cached_property
    def turner(self) -> NormalTurner:
        return NormalTurner(self._overlay, self._corner_uvs)

    def sheets(self) -> Iterator[tuple[Ints, Tensor]]:
        """The mapped faces that share images, and the one on each texel.

        All share them, unless their UVs overlap and the mesh's own materials tell them apart.
        """
        mesh = self._overlay.mesh
        groups = materials_of_faces(mesh)[self._overlay.is_mapped]
        owners, hidden = rasterize(self._triangles, self.size, self.size)
        if hidden <= _SLIGHT_OVERLAP or self._corner_uvs is not mesh.corner_uvs:
            yield np.arange(len(groups)), owners
            return
        for group in np.unique(groups):
            rows = np.flatnonzero(groups == group)
            chosen = self._overlay.on_device(rows)
            owners, hidden = rasterize(self._triangles[chosen], self.size, self.size)
            if hidden > _SLIGHT_OVERLAP:
                warn(
                    f"{mesh.name}: {hidden:.0%} of its UV layout lies under other faces and shows their texture; "
                    "pass --unwrap for a new layout"
                )
            yield rows, torch.where(owners < 0, -1, chosen.int()[owners])

    def follow(self, owners: Tensor) -> tuple[list[_Batch], list[tuple[Tensor, Tensor]]]:
        """Where the texels lie on the textured mesh, and the rings of padding that are copied from their neighbours."""
        rings, owners = list(rings_around(owners >= 0, self._padding)), owners.flatten()
        for texels, parents in rings[:_MAPPED_RINGS]:
            owners[texels] = owners[parents]
        batches = []
        for texels in (owners >= 0).nonzero()[:, 0].int().split(_TEXELS_AT_ONCE):
            faces = owners.index_select(0, texels)
            batches.append(_Batch(texels, faces, self.texel_map.on_textured(self.texel_map.on_mesh(texels, faces))))
        return batches, rings[_MAPPED_RINGS:]
