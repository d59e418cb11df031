"""One function called many times in other processes, any of which may be killed.

A worker imports this module before it is told its work, so the module loads nothing heavy.
"""

import logging
import os
import pickle
import signal
import threading
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from multiprocessing.connection import Connection, Pipe
from queue import SimpleQueue
from typing import Any, Self

import cloudpickle
import loky.backend

from meshcorr.core.interrupts import WorkerLost, ignore_interrupts, uninterrupted

_TRIES = 3
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


def thread_settings(threads: int) -> dict[str, str]:
    """The environment in which a new process uses so many threads."""
    return dict.fromkeys(_THREAD_VARIABLES, str(threads))


def threads_each(processes: int) -> int:
    """An equal share of the cores, or of the threads that the environment allows."""
    stated = [int(text) for name in _THREAD_VARIABLES if (text := os.environ.get(name, "")).isdecimal()]
    return max(1, (min(stated, default=0) or loky.cpu_count()) // processes)


class Pool(ABC):
    """Workers that are each sent `work` once, and then make one call of it at a time."""

    def __init__(self, work: Callable[..., Any], most: int) -> None:
        self._work, self._most = cloudpickle.dumps(work), most
        self._callers, self._closing = ThreadPoolExecutor(most), threading.Event()

    @property
    def size(self) -> int:
        """How many calls can be in progress now."""
        return self._most

    def submit(self, *arguments: Any) -> Future[Any]:
        """A call whose worker dies is made again. If that keeps happening, it ends in `WorkerLost`."""
        return self._callers.submit(self._insist, arguments)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with uninterrupted():
            self._closing.set()
            self._callers.shutdown(wait=False, cancel_futures=True)
            self._stop()
            self._callers.shutdown()

    def _insist(self, arguments: tuple[Any, ...]) -> Any:
        request = cloudpickle.dumps(arguments)
        for _ in range(_TRIES):
            with suppress(WorkerLost):
                result, error = pickle.loads(self._ask(request))
                break
        else:
            raise WorkerLost(f"its worker died or stalled on each of {_TRIES} tries")
        if error:
            raise error
        return result

    def _check_open(self) -> None:
        if self._closing.is_set():
            raise CancelledError

    @abstractmethod
    def _ask(self, request: bytes) -> bytes:
        """The answer of a free worker's `WorkerFunction`. It is called from several threads."""

    @abstractmethod
    def _stop(self) -> None:
        """Make every `_ask` end."""


class WorkerFunction:
    """The work as it lives in a worker. Whatever carries requests and answers sees only bytes."""

    _turn = threading.Lock()  # a call has all of its process's threads, and its warnings

    def __init__(self, work: bytes) -> None:
        self._pickled = work

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return WorkerFunction, (self._pickled,)

    @cached_property
    def _work(self) -> Callable[..., Any]:
        return pickle.loads(self._pickled)

    def __call__(self, request: bytes) -> bytes:
        with self._turn:
            try:
                return cloudpickle.dumps((self._work(*pickle.loads(request)), None))
            except Exception as error:
                error.add_note(f"In the worker:\n{traceback.format_exc()}")
                return cloudpickle.dumps((None, error))


class ProcessPool(Pool):
    """On this machine. Each process has a pipe of its own, so one that dies, even in mid-answer, harms no other."""

    def __init__(self, work: Callable[..., Any], size: int, threads: int) -> None:
        super().__init__(work, size)
        self._threads, self._own, self._starting = threads, threading.local(), threading.Lock()
        self._pipes: dict[Any, Connection] = {}

    def __exit__(self, *error: object) -> None:
        super().__exit__(*error)
        for process, pipe in self._pipes.items():
            pipe.close()
            process.join()

    def _ask(self, request: bytes) -> bytes:
        try:
            if getattr(self._own, "process", None) is None:
                self._start()
            pipe = self._pipes[self._own.process]
            pipe.send_bytes(request)
            return pipe.recv_bytes()
        except (EOFError, OSError) as error:
            if getattr(self._own, "process", None) is None and not isinstance(error, BrokenPipeError):
                raise  # no process could be started
            self._own.process = None
            raise WorkerLost from error

    def _start(self) -> None:
        with self._starting:
            self._check_open()
            ours, theirs = Pipe()
            # Unlike multiprocessing, loky needs no `__main__` guard in the caller's script.
            process = loky.backend.get_context("loky").Process(
                target=_serve, args=(theirs, not self._pipes), env=thread_settings(self._threads)
            )
            with theirs:
                process.start()
            self._pipes[process], self._own.process = ours, process
        ours.send_bytes(self._work)

    def _stop(self) -> None:
        with self._starting:
            for process in self._pipes:
                process.terminate()


def _serve(pipe: Connection, is_first: bool) -> None:
    logging.getLogger("meshcorr").disabled = not is_first  # all would say the same
    ignore_interrupts()  # Ctrl-C reaches every process; the parent alone decides what it ends
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    inbox = SimpleQueue[bytes]()

    def listen() -> None:
        """The pipe ends with the parent, however that ends, and this thread sees it even in the middle of a call."""
        try:
            while True:
                inbox.put(pipe.recv_bytes())
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    resident = WorkerFunction(inbox.get())
    with suppress(ConnectionError):
        while True:
            pipe.send_bytes(resident(inbox.get()))
