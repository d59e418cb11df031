"""Autodesk's FBX, binary and text, read by ufbx: all objects as one mesh, in world space and in their rest pose."""

import json
import re
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Material, Texture
from meshcorr.formats.meshes.isolation import read_in_child
from meshcorr.formats.meshes.materials import with_packed_maps
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh, checked_indices
from meshcorr.formats.meshes.side_files import SideFiles
from meshcorr.formats.meshes.text import plain_lines, quoted
from meshcorr.geometry.polygons import ranges


def read(data: bytes, path: Path, side_files: SideFiles) -> PolygonMesh:
    if not re.search(rb"\AKaydara FBX Binary|FBXHeaderExtension|; *FBX ", data[:4096]):
        raise MeshcorrError(f"starts with {quoted(data[:60])}; expected an FBX header")
    if find_spec("ufbx") is None:
        raise MeshcorrError(
            "FBX is read by the package ufbx, which is not installed, as it is not built for every Python; "
            "install meshcorr under Python 3.13, or export the mesh as GLB"
        )
    arrays = read_in_child("fbx_child.py", data if data.startswith(b"Kaydara") else plain_lines(data))
    description = json.loads(arrays["description"].tobytes())
    if not description["objects"]:
        raise MeshcorrError("has no faces; if it is an animation or a rig, export it again with its mesh (its skin)")

    parts, first_vertex, object_runs = [], 0, []
    for place, name in enumerate(description["objects"]):
        vertices, sizes = arrays[f"vertices_{place}"], arrays[f"sizes_{place}"]
        corners = checked_indices(arrays[f"corners_{place}"], len(vertices), 0, "vertices in its object")
        order = _reversed(sizes) if arrays[f"is_mirrored_{place}"] else slice(None)
        uvs = arrays.get(f"uvs_{place}", np.broadcast_to(np.nan, (len(corners), 2)))
        colors = arrays.get(f"colors_{place}", np.broadcast_to(np.float32(1), (len(vertices), 4)))
        parts.append((vertices, corners[order] + first_vertex, sizes, uvs[order], arrays[f"materials_{place}"], colors))
        object_runs.append((name or f"mesh_{place}", len(sizes)))
        first_vertex += len(vertices)
    vertices, corners, sizes, uvs, polygon_materials, colors = map(np.concatenate, zip(*parts, strict=True))
    image = _image_loader(arrays, side_files)
    return PolygonMesh(
        vertices,
        corners,
        sizes,
        corner_uvs=uvs,
        materials=tuple(_material(one, place, image) for place, one in enumerate(description["materials"])),
        polygon_materials=polygon_materials,
        colors=colors if any(name.startswith("colors_") for name in arrays) else None,
        object_runs=object_runs,
    )


def _reversed(sizes: Ints) -> Ints:
    """(C,) the corners of polygons, each wound the other way from its first corner."""
    starts = np.cumsum(sizes) - sizes
    return starts.repeat(sizes) + -ranges(np.zeros_like(sizes), sizes) % sizes.repeat(sizes)


def _image_loader(arrays: dict[str, Floats], side_files: SideFiles) -> Callable[[str, str], Texture | None]:
    @cache
    def image(name: str, array: str) -> Texture | None:
        if array not in arrays:
            return side_files.texture(name)
        written = PureWindowsPath(name)
        return side_files.embedded_texture(written.stem.strip(".") or array, arrays[array].tobytes(), written.suffix)

    return image


def _material(given: dict[str, Any], place: int, image: Callable[[str, str], Texture | None]) -> Material:
    """In FBX a map takes the place of its factor. A mesh has one set of UVs, so all maps must lie like the first."""
    first: dict[str, Any] = next(iter(given["textures"].values()), {"wrap": ["repeat"] * 2})
    uses = {
        slot: use
        for slot, use in given["textures"].items()
        if use["transform"] == first["transform"] and len({use["uv_set"], first["uv_set"]} - {"", "default"}) < 2
    }
    kept = {use["name"] for use in uses.values()}
    red, green, blue = np.clip((1.0,) * 3 if "base_color" in uses else given["color"], 0, 1).tolist()
    alpha = 1.0 if "opacity" in uses else min(max(given["opacity"], 0.0), 1.0)
    material = Material(
        given["name"] or f"material_{place}",
        (red, green, blue, alpha),
        {slot: texture for slot, use in uses.items() if (texture := image(use["name"], use["image"]))},
        metallic=None if "metallic" in uses else float(given["metallic"]),
        roughness=1.0 if "roughness" in uses else float(given["roughness"]),
        emissive=None if "emissive" in uses else tuple(float(given["glow"] * one) for one in given["emissive"]),
        wrap=(first["wrap"][0], first["wrap"][1]),
        may_hold_heights="normal" in uses,
        left_out=tuple(f"{name} ({role})" for name, role in given["all"] if name not in kept),
    )
    return with_packed_maps(material)
