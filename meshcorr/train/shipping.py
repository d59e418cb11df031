"""The last step of making a shipped model: `python -m meshcorr.train.shipping TRAINED meshcorr/data/NAME.model`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from meshcorr.formats.stored.model_file import read_model, write_model
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.spectrum import laplace_spectrum

_OF_ANY_BUILD: dict[str, Any] = {"small_parts": (), "keeps_proportions": False}
_PRIORS: dict[str, dict[str, Any]] = {
    "human": {"rivalled_below": 0.975, "least_trust": 0.75},
    "quadruped": _OF_ANY_BUILD | {"least_trust": 0.85},
    "character": _OF_ANY_BUILD | {"least_trust": 0.8, "signature": ()},  # never asked before `human`
    "head": _OF_ANY_BUILD | {"least_trust": 0.85, "is_jointed": False},
    "hand": _OF_ANY_BUILD | {"least_trust": 0.85, "either_side": True},
}


def ship(trained: Path, shipped: Path) -> None:
    """With the priors of its kind, and without the list of its generated shapes, which is a tenth of the file."""
    model = read_model(trained)
    signature = tuple(laplace_spectrum(clean(model.labelled), 16).signature.round(3).tolist())
    priors = replace(replace(model.priors, signature=signature), **_PRIORS[shipped.stem])
    write_model(replace(model, priors=priors, training=replace(model.training, shapes=())), shipped)


if __name__ == "__main__":
    ship(*map(Path, sys.argv[1:]))
