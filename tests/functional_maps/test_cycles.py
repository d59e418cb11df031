import numpy as np

from meshcorr.functional_maps.cycles import consensus


def test_the_majority_is_averaged_and_a_lone_or_scattered_answer_is_dropped():
    nan = np.nan
    along_x = np.array([[0.50, 0.1, 0.3, nan], [0.00, 0.4, nan, nan], [0.02, 0.8, nan, nan]])
    np.testing.assert_allclose(consensus(along_x[:, :, None] * [1, 0, 0])[:, 0], [0.01, nan, nan, nan])
