import numpy as np
import pytest

from meshcorr.geometry.lanczos import largest_eigenpairs


@pytest.mark.parametrize(("size", "count"), [(600, 40), (161, 40), (50, 1), (300, 3)])
@pytest.mark.parametrize("repeats", [1, 3])
def test_it_finds_a_known_spectrum_with_its_repeated_values(size, count, repeats):
    expected = 1 / (10 + np.arange(size) // repeats)
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(size, size)))[0]
    matrix = axes * expected @ axes.T
    values, vectors = largest_eigenpairs(matrix.__matmul__, size, count)
    np.testing.assert_allclose(values, expected[:count], rtol=1e-5)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(count), atol=1e-5)
    assert (np.linalg.norm(matrix @ vectors - vectors * values, axis=0) < 2e-4 * values).all()


def test_an_operator_with_few_distinct_values_does_not_break_it_down():
    diagonal = np.repeat([3.0, 2.0, 1.0], [4, 4, 192])
    values, vectors = largest_eigenpairs(lambda block: diagonal[:, None] * block, 200, 20)
    np.testing.assert_allclose(values, diagonal[:20], rtol=1e-5)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(20), atol=1e-5)
