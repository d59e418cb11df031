from itertools import count, islice
from types import SimpleNamespace

import pytest
import torch
from torch import nn

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.model import Budget, Training
from meshcorr.core.progress import silent
from meshcorr.models.network import Network
from meshcorr.train.loop import Trainer


class Line:
    """A task that teaches y = 2x, with an infinite x at one step."""

    title, epoch_steps, is_replayable = "", 1, False

    def __init__(self, bad_step=None):
        self.network, self._bad_step = Network(), bad_step
        self.network.head = nn.Linear(1, 1)
        self.network.learning_rate, self.network.weight_decay = 0.1, 0.0

    def inputs(self, step):
        return (torch.tensor([[-1.0], [torch.inf if step == self._bad_step else 1.0]]),)

    def loss(self, x):
        return (self.network.head(x) - 2 * x).square().mean()

    def validate(self):
        return None, None


def test_an_example_that_overflows_does_not_spoil_the_weights():
    result = Trainer(Line(bad_step=20), Training(budget=Budget(200))).run(silent)
    assert result.weights["head.weight"].item() == pytest.approx(2, abs=0.02)
    assert result.training.history[-1].loss < 0.01


def test_weights_that_have_diverged_are_never_saved():
    task, saved = Line(), []
    nn.init.constant_(task.network.head.weight, torch.nan)
    with pytest.raises(MeshcorrError, match="diverged"):
        Trainer(task, Training(budget=Budget(5))).run(silent, saved.append)
    assert not saved


def test_slow_validation_leaves_most_of_the_minutes_for_training(monkeypatch):
    ticks, task = count(), Line()
    monkeypatch.setattr("meshcorr.train.loop.time", SimpleNamespace(monotonic=lambda: next(ticks)))
    task.validate = lambda: (next(islice(ticks, 20, None)) * 0.0, 0.0)  # a tick is a second
    training = Trainer(task, Training(budget=Budget(seconds=200))).run(silent).training
    assert training.steps > 140 and training.history[-1].step == training.steps
