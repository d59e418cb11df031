"""Arguments that may be either a path or the thing itself."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.model import Model
from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.model_file import read_model

PathLike: TypeAlias = str | os.PathLike[str]


def as_mesh(mesh: Mesh | PathLike) -> Mesh:
    return mesh if isinstance(mesh, Mesh) else read_mesh(Path(mesh))


def as_model(model: Model | PathLike) -> Model:
    return model if isinstance(model, Model) else read_model(Path(model))


def as_list(items: object) -> list[Any]:
    """One item or several."""
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def paths_among(*inputs: object) -> list[Path]:
    return [Path(item) for item in inputs if isinstance(item, str | os.PathLike)]


def check_choice(what: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise MeshcorrError(f"unknown {what} {value!r}; choose one of {', '.join(choices)}")


def stem_of(mesh: Mesh | PathLike) -> str:
    return Path(_name_of(mesh)).stem


def outputs_for(meshes: Sequence[Mesh | PathLike], folder: PathLike | None, ending: str) -> list[Path]:
    """`folder/<stem><ending>` for each mesh; none without a folder."""
    if folder is None:
        return []
    outputs = [Path(folder) / f"{stem_of(mesh)}{ending}" for mesh in meshes]
    claimed: dict[str, str] = {}
    for mesh, output in zip(meshes, outputs, strict=True):
        if (key := output.name.casefold()) in claimed:
            raise MeshcorrError(f"{claimed[key]} and {_name_of(mesh)} would both be written to {output}")
        claimed[key] = _name_of(mesh)
    return outputs


def _name_of(mesh: Mesh | PathLike) -> str:
    return mesh.name if isinstance(mesh, Mesh) else str(mesh)
