"""The table of many specimens' landmarks, a row a specimen."""

import hashlib
import json
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.landmarks import LandmarkSet
from meshcorr.core.mesh import Mesh
from meshcorr.formats.output import check_outputs, sole_writer
from meshcorr.formats.tables.text import Style, as_name, read_table

SPECIMEN_TABLE_NAME = "all_landmarks.csv"
_ORIGIN_NAME = ".meshcorr-landmarks"


class MixedTable(MeshcorrError):
    """A row does not belong beside those that the table has."""


class SpecimenTable:
    """`specimen, <name>_x, <name>_y, <name>_z, ...`. Rows of other runs stay, as their specimens' files do.

    A hidden file beside it says which template and space they are of, so that no row of another is added.
    """

    def __init__(
        self,
        folder: Path,
        landmarks: LandmarkSet,
        space: str | None,
        template: Mesh,
        style: Style,
        inputs: list[Path],
        overwrite: bool,
    ) -> None:
        """`space` is that of every result; None if each is in its own mesh's."""
        self._path, self._origin_path = folder / SPECIMEN_TABLE_NAME, folder / _ORIGIN_NAME
        self._style, self._overwrite, self._space = style, overwrite, space
        times = Counter(landmarks.names)
        names = [name if times[name] == 1 else f"{name}_{n + 1}" for n, name in enumerate(landmarks.names)]
        self._header = ["specimen", *(f"{name}_{axis}" for name in names for axis in "xyz")]
        self._template = hashlib.sha256(template.fingerprint.encode() + landmarks.positions.tobytes()).hexdigest()
        with sole_writer(folder) if folder.is_dir() else nullcontext():
            check_outputs([self._path, self._origin_path], inputs=inputs, overwrite=True)
            self._rows(self._space)

    def with_row(self, mesh: Mesh, landmarks: LandmarkSet, is_kept: bool) -> dict[Path, bytes]:
        """The files to write, while no other run can. A row that `is_kept` stays as the user may have edited it."""
        space = self._space or mesh.space or "LPS"  # as 3D Slicer opens an unmarked mesh
        rows, specimen = self._rows(space), Path(mesh.name).stem
        self._overwrite = False  # from here on, the rows are this run's own
        if is_kept and specimen in rows:
            return {}
        rows[specimen] = [specimen, *self._style.numbers(map(str, landmarks.positions.ravel()))]
        origin = json.dumps({"template": self._template, "space": space}).encode()
        return {self._origin_path: origin, self._path: self._style.encode([self._header, *rows.values()])}

    def _rows(self, space: str | None) -> dict[str, list[str]]:
        """Those that a row in `space` may stand beside; with None, in whichever space they are."""
        table = read_table(self._path, "a table of specimens", comment="$^").rows if self._path.is_file() else []
        if not (lines := [[as_name(cell) for cell in row.cells] for row in table]):
            return {}
        origin = json.loads(self._origin_path.read_bytes()) if self._origin_path.is_file() else None
        conflict = None
        if lines[0] != self._header:
            conflict = "already exists, with other landmarks"
        elif origin and space not in (None, origin["space"]):
            conflict = f"is in {origin['space']}, and the new rows would be in {space}"
        elif origin and origin["template"] != self._template:
            conflict = "has landmarks that were carried from another template, or from other places on it"
        elif not origin and not self._overwrite:
            raise MixedTable(
                f"{self._path}: has no {_ORIGIN_NAME} beside it to say which template and space it is of; "
                "if they are the same as now, pass --overwrite to add to it"
            )
        if conflict and not self._overwrite:
            raise MixedTable(f"{self._path}: {conflict}; choose another --out-dir, or pass --overwrite to replace it")
        marks = str.maketrans(".,", 2 * self._style.decimal_mark)  # an earlier run may have had the other one
        return {name: [name, *(cell.translate(marks) for cell in cells)] for name, *cells in lines[1:] if not conflict}
