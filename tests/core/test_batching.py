import numpy as np
import pytest

from meshcorr.core.batching import in_batches


@pytest.mark.parametrize("count", [0, 1, 2**13, 2**13 + 1, 50_000])
def test_batches_give_what_one_call_does(count):
    def work(rows, factors):
        return (rows * factors[:, None]).astype(np.float32)

    random = np.random.default_rng(0)
    arrays = random.random((count, 3)), random.integers(9, size=count)
    np.testing.assert_array_equal(in_batches(work, *arrays), work(*arrays), strict=True)
