"""The kinds of labelled shape that `synthesize` makes, beside bodies. It loads nothing heavy, as `--help` reads it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from pathlib import Path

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


def _characters() -> ShapeSampler:
    from meshcorr.synthesize.figures.characters import CHARACTER
    from meshcorr.synthesize.figures.sampler import FigureSampler

    return FigureSampler(CHARACTER)


def _heads(ict: "Path") -> ShapeSampler:
    from meshcorr.synthesize.face_model import anny_torsos, ict_faces
    from meshcorr.synthesize.heads import HeadSampler

    return HeadSampler(ict_faces(ict), anny_torsos())


def _hands() -> ShapeSampler:
    from meshcorr.synthesize.hand_rig import anny_hands
    from meshcorr.synthesize.hands import HandSampler

    return HandSampler(anny_hands())


ICT_HELP = "Give the folder of ICT-FaceKit, which is at https://github.com/ICT-VGL/ICT-FaceKit."
KINDS = {
    "quadrupeds": Kind("quadruped", "Four-legged animals, from cats to giraffes, in many poses.", _quadrupeds),
    "characters": Kind("character", "Two-legged figures, from people to teddies, with clothes and props.", _characters),
    "heads": Kind("head", "Faces, heads and busts, with hair and hats. Needs meshcorr[bodies].", _heads, ICT_HELP),
    "hands": Kind("hand", "Left and right hands in any pose. Needs meshcorr[bodies].", _hands),
}
