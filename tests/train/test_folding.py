from dataclasses import replace

import numpy as np
import torch

from meshcorr.core.model import Model, Training
from meshcorr.core.settings import diffusion_settings
from meshcorr.core.truth import Marks
from meshcorr.geometry.cleaning import clean
from meshcorr.models.inference import build_labeler
from meshcorr.train.shape_task import folded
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
