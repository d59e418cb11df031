import numpy as np
import pytest
from scipy.spatial import KDTree

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.surface import area_vectors
from meshcorr.formats.datasets import Dataset
from meshcorr.formats.inputs import as_model
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.coherence import coherence
from meshcorr.geometry.components import face_components
from meshcorr.geometry.extent import is_all_of
from meshcorr.geometry.topology import counted_edges
from meshcorr.models.predictor import predictor
from meshcorr.preprocess.shapes import make_shape
from meshcorr.refine.soft_points import likeliest_positions
from meshcorr.synthesize import kinds
from meshcorr.synthesize.figures.bones import MIRROR, Skeleton
from meshcorr.synthesize.figures.characters import CHARACTER
from meshcorr.synthesize.figures.dice import Dice
from meshcorr.synthesize.figures.posing import posed
from meshcorr.synthesize.figures.quadrupeds import QUADRUPED
from meshcorr.synthesize.figures.sampler import FigureKind, FigureSampler
from meshcorr.synthesize.figures.solid import Solid
from meshcorr.workflows import synthesize_shapes

each_kind = pytest.mark.parametrize("kind", [QUADRUPED, CHARACTER], ids=["quadruped", "character"])


@pytest.fixture(scope="module", params=["quadrupeds", "characters"])
def sampler(request):
    return kinds.KINDS[request.param].sampler()


def test_a_bone_has_the_area_and_volume_of_a_capsule():
    body = Skeleton()
    body.add("rod", None, (0, 0, 0), (0, 2, 1), 0.5, blend=0)
    solid, scale = Solid.resolved(list(body), 0.01)
    vertices, faces = solid.surface()
    vectors, length = area_vectors(vertices, faces), 5**0.5
    assert np.linalg.norm(vectors, axis=1).sum() == pytest.approx(np.pi * (1 + length), rel=0.01)
    assert scale**2 == pytest.approx(np.pi * (1 + length), rel=0.1)
    assert (vectors * vertices[faces[:, 0]]).sum() / 3 == pytest.approx(np.pi * (1 / 6 + length / 4), rel=0.01)


def test_the_same_pose_on_both_sides_is_symmetric_and_carries_children():
    body = Skeleton()
    body.pair("arm", None, (1, 0, 0), (2, 0, 0), 0.1, across=(0, 0, 1))
    body.pair("hand", "arm.L", (2, 0, 0), (3, 0, 0), 0.1, across=(0, 0, 1))
    tips, weights = np.array([[3.0, 0, 0], [-3, 0, 0]]), np.eye(4)[2:]
    pose = {f"{bone}.{side}": turn for side in "LR" for bone, turn in (("arm", (0, 0, 90)), ("hand", (0, -90, 0)))}
    assert np.allclose(posed(tips, weights, list(body), pose, np.zeros((4, 3))), [[1, 1, 1], [-1, 1, 1]])


def _snowman(dice):
    """With a horn, which the template lacks."""
    body, size = Skeleton(), dice.between(0.3, 0.7)
    body.add("body", None, (0, 0, 0), (0, 1, 0), 0.6)
    head = body.add("head", "body", (0, 1.5 + size, 0), (0, 1.7 + size, 0), size, blend=0.03)
    body.pair("arm", "body", (0.5, 0.8, 0), (dice.between(1, 2), 0.8, 0), 0.15, across=(0, 0, 1))
    if dice.chance(1):
        body.add("horn", "head", head.end, head.end + np.array([0, 0, 2]), 0.08)
    return body


def test_tips_go_to_tips_on_their_own_side_and_a_horn_to_its_root():
    sampler = FigureSampler(FigureKind(_snowman, lambda *_: {}, cell=0.014, low_poly=0))
    (figure, labels), template = sampler.sample(0, 2), sampler.reference.vertices
    images = template[labels]
    for way in ([1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]):
        assert images[(figure.vertices @ way).argmax()] @ way > (template @ way).max() - 0.08
    assert np.linalg.norm(images[figure.vertices[:, 2] > 1] - (0, 2.2, 0.5), axis=1).max() < 0.15
    mirrors = KDTree(figure.vertices).query(figure.vertices * MIRROR)[1]
    assert np.quantile(np.linalg.norm(images[mirrors] * MIRROR - images, axis=1), 0.95) < 0.15


@each_kind
def test_every_build_is_well_formed(kind):
    for seed in range(100):
        dice = Dice(np.random.default_rng(seed))
        body, names = kind.build(dice), {None}
        for bone in body:
            assert bone.parent in names
            assert np.hstack([bone.radii, bone.wide, bone.caps]).min() > 0
            assert np.linalg.norm(np.cross(bone.end - bone.start, bone.across)) > 0
            names.add(bone.name)
        assert set(kind.pose(dice, body)) <= names


def test_figures_are_closed_and_labelled_all_over_with_the_right_handedness(sampler):
    reference = clean(sampler.reference)
    assert reference.coarseness == 1
    for number in (2, 4, 6):
        figure, labels = sampler.sample(0, number)
        assert (counted_edges(figure.faces)[1] == 2).all()
        assert not face_components(figure.faces).any()
        surface = clean(figure)
        labels = reference.from_file[labels[surface.to_file]]
        assert coherence(surface.vertices, reference.vertices[labels]) > 0.85
        assert is_all_of(surface, reference.vertices[labels], reference)
        # Were left and right exchanged, the labelled triangles would face inward.
        facing = (
            area_vectors(reference.vertices[labels], surface.faces) * reference.normals[labels[surface.faces[:, 0]]]
        )
        assert facing.sum() > 0.85 * np.abs(facing.sum(axis=1)).sum()


def test_the_shipped_model_labels_new_figures(sampler):
    model = as_model("quadruped" if np.ptp(sampler.reference.vertices, axis=0).argmax() == 2 else "character")
    reference, drawn, errors = clean(model.reference), clean(sampler.reference), []
    for number in (2, 4, 6):
        figure, labels = sampler.sample(0, number)
        shape = make_shape(figure, model.settings)
        images = likeliest_positions(predictor(model, reference, "cpu")(shape), reference)[0]
        errors.append(np.linalg.norm(images - drawn.vertices[drawn.from_file[labels[shape.surface.to_file]]], axis=1))
    assert np.median(np.concatenate(errors)) < 0.03


def test_the_seed_and_number_alone_decide(sampler):
    first, other, again = (sampler.sample(seed, 3)[0].vertices for seed in (1, 2, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_data_set_starts_with_its_reference_and_is_not_mixed_into_another(tmp_path):
    paths = synthesize_shapes("quadrupeds", tmp_path, 3)
    dataset = Dataset(tmp_path)
    assert dataset.names == [path.stem for path in paths]
    assert np.array_equal(dataset.marks(dataset.names[0]).marks, np.arange(5000))
    assert len(dataset.marks(dataset.names[2]).marks) == len(dataset.mesh(dataset.names[2]).vertices)
    with pytest.raises(MeshcorrError, match="choose an empty folder"):
        synthesize_shapes("characters", tmp_path, 3)
