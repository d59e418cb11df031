"""Teaching a labeler: one shape a step, with the loss on a sample of its vertices."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.model import Model
from meshcorr.core.progress import Progress
from meshcorr.core.settings import DIFFUSION_SIZES
from meshcorr.core.surface import Surface
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.models.inference import build_labeler, soft_labels
from meshcorr.models.labeler import Labeler
from meshcorr.models.loss import head_cross_entropy
from meshcorr.models.network import Network
from meshcorr.models.precision import compute_dtype, mixed_precision
from meshcorr.models.tensors import ShapeTensors, padded, sent
from meshcorr.train.examples import Example
from meshcorr.train.loader import ExampleMaker, Turn, made_ahead, turn_at
from meshcorr.train.loop import Checkpoint, Trainer, own_steps
from meshcorr.train.optimizers import UnfitState
from meshcorr.train.stepping import Inputs

_LOSS_VERTICES = 1024  # the head is most of the arithmetic, so a step takes the loss on a sample
_SHORT_RUN = (300, 30.0)  # steps and seconds that are not worth starting workers for
_MOST_WORKERS = 32

_Loaded: TypeAlias = tuple[ShapeTensors, list[Tensor]]


def train_labeler(
    model: Model,
    reference: Surface,
    make: ExampleMaker,
    held_out: Sequence[Example],
    device: torch.device,
    save: Callable[[Model], None],
    progress: Progress,
) -> Model:
    """Spend what is left of the model's budget, calling `save` as `Trainer.run` does."""

    def as_model(checkpoint: Checkpoint) -> Model:
        training, weights, state = checkpoint
        if model.arch in DIFFUSION_SIZES and training.share_done >= 1:
            weights = halved(folded(weights) if model.arch == "diffusion-compact" else weights)
        return replace(model, training=training, weights=weights, optimizer_state=state)

    training, threads, workers = model.training, torch.get_num_threads(), 0
    if training.augment and training.budget.share_spent(*_SHORT_RUN) < 1:
        workers = min(threads // 2 if device.type == "cpu" else threads - 1, _MOST_WORKERS)
    torch.set_num_threads(threads - workers)
    try:
        with made_ahead(make, training, own_steps(training), workers) as example:
            trainer = Trainer(ShapeTask(model, reference, example, held_out, device), training, model.optimizer_state)
            return as_model(trainer.run(progress, lambda checkpoint: save(as_model(checkpoint))))
    except UnfitState as error:
        raise MeshcorrError(
            f"{model.name}: is damaged: its optimizer's arrays do not fit its weights; "
            "to go on from the weights alone, give it as --init and write another model"
        ) from error
    finally:
        torch.set_num_threads(threads)


def halved(weights: dict[str, Floats]) -> dict[str, Floats]:
    """Matrices in float16, which halves the file and is still finer than the bfloat16 that they were trained in."""
    return {key: array.astype(np.float16) if key.endswith(".weight") else array for key, array in weights.items()}


def folded(weights: dict[str, Floats]) -> dict[str, Floats]:
    """With the same class vectors from only as many of the head's basis functions as the embedding has channels."""
    rotation, coefficients = np.linalg.qr(weights["head.coefficients"])
    return weights | {
        "head.basis": (weights["head.basis"] @ rotation).astype(np.float16),
        "head.coefficients": coefficients,
    }


class ShapeTask:
    """What the training loop needs to teach a labeler: its examples, its loss and its validation."""

    def __init__(
        self,
        model: Model,
        reference: Surface,
        example: Callable[[int], Example],
        held_out: Sequence[Example],
        device: torch.device,
    ) -> None:
        self._labeler = build_labeler(model, reference, device)
        self.network: Network = self._labeler
        self.title, self.epoch_steps = f"Training {model.arch}", len(model.training.shapes)
        self.is_replayable = self._labeler.is_replayable
        self._training, self._reference, self._device = model.training, Geodesics(reference), device
        self._example, self._held_out = example, held_out
        self._pool: dict[int, tuple[Turn, _Loaded]] = {}
        self._generator = torch.Generator(device)

    def inputs(self, step: int) -> Inputs:
        turn, device = turn_at(self._training, step), self._device
        if turn.slot not in self._pool or self._pool[turn.slot][0] != turn:
            shape, *arrays = self._example(step)
            tensors = padded(self._labeler.inputs(shape, device, compute_dtype(device)))
            self._pool[turn.slot] = turn, (tensors, [sent(array, device) for array in arrays])
        tensors, truth = self._pool[turn.slot][1]
        random = np.random.default_rng([self._training.seed, 1, step])
        order = random.permutation(len(truth[0]))
        # Repeating a few keeps the number of different sizes down.
        sample = sent(np.resize(order, _LOSS_VERTICES) if 2 * len(order) > _LOSS_VERTICES else order, device)
        self._generator.manual_seed(int(random.integers(2**62)))
        kept = dropout_mask(self._labeler, len(sample), self._generator)
        return tensors, *(field.index_select(0, sample) for field in truth), kept

    def loss(self, *inputs: Inputs) -> Tensor:
        return training_loss(self._labeler, *inputs)

    def validate(self) -> tuple[float | None, float | None]:
        if not (held_out := self._held_out):
            return None, None
        answers = [soft_labels(self._labeler, self._labeler.inputs(one.shape, self._device)) for one in held_out]
        given = np.concatenate([soft.labels[one.rows, 0] for soft, one in zip(answers, held_out, strict=True)])
        errors = self._reference.errors(given, np.concatenate([example.labels[:, 0] for example in held_out]))
        return float((errors == 0).mean()), float(errors.mean() / self._reference.diameter)


def dropout_mask(labeler: Labeler, rows: int, generator: torch.Generator) -> Tensor | None:
    """(R, C) which channels of the embeddings stay. It is an input, as recordings side by side share no generator."""
    if not labeler.dropout:
        return None
    return (
        torch.rand((rows, labeler.head.weight.shape[1]), generator=generator, device=generator.device)
        >= labeler.dropout
    )


def training_loss(
    labeler: Labeler, shape: ShapeTensors, rows: Tensor, labels: Tensor, shares: Tensor, kept: Tensor | None = None
) -> Tensor:
    """The cross-entropy at the vertices `rows`, whose truth is as in `Example`."""
    with mixed_precision(rows.device):
        embeddings = labeler(shape, rows).to(compute_dtype(rows.device))
        weight = labeler.head.weight.float()
    if kept is not None:
        embeddings = embeddings * kept / (1 - labeler.dropout)
    return head_cross_entropy(embeddings, weight, labeler.head.bias, labels, shares)
