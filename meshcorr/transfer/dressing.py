"""The textured mesh as it is to be transferred: with the user's image or pattern, and without what cannot be used."""

from dataclasses import replace
from pathlib import Path

from meshcorr.core.baking import PATTERNS
from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.mesh import Material, Mesh
from meshcorr.formats.export.images import is_grey
from meshcorr.formats.inputs import PathLike, check_choice
from meshcorr.formats.meshes.image_files import read_image
from meshcorr.transfer.patterns import with_image, with_pattern


def dressed(source: Mesh, texture: PathLike | None, pattern: str | None) -> Mesh:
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
