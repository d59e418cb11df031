import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.geometry.coherence import coherence
from meshcorr.geometry.topology import boundary_vertices
from meshcorr.synthesize.face_model import EXPRESSIONS, FaceModel
from meshcorr.synthesize.heads import HeadSampler
from meshcorr.synthesize.solids import Piece, lump
from meshcorr.workflows import synthesize_shapes

NOSE = np.array([0, 0.3, 11])


@pytest.fixture(scope="module")
def sampler():
    """On an egg with a nose, in place of ICT-FaceKit, and a block in place of anny."""
    egg = lump((0, -2, 1.5), (7.5, 16, 9.5), fineness=4)
    vertices, faces = egg.where(egg.vertices[:, 1] > -15)[0]
    vertices[:, 2] += 2.5 * np.exp(-np.square(vertices - NOSE).sum(axis=1) / 4)
    is_hollow = np.linalg.norm(np.c_[np.abs(vertices[:, 0]), vertices[:, 1:]] - (3.2, 3.5, 9.4), axis=1) < 1.2
    order, count = np.argsort(is_hollow, kind="stable"), len(vertices)
    neutral = Piece(vertices[order], np.argsort(order)[faces])
    identities, expressions = 0.03 * neutral.vertices[None], np.zeros((len(EXPRESSIONS), count, 3))
    model = FaceModel(neutral, identities, expressions, count - is_hollow.sum(), count)
    return HeadSampler(model, [lump((0, -40, 0), (20, 28, 10))])


@pytest.fixture(scope="module")
def heads(sampler):
    return [sampler.sample(1, number) for number in range(1, 11)]


def test_a_head_follows_from_its_seed_and_number(sampler, heads):
    np.testing.assert_array_equal(sampler.sample(1, 2)[0].vertices, heads[1][0].vertices)
    assert sampler.sample(2, 2)[0].fingerprint != heads[1][0].fingerprint


def test_labels_are_continuous_and_keep_the_nose(sampler, heads):
    for head, labels in heads:
        places = sampler.reference.vertices[labels]
        assert coherence(head.vertices, places) > 0.95
        tip = np.linalg.norm(places - (0, 0.003, 0.135), axis=1).argmin()
        assert np.linalg.norm(head.vertices[tip] - places[tip]) < 0.07  # as far as a turn of the neck takes it


def test_there_are_open_faces_and_closed_busts(sampler, heads):
    assert not boundary_vertices(sampler.reference.faces).any()
    faces = [head for head, labels in heads if sampler.reference.vertices[labels, 2].min() > -0.04]
    assert faces and all(boundary_vertices(face.faces).any() for face in faces)
    assert any(np.ptp(head.vertices[:, 1]) > 0.35 and not boundary_vertices(head.faces).any() for head, _ in heads)


def test_a_folder_without_ict_facekit_is_refused_with_its_address(tmp_path):
    with pytest.raises(MeshcorrError, match=r"has no generic_neutral_mesh\.obj.*github\.com/ICT-VGL"):
        synthesize_shapes("heads", tmp_path / "heads", 2, source=tmp_path)
