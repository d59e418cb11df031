"""`auto` on a shipped model's own kind of shape, with other triangles and in another pose and frame."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from meshcorr import workflows
from meshcorr.core.mesh import Mesh
from meshcorr.core.settings import AUTOMATIC_MODELS
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.remeshing import remesh
from meshcorr.matching.methods import model
from tests.shapes import blob, gaps, mirrored, moved, nearest_in_space


def remeshed_reference(name, seed):
    vertices, faces, _ = remesh(clean(workflows.reference(model=name)), 4500, np.random.default_rng(seed))
    return Mesh(vertices, faces)


def bent(mesh):
    return Mesh(Rotation.from_rotvec(0.6 * np.roll(mesh.vertices, 1, axis=1)).apply(mesh.vertices), mesh.faces)


def beats_alignment(point_map, source, target):
    aligned = nearest_in_space(bent(source).vertices, source.vertices, target)
    ours, theirs = (gaps(places, source.vertices).mean() for places in (target.vertices[point_map.vertices], aligned))
    return (point_map.vertices >= 0).all() and ours < 0.7 * theirs


@pytest.mark.parametrize("name", AUTOMATIC_MODELS)
def test_each_kind_gets_its_own_model(name):
    source, target = remeshed_reference(name, 0), remeshed_reference(name, 1)
    (found,) = workflows.match(moved(bent(source)), target)
    assert [verdict.method for verdict in found.verdicts] == [name, name]
    assert not found.is_mirrored
    assert beats_alignment(found, source, target)


def test_a_right_hand_is_mirrored_onto_a_left_one():
    source, target = remeshed_reference("hand", 0), remeshed_reference("hand", 1)
    (found,) = workflows.match(moved(mirrored(bent(source))), target)
    assert found.is_mirrored
    assert beats_alignment(found, source, target)


def test_no_model_is_fitted_to_a_shape_that_none_knows(monkeypatch):
    monkeypatch.setattr(model.Predictor, "predict", lambda self, *_: pytest.fail(f"{self.model.name} was fitted"))
    (found,) = workflows.match(blob(6, 250, sampling=1), blob(7, 270, sampling=2))
    assert [verdict.method for verdict in found.verdicts] == ["spectral"]
