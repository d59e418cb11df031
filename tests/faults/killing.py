"""`python -m tests.faults.killing KILLS`, in an empty folder: kill commands, and check what they leave and a rerun.

Each run is forked from this process once it has run the command itself, so that the kills land in the work and in the
writes, and not in Python's imports. It must be started with one thread for every library, as forking needs.
"""

import json
import os
import random
import resource
import shutil
import signal
import sys
import time
import traceback
from collections import Counter
from itertools import count
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from meshcorr import workflows
from meshcorr.batch.journal import JOURNAL_NAME
from meshcorr.cli.main import main
from meshcorr.formats.stored.cache import INDEX_NAME, Cache
from meshcorr.formats.stored.model_file import read_model
from meshcorr.train import loop
from tests.shapes import COARSE, blob, save_all

OUT = Path("out")
COMMANDS = {
    "preprocess": "preprocess data -o out",
    "train": "train cache -o out/my.model --arch monet --epochs 3 --validation none --device cpu --resume",
    "match": "match data data/blob0.ply --model start.model --device cpu --out-dir out",
}


def run(name):
    result = CliRunner().invoke(main, ["-v", *COMMANDS[name].split()], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def forked(name, before=lambda: None):
    if child := os.fork():
        return child
    try:
        before()
        run(name)
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def status_of(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def on_writes(action):
    """Call `action(event)` before each opening for writing, and each renaming, of an output."""

    def hook(event, arguments):
        is_write = event == "os.rename" or (event == "open" and arguments[2] & os.O_WRONLY)
        if is_write and str(arguments[0]).startswith(OUT.name):
            action(event)

    sys.addaudithook(hook)


def killed(name, kind, dice, seconds, events, is_late):
    """Whether the run was killed before it could finish. A kill that `is_late` leaves some finished work."""
    if kind == "at any time":
        child = forked(name)
        time.sleep(dice.uniform(0, seconds))
        os.kill(child, signal.SIGKILL)
    else:
        places = [place for place, event in enumerate(events) if event == "open" or kind == "between writes"]
        places = places[len(places) // 2 :] if is_late else places
        chosen, size, seen = dice.choice(places), int(2 ** dice.uniform(0, 12)), count()

        def die_after_some_bytes():
            signal.signal(signal.SIGXFSZ, die)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        strike = die if kind == "between writes" else die_after_some_bytes
        child = forked(name, lambda: on_writes(lambda event: next(seen) == chosen and strike()))
    status = status_of(child)
    assert status in (0, -signal.SIGKILL)
    return bool(status)


def outputs():
    return {path.name: path.read_bytes() for path in OUT.glob("*") if path.name != JOURNAL_NAME}


def check_remains(name, expected):
    """Whatever has a result's name is whole."""
    found = {file: data for file, data in outputs().items() if not file.startswith(".")}
    if name == "train":
        for file in found:
            model = read_model(OUT / file)
            steps = model.training.steps
            np.testing.assert_equal(model.weights, expected["saves"][steps].weights)
        return
    if INDEX_NAME in found and not Cache.open(OUT).is_finished:
        del found[INDEX_NAME]
    elif INDEX_NAME in found:
        assert found.keys() == expected["files"].keys()
    if "fits.csv" in found:
        table = found.pop("fits.csv")
        assert expected["files"]["fits.csv"].startswith(table) and table.endswith(b"\n")
        assert table.count(b"\n") - 1 <= sum(file.endswith(".txt") for file in found)
    assert all(f"{file}.json" in found for file in found if file.endswith(".txt"))
    assert all(data == expected["files"][file] for file, data in found.items())


def check_rerun(name, expected):
    finished = {path: path.stat().st_ino for pattern in ("*.h5", "*.txt") for path in OUT.glob(pattern)}
    assert status_of(forked(name)) == 0
    assert all(path.stat().st_ino == inode for path, inode in finished.items()), "finished work was done again"
    assert outputs().keys() == expected["files"].keys()
    if name == "train":  # the file also holds the time that was spent
        np.testing.assert_equal(read_model(OUT / "my.model").weights, expected["saves"][max(expected["saves"])].weights)
    else:
        assert outputs() == expected["files"]


def undisturbed(name):
    """The outputs, and each save of a model by its step."""
    shutil.rmtree(OUT, ignore_errors=True)
    saves, events, is_on = {}, [], [True]

    def note(event):
        if is_on:
            events.append(event)
            keep_save()

    def keep_save():
        for model in map(read_model, OUT.glob("*.model")):
            saves[model.training.steps] = model

    on_writes(note)
    run(name)
    is_on.clear()
    keep_save()
    return {"files": outputs(), "saves": saves}, events


def kill_often(name, kills):
    expected, events = undisturbed(name)
    shutil.rmtree(OUT)
    start = time.monotonic()
    assert status_of(forked(name)) == 0
    seconds, tally = time.monotonic() - start, Counter()
    for number in range(kills):
        kind = ("at any time", "between writes", "within a write")[number % 3]
        dice = random.Random(f"{name} {number}")  # its own, as how often a timed kill comes too late is chance
        while True:
            shutil.rmtree(OUT, ignore_errors=True)
            if killed(name, kind, dice, seconds, events, is_late=number < 3):
                break
        tally[kind] += 1
        tally["left a result"] += any(OUT.glob("[!.]*"))
        tally["left a temporary"] += any(OUT.glob(".*.partial"))
        check_remains(name, expected)
        check_rerun(name, expected)
    return tally


if __name__ == "__main__":
    save_all([blob(pose, 60) for pose in range(4)], Path("data"))
    workflows.preprocess("data", "cache", settings=COARSE)
    workflows.train("cache", "start.model", arch="monet", epochs=2, validation="none", device="cpu")
    loop._SECONDS_BETWEEN_SAVES = 0
    print(json.dumps({name: kill_often(name, int(sys.argv[1])) for name in COMMANDS}, indent=1))
