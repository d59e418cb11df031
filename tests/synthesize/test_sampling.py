import sys

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.synthesize.bodies import BodySampler
from meshcorr.synthesize.builds import sample_build
from meshcorr.synthesize.poses import STANCES, sample_pose


@pytest.mark.parametrize("sample", [sample_build, lambda rng: sample_pose(rng, "stepping")])
def test_the_seed_decides(sample):
    first, again, other = (sample(np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_builds_are_adults_of_both_sexes_from_thin_to_obese():
    rng = np.random.default_rng(0)
    builds = [sample_build(rng) for _ in range(300)]
    assert min(build.phenotype["age"] for build in builds) > 0.77  # 18 years
    assert 0.4 < np.mean([build.phenotype["gender"] > 0.5 for build in builds]) < 0.6
    assert min(build.phenotype["weight"] for build in builds) < 0.05
    assert max(build.local_changes["measure-waist-circ-incr"] for build in builds) > 0.8
    assert all(0 <= value <= 1 for build in builds for value in build.phenotype.values())
    assert all(abs(value) <= 1 for build in builds for value in build.local_changes.values())


def test_poses_range_widely_within_joint_limits():
    rng = np.random.default_rng(0)
    poses = [sample_pose(rng, stance) for stance in STANCES * 75]
    arms, legs = [arm for pose in poses for arm in pose.arms], [leg for pose in poses for leg in pose.legs]
    for angles, lowest, highest in [
        ([arm.elevation for arm in arms], 0, 170),
        ([arm.elbow for arm in arms], 0, 145),
        ([leg.knee for leg in legs], 0, 135),
        ([leg.ankle for leg in legs], -45, 35),
        ([pose.spine.twist for pose in poses], -55, 55),
    ]:
        assert lowest <= min(angles) and max(angles) <= highest
        assert np.ptp(angles) > 0.6 * (highest - lowest)


def test_missing_anny_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "anny", None)
    with pytest.raises(MeshcorrError, match=r"meshcorr\[bodies\]"):
        BodySampler()
