"""What the materials of all formats share, and telling the user what a mesh's materials lack."""

import re
from dataclasses import replace

from meshcorr.core.errors import warn
from meshcorr.core.mesh import Material, Mesh

_NOT_UTF8 = "[\udc80-\udcff]"  # how Python keeps the bytes that it cannot decode


def with_packed_maps(material: Material) -> Material:
    """For formats that name a file for each quantity, but not its channel: one file for two is packed as in glTF."""
    textures = dict(material.textures)
    if "opacity" in textures and textures["opacity"] == textures.get("base_color"):
        del textures["opacity"]
        material = replace(material, alpha_mode="blend")
    if "metallic" in textures and textures["metallic"] == textures.get("roughness"):
        del textures["roughness"]
        textures["metallic_roughness"] = textures.pop("metallic")
    return replace(material, textures=textures)


def missing_causes(mesh: Mesh) -> list[str]:
    """A sentence on each of its `missing_files`, with the remedy."""
    causes = []
    for name in mesh.missing_files:
        is_library = name.lower().endswith(".mtl")
        what = f"{'material file' if is_library else 'texture'} {shown(name)}"
        if name in mesh.outside_files:
            folder = shown(str(mesh.outside_files[name].parent))
            causes.append(f"{what} lies outside the mesh's folder; if you trust the mesh, pass --texture-dir {folder}")
        elif re.search(_NOT_UTF8, name):
            causes.append(f"{what} not found, as its name is not UTF-8; save the file that names it as UTF-8")
        else:
            doubt = "" if is_library else ", or not an image"
            causes.append(f"{what} not found{doubt}; put it beside the mesh, or pass --texture-dir")
    return causes


def warn_of_missing_files(mesh: Mesh) -> None:
    for cause in missing_causes(mesh):
        warn(f"{mesh.name}: {cause}")


def warn_of_left_out_maps(mesh: Mesh) -> None:
    for material in mesh.materials:
        if material.left_out:
            warn(f"{mesh.name}: of material {material.name!r}, left out: {'; '.join(map(shown, material.left_out))}")


def shown(name: str) -> str:
    """Names come from files, and must not steer the terminal."""
    name = re.sub(_NOT_UTF8, lambda byte: f"\\x{ord(byte[0]) & 0xFF:02x}", name)
    return name if name.isprintable() else repr(name)
