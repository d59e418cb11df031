import numpy as np
import pytest

from meshcorr.geometry.cleaning import weld_seams
from meshcorr.geometry.welding import number_rows, seam_partners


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
    np.testing.assert_array_equal(seam_partners(vertices, faces), weld_seams(vertices, faces))
