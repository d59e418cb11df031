"""The last step of making a shipped model: `python -m meshcorr.train.shipping TRAINED meshcorr/data/NAME.model`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from meshcorr.formats.stored.model_file import read_model, write_model

_PRIORS: dict[str, dict[str, Any]] = {
    "head": {"small_parts": ()},
    "hand": {"small_parts": (), "either_side": True},
}


def ship(trained: Path, shipped: Path) -> None:
    """With the priors of its kind, and without the list of its generated shapes, which is a tenth of the file."""
    model = read_model(trained)
    priors, training = replace(model.priors, **_PRIORS[shipped.stem]), replace(model.training, shapes=())
    write_model(replace(model, priors=priors, training=training), shipped)


if __name__ == "__main__":
    ship(*map(Path, sys.argv[1:]))
