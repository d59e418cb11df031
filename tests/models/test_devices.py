"""No tensor is made on a fixed device. The `meta` device, which holds no data, stands in for a GPU."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from meshcorr import workflows
from meshcorr.core.settings import ARCHITECTURES, DIFFUSION_SIZES, diffusion_settings
from meshcorr.models.inference import new_labeler
from meshcorr.models.loss import head_cross_entropy
from meshcorr.preprocess.shapes import make_shape
from tests.shapes import COARSE, blob
from tests.views import view_of


class DeviceRecorder(TorchDispatchMode):
    devices = frozenset()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        self.devices |= {value.device.type for value in (*args, result) if isinstance(value, torch.Tensor)}
        return result


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_a_step_stays_on_the_device_of_its_network(arch, monkeypatch):
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # torch has none for `meta`
    meta, settings = torch.device("meta"), diffusion_settings() if arch in DIFFUSION_SIZES else COARSE
    labeler = new_labeler(arch, settings.descriptor_size, 9).to(meta)
    mesh = view_of(blob()) if arch == "depth-cnn" else blob()
    shape, rows = labeler.inputs(make_shape(mesh, settings), meta), torch.arange(9, device=meta)
    truth = rows[:, None], torch.ones(9, 1, device=meta)
    with DeviceRecorder() as recorder:
        head_cross_entropy(labeler(shape, rows), labeler.head.weight, labeler.head.bias, *truth).backward()
    assert recorder.devices == {"meta"}
    assert all(parameter.grad.is_meta for parameter in labeler.parameters())


@pytest.mark.parametrize(("arch", "refine"), [("monet", "pmf"), ("monet", "bayes"), ("diffusion", "fit")])
def test_training_and_prediction_ignore_the_default_device(arch, refine, blob_cache, tmp_path):
    def errors(name):
        model = workflows.train(blob_cache, tmp_path / name, arch=arch, shapes="0-3", epochs=1, device="cpu")
        scores = workflows.evaluate(blob_cache, model, shapes="7", refine=refine, device="cpu")
        return scores.results[-1].maps["blob7"].errors

    expected = errors("plain")
    with torch.device("meta"):
        assert np.array_equal(errors("meta"), expected)


def test_asking_for_an_absent_gpu_is_an_error(refused, blobs, blob_model, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    arguments = blobs / "blob7.ply", "--model", blob_model, "--out-dir", "maps"
    assert "--device cpu" in refused("predict", *arguments, "--device", "cuda")
