"""How much a mesh file may hold or claim. The table in docs/meshes.md repeats these figures."""

import stat
from pathlib import Path
from typing import NamedTuple

from meshcorr.core.errors import MeshcorrError

_SIMPLIFY = "it is damaged, or must be simplified first"
_SHRINK = "it is damaged, or must be scaled down first"
_FLATTEN = "it is damaged, or its objects must be joined first"


class Limit(NamedTuple):
    most: int
    items: str
    remedy: str

    def check(self, count: int, verb: str = "has") -> None:
        if count > self.most:
            shown = f"{count:,}" if count < 10**30 else "countless"
            raise self.refusal(f"{verb} {shown}")

    def refusal(self, finding: str) -> MeshcorrError:
        return MeshcorrError(f"{finding} {self.items}, and the limit is {self.most:,}; {self.remedy}")


VERTICES = Limit(50_000_000, "vertices", _SIMPLIFY)
TRIANGLES = Limit(50_000_000, "triangles", _SIMPLIFY)
POLYGON_CORNERS = Limit(50_000, "corners in one polygon", "it is damaged, or must be exported as triangles")
BYTES = Limit(2**31, "bytes", _SIMPLIFY)
"""Of a file, of what it unpacks to, and of all images of a mesh together."""
DESCRIPTION_BYTES = Limit(2**24, "bytes", "it is damaged, or of another format")
"""Of an MTL file, and of a PLY header."""
TEXTURE_SIDE = Limit(16_384, "pixels along one side", _SHRINK)
DEPTH_PIXELS = Limit(4096 * 4096, "pixels", _SHRINK)
GLTF_VALUES = Limit(2**30, "numbers in or from its accessors", _SIMPLIFY)
GLTF_PARTS = Limit(1_000_000, "nodes or placed primitives", _FLATTEN)
NODE_DEPTH = Limit(1_000, "levels of nodes", _FLATTEN)


def checked_size(path: Path, limit: Limit = BYTES) -> int:
    """The bytes of a regular file. Reading a pipe or a device might never end."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise MeshcorrError("is a pipe or a device; give a regular file")
    limit.check(status.st_size)
    return status.st_size


def read_side_file(path: Path, limit: Limit = BYTES) -> bytes:
    """A file that a mesh leads to. Only its stated size is read: the system's own files state none, and may block."""
    try:
        size = checked_size(path, limit)
    except MeshcorrError as error:
        raise MeshcorrError(f"{path.name!r} {error}") from error
    with path.open("rb") as file:
        return file.read(size)
