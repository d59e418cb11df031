"""Which pairs of a data set's meshes to score: from a list, or from the names of map files."""

import re
from pathlib import Path
from typing import TypeAlias

from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.settings import MAP_FORMATS
from meshcorr.formats.stored.versions import reading

Pair: TypeAlias = tuple[str, str]
"""The source's name and the target's."""

_MAP_SUFFIXES = (*(f".{name}" for name in MAP_FORMATS), ".map", ".vts")


def read_pair_list(path: Path, names: list[str]) -> list[Pair]:
    """Two names a line, with or without extensions. Empty lines, `#` comments and a heading are skipped."""
    known = {name.casefold(): name for name in names}
    with reading(path, "a list of pairs"):
        lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    pairs: list[Pair] = []
    heading = None
    for number, line in enumerate(lines, 1):
        text = re.sub(r"(^|\s)#.*", "", line).strip()
        fields = re.split(r"[\t,;|]" if re.search(r"[\t,;|]", text) else r"\s+", text)
        fields = [field for field in (field.strip().strip('"').casefold() for field in fields) if field]
        found = [known.get(field) or known.get(Path(field).stem) for field in fields]
        if len(found) == 2 and found[0] and found[1]:
            pairs.append((found[0], found[1]))
        elif any(found) or (fields and (pairs or heading)):
            raise MeshcorrError(f"{path}: line {number} is {line[:60]!r}; expected two names such as {names[0]}")
        elif fields:
            heading = text
    if not pairs:
        raise MeshcorrError(f"{path}: lists no pair; expected two names such as {names[0]} on each line")
    if heading:  # it could also be a pair with both names wrong
        warn(f"{path}: {heading[:60]!r} names none of the meshes, and is taken for a heading")
    return list(dict.fromkeys(pairs))


def find_map_files(folder: Path, names: list[str]) -> dict[Pair, Path]:
    """The files named `A_to_B` or `A_B`, which have a row for each vertex of A."""
    if not folder.is_dir():
        raise MeshcorrError(
            f"{folder}: {'is a file' if folder.exists() else 'no such folder'}; expected a folder of maps"
        )
    known = {name.casefold(): name for name in names}
    files: dict[Pair, Path] = {}
    strangers = []
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() not in _MAP_SUFFIXES or path.name.startswith("."):
            continue
        stem = path.stem.casefold()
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
