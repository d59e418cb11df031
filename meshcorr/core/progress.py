"""How long work reports on itself without printing."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias, TypeVar

Progress: TypeAlias = Callable[[str, float, str], None]
"""Called with the task's name, the share of it that is done (0 to 1) and a short status, which may be empty."""

Item = TypeVar("Item")


def silent(task: str, done: float, status: str) -> None:
    """The `Progress` that shows nothing."""


def tracked(items: Sequence[Item], task: str, progress: Progress) -> Iterator[Item]:
    """Yield `items`, reporting before each and after the last."""
    for position, item in enumerate(items):
        progress(task, position / len(items), f"{position}/{len(items)}")
        yield item
    if items:
        progress(task, 1.0, f"{len(items)}/{len(items)}")
