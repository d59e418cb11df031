"""The shipped networks on new triangulations of their references."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import meshcorr
from meshcorr.core.mesh import Mesh
from meshcorr.formats.inputs import as_model
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.coherence import orientation
from meshcorr.geometry.remeshing import remesh
from meshcorr.models.predictor import predictor
from meshcorr.preprocess.shapes import make_shape
from meshcorr.refine.soft_points import likeliest_positions


@pytest.mark.parametrize(("name", "side"), [("head", 1), ("hand", 1), ("hand", -1)])
def test_the_labels_are_right_and_show_the_side(name, side):
    model = as_model(name)
    reference = clean(model.reference)
    true, faces, _ = remesh(reference, 4500, np.random.default_rng(0))
    shape = make_shape(Mesh(Rotation.from_rotvec((1, 2, 3)).apply(side * true), faces), model.settings)
    images, trust = likeliest_positions(predictor(model, reference, "cpu")(shape), reference)
    assert np.median(np.linalg.norm(images - true[shape.surface.to_file], axis=1)) < 0.02
    assert side * orientation(shape.surface, images, trust, reference) > 0.9
    assert model.priors.either_side == (name == "hand")


def test_all_models_fit_in_the_wheel():
    assert sum(path.stat().st_size for path in (Path(meshcorr.__file__).parent / "data").iterdir()) < 25_000_000
