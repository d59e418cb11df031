"""3D Slicer's markups files."""

import copy
import csv
import io
import json
import re
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.data_kinds import SPACES
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.landmarks import OTHER_SPACE, LandmarkSet
from meshcorr.formats.stored.versions import reading
from meshcorr.formats.tables.text import as_number, is_value, read_table

_FCSV_COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"
_FCSV_DEFAULTS = ["", "", "", "", "0", "0", "0", "1", "1", "1", "0", "", "", ""]
_XYZ, _LABEL, _DESCRIPTION, _NODE = slice(1, 4), 11, 12, 13
_STATUS = 14  # since Slicer 5, in a column that the header does not name
_ADDED_COLUMNS = "positionStatus,autoCreated,confidence"  # Slicer reads up to the second, and skips the header
_OLDEST_COLUMNS = 6  # label,x,y,z,sel,vis
_UNDEFINED, _DEFINED = "0", "2"
_FCSV_SPACES = {"0": "RAS", "1": "LPS", "RAS": "RAS", "LPS": "LPS"}
_SCHEMA = (  # a name by which Slicer knows the file, and without which it refuses it
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)
_STATUSES = ("defined", "undefined", "preview", "missing")
_POINT_MARKUPS = ("Fiducial", "Line", "Angle", "Curve", "ClosedCurve")


class Fcsv(NamedTuple):
    """The rows of an `.fcsv`, which results repeat with new coordinates."""

    version: str
    rows: list[list[str]]

    @classmethod
    def of(cls, landmarks: LandmarkSet) -> "Fcsv":
        rows = [
            [str(place), *_FCSV_DEFAULTS[1:_LABEL], " ".join(name.splitlines()), " ".join(text.splitlines()), ""]
            for place, (name, text) in enumerate(zip_longest(landmarks.names, landmarks.descriptions, fillvalue=""), 1)
        ]
        return cls("5.0", rows)

    def encode(self, landmarks: LandmarkSet, path: Path) -> bytes:
        assert landmarks.confidence is not None
        # Versions before 4.11 know the spaces only by number.
        is_old = tuple(map(int, self.version.split("."))) < (4, 11)
        space = {"RAS": "0", "LPS": "1"}[str(landmarks.space)] if is_old else landmarks.space
        text = io.StringIO()
        text.write(f"# Markups fiducial file version = {self.version}\n# CoordinateSystem = {space}\n")
        text.write(f"# columns = {_FCSV_COLUMNS},{_ADDED_COLUMNS}\n")
        for given, position, confidence in zip(self.rows, landmarks.positions, landmarks.confidence, strict=True):
            status = _DEFINED if np.isfinite(position).all() else _UNDEFINED
            row = [*given[:_NODE], "", status, "".join(given[_STATUS + 1 : _STATUS + 2]) or "0", f"{confidence:.3f}"]
            # NaN and not 0, because most readers of this format ignore the status.
            row[_XYZ] = [str(value).replace("nan", "NaN") for value in position]
            csv.writer(text, lineterminator="\n").writerow(row)
        return text.getvalue().encode(errors="surrogateescape")


def read_fcsv(path: Path) -> tuple[LandmarkSet, Fcsv]:
    table = read_table(path, "a 3D Slicer .fcsv", comment=r'^[ \t"]*#.*')
    text = path.read_text("utf-8", errors="replace")
    version = re.search(r"(?i)#\s*Markups fiducial file version\s*=\s*(\d{1,3}\.\d{1,3})", text)
    system = re.search(r"(?i)#\s*CoordinateSystem\s*=\s*(\w*)", text)
    space = _FCSV_SPACES.get(system[1].upper()) if system else "RAS"
    if space is None:
        raise MeshcorrError(f"{path}: has {system and system[0]!r}; expected LPS or RAS. Save it again from 3D Slicer")
    rows, positions = [], []
    for row in table.rows:
        cells = row.cells + _FCSV_DEFAULTS[len(row.cells) :]
        if len(row.cells) <= _OLDEST_COLUMNS:
            cells[4:], cells[_LABEL] = _FCSV_DEFAULTS[4:], cells[0]
        # Anything but a number for the status is a label that was cut at its comma.
        if len(row.cells) < 4 or not all(map(is_value, cells[_XYZ] + cells[_STATUS:])):
            raise table.refusal(row, f"expected {_FCSV_COLUMNS}")
        cells = cells if any(cells[_STATUS:]) else cells[:_STATUS]
        is_defined = cells[_STATUS : _STATUS + 1] in ([], [_DEFINED])
        positions.append([as_number(cell) if is_defined else np.nan for cell in cells[_XYZ]])
        rows.append(cells)
    names = tuple(row[_LABEL] or str(place + 1) for place, row in enumerate(rows))
    descriptions = tuple(row[_DESCRIPTION] for row in rows)
    landmarks = LandmarkSet(names, np.reshape(positions, (-1, 3)), space, descriptions=descriptions)
    return landmarks, Fcsv(version[1] if version else "4.11", rows)


class MarkupsJson(NamedTuple):
    """The document of an `.mrk.json`, which results repeat with new positions."""

    document: dict[str, Any]

    @classmethod
    def of(cls, landmarks: LandmarkSet) -> "MarkupsJson":
        points = [
            {"id": str(place), "label": name, "description": text}
            for place, (name, text) in enumerate(zip_longest(landmarks.names, landmarks.descriptions, fillvalue=""), 1)
        ]
        markup = {"type": "Fiducial", "coordinateSystem": landmarks.space or "LPS", "controlPoints": points}
        return cls({"markups": [markup]})

    def encode(self, landmarks: LandmarkSet, path: Path) -> bytes:
        assert landmarks.confidence is not None
        document: dict[str, Any] = {"@schema": _SCHEMA} | copy.deepcopy(self.document)
        for markup in document["markups"]:
            markup.pop("measurements", None)  # the lengths and angles of the mesh that they came from
        for (markup, point), position, confidence in zip(
            _control_points(document), landmarks.positions, landmarks.confidence, strict=True
        ):
            point["confidence"] = round(float(confidence), 3)  # the schema allows more keys, and Slicer skips them
            point.pop("associatedNodeID", None)
            point["position"] = _in_space(position, markup, landmarks.space).tolist()
            point["positionStatus"] = "defined"
            if not np.isfinite(position).all():
                del point["position"]
                point["positionStatus"] = "undefined"
        return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def read_markups_json(path: Path) -> tuple[LandmarkSet, MarkupsJson]:
    """All its point lists, lines, angles and curves as one set, in the space of the first."""
    with reading(path, "a 3D Slicer .mrk.json"):
        document = json.loads(path.read_bytes())
        if not isinstance(document, dict) or not document.get("markups"):
            raise MeshcorrError(f"{path}: has no `markups`; expected a 3D Slicer .mrk.json")
        for markup in document["markups"]:
            if (kind := markup.get("type", "Fiducial")) not in _POINT_MARKUPS:
                raise MeshcorrError(f"{path}: holds a {kind}; only point lists, lines, angles and curves transfer")
            if _space(markup) not in SPACES:
                raise MeshcorrError(f"{path}: has the coordinateSystem {_space(markup)!r}; expected LPS or RAS")
        space, names, positions = _space(document["markups"][0]), [], []
        for place, (markup, point) in enumerate(_control_points(document), 1):
            names.append(str(point.get("label") or place))
            if (status := str(point.get("positionStatus", "defined")).strip().lower()) not in _STATUSES:
                raise MeshcorrError(f"{path}: {names[-1]} has the positionStatus {status!r}; expected `defined`")
            is_defined = status == "defined" and point.get("position")
            position = np.array(point["position"] if is_defined else [np.nan] * 3, np.float64)
            if position.shape != (3,):
                raise MeshcorrError(f"{path}: {names[-1]} has the position {point['position']}; expected 3 numbers")
            positions.append(_in_space(position, markup, space))
    descriptions = tuple(str(point.get("description") or "") for _, point in _control_points(document))
    landmarks = LandmarkSet(tuple(names), np.reshape(positions, (-1, 3)), space, descriptions=descriptions)
    return landmarks, MarkupsJson(document)


def _control_points(document: dict[str, Any]) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    return [(markup, point) for markup in document["markups"] for point in markup.get("controlPoints", [])]


def _space(markup: dict[str, Any]) -> str:
    return str(markup.get("coordinateSystem", "LPS")).upper()


def _in_space(position: Floats, markup: dict[str, Any], space: str | None) -> Floats:
    """From the markup's space to `space`, or back."""
    return position if _space(markup) == space else position * OTHER_SPACE
