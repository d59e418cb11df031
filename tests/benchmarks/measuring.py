"""What the benchmarks share: timing, limits on threads and precision, and the report."""

import platform
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numba

import meshcorr
from meshcorr.core.errors import MeshcorrError

THREADS = numba.config.NUMBA_NUM_THREADS


def timed(work, runs=1):
    """The last result of `work()`, and the seconds of its fastest run."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return result, min(seconds)


# Run by a small process, as a child's peak memory starts from that of its parent.
_WATCHER = """import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print("", time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, end="")
sys.exit(status)"""


class Spent(NamedTuple):
    seconds: float
    gigabytes: float
    """The peak resident memory of the largest process."""
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def in_own_process(command, folder=None, environment=None) -> Spent:
    """From the process's start to its exit."""
    arguments = [sys.executable, "-c", _WATCHER, *command]
    finished = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if finished.returncode:
        raise MeshcorrError(f"{' '.join(map(str, command))} failed: {finished.stderr[-500:]}")
    output, seconds, kilobytes = finished.stdout.rsplit(" ", 2)
    return Spent(float(seconds), int(kilobytes) * 1024 / 1e9, output)


def one_thread():
    """A context in which our compiled loops use a single thread."""
    return mock.patch.object(numba.config, "NUMBA_NUM_THREADS", 1)


@contextmanager
def training_in_float32():
    """Train as on hardware that has no bfloat16."""
    import torch

    with (
        torch.backends.cudnn.flags(enabled=True, allow_tf32=False),  # which keeps only 10 bits in convolutions
        mock.patch("meshcorr.train.shape_task.compute_dtype", lambda device: torch.float32),
        mock.patch("meshcorr.models.precision.compute_dtype", lambda device: torch.float32),
    ):
        yield


def speed_ratio(our_seconds, their_seconds):
    return f"{their_seconds / our_seconds:.1f} times as fast"


def machine(*libraries):
    """One line on the CPU and the versions of those of `libraries` that are installed."""
    cpu_info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.exists() else None
    versions = [f"{name} {found.version}" for name in libraries for found in [*metadata.distributions(name=name)][:1]]
    return (
        f"{model[1] if model else platform.machine()}, {THREADS} threads, {platform.system()}. "
        f"Python {platform.python_version()}, meshcorr {meshcorr.__version__}, {', '.join(versions)}."
    )


def print_header(*titles):
    print_row(*titles)
    print("|---" * len(titles) + "|", flush=True)


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)
