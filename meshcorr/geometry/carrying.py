"""Moving what is not on a surface as the surface around it moves. Lengths are in square roots of the area."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from meshcorr.core.arrays import Floats
from meshcorr.geometry.deformation import robust
from meshcorr.geometry.similarity import best_affine, best_similarity

_MOST_POINTS = 20_000
_NEAR = 0.01
_RIGIDITY = 0.2


class Motion(NamedTuple):
    """P points of a surface, before and after."""

    before: Floats
    after: Floats
    areas: Floats

    def thinned(self) -> "Motion":
        return Motion(*(values[:: len(values) // _MOST_POINTS + 1] for values in self))

    def of_point(self, point: Floats, foot: Floats, moved_foot: Floats) -> Floats:
        """(3,) where `point` goes. Its closest point on the surface, the `foot`, has less say the farther that is."""
        local = best_affine(
            self.before, self.after, self._weights(np.linalg.norm(self.before - point, axis=1)), _RIGIDITY
        )
        return local(point) + robust(np.linalg.norm(point - foot) / _NEAR) * (moved_foot - local(foot))

    def of_body(self, points: Floats) -> Floats:
        """(Q, 3) where the points of one rigid thing go."""
        gaps = KDTree(points[:: len(points) // 200 + 1]).query(self.before)[0]
        return best_similarity(self.before, self.after, self._weights(gaps))(points)

    def _weights(self, gaps: Floats) -> Floats:
        return self.areas / (gaps + _NEAR) ** 6
