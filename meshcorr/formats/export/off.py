"""Text OFF: polygons, and the colours and UVs of vertices."""

import numpy as np

from meshcorr.core.mesh import Mesh
from meshcorr.formats.export.faces import polygon_runs, vertex_uvs
from meshcorr.formats.export.rows import format_rows
from meshcorr.formats.meshes.space import mark


def encode_off(mesh: Mesh) -> bytes:
    keyword, line, columns = "OFF", "%r %r %r", [mesh.vertices]
    if mesh.colors is not None:
        keyword, line = "C" + keyword, line + " %d %d %d %d"
        columns.append(np.rint(255 * mesh.colors.clip(0, 1)))
    if (uvs := vertex_uvs(mesh)) is not None:
        keyword, line = "ST" + keyword, line + " %r %r"
        columns.append(uvs)
    polygons = mesh.polygons
    parts = [
        f"{keyword}\n{mark(mesh.space, '#')}{len(mesh.vertices)} {len(polygons.sizes)} 0\n",
        format_rows(line + "\n", np.hstack(columns)),
    ]
    for _, run in polygon_runs(polygons, mesh.faces):
        parts.append(format_rows(f"{run.shape[1]}{' %d' * run.shape[1]}\n", run))
    return "".join(parts).encode()
