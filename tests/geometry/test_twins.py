from collections import defaultdict

import numpy as np
import pytest

from meshcorr.geometry.topology import half_edges
from meshcorr.geometry.twins import twin_half_edges


@pytest.mark.parametrize("face_count", [0, 1, 30, 300])
def test_twins_are_the_edges_of_exactly_two_faces_in_any_tangle(face_count):
    faces = np.random.default_rng(0).integers(20, size=(face_count, 3))
    sides = defaultdict(list)
    for half, ends in enumerate(half_edges(faces).tolist()):
        sides[frozenset(ends)].append(half)
    assert sorted(twin_half_edges(faces).T.tolist()) == sorted(pair for pair in sides.values() if len(pair) == 2)
