"""The kinds of labelled shape that `synthesize` makes, beside bodies. It loads nothing heavy, as `--help` reads it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from meshcorr.core.arrays import Ints
    from meshcorr.core.mesh import Mesh


class ShapeSampler(Protocol):
    """Makes the shapes of one kind. It is pickled for each process."""

    run: int
    """How many shapes in a row share work, and so are best made by one process."""

    @property
    def reference(self) -> "Mesh": ...

    def sample(self, seed: int, number: int) -> "tuple[Mesh, Ints]":
        """Shape `number` of the series `seed`, whichever others are made, and (V,) reference vertices or -1."""


class Kind(NamedTuple):
    singular: str
    about: str
    """One sentence of help."""
    sampler: Callable[..., ShapeSampler]
    """Takes the folder of the `source`, if there is one."""
    source: str | None = None
    """Help for the option `--source`, for a kind that is made from data that the user must fetch."""


def _quadrupeds() -> ShapeSampler:
    from meshcorr.synthesize.figures.quadrupeds import QUADRUPED
    from meshcorr.synthesize.figures.sampler import FigureSampler

    return FigureSampler(QUADRUPED)


KINDS = {
    "quadrupeds": Kind("quadruped", "Four-legged animals, from cats to giraffes, in many poses.", _quadrupeds),
}
