"""The rows of a text table, held so that a million of them are handled without a step of Python for each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from meshcorr.core.arrays import Bools, Ints
from meshcorr.geometry.polygons import ranges

_BATCH = 2**12  # cells or rows, whose strings stay in the processor's cache
_ZEROS = str.maketrans("123456789", "0" * 9)


class Row(NamedTuple):
    line: int
    """Counting from 1."""
    cells: list[str]

    @property
    def words(self) -> list[str]:
        """The cells that hold something."""
        return [word for cell in self.cells if (word := as_word(cell))]


@dataclass(frozen=True, eq=False)
class Rows(Sequence[Row]):
    """R rows, each a run of the cells in `store`. A `Row` is made only when it is asked for."""

    store: NDArray[np.object_]
    lines: Ints
    """(R,) like `starts` and `widths`."""
    starts: Ints
    widths: Ints

    @classmethod
    def of(cls, rows: Iterable[tuple[int, Iterable[str]]]) -> "Rows":
        """From each row's line and cells, which lose the white space round them."""
        cells: list[str] = []
        lines, ends = [], [0]
        for line, row in rows:
            cells += row
            lines.append(line)
            ends.append(len(cells))
        store, bounds = np.fromiter(map(str.strip, cells), object, len(cells)), np.array(ends)
        return cls(store, np.array(lines, np.int64), bounds[:-1], np.diff(bounds))

    def __len__(self) -> int:
        return len(self.lines)

    @overload
    def __getitem__(self, which: int) -> Row: ...
    @overload
    def __getitem__(self, which: slice | Bools | Ints) -> "Rows": ...
    def __getitem__(self, which: Any) -> "Row | Rows":
        if isinstance(which, slice | np.ndarray):
            return Rows(self.store, self.lines[which], self.starts[which], self.widths[which])
        start = self.starts[which]
        return Row(int(self.lines[which]), self.store[start : start + self.widths[which]].tolist())

    def __iter__(self) -> Iterator[Row]:
        for batch in self._batches():
            yield from map(Row, batch.lines.tolist(), map(list, batch.tuples()))

    def tuples(self) -> Iterator[tuple[str, ...]]:
        """The cells of each row."""
        for batch in self._batches():
            ends = np.cumsum(batch.widths).tolist()
            yield from map(tuple(batch.cells()).__getitem__, map(slice, [0, *ends], ends))

    def cells(self) -> list[str]:
        """Row after row."""
        return list(self._flat().tolist())

    def column(self, place: int) -> list[str]:
        return list(self.columns([place]).store.tolist())

    def columns(self, places: Sequence[int]) -> "Rows":
        """With only the cells at `places`, which are empty where a row is too short."""
        wanted, width = np.array(places, np.int64), len(places)
        grid = self.store.take(self.starts[:, None] + wanted, mode="clip")
        grid[wanted >= self.widths[:, None]] = ""
        return Rows(grid.ravel(), self.lines, width * np.arange(len(self)), np.full(len(self), width))

    def under(self, heading: Row) -> "Rows":
        return Rows(
            np.concatenate([self.store, np.array(heading.cells, object)]),
            np.insert(self.lines, 0, heading.line),
            np.insert(self.starts, 0, len(self.store)),
            np.insert(self.widths, 0, len(heading.cells)),
        )

    def used_places(self) -> list[int]:
        """Those of the columns that are not empty in all rows."""
        used: set[int] = set()
        for batch in self._batches():
            if not used.issuperset(range(batch.widths.max())):
                places = ranges(np.zeros_like(batch.starts), batch.widths)
                used.update(np.unique(places[batch._flat().astype(bool)]).tolist())
        return sorted(used)

    def are_filled(self, start: int = 0) -> Bools:
        """(R,) whether any cell from the place `start` on holds something."""
        rest = Rows(self.store, self.lines, self.starts + start, np.maximum(self.widths - start, 0))
        return rest._counts(lambda cells: cells.astype(bool)) > 0

    def counts(self, test: Callable[[str], object]) -> Ints:
        """(R,) how many cells pass a `test` that treats all digits alike."""

        def passes(cells: NDArray[np.object_]) -> Bools:
            forms = _forms(cells.tolist())
            passing = set(filter(test, set(forms)))
            return np.fromiter(map(passing.__contains__, forms), bool, len(forms))

        return self._counts(passes)

    def having(self, least: int, test: Callable[[str], object]) -> Iterator[int]:
        """The places of the rows whose `counts` reach `least`, looking no further than is asked."""
        wide = np.flatnonzero(self.widths >= least)
        for start in range(0, len(wide), _BATCH):
            places = wide[start : start + _BATCH]
            yield from places[self[places].counts(test) >= least].tolist()

    def _counts(self, passes: Callable[[NDArray[np.object_]], Bools]) -> Ints:
        parts = [np.zeros(0, np.int64)]
        for batch in self._batches():
            owners = np.arange(len(batch)).repeat(batch.widths)
            parts.append(np.bincount(owners[passes(batch._flat())], minlength=len(batch)))
        return np.concatenate(parts)

    def _flat(self) -> NDArray[np.object_]:
        return self.store.take(ranges(self.starts, self.widths))

    def _batches(self) -> Iterator["Rows"]:
        return (self[start : start + _BATCH] for start in range(0, len(self), _BATCH))


def as_word(cell: str) -> str:
    return cell.strip("'")


def forms_of(cells: Sequence[str]) -> set[str]:
    """The distinct cells once every digit is 0. A million numbers have few forms, and a test of those is quick."""
    return set(chain.from_iterable(_forms(cells[start : start + _BATCH]) for start in range(0, len(cells), _BATCH)))


def _forms(cells: Sequence[str]) -> Sequence[str]:
    forms = "\0".join(cells).translate(_ZEROS).split("\0")
    return forms if len(forms) == len(cells) else cells  # no file's cells hold \0, but names from Python may
