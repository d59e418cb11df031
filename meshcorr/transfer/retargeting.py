"""Giving a mesh the look of another, by copying UVs or by baking, once the map between them is known."""

from dataclasses import dataclass, replace

from meshcorr.core.baking import DEFAULT_PADDING, DEFAULT_SIZE, MODES, PADDINGS, SIZES
from meshcorr.core.device import choose_device
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.progress import Progress
from meshcorr.core.unmatched import with_unmatched_marked
from meshcorr.formats.inputs import check_choice
from meshcorr.transfer import unwrap as layouts
from meshcorr.transfer.bake import Baker
from meshcorr.transfer.overlay import Overlay
from meshcorr.transfer.uv_copy import UvCopy

_TASK = "Retargeting"


@dataclass(frozen=True)
class TextureOptions:
    """What form the result's look takes. Making one refuses options that contradict each other."""

    mode: str = "auto"
    size: int | None = None
    padding: int | None = None
    unwrap: bool = False
    vertex_colors: bool = False

    def __post_init__(self) -> None:
        check_choice("--mode", self.mode, MODES)
        for option, value, (least, most) in (("--size", self.size, SIZES), ("--padding", self.padding, PADDINGS)):
            if value is not None and value not in range(least, most + 1):
                raise MeshcorrError(f"{option} is {value}; expected {least} to {most} texels")
        shapes_images = self.size is not None or self.padding is not None or self.unwrap
        if self.vertex_colors and (shapes_images or self.mode != "auto"):
            raise MeshcorrError(
                "vertex colours, as in a .ply, need no image; drop --mode, --size, --padding and --unwrap"
            )
        if self.mode == "copy" and shapes_images:
            raise MeshcorrError("--mode copy keeps the source's images; drop --size, --padding and --unwrap")


def retargeted(
    mesh: Mesh, textured: Mesh, point_map: PointMap, options: TextureOptions, device: str, progress: Progress
) -> Mesh:
    progress(_TASK, 0, "transferring")
    overlay = Overlay(mesh, textured, point_map, choose_device(device))
    result = Baker(overlay).vertex_colors() if options.vertex_colors else _textured(overlay, options, progress)
    progress(_TASK, 1, "")
    return with_unmatched_marked(result, overlay.is_matched)


def _textured(overlay: Overlay, options: TextureOptions, progress: Progress) -> Mesh:
    mesh, copy, baker = overlay.mesh, UvCopy(overlay), Baker(overlay)
    size, padding = options.size or DEFAULT_SIZE, DEFAULT_PADDING if options.padding is None else options.padding
    if options.mode == "copy":
        return copy.result()
    if not baker.has_work:
        keeps_uvs = mesh.corner_uvs is not None and overlay.textured.materials
        return replace(copy.result(), corner_uvs=mesh.corner_uvs) if keeps_uvs else copy.result()
    if options.mode == "auto" and mesh.corner_uvs is None and not options.unwrap and not copy.crosses_seams():
        return copy.result()
    if options.unwrap or (uvs := layouts.own_uvs(mesh)) is None:
        progress(_TASK, 0.2, "unwrapping")
        uvs = layouts.unwrap(mesh, size, padding)
    return baker.bake(uvs, size, padding, progress)
