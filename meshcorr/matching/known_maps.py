"""Maps that need no matching: those that the user gives, and those between meshes that are numbered alike."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.points import UNMATCHED
from meshcorr.core.settings import MAP_FORMATS
from meshcorr.formats.inputs import PathLike, file_for, files_in, paths_among, stem_of
from meshcorr.formats.maps.files import as_map
from meshcorr.geometry.numbering import same_numbering
from meshcorr.matching.options import MatchOptions

_SUFFIXES = [f".{name}" for name in (*MAP_FORMATS, "map", "vts")]


class KnownMaps:
    """Spares a command the matching where it can. `given` is a map to `target`, or a folder of such maps."""

    def __init__(
        self, target: Mesh, options: MatchOptions, given: PointMap | PathLike | None, index_base: int | None, count: int
    ) -> None:
        options.check_beside_map(given is not None)
        self._target, self._must_match, self._given, self._index_base = target, options.steers, given, index_base
        self._folder = next((path for path in paths_among(given) if path.is_dir()), None)
        if given is not None and count > 1 and not self._folder:
            raise MeshcorrError(
                "--map is the map of one mesh; for several, give the folder that `match --out-dir` wrote"
            )

    def find(self, mesh: Mesh) -> PointMap | None:
        if self._given is not None:
            given = file_for(mesh, self._folder, self._stems(mesh), _SUFFIXES) if self._folder else self._given
            return as_map(given, mesh, self._target, self._index_base)
        if not self._must_match and same_numbering(mesh, self._target):
            logging.getLogger("meshcorr").warning(
                "%s: is numbered as %s, so vertex i is vertex i and nothing is matched", mesh.name, self._target.name
            )
            return same_numbers(mesh)
        return None

    def files(self, sources: Sequence[Mesh | PathLike]) -> list[Path]:
        """Those that may be read, as results can have the same names."""
        return files_in(self._given, [stem for source in sources for stem in self._stems(source)], _SUFFIXES)

    def _stems(self, mesh: Mesh | PathLike) -> list[str]:
        return [f"{stem_of(mesh)}_to_{stem_of(self._target)}", stem_of(mesh)]


def same_numbers(mesh: Mesh) -> PointMap:
    vertices = np.arange(len(mesh.vertices))
    vertices[mesh.non_finite] = UNMATCHED
    return PointMap(vertices, confidence=1.0 * (vertices != UNMATCHED))
