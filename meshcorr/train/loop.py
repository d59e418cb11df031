"""The training loop."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from meshcorr.core.interrupts import uninterrupted
from meshcorr.core.maps import GroundTruth
from meshcorr.core.model import Model, Validation
from meshcorr.core.progress import Progress
from meshcorr.core.shape import Shape
from meshcorr.models.inference import build_labeler, soft_labels
from meshcorr.models.labeler import Labeler
from meshcorr.models.loss import head_cross_entropy
from meshcorr.models.precision import compute_dtype, mixed_precision
from meshcorr.models.tensors import ShapeTensors, to_tensors
from meshcorr.train.optimizers import Optimizer

_LOSS_VERTICES = 1024  # the head is most of the arithmetic, so a step takes the loss on a sample
_DROPOUT = 0.1
_VALIDATIONS = 10
_SECONDS_BETWEEN_SAVES = 60


class Example(NamedTuple):
    shape: Shape
    truth: GroundTruth
    """From the shape's surface to the reference's."""


class Trainer:
    """Spends what is left of a model's budget.

    Every random choice follows from the seed and the step's number, so an interrupted run that is resumed gives the
    same weights as one that was not.
    """

    def __init__(self, model: Model, label_count: int, device: torch.device) -> None:
        self._model, self._device = model, device
        self._training = model.training
        self._labeler = build_labeler(model, label_count, device)
        self._optimizer = Optimizer(self._labeler, model.optimizer_state)
        self._loss = torch.zeros((), device=device)

    def run(
        self,
        examples: Sequence[Example],
        held_out: Sequence[Example],
        save: Callable[[Model], None],
        progress: Progress,
    ) -> Model:
        """Calls `save` now and then, at the end, and before passing on a KeyboardInterrupt."""
        tensors = [to_tensors(example.shape, self._device) for example in examples]
        last_tick = last_save = time.monotonic()
        try:
            while (before := self._training).share_done < 1:
                epoch, position = divmod(before.steps, len(examples))
                pick = np.random.default_rng([before.seed, 0, epoch]).permutation(len(examples))[position]
                with uninterrupted():  # weights, optimizer and step count must be saved in agreement
                    self._step(tensors[pick], examples[pick].truth)
                    now = time.monotonic()
                    self._training = replace(before, steps=before.steps + 1, seconds=before.seconds + now - last_tick)
                last_tick = now
                if int(self._training.share_done * _VALIDATIONS) > int(before.share_done * _VALIDATIONS):
                    self._validate(held_out)
                progress(f"Training {self._model.arch}", self._training.share_done, self._status(epoch))
                if now - last_save > _SECONDS_BETWEEN_SAVES:
                    save(self._snapshot())
                    last_save = now
            save(model := self._snapshot())
        except KeyboardInterrupt as interrupt:
            with uninterrupted():
                save(self._snapshot())
            interrupt.add_note(
                f"{self._model.name} is saved at step {self._training.steps}; --resume goes on from there."
            )
            raise
        return model

    def _step(self, shape: ShapeTensors, truth: GroundTruth) -> None:
        training, device = self._training, self._device
        random = np.random.default_rng([training.seed, 1, training.steps])
        sample = random.choice(len(truth.source), min(_LOSS_VERTICES, len(truth.source)), replace=False)
        rows, labels = (torch.as_tensor(side[sample], device=device) for side in (truth.source, truth.target))
        generator = torch.Generator(device).manual_seed(int(random.integers(2**62)))
        loss = training_loss(self._labeler, shape, rows, labels, generator)
        loss.backward()
        self._optimizer.step(training.steps, training.share_done)
        self._loss = torch.where(self._loss > 0, self._loss.lerp(loss.detach(), 0.05), loss.detach())

    def _validate(self, held_out: Sequence[Example]) -> None:
        hits = [
            soft_labels(self._labeler, to_tensors(shape, self._device)).labels[truth.source, 0] == truth.target
            for shape, truth in held_out
        ]
        training, accuracy = self._training, float(np.concatenate(hits).mean()) if hits else None
        entry = Validation(training.steps, training.seconds, float(self._loss), accuracy)
        self._training = replace(training, history=(*training.history, entry))

    def _status(self, epoch: int) -> str:
        status = f"epoch {epoch + 1}"
        for latest in self._training.history[-1:]:
            status += f", loss {latest.loss:.2f}"
            status += "" if latest.accuracy is None else f", validation {latest.accuracy:.1%} exact"
        return status

    def _snapshot(self) -> Model:
        weights = {key: value.cpu().numpy().copy() for key, value in self._labeler.state_dict().items()}
        state = self._optimizer.state() if self._training.share_done < 1 else {}
        return replace(self._model, training=self._training, weights=weights, optimizer_state=state)


def training_loss(
    labeler: Labeler, shape: ShapeTensors, rows: torch.Tensor, labels: torch.Tensor, generator: torch.Generator
) -> torch.Tensor:
    """The cross-entropy at the vertices `rows`, with dropout before the head."""
    labeler.train()
    with mixed_precision(rows.device):
        embeddings = labeler(shape, rows).to(compute_dtype(rows.device))
    kept = torch.rand(embeddings.shape, generator=generator, device=rows.device) >= _DROPOUT
    return head_cross_entropy(embeddings * kept / (1 - _DROPOUT), labeler.head.weight, labeler.head.bias, labels)
