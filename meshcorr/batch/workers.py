"""Working through many meshes in this process, in several, or on a Dask cluster.

Workers only compute. This process reads the inputs, writes the results and tells the user, all in the meshes' order.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.core.interrupts import WorkerLost
from meshcorr.core.progress import Progress, tracked

if TYPE_CHECKING:
    from meshcorr.core.processes import Pool

Key = TypeVar("Key")
Given = TypeVar("Given")
Made = TypeVar("Made")
Prepare: TypeAlias = Callable[[], Callable[[Given], Made]]
"""Does what the meshes have in common, once in each worker, and returns the work on one. It is pickled."""

_AHEAD = 3  # meshes in memory for each worker, so that a slow one does not hold up the rest


@dataclass(frozen=True)
class Workers:
    """Where the work on many meshes is done."""

    jobs: int | None = None
    """The most meshes at a time; by default one, or on a cluster one for each of its workers."""
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise MeshcorrError(f"--jobs must be at least 1, not {self.jobs}")
        if self.scheduler is not None and not self.scheduler.strip():
            raise MeshcorrError("--scheduler is empty; expected an address such as tcp://HOST:8786")

    @contextmanager
    def pool(self, work: Callable[..., Any], count: int) -> Iterator["Pool | None"]:
        """For `count` calls; None if they are best made in this process."""
        if self.scheduler and count:
            from meshcorr.batch.dask_pool import DaskPool

            with DaskPool(work, self.scheduler, self.jobs) as cluster:
                yield cluster
        elif (size := min(self.jobs or 1, count)) > 1:
            from meshcorr.core.processes import ProcessPool, threads_each

            with ProcessPool(work, size, threads_each(size)) as processes:
                yield processes
        else:
            yield None


def work_through(
    names: Mapping[Key, str],
    load: Callable[[Key], Given | None],
    prepare: Prepare[Given, Made],
    finish: Callable[[Key, Given, Made], None],
    *,
    workers: Workers,
    task: str,
    progress: Progress,
    fail: Callable[[Key, MeshcorrError], None] | None = None,
) -> None:
    """`load` each of the keys of `names`, work on it unless that gives None, and `finish` it.

    A mesh that cannot be loaded or worked on goes to `fail`, or without that ends the run. One that kills its workers
    ends it only after the others.
    """
    if not (keys := list(names)):
        return
    lost: list[str] = []
    with workers.pool(_Remote(prepare), len(keys)) as pool:
        outcomes = _from_pool(keys, load, pool) if pool else _from_here(keys, load, prepare())
        for key in tracked(keys, task, progress):
            given, made, error = next(outcomes)
            if isinstance(error, WorkerLost):
                error = WorkerLost(
                    f"{names[key]}: {error}, perhaps for want of memory; give fewer --jobs, or the workers more memory"
                )
            if error is None:
                if given is not None:
                    finish(key, given, made)
            elif fail:
                fail(key, error)
            elif isinstance(error, WorkerLost):
                lost.append(str(error))
            else:
                raise error
    if lost:
        raise WorkerLost("\n  ".join(lost))


class _Outcome(NamedTuple):
    given: Any = None
    made: Any = None
    error: MeshcorrError | None = None


def _attempt(function: Callable[[Any], Any], argument: Any) -> tuple[Any, MeshcorrError | None]:
    try:
        return function(argument), None
    except MeshcorrError as error:
        return None, error


def _from_here(keys: list[Key], load: Callable[[Key], Any], work: Callable[[Any], Any]) -> Iterator[_Outcome]:
    for key in keys:
        given, error = _attempt(load, key)
        yield _Outcome(error=error) if given is None else _Outcome(given, *_attempt(work, given))


def _from_pool(keys: list[Key], load: Callable[[Key], Any], pool: "Pool") -> Iterator[_Outcome]:
    started: dict[int, tuple[_Outcome, Future[Any] | None]] = {}
    is_first = True
    for position in range(len(keys)):
        for ahead in range(position + len(started), min(position + _AHEAD * pool.size, len(keys))):
            given, error = _attempt(load, keys[ahead])
            started[ahead] = _Outcome(given, error=error), None if given is None else pool.submit(given)
        outcome, future = started.pop(position)
        if future:
            try:
                prepared, told, made, error = future.result()
            except WorkerLost as death:
                outcome = outcome._replace(error=death)
            else:
                for warning in prepared + told if is_first else told:
                    warnings.warn(warning, stacklevel=1)
                outcome, is_first = outcome._replace(made=made, error=error), False
        yield outcome


class _Remote:
    """The work in a worker, which keeps its warnings for the process that has the user."""

    def __init__(self, prepare: Prepare[Any, Any]) -> None:
        self._prepare = prepare
        self._work: Callable[[Any], Any] | None = None
        self._prepared: list[Warning] = []
        self._told: list[Warning] = []

    def __call__(self, given: Any) -> tuple[list[Warning], list[Warning], Any, MeshcorrError | None]:
        """What the preparation had to tell, what the work had, and its result or error."""
        with warnings.catch_warnings():
            warnings.simplefilter("always", MeshcorrWarning)
            warnings.showwarning = lambda message, *_, **__: self._keep(message)
            if self._work is None:
                self._told = self._prepared = []
                self._work = self._prepare()
            self._told = []
            return self._prepared, self._told, *_attempt(self._work, given)

    def _keep(self, item: Any) -> None:
        self._told.append(item)
