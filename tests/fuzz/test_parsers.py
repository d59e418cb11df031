from random import Random

import pytest

from meshcorr.core.errors import warn
from tests.fuzz.targets import CORNERS, TARGETS, Target
from tests.fuzz.trials import StrayWarning, attempt, mutated


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_reads_its_seeds_and_gives_only_planned_errors_for_damaged_ones(name, tmp_path):
    target, random = TARGETS[name], Random(0)
    for seed in target.seeds:
        assert attempt(target, tmp_path, seed), seed
    for _ in range(target.trials):
        attempt(target, tmp_path, mutated(target, random.choice(target.seeds), random)[:16384])


def test_only_meshcorrs_own_warnings_pass(tmp_path):
    assert attempt(Target(lambda *_: warn("planned"), []), tmp_path, b"")
    with pytest.raises(StrayWarning):
        attempt(Target(lambda *_: CORNERS / 0, []), tmp_path, b"")
