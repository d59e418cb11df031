"""A model as one safetensors file: arrays, and JSON settings in its header. Opening it never runs code."""

import json
import math
import zlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from meshcorr.core.arrays import Floats
from meshcorr.core.maps import MeshIdentity
from meshcorr.core.mesh import Space
from meshcorr.core.model import Budget, Model, Training, Validation
from meshcorr.core.priors import FitRound, Priors, Region
from meshcorr.formats.output import write_files
from meshcorr.formats.stored.arrays import mesh_arrays, stored_marks, stored_mesh, stored_settings
from meshcorr.formats.stored.privacy import anonymous
from meshcorr.formats.stored.versions import check_stamp, reading, stamp

LARGEST_BATCH = 2**20
_MOST_TRIES = 32


def write_model(model: Model, path: Path) -> None:
    model = anonymous(model)
    reference, marks = model.reference, model.reference_marks
    groups: dict[str, dict[str, Any]] = {
        "weights": model.weights,
        "features": model.features,
        "optimizer": model.optimizer_state,
        "reference": mesh_arrays(reference),
        "stand_in": mesh_arrays(model.stand_in) if model.stand_in else {},
        "marks": {"vertices": marks.vertices, "marks": marks.marks, "mirrored": marks.mirrored},
    }
    arrays = {
        f"{group}/{key}": _as_stored(array)
        for group, items in groups.items()
        for key, array in items.items()
        if array is not None
    }
    header = stamp("model") | {
        "arch": model.arch,
        "settings": asdict(model.settings),
        "reference": {
            "name": reference.name,
            "marks": marks.kind,
            "is_cloud": reference.is_cloud,
            "space": reference.space,
        },
        "priors": asdict(model.priors),
        "training": asdict(model.training),
        "checksum": _checksum(arrays),
    }
    write_files({path: save(arrays, {"meshcorr": json.dumps(header)})})


def read_model(path: Path) -> Model:
    with reading(path, "a meshcorr model"), safe_open(path, "numpy") as file:
        header = json.loads((file.metadata() or {}).get("meshcorr", "{}"))
        check_stamp(header, "model", path)
        keys = file.keys()
        arrays = {key: file.get_tensor(key) for key in keys}
        if header["checksum"] != _checksum(arrays):
            raise ValueError("its arrays do not match their checksum")

        def group(name: str) -> dict[str, Floats]:
            return {key.partition("/")[2]: array for key, array in arrays.items() if key.startswith(f"{name}/")}

        if not group("weights"):  # it would answer with random ones
            raise ValueError("it has no weights")
        if any(scale.ndim != 2 or len(scale) != 2 for scale in group("features").values()):
            raise ValueError("a feature has no mean and deviation")
        about, training = header["reference"], _training(header["training"])
        reference = stored_mesh(
            group("reference"), str(about["name"]), about.get("attributes", ()), bool(about.get("is_cloud"))
        )
        reference = replace(reference, space=about["space"] if about.get("space") in get_args(Space) else None)
        return Model(
            str(header["arch"]),
            stored_settings(header["settings"]),
            reference,
            stored_marks(about["marks"], group("marks"), len(reference.vertices)),
            training,
            group("weights"),
            group("optimizer"),
            str(path),
            group("features"),
            stored_mesh(group("stand_in"), reference.name, (), False) if group("stand_in") else None,
            _priors(header["priors"]) if int(header["version"]) > 1 else training.default_priors,
        )


def _as_stored(value: Any) -> Floats:
    array = np.asarray(value)
    return np.asarray(array, array.dtype.newbyteorder("<"), order="C")


def _checksum(arrays: dict[str, Floats]) -> int:
    """safetensors has none, and would read a stretch of zeros as weights."""
    checksum = 0
    for key in sorted(arrays):
        checksum = zlib.crc32(arrays[key].data, checksum)
    return checksum


def _training(fields: dict[str, Any]) -> Training:
    nested: dict[str, Any] = {
        **{key: tuple(MeshIdentity(**shape) for shape in fields[key]) for key in fields if key.endswith("shapes")},
        "budget": Budget(**fields["budget"]),
        "history": tuple(Validation(**entry) for entry in fields["history"]),
    }
    training = Training(**(fields | nested))
    counts = training.seed, training.steps, training.batch, training.budget.steps or 0
    if not (
        all(isinstance(count, int) and 0 <= count < 2**64 for count in counts)
        and 0 < training.batch <= LARGEST_BATCH
        and 0 <= training.seconds < math.inf
        and 0 < (training.budget.steps or training.budget.seconds or 0) < math.inf
    ):
        raise ValueError("its seed, batch, budget or progress is out of range")
    return training


def _priors(fields: dict[str, Any]) -> Priors:
    rounds = tuple(FitRound(*map(float, row)) for row in fields["rounds"])
    priors = replace(
        Priors(**fields),
        rounds=rounds,
        small_parts=tuple(fields["small_parts"]),
        signature=tuple(map(float, fields.get("signature", ()))),
        regions=tuple(_region(*row) for row in fields.get("regions", ())),
    )
    lengths = (
        *(length for one in rounds for length in one[:2]),
        priors.debris_gap,
        priors.least_limb,
        priors.limb_swing,
        *(region.radius for region in priors.regions),
    )
    if not (
        0 < len(rounds) <= _MOST_TRIES >= max(len(priors.small_parts), len(priors.regions))
        and all(0 < length < 100 for length in lengths)
        and all(0 <= one.attraction < 1e6 for one in rounds)
        and 0 <= priors.least_trust <= 1
        and all(max(map(abs, one.center)) < 100 and 10 <= one.least_vertices < 2**24 for one in priors.regions)
        and all(0.005 < share <= 1 for share in priors.small_parts)
    ):
        raise ValueError("its priors are out of range")
    return priors


def _region(model: str, center: list[float], radius: float, least_vertices: int, is_mirrored: bool) -> Region:
    x, y, z = map(float, center)
    return Region(str(model), (x, y, z), float(radius), int(least_vertices), bool(is_mirrored))
