"""What the batches that wrote into a folder made there, and of what."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from meshcorr.core.errors import MeshcorrError
from meshcorr.formats.output import write_files, writing

JOURNAL_NAME = ".meshcorr-journal"


class Entry(NamedTuple):
    """One result, as it was written."""

    recipe: str
    """A digest of all that the result follows from."""
    digests: dict[str, str]
    """Of each of its files, by name."""
    notes: Any
    """JSON."""

    def describes(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.digests.get(path.name)


class Journal:
    """Lines of JSON that are only ever added to. A line that a kill cut short is passed over.

    An entry goes in before its files appear. So each file of a killed run has one, and each entry is checked against
    its files before it is believed. Whoever writes must be the folder's `sole_writer`.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / JOURNAL_NAME
        self.entries: dict[str, Entry] = {}
        """The latest for each result, by the name of its first file."""
        self.unfinished: set[str] = set()
        """The results whose batch has not come to its end."""
        for line in self._path.read_bytes().splitlines() if self._path.is_file() else ():
            with suppress(ValueError, RecursionError):
                match json.loads(line):
                    case {"result": str(name), "recipe": str(recipe), "digests": dict(digests), "notes": notes}:
                        self.entries[name] = Entry(recipe, digests, notes)
                        self.unfinished.add(name)
                    case {"finished": list(names)}:
                        self.unfinished -= set(map(str, names))

    def write(self, contents: Mapping[Path, bytes], recipe: str, notes: Any) -> None:
        """Write the files of one result."""
        digests = {path.name: hashlib.sha256(data).hexdigest() for path, data in contents.items()}
        self._add({"result": next(iter(digests)), **Entry(recipe, digests, notes)._asdict()}, contents)

    def finish(self, results: list[Path]) -> None:
        self._add({"finished": [path.name for path in results]}, {})

    def _add(self, record: dict[str, Any], contents: Mapping[Path, bytes]) -> None:
        """If either cannot be written, the journal goes on describing the old files."""
        size = self._path.stat().st_size if self._path.exists() else 0
        try:
            with writing(self._path), self._path.open("ab") as file:
                file.write(b"\n" + json.dumps(record, default=float).encode())
            write_files(contents)
        except MeshcorrError:
            with suppress(OSError):
                os.truncate(self._path, size) if size else self._path.unlink()
            raise
