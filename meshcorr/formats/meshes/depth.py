"""A 16-bit PNG of depths along the camera's axis. Its vertices are the pixels that have a reading, row by row."""

import io
import os
import struct
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import PIXEL_ATTRIBUTES
from meshcorr.formats.meshes.intrinsics import EXAMPLE, MILLIMETRE, Camera, find_intrinsics, read_camera
from meshcorr.formats.meshes.limits import DEPTH_PIXELS
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh

_HEADER = struct.Struct(">8s4x4sIIBB")  # signature, chunk, width, height, bits, kind of colour
_GREY = 0
_SATURATED = 65535  # what some sensors write for no reading
# Of the nearest reading. Sensors see from about half a metre, which is 2500 steps of 0.2 mm, or 50 of a centimetre.
_PLAINLY_MILLIMETRES = (400, 2500)


def is_depth_image(path: Path) -> bool:
    """Whether a PNG has one 16-bit channel and intrinsics beside it, which a texture or a height map has not."""
    if not os.access(path, os.R_OK) or not path.is_file():
        return False
    with path.open("rb") as file:
        header = _header(file.read(_HEADER.size))
    return header is not None and header[2:] == (16, _GREY) and find_intrinsics(path) is not None


def read(data: bytes, path: Path) -> PolygonMesh:
    steps = _decoded(data)
    if (camera_path := find_intrinsics(path)) is None:
        raise MeshcorrError(
            f"a depth image needs its camera's intrinsics; put {path.stem}.json, or intrinsics.json for the whole "
            f"folder, beside it, holding for example {EXAMPLE}"
        )
    height, width = steps.shape
    camera = read_camera(camera_path, width, height)
    if not (has_reading := (steps > 0) & (steps < _SATURATED)).any():
        raise MeshcorrError("has no reading: every pixel is 0 or 65535")
    unit = camera.unit or _unstated_unit(steps[has_reading], camera, camera_path, path.stem)
    depths = steps * unit
    # Half a step of slack, so that rounding does not decide about a reading that lies on a limit.
    is_kept = has_reading & (depths > camera.near - unit / 2) & (depths < camera.far + unit / 2)
    if not is_kept.any():
        raise MeshcorrError(
            f"its depths are {depths[has_reading].min():g} to {depths[has_reading].max():g} m, and {camera_path.name} "
            f"keeps only {camera.near:g} to {camera.far:g} m; give near and far in metres, and check depth_unit"
        )
    from meshcorr.geometry.clouds.pixels import triangulate_pixels  # slow to load, so only for a sound image

    faces = triangulate_pixels(np.where(is_kept, depths, np.nan), (camera.fx * camera.fy) ** 0.5)
    if not len(faces):
        raise MeshcorrError(f"its {is_kept.sum()} readings form no surface: no three neighbours are at a like depth")
    rows, columns = np.nonzero(is_kept)
    rays = np.stack([(columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy, np.ones(len(rows))], axis=1)
    return PolygonMesh(
        rays * depths[is_kept, None],
        (np.cumsum(is_kept) - 1)[faces].ravel(),
        is_cloud=True,
        attributes={name: one[:, None] for name, one in zip(PIXEL_ATTRIBUTES, (rows, columns), strict=True)},
        side_files=(camera_path,),
    )


def _unstated_unit(readings: Ints, camera: Camera, camera_path: Path, stem: str) -> float:
    """Millimetres, unless another common unit explains the readings as well."""
    nearest, middle = np.quantile(readings, [0.02, 0.5])
    if nearest < _PLAINLY_MILLIMETRES[0]:
        name, unit = "centimetres", 0.01
    elif nearest >= _PLAINLY_MILLIMETRES[1]:
        name, unit = "TUM's steps of 0.2 mm", 0.0002
    elif camera.may_see_closely:
        name, unit = "a close-range RealSense's steps of 0.1 mm", 0.0001
    else:
        return MILLIMETRE
    if camera.near < middle * MILLIMETRE < camera.far and not camera.near < middle * unit < camera.far:
        return MILLIMETRE  # the stated limits leave no other choice
    place = camera_path.name if camera_path.suffix.lower() == ".json" else f"{stem}.json, with fx, fy, cx and cy"
    raise MeshcorrError(
        f"{camera_path.name} does not state the unit of depth, and the nearest readings, {nearest:.0f}, are "
        f"{nearest * MILLIMETRE:.3g} m away in millimetres but {nearest * unit:.3g} m in {name}; "
        f'put "depth_unit": 0.001, or whatever the metres to a step are, in {place}'
    )


def _header(data: bytes) -> tuple[int, ...] | None:
    """Width, height, bits and kind of colour; None if it is no PNG."""
    if len(data) < _HEADER.size:
        return None
    signature, chunk, *fields = _HEADER.unpack_from(data)
    return tuple(fields) if (signature, chunk) == (b"\x89PNG\r\n\x1a\n", b"IHDR") else None


def _decoded(data: bytes) -> Ints:
    """(H, W)"""
    from PIL import Image

    if (header := _header(data)) is None:
        raise MeshcorrError("is not a PNG; a depth image must be one, with one 16-bit channel")
    width, height, bits, kind = header
    if (bits, kind) != (16, _GREY):
        found = {_GREY: f"has only {bits} bits to a pixel", 4: "has an alpha channel"}.get(kind, "is a colour image")
        raise MeshcorrError(
            f"{found}, so it is a picture and not a depth image; save the sensor's raw depths as a 16-bit grey PNG"
        )
    DEPTH_PIXELS.check(width * height, f"has {width} x {height}, or")
    try:
        with Image.open(io.BytesIO(data), formats=["PNG"]) as image:
            return np.asarray(image)
    except (OSError, ValueError, SyntaxError) as error:
        raise MeshcorrError(f"is truncated or damaged ({error}); copy or export it again") from error
