"""Pins in the window: those that were given, and the pairs that the user clicks. Points are in the view's frame."""

from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple


class Pin(NamedTuple):
    name: str
    points: list[list[float]]
    """On the first mesh and on the second."""


@dataclass
class Pinboard:
    """A pair takes a click on each mesh, in either order. The `given` pins come first, and cannot be undone."""

    given: list[Pin]
    is_editable: bool
    clicked: list[Pin] = field(default_factory=list)
    waiting: dict[int, list[float]] = field(default_factory=dict)
    """The point that has no partner yet, under the number of its mesh."""

    def click(self, side: int, point: list[float]) -> None:
        self.waiting[side] = point
        if len(self.waiting) == 2:
            self.clicked.append(Pin(self._next_name(), [self.waiting.pop(0), self.waiting.pop(1)]))

    def undo(self) -> None:
        if self.waiting:
            self.waiting.clear()
        elif self.clicked:
            self.clicked.pop()

    def marks(self, side: int) -> list[tuple[str, list[float], str]]:
        """The name, point and colour of each on one mesh."""
        paired = [(pin.name, pin.points[side], "blue") for pin in self.given + self.clicked]
        return [*paired, (self._next_name(), self.waiting[side], "red")] if side in self.waiting else paired

    def __str__(self) -> str:
        step = "now click its partner" if self.waiting else "click a point on each mesh"
        return f"pins: {len(self.given + self.clicked)}; {step}, u undoes, q saves and leaves"

    def _next_name(self) -> str:
        names = [pin.name for pin in self.given + self.clicked]
        return next(name for name in map(str, count(len(names) + 1)) if name not in names)
