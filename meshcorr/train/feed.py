"""Which example each training step gets, and making those examples before they are due."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

import loky
import numpy as np

from meshcorr.core.interrupts import ignore_interrupts
from meshcorr.core.model import Training
from meshcorr.train.examples import Example

ExampleMaker: TypeAlias = Callable[[int, int], Example]
"""From a training shape's position and the number of a variant."""

_SLOTS = 96  # examples in memory at once
_USES = 8  # of an example before it is replaced: making a variant costs as much as five steps
_AHEAD = 8  # examples in the making, for each worker
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


class Turn(NamedTuple):
    slot: int
    position: int
    variant: int


def turn_at(training: Training, step: int) -> Turn:
    """Steps go round a pool of examples, whose slots are refilled in turn, so that each round brings a few new ones."""
    count = len(training.shapes)
    slots = min(count, _SLOTS)
    lap, place = divmod(step, slots)
    slot = int(np.random.default_rng([training.seed, 0, lap]).permutation(slots)[place])
    refills = (lap + slot % _USES) // _USES
    if slots == count:
        return Turn(slot, slot, refills * training.augment)
    variant, place = divmod(refills * slots + slot, count)
    position = int(np.random.default_rng([training.seed, 3, variant]).permutation(count)[place])
    return Turn(slot, position, variant * training.augment)


@contextmanager
def made_ahead(make: ExampleMaker, training: Training, workers: int) -> Iterator[Callable[[int], Example]]:
    """Gives a function from a step to its example, to be called whenever a slot's turn differs from its last one."""
    if not workers:
        yield lambda step: make(*turn_at(training, step)[1:])
        return
    # Unlike multiprocessing, loky needs no `__main__` guard in the caller's script.
    pool = loky.ProcessPoolExecutor(workers, initializer=_adopt, initargs=(make,), env=_ONE_THREAD)
    refills, pending = _refills(training), dict[int, Future[Example]]()

    def example(step: int) -> Example:
        while len(pending) < _AHEAD * workers:
            due, turn = next(refills)
            pending[due] = pool.submit(_make, turn.position, turn.variant)
        return pending.pop(step).result()

    try:
        yield example
    finally:
        pool.shutdown(kill_workers=True)


def _refills(training: Training) -> Iterator[tuple[int, Turn]]:
    step, held = training.steps, dict[int, Turn]()
    while True:
        turn = turn_at(training, step)
        if held.get(turn.slot) != turn:
            held[turn.slot] = turn
            yield step, turn
        step += 1


_adopted: list[ExampleMaker] = []


def _adopt(make: ExampleMaker) -> None:
    ignore_interrupts()  # Ctrl-C reaches every process; the trainer alone decides what it ends
    _adopted.append(make)


def _make(position: int, variant: int) -> Example:
    return _adopted[0](position, variant)
