"""A folder of preprocessed shapes, with an index that says which belong to it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.settings import ShapeSettings
from meshcorr.core.truth import Marks
from meshcorr.formats.output import write_files
from meshcorr.formats.stored.arrays import stored_settings
from meshcorr.formats.stored.shape_file import ShapeFile
from meshcorr.formats.stored.versions import check_stamp, reading, stamp
from meshcorr.formats.stored.view_index import ViewIndex

INDEX_NAME = "meshcorr-cache.json"
_Edition: TypeAlias = tuple[int, int, int] | None
"""A file's inode, size and time, if it exists."""


@dataclass(frozen=True)
class Cache:
    """The index says unfinished while shapes are being written, so a mix of old and new ones is never used."""

    folder: Path
    names: list[str]
    """In natural order."""
    settings: ShapeSettings
    source: str
    """The folder of meshes that it was made from."""
    reference: str | None
    """The shape that was named as the reference, if any."""
    has_truth_files: bool
    is_finished: bool
    views: ViewIndex | None = None
    """If the shapes are range maps. Their whole reference then has a file too, though it is not among the `names`."""
    scale: float | None = None
    """The `Mesh.scale` that was stated for all the meshes, if any."""
    editions: dict[str, _Edition] = field(default_factory=dict, compare=False, repr=False)
    """Of each shape's file when the cache was opened: a reader must not go on with those of a later `preprocess`."""

    @staticmethod
    def is_at(folder: Path) -> bool:
        return (folder / INDEX_NAME).exists()

    @classmethod
    def open(cls, folder: Path) -> "Cache":
        while True:
            before, cache = _edition(folder / INDEX_NAME), cls._read(folder)
            editions = {name: _edition(cache.path(name)) for name in cache.stored_names}
            if _edition(folder / INDEX_NAME) == before:  # a writer changes the index before any shape
                return replace(cache, editions=editions)

    @classmethod
    def _read(cls, folder: Path) -> "Cache":
        path = folder / INDEX_NAME
        with reading(path, "a cache's index"):
            index = json.loads(path.read_bytes())
            check_stamp(index, "cache", path)
            if any(Path(name).name != name for name in index["names"]):
                raise ValueError("it names a shape outside its folder")
            return cls(
                folder,
                index["names"],
                stored_settings(index["settings"]),
                index["source"],
                index["reference"],
                index["has_truth_files"],
                index["is_finished"],
                ViewIndex.from_json(index["views"]) if index.get("views") else None,
                index.get("scale"),
            )

    @property
    def stored_names(self) -> list[str]:
        return [self.views.reference, *self.names] if self.views else self.names

    def write_index(self) -> None:
        stored = {key: value for key, value in asdict(self).items() if key not in ("folder", "editions")}
        index = stamp("cache") | stored
        write_files({self.folder / INDEX_NAME: json.dumps(index, indent=1).encode()})

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.h5"

    def files(self) -> list[Path]:
        return [self.folder / INDEX_NAME, *map(self.path, self.stored_names)]

    def file(self, name: str) -> ShapeFile:
        if not self.path(name).exists():
            raise MeshcorrError(f"{self.folder}: has no {name}.h5; run `meshcorr preprocess` again to finish the cache")
        return _WatchedFile(self.path(name), self.editions.get(name))

    def mesh(self, name: str) -> Mesh:
        return self.file(name).mesh()

    def marks(self, name: str) -> Marks | None:
        return self.file(name).marks()


class _WatchedFile(ShapeFile):
    def __init__(self, path: Path, edition: _Edition) -> None:
        super().__init__(path)
        self._edition = edition

    @contextmanager
    def _open(self) -> Iterator[Any]:
        with super()._open() as file:  # from here on, a replacement does not change what is read
            if self._edition and _edition(self.path) != self._edition:
                raise MeshcorrError(
                    f"{self.path}: was rewritten while this command was using the cache; "
                    "run it again once `meshcorr preprocess` has finished"
                )
            yield file


def _edition(path: Path) -> _Edition:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
