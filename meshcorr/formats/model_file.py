"""A model as one safetensors file: arrays, and JSON settings in its header. Opening it never runs code."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from meshcorr.core.arrays import Floats
from meshcorr.core.maps import MeshIdentity
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Budget, Model, Training, Validation
from meshcorr.core.settings import ShapeSettings
from meshcorr.core.truth import Marks
from meshcorr.formats.output import write_files
from meshcorr.formats.versions import check_stamp, reading, stamp


def write_model(model: Model, path: Path) -> None:
    header = stamp("model") | {
        "arch": model.arch,
        "settings": asdict(model.settings),
        "reference": {"name": Path(model.reference.name).name, "marks": model.reference_marks.kind},
        "training": asdict(model.training),
    }
    groups = {
        "weights": model.weights,
        "features": model.features,
        "optimizer": model.optimizer_state,
        "reference": {"vertices": model.reference.vertices, "faces": model.reference.faces},
        "marks": {"vertices": model.reference_marks.vertices, "marks": model.reference_marks.marks},
    }
    if model.reference.corner_uvs is not None:
        groups["reference"]["corner_uvs"] = model.reference.corner_uvs
    arrays = {
        f"{group}/{key}": np.asarray(array, order="C")
        for group, items in groups.items()
        for key, array in items.items()
    }
    write_files({path: save(arrays, {"meshcorr": json.dumps(header)})})


def read_model(path: Path) -> Model:
    with reading(path, "a meshcorr model"), safe_open(path, "numpy") as file:
        header = json.loads((file.metadata() or {}).get("meshcorr", "{}"))
        check_stamp(header, "model", path)
        keys = file.keys()

        def group(name: str) -> dict[str, Floats]:
            return {key.partition("/")[2]: file.get_tensor(key) for key in keys if key.startswith(f"{name}/")}

        reference, marks = group("reference"), group("marks")
        vertex_numbers = np.concatenate([reference["faces"].ravel(), marks["vertices"]])
        if not 0 <= vertex_numbers.min() <= vertex_numbers.max() < len(reference["vertices"]):
            raise ValueError("its reference uses vertices that it does not have")
        if "corner_uvs" in reference and reference["corner_uvs"].shape != (len(reference["faces"]), 3, 2):
            raise ValueError("its reference's UVs do not fit its faces")
        return Model(
            header["arch"],
            ShapeSettings(**header["settings"]),
            Mesh(reference["vertices"], reference["faces"], header["reference"]["name"], reference.get("corner_uvs")),
            Marks(header["reference"]["marks"], marks["vertices"], marks["marks"]),
            _training(header["training"]),
            group("weights"),
            group("optimizer"),
            str(path),
            group("features"),
        )


def _training(fields: dict[str, Any]) -> Training:
    nested: dict[str, Any] = {
        **{key: tuple(MeshIdentity(**shape) for shape in fields[key]) for key in fields if key.endswith("shapes")},
        "budget": Budget(**fields["budget"]),
        "history": tuple(Validation(**entry) for entry in fields["history"]),
    }
    return Training(**(fields | nested))
