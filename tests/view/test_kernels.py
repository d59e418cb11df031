import numpy as np
import pytest
import torch

from meshcorr.models.inference import new_labeler
from meshcorr.view.kernels import RHO, THETA, kernel_values


def test_a_learned_kernel_halves_where_its_gaussian_does():
    labeler = new_labeler("monet", 4, 5)
    operator = labeler.convolutions[1].operator
    with torch.no_grad():
        operator.means[3], operator.log_widths[3] = torch.tensor([0.6, np.pi / 2]), torch.tensor([0.2, 0.3]).log()
    rings, rays = np.nonzero(kernel_values(labeler)[1][3] >= 0.5)
    half = np.sqrt(2 * np.log(2))
    assert [RHO[rings].min(), RHO[rings].max()] == pytest.approx(0.6 + 0.2 * half * np.array([-1, 1]), abs=0.02)
    angle = 2 * np.arcsin(0.3 * half / 2)
    assert [THETA[rays].min(), THETA[rays].max()] == pytest.approx([np.pi / 2 - angle, np.pi / 2 + angle], abs=0.04)


@pytest.mark.parametrize(("arch", "counts"), [("gcnn", [18] * 3), ("acnn", [16] * 3), ("diffusion", [12] * 2)])
def test_every_architecture_has_kernels(arch, counts):
    layers = kernel_values(new_labeler(arch, 4, 5))
    assert list(map(len, layers)) == counts and all((layer.max(axis=(1, 2)) == 1).all() for layer in layers)
