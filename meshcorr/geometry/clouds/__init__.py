"""Triangles on the points of a cloud, so that everything else can treat it as a mesh.

No point is moved or added. Duplicates, outliers and the surplus of a dense or noisy cloud are left without a triangle.
"""

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.geometry.clouds.crust import crust
from meshcorr.geometry.clouds.neighborhoods import Neighborhoods
from meshcorr.geometry.clouds.normals import outward_normals
from meshcorr.geometry.clouds.thinning import distinct_points, inliers, thinned

FEWEST_POINTS = 100
_MOST_CONSIDERED = 150_000
_LEAST_USED = 0.5  # of the thinned points
_ROUGHEST = 0.5  # points that fill a volume have about 0.7


def triangulate_cloud(points: Floats, normals: Floats | None = None) -> Ints:
    """(F, 3) faces on (N, 3) points. The (N, 3) `normals` may be of any length, zero, or of arbitrary sign."""
    rows = distinct_points(points, _MOST_CONSIDERED)
    if len(rows) < FEWEST_POINTS:
        raise MeshcorrError(
            f"has no faces, and only {len(rows)} distinct points; a point cloud needs at least {FEWEST_POINTS}"
        )
    places = points[rows] - np.median(points[rows], axis=0)
    places /= np.median(np.linalg.norm(places, axis=1))
    is_kept, area = inliers(places)
    picks, means = thinned(places[is_kept], area)
    rows = rows[is_kept][picks]
    faces = np.empty((0, 3), np.int64)
    if len(rows) >= FEWEST_POINTS // 4 and (around := Neighborhoods(means)).roughness < _ROUGHEST:
        faces = crust(around, outward_normals(around, None if normals is None else normals[rows]))
    if len(np.unique(faces)) <= _LEAST_USED * len(rows):
        raise MeshcorrError(
            "has no faces, and its points do not lie on a surface; they fill a volume, form lines, or are too noisy"
        )
    return rows[faces]
