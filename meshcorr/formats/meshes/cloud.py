"""Files that hold only points."""

import hashlib
from functools import lru_cache

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.formats.meshes.non_finite import non_finite_rows
from meshcorr.geometry.clouds import triangulate_cloud


def cloud_faces(points: Floats, normals: Floats | None) -> Ints:
    """(F, 3). Commands read a file several times, so the faces of the latest clouds are remembered."""
    if len(non_finite := non_finite_rows(points)):
        rows = np.delete(np.arange(len(points)), non_finite)
        return rows[cloud_faces(points[rows], None if normals is None else normals[rows])]
    digest = hashlib.sha256(points.tobytes())
    digest.update(b"" if normals is None else np.ascontiguousarray(normals).tobytes())
    faces = _slot(digest.digest(), len(points))
    if not faces:
        faces.append(triangulate_cloud(points, normals))
    return faces[0].copy()


@lru_cache(maxsize=128)
def _slot(digest: bytes, count: int) -> list[Ints]:
    """Where a cloud's faces are kept. Caching the function itself would keep millions of points alive."""
    return []
