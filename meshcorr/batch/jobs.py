"""What a command makes of each mesh and where that goes, apart from how the meshes are got through."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from meshcorr.core.landmarks import PinPairs
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.verdict import Verdict
from meshcorr.formats.inputs import PathLike
from meshcorr.formats.landmarks.specimens import SpecimenTable
from meshcorr.formats.output import check_outputs
from meshcorr.matching.correspondence import Correspondence
from meshcorr.matching.known_maps import KnownMaps

Result = TypeVar("Result")


class Loaded(NamedTuple):
    """All that is read for one mesh, since workers see no files."""

    mesh: Mesh
    pins: PinPairs | None
    known: PointMap | None
    """Its map to the target, if no matching is needed."""


class Destination(NamedTuple):
    """Where the results go, and what they must not replace."""

    files: Sequence[Sequence[Path]]
    """Those of each mesh's result that are known beforehand, the one that it is written to first; or none at all."""
    folder: PathLike | None
    inputs: list[Path]
    overwrite: bool
    specimens: SpecimenTable | None = None

    def check(self, may_exist: bool = False) -> None:
        every_file = [file for own in self.files for file in own]
        check_outputs(every_file, inputs=self.inputs, overwrite=self.overwrite or may_exist)


class Job(Generic[Result]):
    """A command's own part of a batch. It is pickled for the workers, which only make results."""

    carries_back = True
    """Whether something goes from the target to each mesh, so that a pins file may call either one the source."""

    def __init__(self, target: Mesh, known: KnownMaps | None = None, recipe: Any = None) -> None:
        """`recipe` is what the results follow from besides the meshes and the options of matching."""
        self.target, self._known, self.recipe = target, known, recipe

    def known_map(self, mesh: Mesh) -> PointMap | None:
        return self._known.find(mesh) if self._known else None

    def from_match(self, mesh: Mesh, found: Correspondence) -> Result:
        return self.from_map(mesh, found.point_map(mesh))

    def from_map(self, mesh: Mesh, point_map: PointMap) -> Result:
        raise NotImplementedError

    def write(self, result: Result, mesh: Mesh, path: Path) -> None:
        raise NotImplementedError

    def notes(self, result: Result) -> Any:
        """JSON for `read_back`: what the result's file does not keep."""

    def read_back(self, path: Path, mesh: Mesh, verdicts: tuple[Verdict, ...], notes: Any) -> Result:
        raise NotImplementedError
