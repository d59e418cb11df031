"""A folder of preprocessed shapes, with an index that says which belong to it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.settings import ShapeSettings
from meshcorr.core.truth import Marks
from meshcorr.formats.output import write_files
from meshcorr.formats.shape_file import ShapeFile
from meshcorr.formats.versions import check_stamp, reading, stamp
from meshcorr.formats.view_index import ViewIndex

INDEX_NAME = "meshcorr-cache.json"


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

    @staticmethod
    def is_at(folder: Path) -> bool:
        return (folder / INDEX_NAME).exists()

    @classmethod
    def open(cls, folder: Path) -> "Cache":
        path = folder / INDEX_NAME
        with reading(path, "a cache's index"):
            index = json.loads(path.read_bytes())
            check_stamp(index, "cache", path)
            if any(Path(name).name != name for name in index["names"]):
                raise ValueError("it names a shape outside its folder")
            return cls(
                folder,
                index["names"],
                ShapeSettings(**index["settings"]),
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
        index = stamp("cache") | {key: value for key, value in asdict(self).items() if key != "folder"}
        write_files({self.folder / INDEX_NAME: json.dumps(index, indent=1).encode()})

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.h5"

    def files(self) -> list[Path]:
        return [self.folder / INDEX_NAME, *map(self.path, self.stored_names)]

    def file(self, name: str) -> ShapeFile:
        if not self.path(name).exists():
            raise MeshcorrError(f"{self.folder}: has no {name}.h5; run `meshcorr preprocess` again to finish the cache")
        return ShapeFile(self.path(name))

    def mesh(self, name: str) -> Mesh:
        return self.file(name).mesh()

    def marks(self, name: str) -> Marks | None:
        return self.file(name).marks()
