"""Morphologika's text files, in which a line such as `[rawpoints]` starts each section and `'` a comment."""

import re
from pathlib import Path
from typing import NamedTuple

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.landmarks import LandmarkSet, numbered
from meshcorr.formats.landmarks import plain_text as text
from meshcorr.formats.stored.versions import reading
from meshcorr.formats.tables.rows import Row

_SECTION = re.compile(r"\[\s*([a-z ]+?)\s*\][\s,;]*(.*)", re.IGNORECASE)
_COUNTS = ("individuals", "landmarks", "dimensions")
_DRAWINGS = ("wireframe", "polygons")
_START = 2**16  # bytes


class Morphologika(NamedTuple):
    """What results repeat of a Morphologika file."""

    drawings: tuple[str, ...] = ()
    """The lines of the sections that join landmarks, which hold for any specimen. Labels and groups do not."""

    @classmethod
    def of(cls, landmarks: LandmarkSet) -> "Morphologika":
        return cls()

    def encode(self, landmarks: LandmarkSet, path: Path) -> bytes:
        name = text.specimen_name(landmarks, path).lstrip("['\"") or "_"
        counts = ["[individuals]", "1", "[landmarks]", str(len(landmarks.names)), "[dimensions]", "3"]
        points = text.coordinate_lines(landmarks, "NA")
        return text.encode_lines([*counts, "[names]", name, "[rawpoints]", f"'#{name}", *points, *self.drawings])


def is_morphologika(path: Path) -> bool:
    """Its files end in `.txt`, as tables do."""
    with reading(path, "a table or landmarks"), path.open("rb") as file:
        return bool(re.search(rb"(?i)(^|[\r\n\xbf])[ \t]*\[(individuals|rawpoints)\]", file.read(_START)))


def read_morphologika(path: Path, specimen: str | None = None) -> tuple[LandmarkSet, Morphologika]:
    sections: dict[str, list[Row]] = {}
    rows: list[Row] = []
    for row in text.read_lines(path, "a Morphologika file", "'\""):
        if not (found := _SECTION.fullmatch(row.cells[0])):
            rows.append(row)
        elif found[1].casefold() in sections:
            raise text.refusal(path, row, "expected each section once")
        else:
            rows = sections[found[1].casefold()] = [Row(row.line, [found[2]])] * bool(found[2])
    individuals, count, dimensions = (_count(path, sections, name) for name in _COUNTS)
    if dimensions != 3:
        raise text.flat_refusal(path)
    numbers = text.numbers_of(path, sections.get("rawpoints", []))
    if len(numbers) != individuals * count * 3:
        raise MeshcorrError(
            f"{path}: declares {individuals} individuals of {count} landmarks, so {individuals * count * 3} "
            f"coordinates, and [rawpoints] has {len(numbers)}"
        )
    names = [row.cells[0] for row in sections.get("names", [])]
    if len(names) not in (0, individuals):
        raise MeshcorrError(f"{path}: declares {individuals} individuals, and [names] has {len(names)}")
    place = text.choose_specimen(path, [names[row : row + 1] for row in range(individuals)], specimen)
    positions = text.as_positions(numbers.reshape(individuals, -1)[place])
    drawings = [[f"[{name}]", *(row.cells[0] for row in sections[name])] for name in _DRAWINGS if name in sections]
    landmarks = LandmarkSet(numbered(count), positions, specimen="".join(names[place : place + 1]))
    return landmarks, Morphologika(tuple(line for lines in drawings for line in lines))


def _count(path: Path, sections: dict[str, list[Row]], name: str) -> int:
    tokens = [token for row in sections.get(name, []) for token in text.tokens_of(row)]
    if len(tokens) != 1 or not re.fullmatch(r"0*[1-9][0-9]{0,8}", tokens[0][:20]):
        raise MeshcorrError(f"{path}: has no count below [{name}]; expected one, as in any Morphologika file")
    return int(tokens[0][:20])
