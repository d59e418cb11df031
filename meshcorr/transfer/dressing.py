"""The textured mesh as it is to be transferred: with the user's image or pattern, and without what cannot be used."""

from dataclasses import replace
from pathlib import Path

from meshcorr.core.baking import PATTERNS
from meshcorr.core.errors import MeshcorrError, listed, warn
from meshcorr.core.mesh import Mesh
from meshcorr.formats.export.images import without_height_maps
from meshcorr.formats.inputs import PathLike, check_choice
from meshcorr.formats.meshes.image_files import read_image
from meshcorr.formats.meshes.materials import missing_causes, shown, warn_of_left_out_maps, warn_of_missing_files
from meshcorr.transfer.patterns import with_image, with_pattern


def dressed(source: Mesh, texture: PathLike | None, pattern: str | None) -> Mesh:
    if pattern is not None:
        if texture is not None:
            raise MeshcorrError("give --texture or --pattern, not both")
        check_choice("--pattern", pattern, PATTERNS)
        return with_pattern(source, pattern)
    if source.missing_files and texture is None:
        first, *others = missing_causes(source)
        more = f". Also missing: {listed(list(map(shown, source.missing_files[1:])))}" if others else ""
        raise MeshcorrError(f"{source.name}: {first}, or give --texture IMAGE{more}")
    warn_of_missing_files(source)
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
    warn_of_left_out_maps(source)
    return without_height_maps(source, trusts_names=False)
