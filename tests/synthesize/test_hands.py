import numpy as np
import pytest

from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.coherence import orientation
from meshcorr.geometry.topology import boundary_vertices
from meshcorr.synthesize.hand_poses import possible_pose
from meshcorr.synthesize.hand_puppets import puppet_skeleton
from meshcorr.synthesize.hand_rig import DIGITS, FOREARM, PARENTS, HandRig
from meshcorr.synthesize.hands import HandSampler
from meshcorr.synthesize.solids import Grid, capsule, joined


@pytest.fixture(scope="module")
def skeleton():
    skeleton = puppet_skeleton(np.random.default_rng(0))
    skeleton.ends[FOREARM] = 0, -20, 0
    return skeleton


@pytest.fixture(scope="module")
def sampler(skeleton):
    """On a rig of capsules, in place of anny's."""
    radii = np.full(21, 0.7)
    radii[[0, 1, *(DIGITS[1:, 0] - 1)]] = 2.5, 1.8, 1.1, 1.1, 1.1, 1.1
    bones = [capsule(*ends, (radius, radius), np.eye(3)[0]) for *ends, radius in zip(*skeleton, radii, strict=True)]
    grid = Grid(joined(bones).vertices.min(axis=0), joined(bones).vertices.max(axis=0), 0.4)
    vertices, faces = grid.surface(grid.inside(joined(bones)))
    along = np.linspace(*skeleton, 12)
    weights = np.exp(-3 * (np.linalg.norm(vertices[:, None, None] - along, axis=3).min(axis=1) - radii))
    return HandSampler(HandRig(vertices[None], faces, np.array([skeleton]), weights / weights.sum(1, keepdims=True)))


@pytest.fixture(scope="module")
def hands(sampler):
    return [sampler.sample(1, number) for number in range(12)]


def test_posed_bones_stay_joined(skeleton):
    stretches = np.tile(np.diag([1, 1.3, 1]), (21, 1, 1))
    posed = skeleton.moved(possible_pose(skeleton, stretches, np.random.default_rng(1)))
    outer = DIGITS[:, 1:].ravel()
    np.testing.assert_allclose(posed.starts[outer], posed.ends[PARENTS[outer]], atol=1e-9)
    assert np.abs(posed.directions - skeleton.directions).max() > 0.1


def test_a_hand_follows_from_its_seed_and_number(sampler, hands):
    np.testing.assert_array_equal(sampler.sample(1, 3)[0].vertices, hands[3][0].vertices)
    assert sampler.sample(2, 3)[0].fingerprint != hands[3][0].fingerprint


def test_labels_lie_mirrored_on_the_reference_for_right_hands_alone(sampler, hands):
    reference = clean(sampler.reference)
    for number, (hand, labels) in enumerate(hands):
        surface = clean(hand)
        images = reference.vertices[reference.from_file[labels[surface.to_file]]]
        assert (-1) ** number * orientation(surface, images, np.ones(len(images)), reference) > 0.7


def test_some_hands_are_capped_and_some_open(hands):
    assert {bool(boundary_vertices(hand.faces).any()) for hand, _ in hands} == {False, True}
