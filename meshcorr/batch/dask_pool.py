"""The workers of a Dask cluster as a `Pool`."""

import asyncio
import operator
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from typing import Any

from meshcorr import __version__
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.interrupts import WorkerLost
from meshcorr.core.processes import Pool, thread_settings

try:
    import dask.config
    import distributed
except ImportError as error:
    raise MeshcorrError("--scheduler needs Dask; install it with `pip install 'meshcorr[dask]'`") from error

_SECONDS_TO_CONNECT = 5
_SECONDS_WITHOUT_WORKERS = 120
_SECONDS_BETWEEN_LOOKS = 0.25
_MOST_WORKERS = 1024


class DaskPool(Pool):
    """Each call is tied to one worker, and each worker gets one at a time.

    Left to itself, Dask queues several calls on a worker and blames them all when it dies.
    """

    def __init__(self, work: Callable[..., Any], address: str, most: int | None) -> None:
        super().__init__(work, most or _MOST_WORKERS)
        self._address, self._choosing = address, threading.Lock()
        self._busy: set[str] = set()
        self._functions: dict[str, Any] = {}
        try:
            # A client waits for ever on a port that is open but silent. The thread is for callers that run a loop.
            self._callers.submit(asyncio.run, asyncio.wait_for(_greet(address), _SECONDS_TO_CONNECT)).result()
            self._client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except Exception as error:  # another kind of server can cause any
            self._callers.shutdown()
            raise MeshcorrError(
                f"{address}: no Dask scheduler answers there ({str(error) or 'timed out'}); "
                "give the address that `dask scheduler` prints, as in tcp://HOST:8786"
            ) from error
        # Its advice is to let the workers read the data, and ours need no files.
        self._config = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})

    def __exit__(self, *error: object) -> None:
        super().__exit__(*error)
        self._config.__exit__(None, None, None)
        with suppress(OSError):  # the scheduler may be gone
            self._client.close()

    @property
    def size(self) -> int:
        return max(1, min(self._most, len(self._workers())))

    def _workers(self) -> dict[str, int]:
        """The threads of each, by its address. One that Dask has paused for want of memory is left out."""
        with self._connected():
            return self._client.sync(self._client.scheduler.ncores_running)

    def _ask(self, request: bytes) -> bytes:
        worker, threads = self._take_worker()
        try:
            with self._connected():
                return self._answer(worker, threads, request)
        except WorkerLost:
            del self._functions[worker]
            raise
        finally:
            self._busy.remove(worker)

    def _take_worker(self) -> tuple[str, int]:
        last_seen = time.monotonic()
        with self._choosing:
            while True:
                self._check_open()
                workers = self._workers()
                # Those that have the work already come first.
                for worker in sorted(workers.keys() - self._busy, key=lambda worker: worker not in self._functions):
                    self._busy.add(worker)
                    return worker, workers[worker]
                if workers:
                    last_seen = time.monotonic()
                elif time.monotonic() - last_seen > _SECONDS_WITHOUT_WORKERS:
                    raise MeshcorrError(
                        f"{self._address}: has had no workers for {_SECONDS_WITHOUT_WORKERS} s; "
                        f"start some with `dask worker {self._address}`, or give paused ones a higher --memory-limit"
                    )
                self._closing.wait(_SECONDS_BETWEEN_LOOKS)

    def _answer(self, worker: str, threads: int, request: bytes) -> bytes:
        there = {"workers": [worker], "pure": False}
        if worker not in self._functions:
            settings = thread_settings(threads)
            self._functions[worker] = self._client.submit(_settler(), self._work, __version__, settings, **there)
        task = self._client.submit(operator.call, self._functions[worker], request, **there)
        # Dask would wait for ever for a dead worker to come back, and its own time limit also cuts transfers short.
        answer = asyncio.run_coroutine_threadsafe(_awaited(task), self._client.loop.asyncio_loop)
        try:
            while not wait([answer], _SECONDS_BETWEEN_LOOKS).done:
                self._check_open()
                if worker not in self._workers() and not self._is_under_way(worker, task):
                    raise WorkerLost
            return answer.result()
        except distributed.KilledWorker as error:
            raise WorkerLost from error
        except ImportError as error:
            raise MeshcorrError(f"{worker}: {error}; install meshcorr {__version__} on every Dask worker") from error
        finally:
            answer.cancel()
            task.release()

    def _is_under_way(self, worker: str, task: Any) -> bool:
        """A paused worker finishes the call that it has begun, and begins no other."""
        key = task.key

        # Only the worker knows: for a moment after a call ends, the scheduler has it neither running nor done.
        def has_begun(dask_worker: Any) -> bool:
            own = dask_worker.state.tasks.get(key)
            return own is not None and own.state in ("executing", "long-running", "memory", "error")

        if worker not in self._client.nthreads():
            return False
        return any(self._client.run(has_begun, workers=[worker], on_error="ignore").values())

    def _stop(self) -> None:
        """Each `_ask` looks for itself. The workers are not ours to stop."""

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except MeshcorrError:
            raise
        except Exception as error:  # Dask has a different one for each moment at which the connection can break
            raise MeshcorrError(
                f"{self._address}: the Dask cluster failed ({type(error).__name__}: {error}); "
                "once it is back, run the command again"
            ) from error


async def _greet(address: str) -> None:
    credentials = distributed.Security().get_connection_args("client")
    channel = await distributed.comm.connect(address, timeout=_SECONDS_TO_CONNECT, **credentials)
    await channel.close()


async def _awaited(task: Any) -> bytes:
    return await task


def _settler() -> Callable[[bytes, str, dict[str, str]], Any]:
    """A nested function is sent whole, so the scheduler needs no meshcorr, and a worker can say that it has none."""

    def settle(work: bytes, version: str, settings: dict[str, str]) -> Any:
        import os
        import sys

        import meshcorr

        if meshcorr.__version__ != version:
            raise ImportError(f"has meshcorr {meshcorr.__version__}")
        if "numba" not in sys.modules:  # which refuses a change once it has started its threads
            os.environ.update(settings)
        from meshcorr.core.processes import WorkerFunction

        return WorkerFunction(work)

    return settle
