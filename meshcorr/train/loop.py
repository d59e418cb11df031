"""The training loop."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import torch

from meshcorr.core.interrupts import uninterrupted
from meshcorr.core.memory import keep_freed_memory
from meshcorr.core.model import Model, Validation
from meshcorr.core.progress import Progress
from meshcorr.core.surface import Surface
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.models.inference import build_labeler, soft_labels
from meshcorr.models.labeler import Labeler
from meshcorr.models.loss import head_cross_entropy
from meshcorr.models.precision import compute_dtype, mixed_precision
from meshcorr.models.tensors import ShapeTensors, padded, to_tensors
from meshcorr.train.examples import Example
from meshcorr.train.feed import ExampleMaker, Turn, made_ahead, turn_at
from meshcorr.train.optimizers import Optimizer

_LOSS_VERTICES = 1024  # the head is most of the arithmetic, so a step takes the loss on a sample
_SHORT_RUN = (300, 30.0)  # steps and seconds that are not worth starting workers for
_MOST_WORKERS = 16
_VALIDATIONS = 10
_SECONDS_BETWEEN_SAVES = 60


_Loaded: TypeAlias = tuple[ShapeTensors, list[torch.Tensor]]


class Trainer:
    """Spends what is left of a model's budget.

    Every random choice follows from the seed and the step's number, so an interrupted run that is resumed gives the
    same weights as one that was not.
    """

    def __init__(self, model: Model, reference: Surface, device: torch.device) -> None:
        self._model, self._device = model, device
        self._training = model.training
        self._labeler = build_labeler(model, reference, device)
        self._reference = Geodesics(reference)
        self._optimizer = Optimizer(self._labeler, model.optimizer_state, fine_tuning=bool(model.training.initial))
        self._loss = torch.zeros((), device=device)

    def run(
        self, make: ExampleMaker, held_out: Sequence[Example], save: Callable[[Model], None], progress: Progress
    ) -> Model:
        """Calls `save` now and then, at the end, and before passing on a KeyboardInterrupt."""
        threads, budget = torch.get_num_threads(), self._training.budget
        workers = 0
        if self._training.augment and budget.share_spent(*_SHORT_RUN) < 1:
            workers = min(threads // 2 if self._device.type == "cpu" else threads - 1, _MOST_WORKERS)
        keep_freed_memory()
        torch.set_num_threads(threads - workers)
        try:
            with made_ahead(make, self._training, workers) as example:
                return self._spend_budget(example, held_out, save, progress)
        finally:
            torch.set_num_threads(threads)

    def _spend_budget(
        self,
        example: Callable[[int], Example],
        held_out: Sequence[Example],
        save: Callable[[Model], None],
        progress: Progress,
    ) -> Model:
        loaded: dict[int, tuple[Turn, _Loaded]] = {}
        last_tick = last_save = time.monotonic()
        try:
            while (before := self._training).share_done < 1:
                turn, epoch = turn_at(before, before.steps), before.steps // len(before.shapes)
                if turn.slot not in loaded or loaded[turn.slot][0] != turn:
                    loaded[turn.slot] = turn, self._load(example(before.steps))
                with uninterrupted():  # weights, optimizer and step count must be saved in agreement
                    self._step(*loaded[turn.slot][1])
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

    def _load(self, example: Example) -> _Loaded:
        shape, *truth = example
        tensors = padded(to_tensors(shape, self._device, compute_dtype(self._device)))
        return tensors, [torch.as_tensor(array, device=self._device) for array in truth]

    def _step(self, shape: ShapeTensors, truth: list[torch.Tensor]) -> None:
        training, device = self._training, self._device
        random = np.random.default_rng([training.seed, 1, training.steps])
        sample = torch.as_tensor(random.permutation(len(truth[0]))[:_LOSS_VERTICES], device=device)
        rows, labels, shares = (field[sample] for field in truth)
        generator = torch.Generator(device).manual_seed(int(random.integers(2**62)))
        loss = training_loss(self._labeler, shape, rows, labels, shares, generator)
        loss.backward()
        self._optimizer.step(training.steps, training.share_done)
        self._loss = torch.where(self._loss > 0, self._loss.lerp(loss.detach(), 0.05), loss.detach())

    def _validate(self, held_out: Sequence[Example]) -> None:
        training, accuracy, error = self._training, None, None
        if held_out:
            answers = [soft_labels(self._labeler, to_tensors(example.shape, self._device)) for example in held_out]
            given = np.concatenate([soft.labels[one.rows, 0] for soft, one in zip(answers, held_out, strict=True)])
            errors = self._reference.errors(given, np.concatenate([example.labels[:, 0] for example in held_out]))
            accuracy, error = float((errors == 0).mean()), float(errors.mean() / self._reference.diameter)
        entry = Validation(training.steps, training.seconds, float(self._loss), accuracy, error)
        self._training = replace(training, history=(*training.history, entry))

    def _status(self, epoch: int) -> str:
        status = f"epoch {epoch + 1}"
        for latest in self._training.history[-1:]:
            status += f", loss {latest.loss:.2f}"
            status += "" if latest.accuracy is None else f", validation {latest.summary}"
        return status

    def _snapshot(self) -> Model:
        weights = {key: value.cpu().numpy().copy() for key, value in self._labeler.state_dict().items()}
        state = self._optimizer.state() if self._training.share_done < 1 else {}
        return replace(self._model, training=self._training, weights=weights, optimizer_state=state)


def training_loss(
    labeler: Labeler,
    shape: ShapeTensors,
    rows: torch.Tensor,
    labels: torch.Tensor,
    shares: torch.Tensor,
    generator: torch.Generator,
) -> torch.Tensor:
    """The cross-entropy at the vertices `rows`, whose truth is as in `Example`."""
    labeler.train()
    with mixed_precision(rows.device):
        embeddings = labeler(shape, rows).to(compute_dtype(rows.device))
        weight = labeler.head.weight.float()
    if labeler.dropout:
        kept = torch.rand(embeddings.shape, generator=generator, device=rows.device) >= labeler.dropout
        embeddings = embeddings * kept / (1 - labeler.dropout)
    return head_cross_entropy(embeddings, weight, labeler.head.bias, labels, shares)
