"""Progress on stderr."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from meshcorr.core.progress import Progress

_SECONDS_BETWEEN_LINES = 15


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """Bars on a terminal; in a log, a line now and then."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    if not console.is_terminal:
        yield _Log()
        return
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=20),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
        bars.TextColumn("{task.fields[status]}", markup=False),
    )
    tasks: dict[str, bars.TaskID] = {}
    with bars.Progress(*columns, console=console, redirect_stdout=False, refresh_per_second=4) as display:

        def show(task: str, done: float, status: str) -> None:
            if task not in tasks:
                tasks[task] = display.add_task(task, total=1, status=status)
            display.update(tasks[task], completed=done, status=status)

        yield show


class _Log:
    def __init__(self) -> None:
        self._task, self._time = "", 0.0

    def __call__(self, task: str, done: float, status: str) -> None:
        if task != self._task or done == 1 or time.monotonic() - self._time > _SECONDS_BETWEEN_LINES:
            self._task, self._time = task, time.monotonic()
            click.echo(f"{task}: {done:.0%}" + (f" ({status})" if status else ""), err=True)
