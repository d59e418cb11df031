"""Progress and verdicts on stderr."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from meshcorr.core.errors import BatchError
from meshcorr.core.progress import Progress
from meshcorr.core.verdict import Verdict

_SECONDS_BETWEEN_LINES = 15


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """Bars on a terminal; in a log, a line now and then."""
    if not sys.stderr.isatty():
        yield _Log()
        return
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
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


def run_matching(workflow: Callable[..., Any], output: object, as_json: bool, *arguments: Any, **choices: Any) -> None:
    """Run a workflow that fits meshes, telling each verdict as it comes and then where the result is."""
    verdicts: list[dict[str, Any]] = []

    def report(verdict: Verdict) -> None:
        verdicts.append(verdict.to_json())
        advice = "; look at the result before relying on it" if verdict.grade == "doubtful" else ""
        click.echo(f"{verdict}{advice}", file=sys.stderr)  # the progress bars redirect this very stream

    def conclude(failures: list[str]) -> None:
        click.echo(
            json.dumps({"output": str(output), "verdicts": verdicts, "failures": failures}) if as_json else output
        )

    try:
        with showing_progress() as progress:
            workflow(*arguments, progress=progress, report=report, **choices)
    except BatchError as error:
        conclude(list(error.failures.values()))
        raise
    conclude([])


class _Log:
    def __init__(self) -> None:
        self._task, self._time = "", 0.0

    def __call__(self, task: str, done: float, status: str) -> None:
        if task != self._task or done == 1 or time.monotonic() - self._time > _SECONDS_BETWEEN_LINES:
            self._task, self._time = task, time.monotonic()
            click.echo(f"{task}: {done:.0%}" + (f" ({status})" if status else ""), err=True)
