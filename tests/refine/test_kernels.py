import numpy as np
import pytest
import torch

from meshcorr.geometry.topology import sparse_rows
from meshcorr.refine.kernels import torch_sparse_product


@pytest.mark.parametrize("default_device", ["cpu", "meta"])
def test_the_product_in_torch_equals_scipys(default_device):
    random = np.random.default_rng(0)
    left, right = (  # columns repeat within a row, as they do in padded discs
        sparse_rows(random.integers(columns, size=(rows, 5)), random.random((rows, 5)), columns)
        for rows, columns in ((20, 12), (12, 30))
    )
    with torch.device(default_device):
        product = torch_sparse_product(left, right.astype(np.float64), "cpu")
    assert product.dtype == np.float32
    np.testing.assert_allclose(product.toarray(), (left @ right).toarray(), rtol=1e-5)
