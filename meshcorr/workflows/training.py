"""`train`."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from meshcorr.core.device import choose_device
from meshcorr.core.errors import MeshcorrError, MeshcorrWarning, warn
from meshcorr.core.model import Budget, Model
from meshcorr.core.progress import Progress, silent
from meshcorr.core.settings import (
    ARCHITECTURES,
    TRUTHS,
)
from meshcorr.datasets.collection import Selection, ShapeCollection
from meshcorr.formats.inputs import PathLike, as_list, as_model, check_choice, paths_among
from meshcorr.formats.output import check_outputs
from meshcorr.formats.stored.model_file import LARGEST_BATCH, read_model, write_model
from meshcorr.formats.stored.privacy import anonymous
from meshcorr.geometry.cleaning import clean
from meshcorr.preprocess.features import feature_name
from meshcorr.train.labelled_shapes import examples_for
from meshcorr.train.plans import Request, new_plan, resumed_plan
from meshcorr.train.process_group import ProcessGroup, joined_group
from meshcorr.train.shape_task import train_labeler


def train(
    data: PathLike,
    output: PathLike,
    *,
    arch: str | None = None,
    init: Model | PathLike | None = None,
    shapes: Selection | None = None,
    validation: Selection | None = None,
    reference: PathLike | None = None,
    truth: str | None = None,
    self_label: bool | None = None,
    features: str | Iterable[str] = (),
    augment: bool | None = None,
    parts: bool | None = None,
    batch: int | None = None,
    epochs: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    resume: bool = False,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> Model:
    """Train a labeler on a cache or a folder of meshes, and write it to `output`.

    With `init`, the network starts from that model's weights. With `self_label`, the meshes need no truth. `features`
    name per-vertex attributes of the meshes for the network to take too. With `parts`, it also learns from parts that
    are cut from the shapes. `batch` is the number of shapes for each update, over all the processes of `torchrun`.

    The file is also written every minute and on KeyboardInterrupt, in a state that can be used or resumed. When
    resuming, options that are left out keep the values that the model was started with.
    """
    if epochs is not None and minutes is not None:
        raise MeshcorrError("give --epochs or --minutes, not both")
    if (epochs is not None and epochs < 1) or (minutes is not None and not 0 < minutes < 1e9) or (seed or 0) < 0:
        raise MeshcorrError("--epochs and --minutes must be above 0, and --seed must not be negative")
    if not all(isinstance(count, int | None) for count in (epochs, batch, seed)):  # or the model would not open again
        raise MeshcorrError("--epochs, --batch and --seed must each be an int")
    if batch is not None and not 0 < batch <= LARGEST_BATCH:
        raise MeshcorrError(f"--batch must be above 0, and at most {LARGEST_BATCH}")
    check_choice("architecture", arch or ARCHITECTURES[0], ARCHITECTURES)
    check_choice("--truth", truth or TRUTHS[0], TRUTHS)
    if self_label and (truth or validation not in (None, "none")):
        raise MeshcorrError("--self-label uses no truth, so it takes neither --truth nor --validation")
    feature_names = sorted({feature_name(name) for typed in as_list(features) for name in typed.split(",")})
    collection, path, torch_device = ShapeCollection(Path(data)), Path(output), choose_device(device)
    with _in_group(torch_device, progress) as (group, progress):
        if path.is_file() and not (resume or overwrite):
            raise MeshcorrError(
                f"{path}: already exists; pass --resume to go on training it, or --overwrite to replace it"
            )
        initial = None if init is None else as_model(init)
        check_outputs([path], inputs=[*collection.files(), *paths_among(reference, init)], overwrite=True)

        request = Request(
            arch, initial, shapes, validation, reference, truth, self_label, feature_names, augment, parts, batch, seed
        )
        if resume and path.exists():
            model, fitted, held_out = resumed_plan(read_model(path), collection, request)
        else:
            if resume:
                warn(f"{path}: does not exist, so training starts from the beginning")
            model, fitted, held_out = new_plan(str(path), collection, request, group.size)
        if model.training.batch % group.size:
            raise MeshcorrError(
                f"--batch is {model.training.batch}, which is no multiple of the {group.size} processes"
            )
        if epochs or minutes:
            budget = Budget(steps=epochs * len(fitted)) if epochs else Budget(seconds=60 * (minutes or 0))
            model = replace(model, training=replace(model.training, budget=budget))
        if model.training.share_done >= 1:
            warn(f"{path}: has finished its training; give a larger total of --epochs or --minutes to train it further")
            return read_model(path)

        make, validated_on = examples_for(model, collection, fitted, held_out, progress)
        group.agreed(0)  # the first process writes nothing until all have looked at the output
        save = partial(write_model, path=path)
        return anonymous(train_labeler(model, clean(model.labelled), make, validated_on, torch_device, save, progress))


@contextmanager
def _in_group(device: torch.device, progress: Progress) -> Iterator[tuple[ProcessGroup, Progress]]:
    """Under `torchrun`, only the first process reports or warns."""
    with joined_group(device) as group:
        if group.rank == 0:
            yield group, progress
        else:
            with warnings.catch_warnings(action="ignore", category=MeshcorrWarning):
                yield group, silent
