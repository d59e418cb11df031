import os
import signal
from collections import Counter

from meshcorr.core.maps import MeshIdentity
from meshcorr.core.model import Budget, Training
from meshcorr.train.loader import made_ahead, turn_at


def training(count, steps=0):
    return Training((MeshIdentity("", "", ""),) * count, (), "auto", 0, Budget(1), augment=True, steps=steps)


def test_a_large_set_passes_evenly_through_a_pool_of_fixed_size():
    turns = [turn_at(training(300), step) for step in range(8 * 600)]
    assert len({turn.slot for turn in turns}) == 96
    uses = Counter(turn.position for turn in turns)
    assert len(uses) == 300 and max(uses.values()) <= 24


def test_workers_make_the_examples_that_the_trainer_would_have_even_after_a_resume():
    resumed, held = training(5, steps=33), {}
    with made_ahead(lambda *key: (key, os.getpid()), resumed, iter(range(33, 999)), workers=1) as example:
        for step in range(33, 120):
            turn = turn_at(resumed, step)
            if held.get(turn.slot) != turn:
                held[turn.slot] = turn
                key, process = example(step)
                assert key == (turn.position, turn.variant) and process != os.getpid()


def test_training_goes_on_when_a_worker_is_killed():
    start = training(20)
    with made_ahead(lambda *key: (key, os.getpid()), start, iter(range(999)), workers=1) as example:
        killed = example(0)[1]
        os.kill(killed, signal.SIGKILL)
        keys, processes = zip(*map(example, range(1, 20)), strict=True)
    assert list(keys) == [turn_at(start, step)[1:] for step in range(1, 20)] and processes[-1] != killed
