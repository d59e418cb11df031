"""Text tables as spreadsheets, scripts and people save them."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshcorr.core.arrays import Floats
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.spreadsheets import as_text
from meshcorr.formats.stored.versions import reading
from meshcorr.formats.tables.rows import Row, Rows, forms_of

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")
SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|count)\s*(:.*|\(.*\))?", re.IGNORECASE)
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
"""A number that may be a fraction, or have its thousands set off."""
NO_VALUE = "NaN"

_NO_VALUES = {"", "nan", "-nan", "na", "n/a", "#n/a", "null"}
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE | re.ASCII)
_UNIT = re.compile(r"(in )?[(\[]?(-*|[mcuµμk]?m[23²³]?|px|deg|°|%)[)\]]?")
_GROUPED = {  # numbers that show which mark sets off their thousands
    ",": re.compile(r"[-+]?\d{1,3}(,\d{3})+(\.\d+|,\d{3})"),
    ".": re.compile(r"[-+]?\d{1,3}(\.\d{3})+(,\d+|\.\d{3})"),
    **{mark: re.compile(rf"[-+]?\d{{1,3}}({mark}\d{{3}})+([.,]\d+)?") for mark in " '\u2019\u00a0\u202f\u2009"},
}
_SEPARATORS = "\t;,|"  # commas after the two that go with a decimal comma
_SAMPLED_LINES = 200
_MOST_PADDING = 20  # times the cells that are there
_FEW_CELLS = 100_000
_WRITTEN_AT_ONCE = 500  # rows
_BYTE_ORDER_MARK = "\ufeff"


class Style(NamedTuple):
    """What a result must share with a table to open in the same program."""

    separator: str = ","
    decimal_mark: str = "."
    byte_order_mark: str = ""

    def for_file(self, path: Path, read_from: Path | None) -> "Style":
        if read_from and read_from.suffix.lower() == path.suffix.lower():
            return self
        return Style({".tsv": "\t", ".txt": " "}.get(path.suffix.lower(), ","), ".", self.byte_order_mark)

    def number(self, value: object) -> str:
        return self.numbers([str(value)])[0]

    def numbers(self, texts: Iterable[str]) -> list[str]:
        """From numbers as Python spells them."""
        text = "\n".join([*texts, ""]).replace(".0\n", "\n").replace("nan", NO_VALUE)
        return text.replace(".", self.decimal_mark).split("\n")[:-1]

    def encode(self, rows: Iterable[Sequence[str]]) -> bytes:
        """Cells that are not numbers stay text in a spreadsheet."""
        text, rest = io.StringIO(), iter(rows)
        writer = csv.writer(text, delimiter=self.separator, lineterminator="\n")
        while batch := list(islice(rest, _WRITTEN_AT_ONCE)):
            cells = list(chain.from_iterable(batch))
            if any(self._safe(form) != form for form in forms_of(cells)):
                batch = [list(map(self._safe, row)) for row in batch]
            writer.writerows(batch)
        return (self.byte_order_mark + text.getvalue()).encode(errors="surrogateescape")

    def _safe(self, cell: str) -> str:
        blank = NO_VALUE * (self.separator == " ")  # between spaces, an empty cell would shift those after it
        return (cell or blank) if is_value(cell) else as_text(cell)


class Table(NamedTuple):
    path: Path
    rows: Rows
    """Without the empty ones."""
    style: Style
    comments: Sequence[Row] = ()
    """Those among the first lines, each as one cell."""

    def refusal(self, row: Row, expected: str) -> MeshcorrError:
        return MeshcorrError(
            f"{self.path}: line {row.line} is {self.style.separator.join(row.cells)[:60]!r}; {expected}"
        )

    def commented_headings(self, first: Row) -> list[Row]:
        """The comments above `first` with a word for each of its cells, as numpy writes a heading; nearest first."""
        found = []
        for line, (comment,) in reversed(self.comments):
            text, separator = comment.strip(' \t"#'), self.style.separator.strip(" ") or ","
            cells = [cell.strip(' "') for cell in text.split(separator if separator in text else None)]
            if line < first.line and len(cells) == len(first.cells):
                found.append(Row(line, cells))
        return found

    def squared(self, rows: Rows) -> Rows:
        """The rows at one width, without the columns that are empty in all of them."""
        used = rows.used_places()
        if len(used) * len(rows) > max(_FEW_CELLS, _MOST_PADDING * rows.widths.sum()):
            raise self.refusal(rows[int(rows.widths.argmax())], "it has far more cells than the other lines")
        return rows if (rows.widths == len(used)).all() else rows.columns(used)

    def style_of(self, rows: Rows) -> Style:
        """With the decimal mark of `rows`. Refuses marks that may as well set off thousands."""
        cells = rows.cells()
        numbers = "".join(filter(NUMBER.fullmatch, forms_of(cells))) if "," in "".join(cells) else ""
        if "," not in numbers:
            return self.style
        commas = filter(_has_decimal_comma, cells)
        if "." in numbers or (self.style.separator == "," and all(map(THOUSANDS.fullmatch, commas))):
            row = rows[next(rows.having(1, _has_decimal_comma))]
            cell = next(filter(_has_decimal_comma, row.cells))
            raise self.refusal(row, f"{cell} may be a fraction or thousands; use one decimal mark, and no grouping")
        return self.style._replace(decimal_mark=",")


def read_text(path: Path, what: str) -> str:
    with reading(path, what):
        text = path.read_text("utf-8", errors="surrogateescape")  # names in any encoding come out as they went in
    if "\0" in text:
        raise MeshcorrError(f"{path}: is not UTF-8 text; expected {what}. From a spreadsheet, save it as CSV UTF-8")
    return text.replace("\N{MINUS SIGN}", "-")


def read_table(path: Path, what: str, comment: str = r"^[ \t\"]*#(?:[ \t].*)?$") -> Table:
    """Whatever the pattern `comment` matches, which has a `#`, is left out: by default `# note`, but not `#ff0000`."""
    with reading(path, what):
        text = read_text(path, what)
        mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
        text = text.removeprefix(mark)
        lines = (re.sub(comment, "", text, flags=re.MULTILINE) if "#" in text else text).split("\n")
        top = enumerate(text.split("\n", _SAMPLED_LINES)[:_SAMPLED_LINES])
        comments = [Row(place + 1, [line]) for place, line in top if line and not lines[place]]
        separator = _separator(lines, path.suffix.lower() == ".csv")
        if separator == " ":
            lines = [line.replace("\t", " ").strip() for line in lines]
        reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
        rows = _ungrouped(Rows.of((reader.line_num, cells) for cells in reader))
    return Table(path, _without_units(rows[rows.are_filled()]), Style(separator, byte_order_mark=mark), comments)


def _without_units(rows: Rows) -> Rows:
    """Without a row of units between the headings and the numbers, which would pass for the headings."""
    for place in range(1, min(len(rows) - 1, 5)):
        above, row, below = rows[place - 1 : place + 2]
        is_over_numbers = all(is_value(cell) for unit, cell in zip(row.cells, below.cells, strict=False) if unit)
        if any(map(NUMBER.fullmatch, above.cells)):
            break
        if len(above.cells) == len(row.cells) > 1 and all(map(_UNIT.fullmatch, row.cells)) and is_over_numbers:
            return rows[np.arange(len(rows)) != place] if len(above.words) >= len(row.words) else rows
    return rows


def _ungrouped(rows: Rows) -> Rows:
    """Without the marks between thousands, if some cell such as `2,321.279` shows which those are."""
    cells = rows.store.tolist()
    forms = forms_of(cells)
    marks = [mark for mark, pattern in _GROUPED.items() if any(map(pattern.fullmatch, forms))]
    if len(marks) != 1:
        return rows
    mark, grouped = marks[0], re.compile(rf"[-+]?\d{{1,3}}({re.escape(marks[0])}\d{{3}})+([.,]\d+)?")
    # Beside `0.25` or `1.2.3`, `1.100.200` is a code.
    if any(mark in form and not form.strip(f"0{mark}") and not grouped.fullmatch(form) for form in forms):
        return rows
    plain = (cell.replace(mark, "") if mark in cell and grouped.fullmatch(cell) else cell for cell in cells)
    return replace(rows, store=np.fromiter(plain, object, len(cells)))


def _separator(lines: list[str], is_csv: bool) -> str:
    """The one that most of the last lines have, as titles and headings are at the top."""
    sample = [re.sub(r'"[^"]*"', "0", line) for line in lines[-_SAMPLED_LINES:] if line.strip()]

    def is_usual(found: Iterable[bool]) -> bool:
        return 2 * sum(found) >= len(sample)

    for separator in _SEPARATORS:
        if is_usual(separator in line.strip() for line in sample):
            return separator
    # Spaces also occur within names, so they separate only where there are numbers to separate.
    numbers = (sum(map(is_value, words)) if len(words := line.split()) > 1 else 0 for line in sample)
    return " " if is_usual(count > is_csv for count in numbers) else ","


def _has_decimal_comma(cell: str) -> bool:
    return "," in cell and bool(NUMBER.fullmatch(cell))


def is_missing(cell: str) -> bool:
    return cell.casefold() in _NO_VALUES


def is_value(cell: str) -> bool:
    """Whether `as_number` can read it."""
    return bool(NUMBER.fullmatch(cell) or is_missing(cell) or _INFINITY.fullmatch(cell))


def as_number(cell: str) -> float:
    return float("nan" if is_missing(cell) else cell.replace(",", "."))


def as_numbers(cells: Sequence[str], forms: Iterable[str]) -> Floats:
    """(cells,) given their `forms_of`."""
    is_plain = not any("," in form or is_missing(form) for form in forms)
    return np.fromiter(map(float if is_plain else as_number, cells), np.float64, len(cells))


def as_name(cell: str) -> str:
    """Undoes `as_text`."""
    return cell[1:] if as_text(cell[1:]) == cell else cell
