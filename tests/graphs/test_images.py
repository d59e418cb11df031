"""Superpixels, the graphs on them, and the networks' steps."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from torch.nn import functional

from meshcorr.graphs import superpixels as module
from meshcorr.graphs.image_task import ImageTask
from meshcorr.graphs.pyramid import max_pooled, pixel_centres, pyramid, weighted_graph
from meshcorr.graphs.superpixels import superpixels
from tests.graph_samples import bars
from tests.models.test_devices import DeviceRecorder


@pytest.mark.parametrize("count", [36, 37, 75, 150, 300, 600])
def test_superpixels_are_as_many_as_asked_and_follow_the_picture(count):
    images = np.zeros((2, 28, 28), np.uint8)
    images[0, 4:11, 14:25] = 255
    found, blank = superpixels(images, count)
    assert len(np.unique(found[:, 1:], axis=0)) == len(np.unique(blank[:, 1:], axis=0)) == len(found) == count
    brightness, x, y = found.T
    depth = np.minimum(5.5 - abs(14 * x - 5.5), 3.5 - abs(14 * y + 6.5))  # pixels into the bright patch
    assert brightness[depth > 1].min() > 0.8 and brightness[depth < -1].max() < 0.2 and not blank[:, 0].any()


def test_workers_find_the_same_superpixels(monkeypatch):
    monkeypatch.setattr(module, "_FEWEST_FOR_WORKERS", 0)
    monkeypatch.setattr(module, "_IMAGES_AT_ONCE", 3)
    images = bars(8)[0]
    assert np.array_equal(superpixels(images, 40, workers=2), superpixels(images, 40))


def test_pooling_pixels_is_max_pooling():
    images, levels = (
        torch.randn(3, 1, 16, 16),
        pyramid(pixel_centres(16, torch.device("cpu"))[None].expand(3, -1, -1), 3),
    )
    features = images.reshape(-1, 1)
    for level in levels:
        features = max_pooled(features, level.members)
    assert torch.equal(features.flatten(), functional.max_pool2d(images, 4).flatten())


def test_patches_are_polar_about_each_node_and_stay_within_its_image():
    torch.manual_seed(0)
    positions = 2 * torch.rand(2, 36, 2) - 1
    neighbors, polar, _ = pyramid(positions, 1)[0].patches
    nearest = torch.cdist(positions, positions).argsort(dim=2)[..., :9] + torch.tensor([0, 36])[:, None, None]
    assert torch.equal(neighbors.sort().values, nearest.flatten(0, 1).sort().values)
    points = torch.view_as_complex(positions).flatten()
    torch.testing.assert_close(torch.polar(*polar.unbind(-1)), points[neighbors] - points[:, None])


@pytest.mark.parametrize("jitter", [0, 0.1])
def test_chebnets_graph_is_symmetric(jitter):
    torch.manual_seed(0)
    positions = pixel_centres(7, torch.device("cpu"))[None] + jitter * torch.randn(1, 49, 2)
    neighbors, degrees, weights = weighted_graph(pyramid(positions, 1)[0].patches).patches
    dense = torch.zeros(49, 49).scatter_add(1, neighbors, weights)
    torch.testing.assert_close(dense, dense.T)
    torch.testing.assert_close(degrees[..., 1], dense.sum(dim=1)[neighbors])
    assert dense.count_nonzero() > 3 * 49


@pytest.mark.parametrize(
    ("arch", "graph"), [("monet", "superpixels"), ("monet", "grid"), ("chebnet", "quarter-grid"), ("lenet", "grid")]
)
def test_a_step_stays_on_the_device_and_never_reads_it(arch, graph, monkeypatch):
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # torch has none for `meta`
    images, labels = bars(4)
    examples = superpixels(images, 40) if graph == "superpixels" else images
    task = ImageTask(arch, graph, examples, labels, 0, torch.device("meta"), augment=True)
    inputs = task.inputs(0)
    with DeviceRecorder() as recorder:
        task.loss(*inputs).backward()
    assert recorder.devices == {"meta"}
    assert all(parameter.grad.is_meta for parameter in task.network.parameters())
