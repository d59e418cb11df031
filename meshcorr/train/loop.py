"""The training loop, for any network and any kind of example."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.interrupts import uninterrupted
from meshcorr.core.memory import keep_freed_memory
from meshcorr.core.model import Training, Validation
from meshcorr.core.progress import Progress
from meshcorr.models.network import Network
from meshcorr.train.cuda_graphs import CudaGraphStepper
from meshcorr.train.optimizers import Optimizer
from meshcorr.train.process_group import ProcessGroup
from meshcorr.train.stepping import Inputs, Stepper

_VALIDATIONS = 10
_MOST_VALIDATING = 0.1  # of the time, where that is the budget
_SECONDS_BETWEEN_SAVES = 60


class Task(Protocol):
    """A network and what it is to learn."""

    title: str
    network: Network
    epoch_steps: int
    is_replayable: bool
    """Whether inputs of one size recur, and `loss` never waits for the device: a GPU then records and replays it."""

    def inputs(self, step: int) -> Inputs:
        """The arguments of `loss`, on the network's device. They follow from the seed and `step` alone."""

    def loss(self, *inputs: Inputs) -> Tensor: ...

    def validate(self) -> tuple[float | None, float | None]:
        """The accuracy and error of `Validation`."""


class Checkpoint(NamedTuple):
    """What must be saved for training to go on exactly where it stopped."""

    training: Training
    weights: dict[str, Floats]
    optimizer_state: dict[str, Floats]
    """Empty once training has finished."""


def own_steps(training: Training) -> Iterator[int]:
    """The steps whose inputs this process will ask for, in order."""
    group = ProcessGroup.current()
    return count(training.steps + group.rank, group.size)


class Trainer:
    """Spends what is left of a budget.

    Every random choice follows from the seed and the step's number, so on a CPU an interrupted run that is resumed
    gives the same weights as one that was not.
    """

    def __init__(self, task: Task, training: Training, optimizer_state: dict[str, Floats] | None = None) -> None:
        self._task, self._training, self._group = task, training, ProcessGroup.current()
        self._device = next(task.network.parameters()).device
        self._optimizer = Optimizer(task.network, optimizer_state or {}, fine_tuning=bool(training.initial))
        replays = self._device.type == "cuda" and task.is_replayable and self._group.size == 1
        self._stepper = (CudaGraphStepper if replays else Stepper)(
            task.network, task.loss, self._optimizer, training.batch // self._group.size
        )
        self._loss = torch.zeros((), device=self._device)

    def run(
        self, progress: Progress, save: Callable[[Checkpoint], None] | None = None, validations: int = _VALIDATIONS
    ) -> Checkpoint:
        """Calls `save` now and then, at the end, and before passing on a KeyboardInterrupt."""
        keep_freed_memory()
        save = save if self._group.rank == 0 else None
        with torch.random.fork_rng([self._device] if self._device.type == "cuda" else []):
            try:
                self._spend_budget(progress, save, validations)
            except KeyboardInterrupt as interrupt:
                if save:
                    with uninterrupted():
                        save(self._checkpoint())
                    interrupt.add_note(
                        f"The model is saved at step {self._training.steps}; --resume goes on from there."
                    )
                raise
        checkpoint = self._checkpoint()
        if save:
            with uninterrupted():
                save(checkpoint)
        return checkpoint

    def _spend_budget(self, progress: Progress, save: Callable[[Checkpoint], None] | None, validations: int) -> None:
        steps, last_tick = own_steps(self._training), time.monotonic()
        last_save, validating = last_tick, 0.0
        while (before := self._training).share_done < 1:
            batch = [self._task.inputs(next(steps)) for _ in range(before.batch // self._group.size)]
            with uninterrupted():  # weights, optimizer and step count must be saved in agreement
                self._update(batch)
                now = time.monotonic()
                seconds = self._group.agreed(before.seconds + now - last_tick)
                self._training = replace(before, steps=before.steps + before.batch, seconds=seconds)
            last_tick = now
            is_due = int(self._training.share_done * validations) > int(before.share_done * validations)
            is_short_of_time = before.budget.seconds and validating > _MOST_VALIDATING * seconds
            if is_due and (self._training.share_done >= 1 or not is_short_of_time):
                entry = Validation(self._training.steps, seconds, float(self._loss), *self._task.validate())
                self._training = replace(self._training, history=(*before.history, entry))
                validating += time.monotonic() - now
            if self._group.rank == 0:
                progress(self._task.title, self._training.share_done, self._status(before.steps))
            if save and now - last_save > _SECONDS_BETWEEN_SAVES:
                save(self._checkpoint())
                last_save = now

    def _update(self, batch: list[Inputs]) -> None:
        training, device = self._training, self._device
        generator = torch.cuda.default_generators[device.index] if device.type == "cuda" else torch.default_generator
        generator.manual_seed(int(np.random.default_rng([training.seed, 4, training.steps]).integers(2**62)))
        if not self._task.network.training:
            self._task.network.train()
        loss = self._stepper.step(batch, self._optimizer.rate(training.steps // training.batch, training.share_done))
        running = torch.where(self._loss > 0, self._loss.lerp(loss, 0.05), loss)
        self._loss = torch.where(running.isfinite(), running, self._loss)

    def _status(self, step: int) -> str:
        status = f"epoch {step // self._task.epoch_steps + 1}"
        for latest in self._training.history[-1:]:
            status += f", loss {latest.loss:.2f}"
            status += "" if latest.accuracy is None else f", validation {latest.summary}"
        return status

    def _checkpoint(self) -> Checkpoint:
        weights = {key: value.cpu().numpy().copy() for key, value in self._task.network.state_dict().items()}
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise MeshcorrError(
                f"training diverged by step {self._training.steps}; any earlier save is kept. Try another --seed"
            )
        return Checkpoint(self._training, weights, self._optimizer.state() if self._training.share_done < 1 else {})
