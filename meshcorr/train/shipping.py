"""The last step of making a shipped model: `python -m meshcorr.train.shipping TRAINED meshcorr/data/NAME.model`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from meshcorr.core.priors import Priors, Region
from meshcorr.formats.stored.model_file import read_model, write_model
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.spectrum import laplace_spectrum


def _head_and_hands(head: tuple[float, ...], left_hand: tuple[float, ...]) -> tuple[Region, ...]:
    """From each one's centre and radius. The least vertices are a few more than a body of 6890 has there."""
    x, y, z, radius = left_hand
    hands = (Region("hand", (side * x, y, z), radius, 880, side < 0) for side in (1, -1))
    return Region("head", (head[0], head[1], head[2]), head[3], 1450), *hands


_OF_PERSON = _head_and_hands((0, 0.56, 0.05, 0.16), (0.47, 0.01, 0.068, 0.16))
_OF_CHARACTER = _head_and_hands((0, 0.47, 0.05, 0.19), (0.62, 0.06, 0, 0.18))
_OF_ANY_BUILD: dict[str, Any] = {"small_parts": (), "keeps_proportions": False}
_PRIORS: dict[str, dict[str, Any]] = {
    "human": {"rivalled_below": 0.975, "least_trust": 0.75, "regions": _OF_PERSON},
    "quadruped": _OF_ANY_BUILD | {"least_trust": 0.85},
    # With no signature, it is never asked before `human`.
    "character": _OF_ANY_BUILD | {"least_trust": 0.8, "signature": (), "regions": _OF_CHARACTER},
    "head": _OF_ANY_BUILD | {"least_trust": 0.85, "is_jointed": False},
    "hand": _OF_ANY_BUILD | {"least_trust": 0.85, "either_side": True},
}


def ship(trained: Path, shipped: Path) -> None:
    """With the priors of its kind, and without the list of its generated shapes, which is a tenth of the file."""
    model = read_model(trained)
    signature = tuple(laplace_spectrum(clean(model.labelled), 16).signature.round(3).tolist())
    priors = replace(Priors(model.priors.rounds, signature=signature), **_PRIORS[shipped.stem])
    write_model(
        replace(model, priors=priors, training=replace(model.training, shapes=(), inherited_shapes=())), shipped
    )


if __name__ == "__main__":
    ship(*map(Path, sys.argv[1:]))
