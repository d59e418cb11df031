from dataclasses import replace

import numpy as np
import torch

from meshcorr.core.model import Model, Training
from meshcorr.core.settings import diffusion_settings
from meshcorr.core.truth import Marks
from meshcorr.formats.inputs import as_model
from meshcorr.geometry.cleaning import clean
from meshcorr.models.inference import build_labeler
from meshcorr.models.predictor import predictor
from meshcorr.preprocess.shapes import make_shape
from meshcorr.train.shape_task import folded
from meshcorr.train.warm_start import narrowed
from tests.shapes import sphere


def test_a_folded_head_is_smaller_and_loads_with_the_same_class_vectors():
    mesh, cpu = sphere(400), torch.device("cpu")
    model = Model("diffusion-compact", diffusion_settings(), mesh, Marks.numbering(len(mesh.vertices)), Training())
    whole = build_labeler(model, clean(mesh), cpu)
    weights = folded({key: value.numpy() for key, value in whole.state_dict().items()})
    small = build_labeler(replace(model, weights=weights), clean(mesh), cpu)
    assert small.head.basis.numel() < 0.4 * whole.head.basis.numel()
    before, after = (labeler.head.weight.detach().numpy() for labeler in (whole, small))
    assert np.abs(after - before).max() < 1e-3 * np.abs(before).max()


def test_a_narrowed_network_gives_nearly_the_same_labels():
    human = as_model("human")
    reference, shape = clean(human.reference), make_shape(human.reference, human.settings)
    wide, narrow = (predictor(one, reference, "cpu")(shape) for one in (human, narrowed(human, "diffusion-compact")))
    gaps = np.linalg.norm(reference.vertices[wide.labels[:, 0]] - reference.vertices[narrow.labels[:, 0]], axis=1)
    assert gaps.mean() < 0.005
