"""The vertex colours of an OBJ file, for which the format itself has no place."""

import re
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import warn
from meshcorr.formats.meshes.polygon_mesh import unit_colors
from meshcorr.formats.meshes.text import Rows

_POLYPAINT = re.compile(rb"(?m)(?:^[ \t]*#MRGB[ \t]+(?:[0-9a-fA-F]{8})+[ \t]*(?:\n+|\Z))+")
_VERTEX = re.compile(rb"(?m)^[ \t]*v[ \t]")


def vertex_colors(text: bytes, points: Rows, path: Path) -> Floats | None:
    """(N, 3) or (N, 4). In a file that colours only some objects, the others are white."""
    is_colored = points.sizes >= 6
    if not is_colored.any():
        return _polypaint(text, len(points), path) if b"#MRGB" in text else None
    channels = 4 if (points.sizes[is_colored] == 7).all() else 3
    colors = np.ones((len(points), channels))
    colors[is_colored] = unit_colors(points.values[points.starts[is_colored, None] + 3 + np.arange(channels)])
    return colors


def _polypaint(text: bytes, count: int, path: Path) -> Floats | None:
    """ZBrush follows the vertices of each subtool with comments that hold a mask, red, green and blue for each."""
    runs = list(_POLYPAINT.finditer(text))
    blocks = [
        np.frombuffer(bytes.fromhex(run[0].replace(b"#MRGB", b"").decode()), np.uint8).reshape(-1, 4) for run in runs
    ]
    if sum(map(len, blocks)) == count:
        return np.concatenate(blocks)[:, 1:] / 255 if blocks else None
    colors, start, painted, end = np.ones((count, 3)), 0, 0, 0
    for run, block in zip(runs, blocks, strict=True):
        before = text[start : run.start()]
        end += len(_VERTEX.findall(before))
        # The subtool's own vertices are those since the faces of the one before.
        if len(block) != len(_VERTEX.findall(before.rpartition(b"\nf ")[2])) or end > count:
            break
        colors[end - len(block) : end], start, painted = block[:, 1:] / 255, run.end(), painted + 1
    if painted and painted == len(blocks):
        return colors
    warn(f"{path}: its #MRGB lines do not hold one colour for each vertex, and are ignored")
    return None
