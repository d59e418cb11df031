"""The shapes that `train` and `eval` work on, from a cache or straight from a folder of meshes."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.settings import ShapeSettings
from meshcorr.core.shape import Shape
from meshcorr.formats.datasets import Dataset
from meshcorr.formats.stored.cache import INDEX_NAME, Cache

_MARKS_KEPT = 128

Selection: TypeAlias = str | Iterable[int | str]
"""Positions in natural name order, ranges of them, or names: `"0-9,20,cat3"` or `[0, 1, "cat3"]`."""


class ShapeCollection:
    """The shapes of a folder of meshes, or of the cache that was made of one, with their truth."""

    def __init__(self, folder: Path, layout: type[Dataset] = Dataset) -> None:
        self.folder = folder
        self.cache = Cache.open(folder) if Cache.is_at(folder) else None
        if self.cache and not self.cache.is_finished:
            raise MeshcorrError(f"{folder}: is unfinished; run `meshcorr preprocess` again to finish the cache")
        try:
            self._store = self.cache or layout(folder)
        except MeshcorrError:
            if any(folder.glob("*.h5")):
                raise MeshcorrError(f"{folder}: has no {INDEX_NAME}; make a cache with `meshcorr preprocess`") from None
            raise
        self.names = self._store.names
        self.views = self._store.views
        self.marks = lru_cache(_MARKS_KEPT)(self._store.marks)
        self.settings = self.cache.settings if self.cache else ShapeSettings()

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return ShapeCollection, (self.folder,)  # a worker process opens the folder for itself

    def files(self) -> list[Path]:
        return self._store.files()

    def mesh(self, name: str) -> Mesh:
        return self._store.mesh(name)

    @property
    def has_truth_files(self) -> bool:
        return self._store.has_truth_files

    @property
    def default_reference(self) -> str | None:
        """The whole mesh of a folder of range maps, or the shape that was named as a cache's reference."""
        return self.views.reference if self.views else self.cache.reference if self.cache else None

    def source_of(self, name: str) -> str:
        """The mesh that a view came from; any other shape is its own source."""
        return self.views.source_of.get(name, name) if self.views else name

    def stored_shape(self, name: str, settings: ShapeSettings) -> Shape | None:
        file = self.cache.file(name) if self.cache else None
        return file.shape() if file and file.settings() == settings else None

    def stored_distances(self, mesh: Mesh) -> Floats | None:
        """All-pairs distances of `mesh`, if it is in the cache with them."""
        if not self.cache:
            return None
        # A model does not keep the name of its reference.
        for name in {Path(mesh.name).stem, self.default_reference or self.names[0]} & {*self.cache.stored_names}:
            if ((stored := self.mesh(name)).fingerprint, stored.scale) == (mesh.fingerprint, mesh.scale):
                return self.cache.file(name).distances()
        return None

    def select(self, selection: Selection) -> list[str]:
        """Of range maps, positions count the meshes that they came from, and such a mesh stands for all its views."""
        if not (views := self.views):
            return select_names(selection, self.names, self.folder)
        chosen: list[str] = []
        for part in selection.split(",") if isinstance(selection, str) else selection:
            text = str(part).strip()
            if {text, Path(text).stem} & views.source_of.keys():
                chosen.append(find_name(text, self.names, self.folder))
            else:
                sources = select_names([text], list(views.sources), self.folder)
                chosen += [view for source in sources for view in views.sources[source].views]
        if not chosen:
            raise MeshcorrError(f"{self.folder}: no shape was selected")
        return list(dict.fromkeys(chosen))


def select_names(selection: Selection, names: list[str], folder: Path) -> list[str]:
    chosen: list[str] = []
    for part in selection.split(",") if isinstance(selection, str) else selection:
        text = str(part).strip()
        if span := re.fullmatch(r"([0-9]+)(?:\s*-\s*([0-9]+))?", text):
            first, last = int(span[1]), int(span[2] or span[1])
            if not first <= last < len(names):
                raise MeshcorrError(f"{folder}: has shapes 0-{len(names) - 1}, and {text} is not a range of them")
            chosen += names[first : last + 1]
        elif re.fullmatch(r"[0-9]*(:|\.\.|-)[0-9]*", text) and text not in names:
            raise MeshcorrError(f"{folder}: {text!r} is not a range; give both ends, as in 0-{len(names) - 1}")
        else:
            chosen.append(find_name(text, names, folder))
    if not chosen:
        raise MeshcorrError(f"{folder}: no shape was selected")
    return list(dict.fromkeys(chosen))


def find_name(text: str, names: list[str], folder: Path) -> str:
    """The shape called `text`, with or without its file's extension."""
    for name in (text, Path(text).stem):
        if name in names and Path(text).name == text:
            return name
    raise MeshcorrError(f"{folder}: has no shape named {text!r}; its {len(names)} are {names[0]} to {names[-1]}")
