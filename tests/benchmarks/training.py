"""A MoNet training step with the loss on all vertices, against the same network on PyG's GMMConv."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from measuring import speed_ratio, timed, training_in_float32
from torch import nn
from torch.nn import functional

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.settings import ShapeSettings
from meshcorr.formats.meshes import read_mesh
from meshcorr.models.inference import new_labeler
from meshcorr.models.operators import MoNetOperator
from meshcorr.models.precision import compute_dtype
from meshcorr.models.tensors import to_tensors
from meshcorr.preprocess.shapes import make_shape
from meshcorr.train.cuda_graphs import CudaGraphStepper
from meshcorr.train.optimizers import Optimizer
from meshcorr.train.shape_task import dropout_mask, training_loss
from meshcorr.train.stepping import Stepper

NEIGHBORS = 32
RUNS = 4  # the first also allocates the optimiser's state, and is seldom the fastest
CPU = torch.device("cpu")
STATUS = Path("/proc/self/status")


class Cost(NamedTuple):
    seconds: float
    added_gb: float
    """Peak resident memory above what the process held before its first step."""
    total_gb: float

    def __str__(self) -> str:
        return (
            f"{self.seconds:.2f} s; peak memory {self.added_gb:.2f} GB above the start, {self.total_gb:.2f} GB in all"
        )


def run(faust: Path) -> list[tuple[str, str]]:
    if not STATUS.exists():
        raise MeshcorrError(f"the training benchmark reads peak memory from {STATUS}, which only Linux has")
    shape = make_shape(read_mesh(faust / "tr_reg_000.ply"), ShapeSettings(patch_size=NEIGHBORS))
    title = f"Training step, {NEIGHBORS} neighbours, {MoNetOperator().kernel_count} kernels"
    theirs = cost_in_own_process(pyg_step, shape)
    figures = [(f"{title}, PyG's GMMConv in float32", str(theirs))]
    default = str(compute_dtype(CPU)).removeprefix("torch.")
    for precision, context in ((f"{default} (the default here)", nullcontext), ("float32", training_in_float32)):
        ours = cost_in_own_process(our_step, shape, context)
        figures.append(
            (
                f"{title}, meshcorr in {precision}",
                f"{ours}: {speed_ratio(ours.seconds, theirs.seconds)}, "
                f"in {ours.added_gb / theirs.added_gb:.0%} and {ours.total_gb / theirs.total_gb:.0%} of the memory",
            )
        )
    return figures


def cost_in_own_process(make_step, shape, context=nullcontext) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(cost, make_step, shape, context).result()


def cost(make_step, shape, context) -> Cost:
    torch.manual_seed(0)
    step = make_step(to_tensors(shape, CPU))
    before = memory_gb("VmRSS")
    with context():
        loss, seconds = timed(step, RUNS)
    if not loss.isfinite():
        raise MeshcorrError(f"{make_step.__name__} reached a loss of {loss.item()}, so its time means nothing")
    peak = memory_gb("VmHWM")  # getrusage would give the parent's peak, if that is higher
    return Cost(seconds, peak - before, peak)


def memory_gb(field):
    return int(re.search(rf"{field}:\s*(\d+) kB", STATUS.read_text())[1]) * 1024 / 1e9


def our_step(shape, loss_vertices=None):
    (count, channels), device = shape.descriptors.shape, shape.descriptors.device
    labeler, generator = new_labeler("monet", channels, count).to(device), torch.Generator(device)
    stepper = stepper_for(device)(labeler, partial(training_loss, labeler), Optimizer(labeler, {}), 1)
    rows = torch.randperm(count)[:loss_vertices].to(device)
    truth = rows, rows[:, None], torch.ones(len(rows), 1, device=device)
    return lambda: stepper.step([(shape, *truth, dropout_mask(labeler, len(rows), generator))], 0.03)


def stepper_for(device):
    return CudaGraphStepper if device.type == "cuda" else Stepper


def pyg_step(shape):
    """Our network's own layers, with GMMConv for each convolution and torch's loss and Adam."""
    from torch_geometric.nn import GMMConv  # here, so that it takes no memory in our own process

    count, channels = shape.descriptors.shape
    network = new_labeler("monet", channels, count)
    vertices, descriptors = torch.arange(count, device=shape.descriptors.device), shape.descriptors.float()
    for depth, ours in enumerate(network.convolutions):
        kernels = ours.operator.kernel_count
        theirs = GMMConv(ours.mix.in_features // kernels, ours.mix.out_features, 2, kernels, root_weight=False)
        theirs.root = None  # read even when root_weight is off
        # Wide kernels: its own narrow random ones can give denormal weights, on which a CPU is slow.
        theirs.mu = nn.Parameter(ours.operator.means.detach() - torch.tensor([0, torch.pi]))
        theirs.sigma = nn.Parameter(torch.tensor([0.5, torch.pi / 2]).repeat(kernels, 1))
        network.convolutions[depth] = theirs
    network.to(vertices.device)
    present = shape.patches.weights > 0
    edges = torch.stack([shape.patches.neighbors[present], present.nonzero()[:, 0]])
    coordinates = shape.patches.coordinates[present]
    optimizer = torch.optim.Adam(network.parameters(), fused=True)

    def step():
        features = network.norms[0](network.reduce(descriptors)).relu()
        for convolution, norm in zip(network.convolutions, network.norms[1:-1], strict=True):
            features = norm(convolution(features, edges, coordinates)).relu()
        features = functional.dropout(network.norms[-1](network.embed(features)).relu(), network.dropout)
        loss = functional.cross_entropy(network.head(features), vertices)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()

    return step
