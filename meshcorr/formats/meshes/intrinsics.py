"""The camera of a depth image, from a file beside it, in the layouts that capture programs write."""

import json
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes.text import parse_rows, plain_lines, with_spaces, without_comments

_FOLDER_NAMES = ("intrinsics", "intrinsic", "cameraintrinsics", "cameraintrinsic", "camera", "camerainfo", "camk")
_DEPTH_NAMES = ("depthintrinsics", "intrinsicdepth")
_MATRIX_KEYS = ("intrinsicmatrix", "cameramatrix", "camk", "k", "intrinsics", "intrinsic")
_PINHOLE_KEYS = ("fx", "fy", "cx", "cy", "ppx", "ppy", *_MATRIX_KEYS)
_SIZE_KEYS = ("width", "height", "imagewidth", "imageheight")
_LABEL_KEYS = ("name", "cameraname", "camera", "stream", "sensor", "type", "frameid")
_COLOR = "colou?r|rgb"
_OF_A_STREAM = re.compile(rf"(depth|{_COLOR})?({'|'.join((*_PINHOLE_KEYS, *_SIZE_KEYS))})(depth|d|{_COLOR})?")
_OFF_CENTRE = (0.06, 0.1)  # of the width and of the height, where the Azure Kinect's centre is 0.09 off
_OFF_STATED_CENTRE = (0.15, 0.15)
_UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_REALSENSE = re.compile(rb"(?i)ppx|real.?sense|\b(D405|SR30\d|L515)")
_REALSENSE_IN_MILLIMETRES = re.compile(rb"(?i)\bD4[135]\d")
_MOST_BYTES = 1 << 20
MILLIMETRE = 0.001
EXAMPLE = '{"fx": 525, "fy": 525, "cx": 319.5, "cy": 239.5, "depth_unit": 0.001}'


class Camera(NamedTuple):
    """A pinhole. Focal lengths and the centre are in pixels, with (0, 0) the middle of the top left one."""

    fx: float
    fy: float
    cx: float
    cy: float
    unit: float | None = None
    """Metres to a step of the image, if the file says."""
    near: float = 0.0
    far: float = math.inf
    """Metres, like `near`."""
    may_see_closely: bool = False
    """Whether the file is of a make whose close-range models count in steps finer than a millimetre."""


def find_intrinsics(image: Path) -> Path | None:
    """The image's own JSON file, or else its folder's file, or else its own text file if that can be a matrix."""
    names = os.listdir(image.parent)  # noqa: PTH208 (a path for each of thousands of frames would be slow)
    files = [image.with_name(name) for name in sorted(names) if name.lower().endswith((".json", ".txt"))]
    own = [path for path in files if path.stem.casefold() == image.stem.casefold()]
    shared = [path for name in (*_DEPTH_NAMES, *_FOLDER_NAMES) for path in files if _plain(path.stem) == name]
    own_json = [path for path in own if path.suffix.lower() == ".json"]
    # NAME.txt may as well be the image's truth or its pose.
    candidates = [*own_json, *shared, *(path for path in own if path not in own_json and _has_rows(path))]
    return next((path for path in candidates if path.is_file()), None)


def read_camera(path: Path, width: int, height: int) -> Camera:
    """For an image of that size."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise MeshcorrError(f"is too large for camera intrinsics; expected a file like {EXAMPLE}")
        text = plain_lines(path.read_bytes())
        fields = _fields(_document(text) if path.suffix.lower() == ".json" else {"k": _numbers(text)})
        may_see_closely = bool(_REALSENSE.search(text)) and not _REALSENSE_IN_MILLIMETRES.search(text)
        camera = Camera(*_pinhole(fields), _unit(fields), *_limits(fields), may_see_closely)
        return _checked(camera, fields, width, height)
    except MeshcorrError as error:
        raise MeshcorrError(f"in {path.name}: {error}") from error


def _has_rows(path: Path) -> bool:
    return path.is_file() and path.stat().st_size < 1000 and 3 <= len(path.read_bytes().split()) <= 40


def _document(text: bytes) -> dict[str, Any]:
    try:
        document = json.loads(text.decode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise MeshcorrError(f"is not valid JSON ({error}); expected a file like {EXAMPLE}") from error
    return document if isinstance(document, dict) else {"k": document}


def _numbers(text: bytes) -> list[float]:
    """Lines of words above the matrix are its title."""
    text = re.sub(rb"\A(?:\s*[A-Za-z][^\n\[]*\n)+", b"", without_comments(text))
    return parse_rows(with_spaces(re.sub(rb"[\[\]]", b" ", text))).values.tolist()


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.casefold())


def _sections(section: dict[str, Any], trail: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Each camera's path of keys and names, and its fields together with those of the objects around it."""
    fields = _grouped({_plain(key): value for key, value in section.items()})
    trail += "".join(
        f" {fields[key]}".casefold().replace("/", " ") for key in _LABEL_KEYS if isinstance(fields.get(key), str)
    )
    if is_camera := "fx" in fields or _matrix_in(fields) is not None:
        yield trail, fields
    own = (*_PINHOLE_KEYS, *_SIZE_KEYS) if is_camera else ()
    shared = {key: value for key, value in fields.items() if key not in own}
    for key, value in fields.items() if trail.count("/") < 4 else ():
        for inner in value if isinstance(value, list) else [value]:
            if isinstance(inner, dict):
                yield from ((path, shared | found) for path, found in _sections(inner, f"{trail}/{key}"))


def _grouped(fields: dict[str, Any]) -> dict[str, Any]:
    """With keys such as `depth_fx` and `fx_rgb` in an object for each camera, and `depth.scale` as `depth_scale`."""
    streams: dict[str, dict[str, Any]] = {}
    for key, value in fields.items():
        if (found := _OF_A_STREAM.fullmatch(key)) and (stream := found[1] or found[3]):
            streams.setdefault("depth " if stream[0] == "d" else "color ", {})[found[2]] = value
    depth = fields["depth"] if isinstance(fields.get("depth"), dict) else {}
    return (
        {f"depth{_plain(key)}": depth[key] for key in depth if _plain(key) in ("scale", "unit", "units")}
        | fields
        | streams
    )


def _fields(document: dict[str, Any]) -> dict[str, Any]:
    """Of the depth camera, unless the file says that the depths were aligned to the colour camera."""
    cameras = list(_sections(document))
    if not cameras:
        raise MeshcorrError(f"has neither fx, fy, cx and cy nor an intrinsic_matrix; expected a file like {EXAMPLE}")
    depth = [fields for trail, fields in cameras if "depth" in trail]
    color = [fields for trail, fields in cameras if "depth" not in trail and re.search(_COLOR, trail)]
    others = [fields for trail, fields in cameras if not re.search(f"depth|{_COLOR}", trail)]
    chosen = (color or others or depth) if any(_is_aligned(fields) for _, fields in cameras) else (depth or others)
    if not chosen:
        raise MeshcorrError(
            "describes only the colour camera; give the depth camera's intrinsics, or add "
            '"aligned": true if the depths were aligned to the colour image'
        )
    if len({_pinhole(fields) for fields in chosen}) > 1 or len({_unit(fields) for fields in chosen} - {None}) > 1:
        raise MeshcorrError(f"describes {len(chosen)} different cameras; keep only the one that took this image")
    return chosen[0]


def _is_aligned(fields: dict[str, Any]) -> bool:
    pattern = rf"(is|depth)?(align|aligned|registered)(depth)?(to)?({_COLOR})?"
    return any(re.fullmatch(f"true|{_COLOR}", str(fields[key]).lower()) for key in fields if re.fullmatch(pattern, key))


def _matrix_in(fields: dict[str, Any]) -> list[Any] | None:
    values = (fields.get(key) for key in _MATRIX_KEYS)
    lists = (value.get("data") if isinstance(value, dict) else value for value in values)  # as ROS and OpenCV wrap it
    return next((value for value in lists if isinstance(value, list)), None)


def _pinhole(fields: dict[str, Any]) -> tuple[float, float, float, float]:
    if "fx" in fields:
        fx, fy, cx, cy = (_number(fields, *keys) for keys in (["fx"], ["fy"], ["cx", "ppx"], ["cy", "ppy"]))
        if fx is None or fy is None or cx is None or cy is None:
            raise MeshcorrError(f"lacks one of fx, fy, cx and cy; expected a file like {EXAMPLE}")
        return fx, fy, cx, cy
    try:
        values = np.array(_matrix_in(fields), np.float64).ravel()
    except (ValueError, TypeError, OverflowError):
        values = np.empty(0)
    if len(values) in (9, 12, 16):
        matrix = values.reshape(4 if len(values) == 16 else 3, -1)[:3, :3]
        for rows in (matrix, matrix.T):  # Open3D writes it column by column
            if rows[2].tolist() == [0, 0, 1] and rows[1, 0] == rows[0, 1] == 0 and np.isfinite(rows).all():
                return float(rows[0, 0]), float(rows[1, 1]), float(rows[0, 2]), float(rows[1, 2])
    raise MeshcorrError("its matrix is not a camera's; expected the three rows fx 0 cx, 0 fy cy and 0 0 1")


def _number(fields: dict[str, Any], *keys: str) -> float | None:
    """The value of the first of `keys` that is given."""
    for key in keys:
        if (value := fields.get(key)) is not None:
            try:
                if math.isfinite(number := float(value)) and not isinstance(value, bool):
                    return number
            except (ValueError, TypeError, OverflowError):
                pass
            raise MeshcorrError(f"{key} is {str(value)[:30]!r}; expected a number")
    return None


def _unit(fields: dict[str, Any]) -> float | None:
    if words := [word for key in ("depthunit", "depthunits") if (word := _unit_word(fields.get(key))) in _UNITS]:
        return _UNITS[words[0]]
    unit = _number(fields, "depthunit", "depthunits", "depthunitscalefactor")
    scale = _number(fields, "depthscale", "pngdepthscale", "depthfactor", "depthmapfactor", "depthshift")
    if unit is None and scale is not None:
        # RealSense gives metres to a step, Open3D steps to a metre, and BOP millimetres to a step.
        unit = 1 / scale if scale >= 100 else scale if scale <= 0.01 else scale * MILLIMETRE
    if unit is not None and not 1e-9 <= unit <= 1:
        raise MeshcorrError(f"its depth unit is {unit:g}; expected the metres to a step of the image, such as 0.001")
    for key, value in fields.items() if unit is None else ():
        if re.search("scale|unit|factor", key) and _unit_word(value) not in ("mm", "0.001", "1000", "1000.0"):
            raise MeshcorrError(
                f'{key} is {str(value)[:30]!r}, which may be the unit of depth; state it as "depth_unit"'
            )
    return unit


def _unit_word(value: object) -> str:
    """`Millimeters` is mm."""
    return re.sub(r"(illi|enti)?met(re|er)s?$", "m", str(value).strip().casefold())


def _limits(fields: dict[str, Any]) -> tuple[float, float]:
    near, far = _number(fields, "near", "depthmin", "mindepth"), _number(fields, "far", "depthmax", "maxdepth")
    return near or 0.0, math.inf if far is None else far


def _checked(camera: Camera, fields: dict[str, Any], width: int, height: int) -> Camera:
    stated = _number(fields, "width", "imagewidth"), _number(fields, "height", "imageheight")
    size = stated[0] or width, stated[1] or height
    if size != (width, height):
        raise MeshcorrError(
            f"is for images of {size[0]:g} x {size[1]:g} pixels, and this one has {width} x {height}; "
            "give the intrinsics of the depth stream at this size"
        )
    if not 0.1 * min(size) < min(camera.fx, camera.fy) <= max(camera.fx, camera.fy) < 1e4 * max(size):
        raise MeshcorrError(f"fx and fy are {camera.fx:g} and {camera.fy:g}; expected focal lengths in pixels, above 0")
    offsets = np.abs(np.add([camera.cx, camera.cy], 0.5) / size - 0.5)
    if (offsets > (_OFF_STATED_CENTRE if all(stated) else _OFF_CENTRE)).any() and fields.get("cropped") is not True:
        raise MeshcorrError(
            f"the centre is at {camera.cx:g}, {camera.cy:g}, as for another resolution of about "
            f"{2 * camera.cx + 1:.0f} x {2 * camera.cy + 1:.0f}, and the image has {width} x {height} pixels; "
            'scale fx, fy, cx and cy to its size, or add "cropped": true if they are right'
        )
    if not camera.near < camera.far:
        raise MeshcorrError(f"near is {camera.near:g} and far is {camera.far:g}; expected near to be the smaller")
    return camera
