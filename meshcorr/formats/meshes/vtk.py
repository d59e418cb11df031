"""Legacy VTK and VTP, read by VTK itself."""

import re
from pathlib import Path

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.meshes import limits
from meshcorr.formats.meshes.isolation import read_in_child
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh, truncated
from meshcorr.formats.meshes.space import marked_space
from meshcorr.formats.meshes.text import quoted
from meshcorr.formats.meshes.vtk_claims import check_claims
from meshcorr.geometry.polygons import unstrip


def read(data: bytes, path: Path) -> PolygonMesh:
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    is_legacy = _is_legacy(data)
    check_claims(data, is_legacy)
    if is_legacy and re.match(rb"(?i).*\n.*\n\s*ASCII", data):
        data += b"\n"  # VTK notices missing numbers only after white space, and otherwise makes them up
    arrays = read_in_child("vtk_child.py", data)
    limits.TRIANGLES.check(len(arrays["strip_corners"]))
    from_strips = unstrip(arrays["strip_corners"], arrays["strip_sizes"])
    return PolygonMesh(
        arrays["vertices"],
        np.concatenate([arrays["corners"], from_strips.ravel()]),
        np.concatenate([arrays["sizes"], np.full(len(from_strips), 3)]),
        vertex_uvs=arrays.get("uvs"),
        colors=arrays["colors"] / 255 if "colors" in arrays else None,
        attributes={str(name): arrays[f"attribute_{place}"] for place, name in enumerate(arrays["attribute_names"])},
        space=marked_space(b"\n".join([*arrays["marks"], *(data[:2048].split(b"\n")[:2] if is_legacy else [])])),
    )


def _is_legacy(data: bytes) -> bool:
    """False for a whole XML file. Anything else is refused."""
    is_legacy = data[:14].lower() == b"# vtk datafile"
    if not is_legacy:
        if b"<VTKFile" not in data[:4096]:
            raise MeshcorrError(f"starts with {quoted(data[:60])}; expected `# vtk DataFile` or `<VTKFile`")
        if b"</VTKFile>" not in data[-4096:]:
            raise truncated("it has no closing </VTKFile>")
    return is_legacy
