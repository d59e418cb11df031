from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from meshcorr.geometry.welding import distinct_faces, number_rows, weld_seams


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8, np.int64])
def test_hashing_agrees_with_sorting(dtype):
    rows = np.random.default_rng(0).integers(-20, 20, (70_000, 3)).astype(dtype)  # many differ only in their signs
    distinct, places = number_rows(rows.T)
    np.testing.assert_array_equal(distinct, np.sort(np.unique(rows, axis=0, return_index=True)[1]))
    np.testing.assert_array_equal(rows[distinct][places], rows)


@pytest.mark.parametrize("seed", range(20))
def test_the_faces_at_coincident_vertices_decide_the_seams(seed):
    random = np.random.default_rng(seed)
    vertices = random.integers(2 + seed // 3, size=(16, 3)).astype(float)
    solids = random.integers(16, size=(3, 4))[:, [[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]]].reshape(-1, 3)
    faces = np.concatenate([solids, random.integers(16, size=(4, 3))])
    uses = Counter(tuple(sorted(edge)) for face in faces.tolist() for edge in combinations(face, 2))
    on_boundary = {end for edge, count in uses.items() if count == 1 for end in edge}
    expected = np.arange(16)
    for a, b in combinations(range(16), 2):
        if (vertices[a] == vertices[b]).all() and ((a, b) in uses or {a, b} <= on_boundary):
            expected[np.isin(expected, expected[[a, b]])] = expected[[a, b]].min()
    np.testing.assert_array_equal(weld_seams(vertices, faces), expected)


def test_faces_are_the_same_in_any_order_of_their_corners():
    faces = np.random.default_rng(0).integers(50, size=(70_000, 3)) * 40_000_000  # whose sums pass 32 bits
    expected = np.sort(np.unique(np.sort(faces, axis=1), axis=0, return_index=True)[1])
    np.testing.assert_array_equal(distinct_faces(faces), expected)
    assert not len(distinct_faces(faces[:0]))
