"""A folder of meshes with its ground truth, in the layouts that the field uses."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from meshcorr.core.arrays import Ints
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.truth import Marks
from meshcorr.formats.maps.files import is_result
from meshcorr.formats.maps.index_lists import read_index_list
from meshcorr.formats.meshes import MESH_SUFFIXES, is_shape_file, read_mesh
from meshcorr.formats.stored.view_index import (
    REFERENCE_FOLDER,
    VIEW_FOLDER,
    VIEW_INDEX_NAME,
    finished_index,
    label_path,
    view_path,
)

_MESH_FOLDERS = ("training/registrations", "registrations", "off", "shapes", "bodies", ".")
_TRUTH_FOLDERS = ("corres", "corr", "maps")


def natural_order(names: Iterable[str]) -> list[str]:
    """`cat2` before `cat10`, in any letter case."""

    def key(name: str) -> tuple[list[int | str], str]:
        parts = re.split(r"([0-9]+)", name.casefold())
        return [int(part) if position % 2 else part for position, part in enumerate(parts)], name

    return sorted(names, key=key)


def find_meshes(folder: Path, *, own_first: bool = False) -> dict[str, Path]:
    """By name, in natural order. A data set's usual subfolders come before the folder itself, unless `own_first`."""
    if not folder.is_dir():
        raise MeshcorrError(f"{folder}: {'is a file' if folder.exists() else 'no such folder'}; expected a folder")
    if views := finished_index(root := _root_of(folder)):
        return {name: view_path(root, name) for name in views.source_of}
    places = (".", *_MESH_FOLDERS) if own_first else _MESH_FOLDERS
    meshes = next(filter(None, (_meshes_in(folder / place) for place in places)), {})
    if not meshes:
        raise MeshcorrError(
            f"{folder}: holds no meshes ({', '.join(sorted(MESH_SUFFIXES))}), "
            "itself or in training/registrations/, off/, shapes/ or bodies/"
        )
    return {name: meshes[name] for name in natural_order(meshes)}


def holds_meshes(folder: Path) -> bool:
    return any(_meshes_in(folder / place) for place in _MESH_FOLDERS)


def places_of(folder: Path) -> list[Path]:
    """Every folder in which a data set's meshes and truth are looked for."""
    return [folder / place for place in (*_MESH_FOLDERS, *_TRUTH_FOLDERS)]


class Dataset:
    """In a folder of range maps, `mesh` and `marks` also take the whole reference, which is not among the `names`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._meshes = folder, find_meshes(folder)
        self.names = list(self._meshes)
        self.mesh_folder = self._meshes[self.names[0]].parent
        self.views = finished_index(_root_of(folder))
        # Given `off/` itself, the truth is in the folder beside it.
        root = self.mesh_folder.resolve().parent if self.mesh_folder.resolve().name in ("off", "shapes") else folder
        self.landmark_folder = root / "landmarks"
        self._whole: Dataset | None = None
        if self.views:
            self._whole = Dataset(_root_of(folder) / REFERENCE_FOLDER)
            self._truth = {name: label_path(_root_of(folder), name) for name in self.names}
            self.has_truth_files = True
            return
        places = [*(root / place for place in _TRUTH_FOLDERS), self.mesh_folder]
        found = (self._truth_in(place, suffix) for suffix in (".vts", ".txt") for place in places)
        self._truth = next(filter(None, found), {})
        self.has_truth_files = bool(self._truth)

    def files(self) -> list[Path]:
        files = [*self._meshes.values(), *self._truth.values()]
        return [*files, *self._whole.files(), _root_of(self.folder) / VIEW_INDEX_NAME] if self._whole else files

    def path(self, name: str) -> Path:
        return self._meshes[name]

    def mesh(self, name: str) -> Mesh:
        if self._whole and name not in self._meshes:
            return self._whole.mesh(self._whole.names[0])
        mesh = read_mesh(self._meshes[name])
        return self.views.scaled(mesh, name) if self.views else mesh

    def marks(self, name: str) -> Marks | None:
        """What the mesh's truth file says; None if it has none."""
        if self._whole and name not in self._meshes:
            return self._whole.marks(self._whole.names[0])
        if (path := self._truth.get(name)) is None:
            return None
        count = len(self.mesh(name).vertices)
        if path.suffix.lower() == ".vts":
            vertices, mirror_path = _read_vts(path, count), path.with_name(f"{path.stem}.sym{path.suffix}")
            mirrored = _read_vts(mirror_path, count) if mirror_path.exists() else None
            if mirrored is not None and len(mirrored) != len(vertices):
                raise MeshcorrError(f"{mirror_path}: has {len(mirrored)} lines, and {path.name} has {len(vertices)}")
            return Marks("vts", vertices, np.arange(len(vertices)), mirrored)
        values = read_index_list(path)
        if len(values) != count or values.max() < 0:
            raise MeshcorrError(
                f"{path}: has {len(values)} labels, the largest {values.max()}; "
                f"expected one for each of the {count} vertices of {self._meshes[name].name}, with -1 for unknown"
            )
        return Marks("labels", np.flatnonzero(values >= 0), values[values >= 0])

    def _truth_in(self, folder: Path, suffix: str) -> dict[str, Path]:
        # Predictions that were written to `maps/` must not be scored against themselves.
        paths = [path for path in _files_in(folder) if path.suffix.lower() == suffix and not is_result(path)]
        by_stem = {path.stem.casefold(): path for path in paths}
        return {name: by_stem[name.casefold()] for name in self.names if name.casefold() in by_stem}


def _root_of(folder: Path) -> Path:
    """Where the index would be, if `folder` is one of range maps or holds the views of one."""
    is_inner = folder.resolve().name == VIEW_FOLDER and not (folder / VIEW_INDEX_NAME).exists()
    return folder.resolve().parent if is_inner else folder


def _read_vts(path: Path, vertex_count: int) -> Ints:
    values = read_index_list(path)
    if not 1 <= values.min() <= values.max() <= vertex_count:
        raise MeshcorrError(
            f"{path}: has vertices {values.min()} to {values.max()}; expected 1 to {vertex_count}, counting from 1"
        )
    return values - 1


def _files_in(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    return [path for path in paths if not path.is_dir() and not path.name.startswith(".")]


def _meshes_in(folder: Path) -> dict[str, Path]:
    meshes: dict[str, Path] = {}
    for path in _files_in(folder):
        if is_shape_file(path):
            other = meshes.setdefault(path.stem, path)
            # TOSCA ships every shape in both of these forms.
            if other != path and {other.suffix.lower(), path.suffix.lower()} != {".mat", ".vert"}:
                raise MeshcorrError(f"{folder}: {other.name} and {path.name} have the same name; keep one of them")
    return meshes
