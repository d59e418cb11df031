"""Arguments that may be either a path or the thing itself."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import NORMALS_ATTRIBUTE, Mesh
from meshcorr.core.model import Model
from meshcorr.formats.datasets import find_meshes
from meshcorr.formats.meshes import files_read_with, read_mesh
from meshcorr.formats.meshes.non_finite import non_finite_rows, without_non_finite
from meshcorr.formats.stored.model_file import read_model
from meshcorr.formats.stored.view_index import with_indexed_scale

PathLike: TypeAlias = str | os.PathLike[str]
Folders: TypeAlias = PathLike | Iterable[PathLike]

MODEL_FOLDER = Path(__file__).parents[1] / "data"


def as_mesh(mesh: Mesh | PathLike, texture_dirs: Folders = ()) -> Mesh:
    if not isinstance(mesh, Mesh):
        return with_indexed_scale(read_mesh(Path(mesh), as_list(texture_dirs)), Path(mesh))
    try:
        return _checked(mesh)
    except MeshcorrError as error:
        raise MeshcorrError(f"{mesh.name}: {error}") from error


def _checked(mesh: Mesh) -> Mesh:
    """The readers check what they read; a mesh made in Python gets its check here."""
    vertices, faces = np.asarray(mesh.vertices, np.float64), np.asarray(mesh.faces)
    if vertices.shape[1:] != (3,):
        raise MeshcorrError("its vertices must be an (N, 3) array of finite numbers")
    non_finite = non_finite_rows(vertices)
    if not faces.size:
        return without_non_finite(_triangulated(replace(mesh, vertices=vertices)), non_finite)
    if faces.shape[1:] != (3,) or faces.dtype.kind not in "iu" or ((faces < 0) | (faces >= len(vertices))).any():
        raise MeshcorrError("its faces must be an (F, 3) array of vertex numbers, counting from 0")
    return without_non_finite(replace(mesh, vertices=vertices, faces=faces.astype(np.int64, copy=False)), non_finite)


def _triangulated(cloud: Mesh) -> Mesh:
    from meshcorr.formats.meshes.cloud import cloud_faces

    normals = cloud.attributes.get(NORMALS_ATTRIBUTE)
    if normals is not None and np.shape(normals) != cloud.vertices.shape:
        raise MeshcorrError(f"its {NORMALS_ATTRIBUTE} must be an (N, 3) array, like its vertices")
    faces = cloud_faces(cloud.vertices, None if normals is None else np.asarray(normals, np.float64))
    return replace(cloud, faces=faces, is_cloud=True)


def is_shipped(model: Model | PathLike) -> bool:
    """A shipped model's name as a string always means that model; a file of that name is `./human` or a `Path`."""
    return isinstance(model, str) and model in {path.stem for path in MODEL_FOLDER.glob("*.model")}


def as_model(model: Model | PathLike) -> Model:
    if isinstance(model, Model):
        return model
    return _shipped(MODEL_FOLDER / f"{model}.model") if is_shipped(model) else read_model(Path(model))


@cache
def _shipped(path: Path) -> Model:
    return replace(read_model(path), name=path.stem)


def as_list(items: object) -> list[Any]:
    """One item or several."""
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def as_sources(meshes: Mesh | PathLike | Iterable[Mesh | PathLike]) -> list[Mesh | PathLike]:
    """One mesh or several, with each folder replaced by the meshes in it."""
    sources: list[Mesh | PathLike] = []
    for item in as_list(meshes):
        is_folder = not isinstance(item, Mesh) and Path(item).is_dir()
        sources += find_meshes(Path(item), own_first=True).values() if is_folder else [item]
    return sources


def paths_among(*inputs: object) -> list[Path]:
    """Those that are paths, and after them the intrinsics of any depth images."""
    paths = [Path(item) for item in inputs if isinstance(item, str | os.PathLike)]
    return [*paths, *(other for path in paths for other in files_read_with(path))]


def check_choice(what: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise MeshcorrError(f"unknown {what} {value!r}; choose one of {', '.join(choices)}")


def stem_of(mesh: Mesh | PathLike) -> str:
    return Path(name_of(mesh)).stem


def outputs_for(
    meshes: Sequence[Mesh | PathLike], folder: PathLike | None, ending: str, output: PathLike | None = None
) -> list[Path]:
    """The one `output`, or `folder/<stem><ending>` for each mesh, or none."""
    if output is not None:
        if folder is not None or len(meshes) != 1:
            raise MeshcorrError("-o names the one file of one result; for several, give --out-dir alone")
        if Path(output).is_dir():
            raise MeshcorrError(f"{output}: is a folder, and -o names a file; use --out-dir")
        return [Path(output)]
    if folder is None:
        return []
    outputs = [Path(folder) / f"{stem_of(mesh)}{ending}" for mesh in meshes]
    claimed: dict[str, str] = {}
    for mesh, output in zip(meshes, outputs, strict=True):
        if (key := output.name.casefold()) in claimed:
            raise MeshcorrError(f"{claimed[key]} and {name_of(mesh)} would both be written to {output}")
        claimed[key] = name_of(mesh)
    return outputs


def name_of(mesh: Mesh | PathLike) -> str:
    return mesh.name if isinstance(mesh, Mesh) else str(mesh)


def file_for(mesh: Mesh, folder: Path, stems: Sequence[str], suffixes: Sequence[str]) -> Path:
    """The one file in `folder` that goes with `mesh`."""
    paths = files_in(folder, stems, suffixes)
    if len(paths) != 1:
        raise MeshcorrError(f"{mesh.name}: {folder} has {len(paths)} files like {stems[0]}{suffixes[0]}; expected one")
    return paths[0]


def files_in(given: object, stems: Sequence[str], suffixes: Sequence[str]) -> list[Path]:
    """Those so named in any letter case, if a folder is `given`; else the file that is, if any."""
    if not any(path.is_dir() for path in paths_among(given)):
        return paths_among(given)
    wanted = {f"{stem}{suffix}".casefold() for stem in stems for suffix in suffixes}
    return [path for path in paths_among(given)[0].iterdir() if path.name.casefold() in wanted]
