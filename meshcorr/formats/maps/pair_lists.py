"""Which pairs of a data set's meshes to score: from a list, or from the names of map files."""

import csv
import re
from pathlib import Path, PureWindowsPath
from typing import TypeAlias

from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.headings import folded, words_of
from meshcorr.core.settings import MAP_FORMATS
from meshcorr.formats.tables.text import read_text

Pair: TypeAlias = tuple[str, str]
"""The source's name and the target's."""

_ROLES = ({"source", "src", "from", "moving"}, {"target", "tgt", "trg", "dst", "destination", "to", "fixed"})
_LONGEST = 2**16  # characters of a line
_MAP_SUFFIXES = (*(f".{name}" for name in MAP_FORMATS), ".map", ".vts")


def read_pair_list(path: Path, names: list[str]) -> list[Pair]:
    """Two names a line, with or without extensions: the source first, unless the headings say otherwise.

    Other columns, a title, empty lines and `#` comments are skipped.
    """
    known = {folded(name): name for name in names}
    pairs: list[Pair] = []
    columns: list[int] = []
    heading, is_target_first = "", False
    for number, line in enumerate(read_text(path, "a list of pairs").removeprefix("\ufeff").split("\n"), 1):
        cells = _cells(re.sub(r"(^|\s)#.*", "", line))
        found = [known.get(folded(cell)) or known.get(folded(PureWindowsPath(cell).stem)) for cell in cells]
        roles = [bool(words & set(words_of(line))) for words in _ROLES]
        is_headed = re.search(r"^[^#]*[\t;,|]", heading) and not any(roles)
        if not any(found) and not ((pairs or is_headed) and any(cells)):
            if not pairs and (all(roles) or (any(roles) and re.search(r"[\t;,|]", line) and any(cells))):
                heading = line
            elif sum(map(bool, cells)) > 1:  # it could also be a pair with both names wrong
                warn(f"{path}: {line.strip()[:60]!r} names none of the meshes, and is taken for a heading")
            continue
        if not pairs and heading:
            columns, is_target_first = _headed(heading, [place for place, name in enumerate(found) if name])
        is_aligned = columns and all(any(cells[place : place + 1]) for place in columns)
        chosen = [name for place, name in enumerate(found) if name and (not is_aligned or place in columns)]
        if len(chosen) != 2:
            advice = ", under the headings source and target" * (len(chosen) > 2)
            raise MeshcorrError(
                f"{path}: line {number} is {line[:60]!r}; expected two names such as {names[0]}{advice}"
            )
        pairs.append((chosen[1], chosen[0]) if is_target_first else (chosen[0], chosen[1]))
    if not pairs:
        raise MeshcorrError(f"{path}: lists no pair; expected two names such as {names[0]} on each line")
    return list(dict.fromkeys(pairs))


def _cells(line: str) -> list[str]:
    """Each line has its own separator, as lists are typed by hand."""
    separator = max("\t;,|", key=re.sub(r'"[^"]*"', "", line).strip().count)
    if separator not in re.sub(r'"[^"]*"', "", line).strip():
        separator, line = " ", line.replace("\t", " ").strip()
    return [cell.strip() for cell in next(csv.reader([line[:_LONGEST]], delimiter=separator, skipinitialspace=True))]


def _headed(heading: str, named: list[int]) -> tuple[list[int], bool]:
    """The two columns to read, if it shows them, and whether the target is first. Those `named` hold meshes."""
    cells = _cells(re.sub(r"^\s*#(?![,;\t])", "", heading))
    sources, targets = ([n for n, cell in enumerate(cells) if words & set(words_of(cell))] for words in _ROLES)
    source, target = ([place for place in places if place in named] for places in (sources, targets))
    if len(source) == len(target) == 1 and source != target:
        return source + target, target < source
    if sources and targets:  # they are not over the names, as in `target -> source`
        return [], targets[0] < sources[0]
    return [], target == named[:1] or source == named[1:]


def find_map_files(folder: Path, names: list[str]) -> dict[Pair, Path]:
    """The files named `A_to_B` or `A_B`, which have a row for each vertex of A."""
    if not folder.is_dir():
        raise MeshcorrError(
            f"{folder}: {'is a file' if folder.exists() else 'no such folder'}; expected a folder of maps"
        )
    known = {folded(name): name for name in names}
    files: dict[Pair, Path] = {}
    strangers = []
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() not in _MAP_SUFFIXES or path.name.startswith("."):
            continue
        stem = folded(path.stem)
        cuts = [(stem[: cut.start()], stem[cut.start() + 1 :]) for cut in re.finditer("_", stem)]
        cuts += [(first, second.removeprefix("to_")) for first, second in cuts]
        readings = {(known[first], known[second]) for first, second in cuts if first in known and second in known}
        if len(readings) > 1:
            raise MeshcorrError(f"{path}: its name can be read as more than one pair; name it A_to_B")
        if not readings:
            strangers.append(path.name)
        elif (other := files.setdefault(readings.pop(), path)) != path:
            raise MeshcorrError(f"{folder}: {other.name} and {path.name} are maps of the same pair; keep one of them")
    if not files:
        raise MeshcorrError(f"{folder}: has no map named after two meshes, such as {names[0]}_to_{names[-1]}.txt")
    if strangers:
        warn(f"{folder}: {len(strangers)} files, such as {strangers[0]}, name no pair of the meshes and are left out")
    return files
