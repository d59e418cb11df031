"""Legacy VTK and VTP, read by VTK itself in a child process, as damaged files can crash it."""

import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from meshcorr.core.errors import MeshcorrError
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
    script = Path(__file__).with_name("vtk_child.py")
    child = subprocess.run(
        [sys.executable, "-P", script, "legacy" if is_legacy else "xml"], input=data, capture_output=True, check=False
    )
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2] if child.returncode == 1 else ""
        raise MeshcorrError(f"the file is truncated or damaged (VTK: {cause or 'crashed'}); copy or export it again")
    with np.load(io.BytesIO(child.stdout)) as archive:
        arrays = dict(archive)
    from_strips = unstrip(arrays["strip_corners"], arrays["strip_sizes"])
    return PolygonMesh(
        arrays["vertices"],
        np.concatenate([arrays["corners"], from_strips.ravel()]),
        np.concatenate([arrays["sizes"], np.full(len(from_strips), 3)]),
        vertex_uvs=arrays.get("uvs"),
        colors=arrays["colors"] / 255 if "colors" in arrays else None,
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
