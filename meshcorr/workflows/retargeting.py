"""`retarget-texture`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from meshcorr.core.baking import DEFAULT_PADDING, DEFAULT_SIZE, MODES, PADDINGS, PATTERNS, SIZES
from meshcorr.core.device import choose_device
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Material, Mesh
from meshcorr.core.model import Model
from meshcorr.core.points import UNMATCHED
from meshcorr.core.progress import Progress, silent
from meshcorr.core.unmatched import UNMATCHED_MATERIAL, with_unmatched_marked
from meshcorr.core.verdict import Report, unreported
from meshcorr.formats.export import output_files, write_mesh
from meshcorr.formats.export.images import is_grey
from meshcorr.formats.export.mtl import library_path
from meshcorr.formats.inputs import PathLike, as_mesh, check_choice, paths_among
from meshcorr.formats.landmarks.pin_files import Landmarks, pins_for
from meshcorr.formats.meshes.image_files import read_image
from meshcorr.formats.output import check_outputs
from meshcorr.geometry.numbering import same_numbering
from meshcorr.matching.correspondence import PreparedMesh
from meshcorr.matching.matcher import Matcher
from meshcorr.matching.pair_maps import for_texture, is_steered, warn_of_unmatched
from meshcorr.transfer import unwrap as layouts
from meshcorr.transfer.bake import Baker
from meshcorr.transfer.overlay import Overlay
from meshcorr.transfer.patterns import with_image, with_pattern
from meshcorr.transfer.uv_copy import UvCopy
from meshcorr.workflows.refinement import as_map

_TASK = "Retargeting"
_SUFFIXES = (".obj", ".glb", ".ply")


def retarget_texture(
    mesh: Mesh | PathLike,
    textured: Mesh | PathLike,
    output: PathLike | None = None,
    *,
    mode: str = "auto",
    size: int | None = None,
    padding: int | None = None,
    unwrap: bool = False,
    vertex_colors: bool = False,
    texture: PathLike | None = None,
    pattern: str | None = None,
    model: Model | PathLike | None = None,
    point_map: PointMap | PathLike | None = None,
    method: str = "auto",
    landmarks: Landmarks = None,
    mirror: str = "no",
    scale: float | None = None,
    refine: str = "auto",
    index_base: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
    report: Report = unreported,
) -> Mesh:
    """`mesh` with the look of `textured`; with `output`, also written as OBJ or GLB, or as PLY with vertex colours.

    `mode` is `copy` for the UVs and images of `textured`, or `bake` for new images of `size` texels a side on the
    mesh's own UVs or on new ones. `auto` bakes if the mesh has UVs, if seams would cross its faces, or with `unwrap`.

    The correspondence comes from `point_map` (`mesh` to `textured`), from the two meshes having the same triangles, or
    from matching them as `match` does. Where it has no match, the result has a black material named `unmatched`,
    transparent black vertex colours, and 0 in the attribute `matched`.
    """
    must_match = is_steered(model, method, landmarks, mirror, refine, scale, has_map=point_map is not None)
    if output is not None and Path(output).suffix.lower() not in _SUFFIXES:
        raise MeshcorrError(f"{output}: a textured mesh's name must end in .obj or .glb, or .ply for vertex colours")
    is_ply = output is not None and Path(output).suffix.lower() == ".ply"
    vertex_colors |= is_ply
    _check_options(mode, size, padding, unwrap, vertex_colors)
    bare, given, torch_device = as_mesh(mesh), as_mesh(textured), choose_device(device)
    inputs = [*paths_among(mesh, textured, model, point_map, landmarks, texture), *bare.side_files, *given.side_files]
    source = _dressed(given, texture, pattern)
    if source.colors is None and not source.materials:
        if mode == "bake" or unwrap or vertex_colors:
            raise MeshcorrError(f"{source.name}: has UVs but names no material; give --texture IMAGE or --pattern")
        warn(f"{source.name}: has UVs but names no material, so only its UVs are transferred; see --texture")
    if output is not None:  # which images there will be is known only later
        has_library = Path(output).suffix.lower() == ".obj" and source.materials and not vertex_colors
        first_files = [Path(output), library_path(Path(output))] if has_library else [Path(output)]
        check_outputs(first_files, inputs=inputs, overwrite=overwrite)

    if point_map is not None:
        matches = as_map(point_map, bare, source, index_base)
    elif not must_match and same_numbering(bare, source):
        progress(_TASK, 0, "the meshes share their triangles, so vertex i is vertex i")
        matches = PointMap(np.arange(len(bare.vertices)))
    else:
        progress(_TASK, 0, "matching")
        matcher = Matcher(model, method, refine, mirror, device, report, scale=scale)
        pins, specimens = pins_for(landmarks, bare, source), (PreparedMesh(bare), PreparedMesh(source))
        matches = for_texture(matcher.match(*specimens, pins).point_map(bare), *specimens, landmarks, refine)
    mark = "are transparent black" if is_ply else f"their faces have the material `{UNMATCHED_MATERIAL.name}`"
    warn_of_unmatched(bare, matches.vertices != UNMATCHED, mark)
    progress(_TASK, 0.5, "transferring")
    overlay = Overlay(bare, source, matches, torch_device)
    if vertex_colors:
        result = Baker(overlay).vertex_colors()
    else:
        size, padding = size or DEFAULT_SIZE, DEFAULT_PADDING if padding is None else padding
        result = _textured(overlay, mode, size, padding, unwrap, progress)
    result = with_unmatched_marked(result, overlay.is_matched)
    if output is not None:
        check_outputs(output_files(result, Path(output)), inputs=inputs, overwrite=overwrite)
        write_mesh(result, Path(output))
    progress(_TASK, 1, "")
    return result


def _textured(overlay: Overlay, mode: str, size: int, padding: int, unwrap: bool, progress: Progress) -> Mesh:
    mesh, copy, baker = overlay.mesh, UvCopy(overlay), Baker(overlay)
    if mode == "copy":
        return copy.result()
    if not baker.has_work:
        keeps_uvs = mesh.corner_uvs is not None and overlay.textured.materials
        return replace(copy.result(), corner_uvs=mesh.corner_uvs) if keeps_uvs else copy.result()
    if mode == "auto" and mesh.corner_uvs is None and not unwrap and not copy.crosses_seams():
        return copy.result()
    if unwrap or (uvs := layouts.own_uvs(mesh)) is None:
        progress(_TASK, 0.6, "unwrapping")
        uvs = layouts.unwrap(mesh, size, padding)
    return baker.bake(uvs, size, padding, progress)


def _check_options(mode: str, size: int | None, padding: int | None, unwrap: bool, vertex_colors: bool) -> None:
    check_choice("--mode", mode, MODES)
    for option, value, (least, most) in (("--size", size, SIZES), ("--padding", padding, PADDINGS)):
        if value is not None and value not in range(least, most + 1):
            raise MeshcorrError(f"{option} is {value}; expected {least} to {most} texels")
    shapes_images = size is not None or padding is not None or unwrap
    if vertex_colors and (shapes_images or mode != "auto"):
        raise MeshcorrError("vertex colours, as in a .ply, need no image; drop --mode, --size, --padding and --unwrap")
    if mode == "copy" and shapes_images:
        raise MeshcorrError("--mode copy keeps the source's images; drop --size, --padding and --unwrap")


def _dressed(source: Mesh, texture: PathLike | None, pattern: str | None) -> Mesh:
    """The source as it is to be transferred."""
    if pattern is not None:
        if texture is not None:
            raise MeshcorrError("give --texture or --pattern, not both")
        check_choice("--pattern", pattern, PATTERNS)
        return with_pattern(source, pattern)
    if source.missing_files:
        missing = f"{source.name}: needs {', '.join(source.missing_files)}, which cannot be found"
        if texture is None:
            raise MeshcorrError(f"{missing}; put it beside the mesh, or give --texture IMAGE")
        warn(missing)
    if texture is not None:
        if not Path(texture).is_file():
            raise MeshcorrError(f"{texture}: no such file")
        if (image := read_image(Path(texture))) is None:
            raise MeshcorrError(f"{texture}: cannot be read as an image; save the texture as PNG or JPEG")
        source = with_image(source, image)
    if source.corner_uvs is None and source.colors is None and not source.materials:
        raise MeshcorrError(f"{source.name}: has no UVs, materials or vertex colours; see retarget-texture --pattern")
    if source.corner_uvs is None and any(material.textures for material in source.materials):
        warn(f"{source.name}: has no UVs, so the images of its materials cannot be used")
        return replace(source, materials=tuple(replace(one, textures={}) for one in source.materials))
    return replace(source, materials=tuple(_without_height_map(one, source.name) for one in source.materials))


def _without_height_map(material: Material, name: str) -> Material:
    """MTL has one statement for both kinds of bump map, and heights read as normals would ruin the shading."""
    if "normal" not in material.textures or not is_grey(bumps := material.textures["normal"]):
        return material
    warn(f"{name}: {bumps.name} is grey, so it holds heights and not normals, and is left out")
    return replace(material, textures={slot: one for slot, one in material.textures.items() if slot != "normal"})
