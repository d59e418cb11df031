"""Which example each training step gets, and making those examples before they are due."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

import numpy as np

from meshcorr.core.model import Training
from meshcorr.core.processes import ProcessPool
from meshcorr.train.examples import Example

ExampleMaker: TypeAlias = Callable[[int, int], Example]
"""From a training shape's position and the number of a variant."""

_SLOTS = 96  # examples in memory at once
_USES = 8  # of an example before it is replaced: making a variant costs as much as five steps
_AHEAD = 8  # examples in the making, for each worker


class Turn(NamedTuple):
    """One example of the training schedule: which shape it is, and which variant of that."""

    slot: int
    position: int
    variant: int


def turn_at(training: Training, step: int) -> Turn:
    """Steps go round a pool of examples, whose slots are refilled in turn, so that each round brings a few new ones."""
    # Batches are for a GPU, which gets through examples faster than the workers can make them.
    count, growth = len(training.shapes), round(training.batch**0.5)
    slots, uses = min(count, _SLOTS * growth), _USES * growth
    lap, place = divmod(step, slots)
    slot = int(np.random.default_rng([training.seed, 0, lap]).permutation(slots)[place])
    refills = (lap + slot % uses) // uses
    if slots == count:
        return Turn(slot, slot, refills * training.augment)
    variant, place = divmod(refills * slots + slot, count)
    position = int(np.random.default_rng([training.seed, 3, variant]).permutation(count)[place])
    return Turn(slot, position, variant * training.augment)


@contextmanager
def made_ahead(
    make: ExampleMaker, training: Training, steps: Iterator[int], workers: int
) -> Iterator[Callable[[int], Example]]:
    """Gives a function from one of the `steps` to its example, to be called whenever a slot's turn has changed."""
    if not workers:
        yield lambda step: make(*turn_at(training, step)[1:])
        return
    refills, pending = _refills(training, steps), dict[int, Future[Example]]()

    def example(step: int) -> Example:
        while len(pending) < _AHEAD * workers:
            due, turn = next(refills)
            pending[due] = pool.submit(turn.position, turn.variant)
        return pending.pop(step).result()

    with ProcessPool(make, workers, threads=1) as pool:
        yield example


def _refills(training: Training, steps: Iterator[int]) -> Iterator[tuple[int, Turn]]:
    held = dict[int, Turn]()
    for step in steps:
        turn = turn_at(training, step)
        if held.get(turn.slot) != turn:
            held[turn.slot] = turn
            yield step, turn
