"""MeshLab's picked points, `.pp`: XML with a `point` for each landmark."""

import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.landmarks import LandmarkSet
from meshcorr.formats.stored.versions import reading
from meshcorr.formats.tables.text import as_number

_WHAT = "MeshLab's picked points"
_NOT_IN_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


class PickedPoints(NamedTuple):
    """What results repeat of a `.pp` file."""

    template: str = ""
    """The name of the list of landmarks that MeshLab prompted for."""

    @classmethod
    def of(cls, landmarks: LandmarkSet) -> "PickedPoints":
        return cls()

    def encode(self, landmarks: LandmarkSet, path: Path) -> bytes:
        root = ElementTree.Element("PickedPoints")
        ElementTree.SubElement(ElementTree.SubElement(root, "DocumentData"), "templateName", name=self.template)
        for row, (name, is_placed) in enumerate(zip(landmarks.names, landmarks.is_placed, strict=True)):
            position = landmarks.positions[row].tolist() if is_placed else [0, 0, 0]
            point = ElementTree.SubElement(root, "point", dict(zip("xyz", map(repr, position), strict=True)))
            point.attrib |= {"active": str(int(is_placed)), "name": _NOT_IN_XML.sub("_", name)}
            if landmarks.confidence is not None:  # MeshLab skips attributes that it does not know
                point.set("confidence", f"{landmarks.confidence[row]:.3f}")
        ElementTree.indent(root, " ")
        return f"<!DOCTYPE PickedPoints>\n{ElementTree.tostring(root, 'unicode')}\n".encode()


def read_picked_points(path: Path) -> tuple[LandmarkSet, PickedPoints]:
    """A point that is not `active` has no position."""
    with reading(path, _WHAT):
        root = ElementTree.fromstring(path.read_bytes().lstrip())
        if root.tag != "PickedPoints":
            raise MeshcorrError(f"{path}: holds <{root.tag[:40]}>; expected {_WHAT}, <PickedPoints>")
        names: list[str] = []
        positions = []
        for point in root.iter("point"):
            names.append(point.get("name") or str(len(names) + 1))
            if (is_active := point.get("active", "1").lower() not in ("0", "false")) and not {*"xyz"} <= {
                *point.attrib
            }:
                raise MeshcorrError(f"{path}: the point {names[-1]!r} lacks a coordinate; expected x, y and z")
            positions.append([as_number(point.attrib[axis]) if is_active else np.nan for axis in "xyz"])
    template = next((element.get("name", "") for element in root.iter("templateName")), "")
    return LandmarkSet(tuple(names), np.reshape(positions, (-1, 3))), PickedPoints(template)
