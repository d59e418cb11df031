import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from meshcorr.core.points import UNMATCHED
from meshcorr.refine.assignment import assign, largest_in_rows


@pytest.mark.parametrize("skip_cost", [0.3, 1.0, 100.0])
@pytest.mark.parametrize(("rows", "columns", "width"), [(30, 30, 30), (60, 60, 3), (40, 25, 5), (25, 40, 5), (9, 1, 1)])
def test_the_total_cost_is_scipys(rows, columns, width, skip_cost):
    for seed in range(6):
        random = np.random.default_rng(seed)
        candidates = np.array([random.permutation(columns)[:width] for _ in range(rows)])
        costs = random.random((rows, width), np.float32).round(1 if seed % 2 else 6)  # one decimal makes ties
        costs[random.random(costs.shape) < 0.2] = np.inf
        dense = np.hstack([np.full((rows, columns), np.inf), np.full((rows, rows), skip_cost)])
        np.put_along_axis(dense, candidates, costs, axis=1)
        chosen = assign(candidates, costs, skip_cost, columns)
        assert np.bincount(chosen[chosen != UNMATCHED], minlength=1).max() <= 1
        assert dense[np.arange(rows), chosen].sum() == pytest.approx(dense[linear_sum_assignment(dense)].sum())


def test_largest_in_rows():
    matrix = csr_array(np.array([[1, 4, 2, 3], [0, 0, 5, 0], [0, 0, 0, 0]], np.float32))
    columns, values = largest_in_rows(matrix.indptr, matrix.indices, matrix.data, 2)
    assert (columns.tolist(), values.tolist()) == ([[1, 3], [2, 0], [0, 0]], [[4, 3], [5, 0], [0, 0]])
