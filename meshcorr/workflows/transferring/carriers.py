"""The two things that `transfer` carries. Each makes a mesh's result from a match or from a map, and writes it."""

from pathlib import Path

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.landmarks import LandmarkSet
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.vertex_data import VertexData
from meshcorr.formats.inputs import stem_of
from meshcorr.formats.landmarks.files import encode_landmarks, layout_for
from meshcorr.formats.landmarks.tables import SPECIMEN_TABLE_NAME, LandmarkTable, SpecimenTable
from meshcorr.formats.output import check_outputs, write_files
from meshcorr.formats.tables.fits import FIT_TABLE_NAME
from meshcorr.formats.tables.text import Style
from meshcorr.formats.tables.vertex_files import check_format, write_vertex_data
from meshcorr.matching.correspondence import Correspondence
from meshcorr.matching.pair_maps import warn_of_unmatched
from meshcorr.transfer.landmark_transfer import LandmarkTransfer
from meshcorr.transfer.vertex_data import transfer_vertex_data
from meshcorr.transfer.vertex_kinds import kinds_of
from meshcorr.workflows.transferring.given import GivenLandmarks, GivenValues


class ValueCarrier:
    def __init__(self, given: GivenValues, name: str, target: Mesh, outputs: list[Path], kind: str) -> None:
        self._given, self._target, self._outputs = given, target, outputs
        if outputs:
            check_format(given.data, outputs[0])
        self._kinds = kinds_of(given.data, kind, name)
        self.summary = str(self._kinds)

    def by_match(self, mesh: Mesh, found: Correspondence) -> VertexData:
        return self.by_map(mesh, found.point_map(mesh))

    def by_map(self, mesh: Mesh, point_map: PointMap) -> VertexData:
        result = transfer_vertex_data(self._given.data, self._kinds, self._target, point_map)
        if result.is_matched is not None:
            warn_of_unmatched(mesh, result.is_matched, "are marked as having no value")
        return result

    def write(self, position: int, mesh: Mesh, result: VertexData) -> VertexData:
        if self._outputs:
            write_vertex_data(result, mesh, self._outputs[position], self._given.layout, self._given.row_shape)
        return result

    def close(self) -> None:
        """Per-vertex data has no table of all the meshes."""


class LandmarkCarrier:
    def __init__(
        self,
        given: GivenLandmarks,
        name: str,
        target: Mesh,
        outputs: list[Path],
        space: str | None,
        tolerance: float,
    ) -> None:
        """`space` takes the place of each mesh's own."""
        self._given, self._outputs, self._space, self._file = given, outputs, space, given.file
        if outputs:
            self._file = layout_for(outputs[0], given.landmarks, given.file)
        try:
            self._transfer = LandmarkTransfer(given.landmarks, name, target, space or target.space, tolerance)
        except MeshcorrError as error:
            raise MeshcorrError(f"{error}{given.doubt}") from error
        self._table: SpecimenTable | None = None
        self.summary = f"{len(given.landmarks.names)} landmarks"

    def keep_table(self, folder: Path, inputs: list[Path], overwrite: bool) -> None:
        for output in self._outputs:
            if output.name.casefold() in (SPECIMEN_TABLE_NAME, FIT_TABLE_NAME):
                raise MeshcorrError(f"{output}: is the name of a table of all the meshes; rename that mesh")
        path, file = folder / SPECIMEN_TABLE_NAME, self._given.file
        check_outputs([path], inputs=inputs, overwrite=True)
        style = file.style.for_file(path, file.path) if isinstance(file, LandmarkTable) else Style()
        self._table = SpecimenTable(path, self._given.landmarks, style, overwrite)

    def by_match(self, mesh: Mesh, found: Correspondence) -> LandmarkSet:
        return self._transfer.by_match(found, mesh, self._space or mesh.space)

    def by_map(self, mesh: Mesh, point_map: PointMap) -> LandmarkSet:
        return self._transfer.by_map(point_map, mesh, self._space or mesh.space)

    def write(self, position: int, mesh: Mesh, result: LandmarkSet) -> LandmarkSet:
        if self._outputs:
            write_files({self._outputs[position]: encode_landmarks(result, self._file, self._outputs[position])})
        if self._table:
            self._table.add(stem_of(mesh), result)
        return result

    def close(self) -> None:
        if self._table:
            self._table.write()
