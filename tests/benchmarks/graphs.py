"""An epoch of MoNet on 75 superpixels, against the same network on PyG's GMMConv.

By itself: python tests/benchmarks/graphs.py MNIST [--device cuda] [--steps N]
"""

import argparse
import math
from pathlib import Path

import torch
from measuring import print_header, print_row, speed_ratio, timed, training_in_float32
from torch import nn

from meshcorr.core.device import choose_device
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.model import Budget, Training
from meshcorr.core.progress import silent
from meshcorr.formats.graphs.idx import read_images
from meshcorr.graphs.image_task import BATCH, ImageTask, squared
from meshcorr.graphs.superpixels import superpixels
from meshcorr.models.precision import compute_dtype
from meshcorr.train.loop import Trainer

NODES = 75
CPU_STEPS = 40  # all steps are of one size, so these stand for an epoch
WARM_UP_STEPS = 3


def run(mnist: Path, device: str = "cpu", steps: int | None = None) -> list[tuple[str, str]]:
    torch_device, (images, labels) = choose_device(device), read_images(mnist, "train")
    epoch = len(labels) // BATCH
    steps = min(steps or (CPU_STEPS if torch_device.type == "cpu" else epoch), epoch)
    labels = labels[: steps * BATCH]
    examples = superpixels(squared(images[: len(labels)]), NODES, torch.get_num_threads())

    def epoch_seconds(on_pyg):
        task = ImageTask("monet", "superpixels", examples, labels, 0, torch_device, augment=True)
        if on_pyg:
            task.network.convolutions = nn.ModuleList(map(OnPyG, task.network.convolutions)).to(torch_device)
            task.is_replayable = False  # as PyG's users run it
        train(task, WARM_UP_STEPS)
        return timed(lambda: train(task, steps))[1] * epoch / steps

    seconds = {f"{str(compute_dtype(torch_device)).removeprefix('torch.')} (the default here)": epoch_seconds(False)}
    with training_in_float32():
        seconds["float32"], theirs = epoch_seconds(False), epoch_seconds(True)
    title = f"Epoch on {NODES} superpixels ({torch_device.type}, from {steps} of its {epoch} steps)"
    return [
        (f"{title}, PyG's GMMConv in float32", f"{theirs:.1f} s"),
        *(
            (f"{title}, meshcorr in {kind}", f"{ours:.1f} s: {speed_ratio(ours, theirs)}")
            for kind, ours in seconds.items()
        ),
    ]


def train(task, steps):
    """It returns with the weights on the CPU, so a GPU has finished by then."""
    loss = Trainer(task, Training(budget=Budget(steps))).run(silent, validations=1).training.history[-1].loss
    if not math.isfinite(loss):
        raise MeshcorrError(f"training reached a loss of {loss}, so its time means nothing")


class OnPyG(nn.Module):
    """GMMConv in the place of one of our convolutions. The graphs, other layers, loss and optimizer stay ours."""

    def __init__(self, ours):
        from torch_geometric.nn import GMMConv

        super().__init__()
        kernels = ours.operator.kernel_count
        self.layer = GMMConv(
            ours.mix.in_features // kernels, ours.mix.out_features, 2, kernels, aggr="add", root_weight=False
        )
        self.layer.root = None  # read even when root_weight is off
        # Wide kernels: its own narrow random ones can give denormal weights, on which a CPU is slow.
        self.layer.mu = nn.Parameter(ours.operator.means.detach().cpu() - torch.tensor([0, torch.pi]))
        self.layer.sigma = nn.Parameter(torch.tensor([0.5, torch.pi / 2]).repeat(kernels, 1))

    def forward(self, features, patches):
        targets = torch.arange(len(features), device=features.device)[:, None].expand_as(patches.neighbors)
        edge_index = torch.stack([patches.neighbors, targets]).flatten(1)
        return self.layer(features.squeeze(1), edge_index, patches.coordinates.flatten(0, 1))[:, None]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--steps", type=int)
    rows = run(**vars(parser.parse_args()))
    print_header("Measure", "Result")
    for row in rows:
        print_row(*row)
