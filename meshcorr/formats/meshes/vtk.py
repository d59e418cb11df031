"""Legacy VTK and VTP, read by VTK itself."""

import re
from pathlib import Path

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes.isolation import read_in_child
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh, truncated
from meshcorr.formats.meshes.text import quoted
from meshcorr.geometry.polygons import unstrip

_LEGACY_COUNTS = re.compile(
    rb"(?i)\n[ \t]*(POINTS|VERTICES|LINES|POLYGONS|TRIANGLE_STRIPS|CELLS|CELL_TYPES|POINT_DATA|CELL_DATA)"
    rb"[ \t]+(\d{1,30})(?:[ \t]+(\d{1,30}))?"
)
_XML_COUNTS = re.compile(rb"(NumberOf(?:Points|Verts|Lines|Strips|Polys|Tuples))\s*=\s*[\"']\s*(\d{1,30})()")
_BEST_COMPRESSION = 1000


def read(data: bytes, path: Path) -> PolygonMesh:
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    is_legacy = _check_outline(data)
    if is_legacy and re.match(rb"(?i).*\n.*\n\s*ASCII", data):
        data += b"\n"  # VTK notices missing numbers only after white space, and otherwise makes them up
    arrays = read_in_child("vtk_child.py", data)
    from_strips = unstrip(arrays["strip_corners"], arrays["strip_sizes"])
    return PolygonMesh(
        arrays["vertices"],
        np.concatenate([arrays["corners"], from_strips.ravel()]),
        np.concatenate([arrays["sizes"], np.full(len(from_strips), 3)]),
        vertex_uvs=arrays.get("uvs"),
        colors=arrays["colors"] / 255 if "colors" in arrays else None,
        attributes={str(name): arrays[f"attribute_{place}"] for place, name in enumerate(arrays["attribute_names"])},
    )


def _check_outline(data: bytes) -> bool:
    """Whether the file is of the legacy kind. Refuses counts that VTK would allocate before it looks for the data."""
    is_legacy = data[:14].lower() == b"# vtk datafile"
    if not is_legacy:
        if b"<VTKFile" not in data[:4096]:
            raise MeshcorrError(f"starts with {quoted(data[:60])}; expected `# vtk DataFile` or `<VTKFile`")
        if b"</VTKFile>" not in data[-4096:]:
            raise truncated("it has no closing </VTKFile>")
    most = len(data) * (_BEST_COMPRESSION if b"compressor=" in data[:4096] else 1)
    for name, *counts in (_LEGACY_COUNTS if is_legacy else _XML_COUNTS).findall(data):
        if (count := max(int(count or 0) for count in counts)) > most:
            raise truncated(f"{name.decode()} declares {count} items, more than its {len(data)} bytes can hold")
    return is_legacy
