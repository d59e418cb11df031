"""What the benchmarks share: timing, limits on threads and precision, and the report."""

import platform
import re
import time
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from unittest import mock

import numba

import meshcorr

THREADS = numba.config.NUMBA_NUM_THREADS


def timed(work, runs=1):
    """The last result of `work()`, and the seconds of its fastest run."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return result, min(seconds)


def one_thread():
    """A context in which our compiled loops use a single thread."""
    return mock.patch.object(numba.config, "NUMBA_NUM_THREADS", 1)


@contextmanager
def training_in_float32():
    """Train as on hardware that has no bfloat16."""
    import torch

    with (
        mock.patch("meshcorr.train.shape_course.compute_dtype", lambda device: torch.float32),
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
