"""`graph images`."""

import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch

from meshcorr.core.arrays import Ints
from meshcorr.core.device import choose_device
from meshcorr.core.errors import MeshcorrError, listed, warn
from meshcorr.core.graph_data import LabelledImages
from meshcorr.core.graph_settings import IMAGE_ARCHITECTURES, IMAGE_EPOCHS, IMAGE_GRAPHS, SUPERPIXEL_RANGE, SUPERPIXELS
from meshcorr.core.model import Budget, Training
from meshcorr.core.progress import Progress, silent
from meshcorr.formats.graphs.idx import read_images
from meshcorr.formats.inputs import PathLike, check_choice
from meshcorr.graphs.image_task import ImageTask, squared
from meshcorr.graphs.superpixels import superpixels
from meshcorr.train.loop import Trainer

_FEWEST_STEPS = 60  # the rate warms up, and the normalisation's running means settle


@dataclass(frozen=True, eq=False)
class ImageResult:
    arch: str
    graph: str
    nodes: int
    accuracy: float
    """The share of the scored images that are right."""
    scored_on: str
    """`test` or `validation`."""
    training_images: int
    scored_images: int
    epochs: int
    preparing_seconds: float
    training_seconds: float
    device: str
    labels: Ints = field(repr=False)
    """The network's answer for each scored image."""


def graph_images(
    data: PathLike,
    *,
    graph: str = "superpixels",
    nodes: int | None = None,
    arch: str = IMAGE_ARCHITECTURES[0],
    epochs: int = IMAGE_EPOCHS,
    augment: bool = True,
    validation: int = 0,
    seed: int = 0,
    device: str = "auto",
    progress: Progress = silent,
) -> ImageResult:
    """Train a network on a folder of IDX images, each as a graph, and score it on the test images.

    With `validation`, that many of the last training images are held out and scored, and the test files are not read.
    """
    check_choice("architecture", arch, IMAGE_ARCHITECTURES)
    check_choice("--graph", graph, IMAGE_GRAPHS)
    if epochs < 1 or min(validation, seed) < 0:
        raise MeshcorrError("--epochs must be above 0, and --validation and --seed must not be negative")
    if graph == "superpixels" and arch == "lenet":
        raise MeshcorrError("lenet needs pixels; give --graph grid or --graph quarter-grid")
    if nodes is not None and graph != "superpixels":
        raise MeshcorrError(f"--nodes counts superpixels; leave it out with --graph {graph}")
    if nodes is not None and not SUPERPIXEL_RANGE[0] <= nodes <= SUPERPIXEL_RANGE[1]:
        raise MeshcorrError(f"--nodes is {nodes}; expected {SUPERPIXEL_RANGE[0]} to {SUPERPIXEL_RANGE[1]}")
    torch_device, start = choose_device(device), time.monotonic()
    train, scored = _read_parts(Path(data), validation)
    examples, count = squared(np.concatenate([train.images, scored.images])), len(train.labels)
    if graph == "superpixels":
        examples = superpixels(examples, nodes or SUPERPIXELS, torch.get_num_threads(), progress)
    task = ImageTask(arch, graph, examples[:count], train.labels, seed, torch_device, augment=augment)
    if (steps := epochs * task.epoch_steps) < _FEWEST_STEPS:
        enough = -(-_FEWEST_STEPS // task.epoch_steps)
        warn(f"{data}: {count} images make only {steps} steps, too few to learn from; give --epochs {enough} or more")
    prepared = time.monotonic()
    Trainer(task, Training(seed=seed, budget=Budget(steps))).run(progress)
    trained = time.monotonic()
    labels = task.classify(examples[count:])
    return ImageResult(
        arch=arch,
        graph=graph,
        nodes=task.nodes,
        accuracy=float(np.mean(labels == scored.labels)),
        scored_on="validation" if validation else "test",
        training_images=count,
        scored_images=len(labels),
        epochs=epochs,
        preparing_seconds=prepared - start,
        training_seconds=trained - prepared,
        device=torch_device.type,
        labels=labels,
    )


def _read_parts(folder: Path, validation: int) -> tuple[LabelledImages, LabelledImages]:
    """The images to train on, and those to score."""
    train = read_images(folder, "train")
    if validation:
        if validation >= len(train.labels):
            raise MeshcorrError(f"{folder}: has {len(train.labels)} training images; give a smaller --validation")
        scored = LabelledImages(*(part[-validation:] for part in train))
        train = LabelledImages(*(part[:-validation] for part in train))
    else:
        scored = read_images(folder, "test")
    if train.images.shape[1:] != scored.images.shape[1:]:
        sizes = [" by ".join(map(str, part.images.shape[1:])) for part in (train, scored)]
        raise MeshcorrError(f"{folder}: its training images are {sizes[0]} and its test images {sizes[1]}")
    if len(np.unique(train.labels)) < 2:
        raise MeshcorrError(f"{folder}: all the images to train on have one label; expected at least two classes")
    if untaught := list(map(str, np.setdiff1d(scored.labels, train.labels))):
        advice = "; --validation takes the last images, so shuffle them first" if validation else ""
        warn(f"{folder}: no training image is labelled {listed(untaught)}, so that cannot be learnt{advice}")
    return train, scored
