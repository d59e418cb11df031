import sys

import numpy as np
import pytest

from meshcorr.synthesize.builds import sample_build
from meshcorr.synthesize.poses import Arm, Pose, between
from meshcorr.synthesize.stances import STANCES, sample_pose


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
        ([leg.knee for leg in legs], 0, 145),
        ([leg.ankle for leg in legs], -50, 35),
        ([pose.spine.twist for pose in poses], -60, 60),
        ([pose.lean + leg.swing for pose in poses for leg in pose.legs], -50, 125.001),
        ([arm.curl for arm in arms], -10, 90),
    ]:
        assert lowest <= min(angles) and max(angles) <= highest
        assert np.ptp(angles) > 0.6 * (highest - lowest)


def test_a_pose_between_two_has_their_angles_mixed():
    raised = Pose(arms=(Arm(elevation=145), Arm()), lean=20)
    assert between(Pose(), raised, 0.25) == Pose(arms=(Arm(elevation=70), Arm()), lean=5)


def test_missing_anny_names_the_extra(monkeypatch, refused):
    monkeypatch.setitem(sys.modules, "anny", None)
    assert "meshcorr[bodies]" in refused("synthesize", "bodies", "-o", "people")


def test_files_of_another_data_set_are_neither_mixed_in_nor_lost(tmp_path, refused):
    (tmp_path / "people/corres").mkdir(parents=True)
    (tmp_path / "people/corres/body_01.txt").write_text("0")
    assert "already exists" in refused("synthesize", "bodies", "-o", "people")
    assert "empty folder" in refused("synthesize", "bodies", "-o", "people", "--same-triangles", "--overwrite")
