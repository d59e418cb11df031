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


class Region(NamedTuple):
    """A ball on the reference, such as round a hand, that has a shipped model of its own."""

    model: str
    center: tuple[float, float, float]
    """From the reference's centroid."""
    radius: float
    """With room for the wrist or neck across which the region's fit fades out."""
    least_vertices: int
    """Two meshes with fewer in the ball, as a geometric mean, gain too little for the time that it takes."""
    is_mirrored: bool = False
    """Whether it is of the other side than that model's reference."""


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
    regions: tuple[Region, ...] = ()
    """Where the final fit is done again, finer, if both meshes have the detail."""
