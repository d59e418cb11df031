"""Arguments that may be either a path or the thing itself."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, TypeAlias

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.formats.meshes import read_mesh

PathLike: TypeAlias = str | os.PathLike[str]


def as_mesh(mesh: Mesh | PathLike) -> Mesh:
    return mesh if isinstance(mesh, Mesh) else read_mesh(Path(mesh))


def as_list(items: object) -> list[Any]:
    """One item or several."""
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def paths_among(*inputs: object) -> list[Path]:
    return [Path(item) for item in inputs if isinstance(item, str | os.PathLike)]


def check_choice(what: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise MeshcorrError(f"unknown {what} {value!r}; choose one of {', '.join(choices)}")
