"""What a model knows of its kind of shape besides its weights. Lengths are in square roots of the whole's area."""

from dataclasses import dataclass
from typing import NamedTuple


class FitRound(NamedTuple):
    """One round of deforming a reference onto a labelled mesh."""

    stiffness: float
    """The length over which labels are averaged."""
    tolerance: float
    """Labels and closest points that miss by more than this count for little."""
    attraction: float
    """The weight of the closest points against that of the labels."""


def _rounds(*rows: tuple[float, float, float]) -> tuple[FitRound, ...]:
    return tuple(FitRound(*row) for row in rows)


ROUNDS = _rounds((0.04, 0.05, 0), (0.03, 0.03, 0), (0.02, 0.025, 2), (0.02, 0.025, 4))
STIFF_ROUNDS = _rounds((0.04, 0.05, 0), (0.04, 0.03, 0), (0.03, 0.025, 3), (0.03, 0.025, 6))
"""A network that has also had to learn parts gives rougher labels, on whole shapes too."""
SUPPLE_ROUNDS = _rounds((0.02, 0.05, 0), (0.015, 0.04, 1), (0.012, 0.03, 3))
"""For labels that are smooth already, and a reference that may itself be in an extreme pose."""


@dataclass(frozen=True)
class Priors:
    """Stored in the model's file, so that the matcher need know nothing about people or any other kind."""

    rounds: tuple[FitRound, ...] = ROUNDS
    small_parts: tuple[float, ...] = (0.2, 0.08)
    """Shares of the whole that a part may have although it is nearly closed: on a person, a bust and a head."""
    debris_gap: float = 0.03
    """A separate component that lies farther outside the fit than this may be debris."""
    least_limb: float = 0.05
    """How far an unseen place must be from all seen ones for its position to be in doubt."""
    limb_swing: float = 1.2
    """How far it may then be from the fit, in multiples of that distance."""
    either_side: bool = False
    """Whether a shape and its mirror image get the same labels, as left and right hands do."""
    is_jointed: bool | None = True
    """Whether its limbs move; None if only the two shapes can tell. If not, the final fit lets skin stretch freely."""
    keeps_proportions: bool = True
    """Whether its kind is all of much one build. If not, stretch says nothing against labels, and maps go direct."""
    least_trust: float = 0.0
    """The mean probability of its labels below which `auto` takes a mesh for another kind of shape."""
    rivalled_below: float = 0.0
    """The mean probability below which another model may know a whole shape better, as one in loose clothes."""
    signature: tuple[float, ...] = ()
    """The logarithms of the reference's lowest eigenvalues, by which `auto` guesses which model to ask first."""
