import numpy as np
from scipy.spatial.transform import Rotation

from meshcorr.geometry.cleaning import clean
from meshcorr.synthesize.blends import random_blend
from tests.shapes import blob

POINTS = clean(blob()).vertices - clean(blob()).vertices.mean(axis=0)


def test_a_blend_moves_along_the_difference_to_a_partner_however_that_is_turned():
    partner = Rotation.random(rng=0).apply(1.1 * POINTS) + 5
    shares = []
    for seed in range(20):
        moves = random_blend(np.stack([POINTS, partner]), 0, np.random.default_rng(seed))
        shares.append(np.sum(moves * POINTS) / np.sum(0.1 * POINTS**2))
        np.testing.assert_allclose(moves, shares[-1] * 0.1 * POINTS, atol=1e-9)
    assert -0.4 <= min(shares) < 0 < max(shares) <= 0.8


def test_a_shape_with_no_partner_in_a_similar_pose_stays_as_it_is():
    twisted = Rotation.from_rotvec(POINTS[:, :1] * [8, 0, 0]).apply(POINTS)
    for shapes in ([POINTS], [POINTS, twisted]):
        assert not random_blend(np.stack(shapes), 0, np.random.default_rng(0)).any()
