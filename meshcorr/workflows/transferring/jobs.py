"""The two things that `transfer` carries. Each makes a mesh's result from a match or from a map, and writes it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from meshcorr.batch.jobs import Job
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.landmarks import LandmarkSet
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.unmatched import warn_of_unmatched
from meshcorr.core.verdict import Verdict
from meshcorr.core.vertex_data import VertexData
from meshcorr.formats.landmarks.files import encode_landmarks, layout_for
from meshcorr.formats.landmarks.specimens import SPECIMEN_TABLE_NAME, SpecimenTable
from meshcorr.formats.landmarks.tables import LandmarkTable
from meshcorr.formats.output import write_files
from meshcorr.formats.tables.fits import FIT_TABLE_NAME
from meshcorr.formats.tables.text import Style
from meshcorr.formats.tables.vertex_files import check_format, write_vertex_data
from meshcorr.matching.correspondence import Correspondence
from meshcorr.matching.known_maps import KnownMaps, same_numbers
from meshcorr.transfer.landmark_transfer import LandmarkTransfer
from meshcorr.transfer.vertex_data import transfer_vertex_data
from meshcorr.transfer.vertex_kinds import kinds_of
from meshcorr.workflows.transferring.given import GivenLandmarks, GivenValues, read_data


class ValueJob(Job[VertexData]):
    """Carries values at the target's vertices."""

    def __init__(
        self, given: GivenValues, name: str, target: Mesh, known: KnownMaps, outputs: list[Path], kind: str
    ) -> None:
        super().__init__(target, known, (given.data, kind))
        if outputs:
            check_format(given.data, outputs[0])
        self._given, self._kind, self._kinds = given, kind, kinds_of(given.data, kind, name, target.faces)
        self.summary = str(self._kinds)

    def from_match(self, mesh: Mesh, found: Correspondence) -> VertexData:
        # A mesh's match with itself goes through the welded copy, which has one side of each seam.
        return self.from_map(mesh, same_numbers(mesh) if found.source is found.target else found.point_map(mesh))

    def from_map(self, mesh: Mesh, point_map: PointMap) -> VertexData:
        result = transfer_vertex_data(self._given.data, self._kinds, self.target, point_map)
        if result.is_matched is not None:
            warn_of_unmatched(mesh, result.is_matched, "are marked as having no value")
        return result

    def write(self, result: VertexData, mesh: Mesh, path: Path) -> None:
        write_vertex_data(result, mesh, path, self._given.layout, self._given.row_shape)

    def read_back(self, path: Path, mesh: Mesh, verdicts: tuple[Verdict, ...], notes: Any) -> VertexData:
        if not isinstance(stored := read_data(path, mesh, self._kind, ()), GivenValues):
            raise MeshcorrError(f"{path}: holds no values at vertices")
        return stored.data


class LandmarkJob(Job[LandmarkSet]):
    """Carries points on the target. `space` takes the place of each mesh's own."""

    def __init__(
        self,
        given: GivenLandmarks,
        name: str,
        target: Mesh,
        known: KnownMaps,
        outputs: list[Path],
        space: str | None,
        tolerance: float,
    ) -> None:
        super().__init__(target, known, (given.landmarks, space))
        self._given, self._outputs, self._space, self._file = given, outputs, space, given.file
        if outputs:
            self._file = layout_for(outputs[0], given.landmarks, given.file)
        try:
            self._transfer = LandmarkTransfer(given.landmarks, name, target, space or target.space, tolerance)
        except MeshcorrError as error:
            raise MeshcorrError(f"{error}{given.doubt}") from error
        self.summary = f"{len(given.landmarks.names)} landmarks"

    def table(self, folder: Path, inputs: list[Path], overwrite: bool) -> SpecimenTable:
        for output in self._outputs:
            if output.name.casefold() in (SPECIMEN_TABLE_NAME, FIT_TABLE_NAME):
                raise MeshcorrError(f"{output}: is the name of a table of all the meshes; rename that mesh")
        path, file, landmarks = folder / SPECIMEN_TABLE_NAME, self._given.file, self._given.landmarks
        style = file.style.for_file(path, file.path) if isinstance(file, LandmarkTable) else Style()
        return SpecimenTable(folder, landmarks, landmarks.space or self._space, self.target, style, inputs, overwrite)

    def from_match(self, mesh: Mesh, found: Correspondence) -> LandmarkSet:
        if found.source is found.target:
            return self.from_map(mesh, same_numbers(mesh))
        return self._transfer.by_match(found, mesh, self._space or mesh.space)

    def from_map(self, mesh: Mesh, point_map: PointMap) -> LandmarkSet:
        return self._transfer.by_map(point_map, mesh, self._space or mesh.space)

    def write(self, result: LandmarkSet, mesh: Mesh, path: Path) -> None:
        write_files({path: encode_landmarks(result, self._file, path)})

    def notes(self, result: LandmarkSet) -> Any:
        return np.column_stack([result.positions, np.asarray(result.confidence)]).tolist()

    def read_back(self, path: Path, mesh: Mesh, verdicts: tuple[Verdict, ...], notes: Any) -> LandmarkSet:
        given = self._given.landmarks
        rows = np.reshape(np.array(notes, float), (len(given.names), 4))
        return replace(given, positions=rows[:, :3], confidence=rows[:, 3])
