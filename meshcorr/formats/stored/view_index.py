"""The index of a folder of range maps: which mesh each view shows, and how large that mesh is."""

import json
import math
import re
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import MeshIdentity
from meshcorr.core.mesh import Mesh
from meshcorr.formats.output import write_files
from meshcorr.formats.stored.versions import check_stamp, reading, stamp

VIEW_INDEX_NAME = "meshcorr-views.json"
VIEW_FOLDER, LABEL_FOLDER, REFERENCE_FOLDER = "shapes", "corres", "reference"


@dataclass(frozen=True)
class Source:
    """A whole mesh that views were taken of."""

    identity: MeshIdentity
    scale: float
    """The square root of its area, in its file's units."""
    views: dict[str, float]
    """The camera's angle in degrees, by the view's name."""


@dataclass(frozen=True)
class ViewIndex:
    sources: dict[str, Source]
    """By name, in natural order."""
    reference: str
    """The source that is kept whole."""
    marks: str
    """What the views' labels count: lines of `vts` files, `labels`, or their own source's `numbering`."""
    options: dict[str, Any]
    """Those of `range_maps`, for the record."""
    is_finished: bool

    @cached_property
    def source_of(self) -> dict[str, str]:
        """By the view's name, in order."""
        return {view: name for name, source in self.sources.items() for view in source.views}

    def files(self, folder: Path) -> list[Path]:
        """Everything that may belong to the folder, but for the index itself."""
        wholes = (f"{self.reference}{ending}" for ending in (".ply", ".txt", ".vts", ".sym.vts"))
        views = (path for view in self.source_of for path in (view_path(folder, view), label_path(folder, view)))
        return [*(folder / REFERENCE_FOLDER / name for name in wholes), *views]

    def scaled(self, mesh: Mesh, name: str) -> Mesh:
        """`mesh` with the scale of its source, if `name` is that of a view."""
        return replace(mesh, scale=self.sources[self.source_of[name]].scale) if name in self.source_of else mesh

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "ViewIndex":
        """To be called while `reading` a file."""
        sources = {
            name: Source(MeshIdentity(**source["identity"]), float(source["scale"]), dict(source["views"]))
            for name, source in fields["sources"].items()
        }
        index = cls(sources, fields["reference"], fields["marks"], fields["options"], fields["is_finished"])
        if any(Path(name).name != name for name in (index.reference, *index.source_of)):
            raise ValueError("it names a shape outside its folder")
        if not index.source_of or not all(0 < source.scale < math.inf for source in sources.values()):
            raise ValueError("it has no views, or a scale that is not above 0")
        return index

    @classmethod
    def read(cls, folder: Path) -> "ViewIndex | None":
        """None if the folder has no index."""
        if not (path := folder / VIEW_INDEX_NAME).exists():
            return None
        with reading(path, "the index of a folder of range maps"):
            fields = json.loads(path.read_bytes())
            check_stamp(fields, "views", path)
            return cls.from_json(fields)

    def write(self, folder: Path) -> None:
        write_files({folder / VIEW_INDEX_NAME: json.dumps(stamp("views") | asdict(self), indent=1).encode()})


def finished_index(folder: Path) -> ViewIndex | None:
    """The index of the folder, if it has one; a folder whose making was interrupted is refused."""
    index = ViewIndex.read(folder)
    if index and not index.is_finished:
        raise MeshcorrError(f"{folder}: is unfinished; run `meshcorr range-maps` again to finish it")
    return index


def with_indexed_scale(mesh: Mesh, path: Path) -> Mesh:
    """`mesh`, as read from `path`, with its scale if it lies in a folder of range maps."""
    folder = path.resolve().parent
    index = finished_index(folder.parent) if folder.name == VIEW_FOLDER else None
    return index.scaled(mesh, path.stem) if index else mesh


def view_name(source: str, number: int, count: int) -> str:
    return f"{source}_view{number:0{len(str(count - 1))}}"


def presumed_source(name: str) -> str:
    """What the source would be called if `name` were that of a view, and otherwise `name`."""
    return re.sub(r"_view[0-9]+$", "", name)


def view_path(folder: Path, view: str) -> Path:
    return folder / VIEW_FOLDER / f"{view}.ply"


def label_path(folder: Path, view: str) -> Path:
    return folder / LABEL_FOLDER / f"{view}.txt"
