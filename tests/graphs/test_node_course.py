"""What is decided for a user's graph before training."""

import numpy as np
from scipy import sparse

from meshcorr.graphs.node_course import drawn_split, scaled, usual_scaling


def test_words_are_scaled_by_rows_and_measurements_by_columns():
    words = np.eye(30) + 3 * np.eye(30, k=1)
    assert usual_scaling(sparse.csr_array(words)) == "rows"
    np.testing.assert_allclose(scaled(sparse.csr_array(words), "rows").to_dense()[0, :3], [0.25, 0.75, 0])
    with_income = sparse.csr_array(np.column_stack([words, 1e4 + np.arange(30), np.full(30, 0.1)]))
    assert usual_scaling(with_income) == "columns"
    np.testing.assert_allclose(scaled(with_income, "columns").numpy().std(axis=0), [1] * 31 + [0], atol=1e-5)


def test_a_drawn_split_parts_each_class_and_trains_on_a_rare_one():
    labels = np.repeat([2, -1, 0, 1], [20, 7, 10, 1])
    split = drawn_split(labels)
    assert [np.bincount(labels[part]).tolist() for part in split] == [[6, 1, 12], [2, 0, 4], [2, 0, 4]]
    assert sorted(np.concatenate(split)) == np.flatnonzero(labels >= 0).tolist()
