import numpy as np
import pytest

from meshcorr.synthesize.poses import Arm, Leg, Pose
from meshcorr.synthesize.rig import bone_rotations

# A left arm held out level, with the forearm pointing forwards and the palm facing the body.
JOINTS = {
    "upperarm01.L": np.array([0.2, 0, 0]),
    "lowerarm01.L": np.array([0.5, 0, 0]),
    "wrist.L": np.array([0.5, 0, 0.3]),
    **{
        f"finger{finger}-{joint}.L": np.array([0.5, 0.06 - 0.02 * finger, 0.35 + 0.03 * joint])
        for finger in range(1, 6)
        for joint in range(1, 4)
    },
}
SHOULDER = ("clavicle", "shoulder01", "upperarm01", "upperarm02")


def carried(pose, bones, side, direction):
    rotations = bone_rotations(pose, JOINTS)
    for bone in reversed(bones):
        direction = rotations[f"{bone}.{side}"].apply(direction)
    return direction


@pytest.mark.parametrize(("side", "outwards"), [("L", 1), ("R", -1)])
@pytest.mark.parametrize(
    ("elevation", "heading", "aim"), [(0, 0, (0, -1, 0)), (90, 90, (0, 0, 1)), (150, 0, (0.5, 0.75**0.5, 0))]
)
def test_a_straight_arm_points_where_it_is_aimed(side, outwards, elevation, heading, aim):
    arm = Arm(elevation, heading, twist=30, elbow=0, pronation=20)
    upper = carried(Pose(arms=(arm, arm)), SHOULDER, side, (outwards, 0, 0))
    lower = carried(Pose(arms=(arm, arm)), (*SHOULDER, "lowerarm01", "lowerarm02"), side, (0, 0, 1))
    np.testing.assert_allclose([upper, lower], [np.multiply(aim, (outwards, 1, 1))] * 2, atol=1e-9)


def test_fingers_curl_towards_the_palm():
    pose = Pose(arms=(Arm(curl=90), Arm()))
    np.testing.assert_allclose(carried(pose, ["finger3-1"], "L", (0, 0, 1)), (-1, 0, 0), atol=1e-9)
    np.testing.assert_allclose(carried(pose, ["finger3-1"], "R", (0, 0, 1)), (0, 0, 1), atol=1e-9)


def test_a_crouch_has_the_knee_forwards_and_the_sole_level():
    leg = Leg(swing=60, spread=10, turn=15, knee=90, ankle=30, roll=10)
    pose = Pose(legs=(leg, leg), lean=20)
    root = bone_rotations(pose, JOINTS)["root"]
    assert root.apply(carried(pose, ["upperleg01"], "R", (0, -1, 0)))[2] > 0.7
    sole = root.apply(carried(pose, ["upperleg01", "lowerleg01", "foot"], "R", (0, 1, 0)))
    np.testing.assert_allclose(sole, (0, 1, 0), atol=1e-9)
