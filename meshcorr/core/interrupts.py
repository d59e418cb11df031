"""Work that is cut short: by Ctrl-C, which can be held back, or by the death of a worker."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from meshcorr.core.errors import MeshcorrError


class WorkerLost(MeshcorrError):
    """The process that was to do some work has died."""


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Let the block finish before a Ctrl-C takes effect."""
    if threading.current_thread() is not threading.main_thread():  # no other thread is ever interrupted
        yield
        return
    held: list[int] = []
    usual = signal.signal(signal.SIGINT, lambda number, frame: held.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if held:
        signal.raise_signal(signal.SIGINT)


def ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
