"""What shapes and models both store: a mesh, its marks and the settings.

The checks raise ValueError, to be made while `reading` a file. Compiled kernels trust the numbers that pass them.
"""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh, Polygons
from meshcorr.core.points import UNMATCHED
from meshcorr.core.settings import ShapeSettings
from meshcorr.core.truth import MarkKind, Marks


def mesh_arrays(mesh: Mesh) -> dict[str, Any]:
    """All of it but its name, its materials, `is_cloud` and the names of its attributes."""
    arrays: dict[str, Any] = {
        "vertices": mesh.vertices,
        "faces": mesh.faces.astype(np.int32),
        "corner_uvs": mesh.corner_uvs,
        "colors": mesh.colors,
        "scale": mesh.scale,
        "non_finite": mesh.non_finite if len(mesh.non_finite) else None,
        **{f"attribute_{place}": values for place, values in enumerate(mesh.attributes.values())},
    }
    if mesh.cut_from and mesh.polygons is mesh.cut_from:
        arrays["polygon_sizes"], arrays["polygon_corners"] = mesh.cut_from
    return {name: array for name, array in arrays.items() if array is not None}


def stored_mesh(arrays: Mapping[str, Any], name: str, attributes: Sequence[str], is_cloud: bool) -> Mesh:
    count, faces = len(arrays["vertices"]), len(arrays["faces"])
    check_arrays(arrays, vertices=(count, 3), faces=(faces, 3), corner_uvs=(faces, 3, 2), colors=(count, 4))
    check_numbers(arrays, faces=count, non_finite=count)
    if not faces or not np.isfinite(arrays["vertices"]).all():
        raise ValueError("its mesh has no faces, or a vertex that is not finite")
    values = {attribute: arrays[f"attribute_{place}"] for place, attribute in enumerate(attributes)}
    if any(len(column) != count for column in values.values()):
        raise ValueError("an attribute does not fit its mesh")
    cut_from = None
    if "polygon_sizes" in arrays:
        cut_from = Polygons(arrays["polygon_sizes"], arrays["polygon_corners"])
        check_numbers(arrays, polygon_sizes=faces + 3, polygon_corners=cut_from.sizes.sum())
        if cut_from.sizes.min() < 3 or (cut_from.sizes - 2).sum() != faces:
            raise ValueError("its polygons do not fit its faces")
    return Mesh(
        arrays["vertices"].astype(np.float64, copy=False),
        arrays["faces"].astype(np.int64),
        name,
        arrays.get("corner_uvs"),
        colors=arrays.get("colors"),
        attributes=values,
        cut_from=cut_from,
        scale=float(arrays["scale"]) if "scale" in arrays else None,
        is_cloud=is_cloud,
        non_finite=np.ravel(arrays.get("non_finite", ())).astype(np.int64),
    )


def stored_marks(kind: MarkKind, arrays: Mapping[str, Any], vertex_count: int) -> Marks:
    if kind not in get_args(MarkKind):
        raise ValueError("its truth is of no known kind")
    check_arrays(arrays, **dict.fromkeys(("vertices", "marks", "mirrored"), (len(arrays["marks"]),)))
    check_numbers(arrays, UNMATCHED, vertices=vertex_count, mirrored=vertex_count)
    return Marks(kind, arrays["vertices"], arrays["marks"], arrays.get("mirrored"))


def stored_settings(fields: Mapping[str, Any]) -> ShapeSettings:
    try:
        return ShapeSettings(**fields)
    except MeshcorrError as error:  # which names no file
        raise ValueError(error) from error


def check_arrays(arrays: Mapping[str, Any], /, **shapes: tuple[int, ...]) -> None:
    """Those that are there must have these shapes."""
    for name, shape in shapes.items():
        if name in arrays and np.shape(arrays[name]) != shape:
            raise ValueError(f"its array {name} is {np.shape(arrays[name])}, not {shape}")


def check_numbers(arrays: Mapping[str, Any], least: int = 0, /, **counts: int) -> None:
    """Those that are there must hold integers from `least` to below these counts."""
    for name, count in counts.items():
        values = arrays.get(name, np.empty(0, int))
        if values.dtype.kind not in "iu" or (values.size and not least <= values.min() <= values.max() < count):
            raise ValueError(f"its array {name} holds other numbers than {least} to {count - 1}")
