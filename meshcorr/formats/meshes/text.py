"""Numbers from text, a whole block at a time. Text stays bytes, so comments may be in any encoding."""

import codecs
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError

NEWLINE, SPACE = b"\n "
_NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_INTEGER = re.compile(rb"[-+]?\d+")
_PIECE_BYTES = 2**18  # so that the working arrays stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Rows:
    """Lines of numbers, which may differ in length."""

    values: Floats
    """All numbers in a row."""
    sizes: Ints
    """(rows,) how many each line has."""

    @classmethod
    def joined(cls, parts: Iterable["Rows"]) -> "Rows":
        every = [cls(np.empty(0), np.empty(0, np.int64)), *parts]
        return cls(np.concatenate([part.values for part in every]), np.concatenate([part.sizes for part in every]))

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    def __len__(self) -> int:
        return len(self.sizes)

    def part(self, start: int, stop: int) -> "Rows":
        return Rows(self.values[self.sizes[:start].sum() : self.sizes[:stop].sum()], self.sizes[start:stop])

    def columns(self, start: int, stop: int, record: str) -> Floats:
        """(rows, stop - start). `record` is what an error calls a line."""
        if (is_short := self.sizes < stop).any():
            row = int(is_short.argmax())
            hint = "; the file may be truncated" if row == len(self) - 1 else ""
            raise MeshcorrError(f"{record} {row + 1} of {len(self)} has {self.sizes[row]} numbers, not {stop}{hint}")
        if len(self) and (self.sizes == self.sizes[0]).all():
            return self.values.reshape(len(self), -1)[:, start:stop]
        return self.values[self.starts[:, None] + np.arange(start, stop)]


def plain_lines(data: bytes) -> bytes:
    """Without a byte-order mark, and with Unix line ends."""
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\0" in data:
        raise MeshcorrError("holds binary data where text was expected; it is damaged, or of another format")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def without_comments(text: bytes) -> bytes:
    return re.sub(rb"#[^\n]*", b"", text) if b"#" in text else text


def with_spaces(text: bytes) -> bytes:
    """Lines of numbers with only white space between them, and with decimal points.

    If something else parts the numbers, a comma within one is its decimal mark; beside points it stays, to be refused.
    """
    if b"," in text and re.search(rb'\d"?[ \t;|]+"?[-+\d]|"[-+]?\d+,\d+(?:\.\d+)?"', text[:4096]):
        text = re.sub(rb",(?!\d)|(?<!\d),", b" ", text)
        return (text if b"." in text else text.replace(b",", b".")).translate(bytes.maketrans(b';|"', b"   "))
    return text.translate(bytes.maketrans(b',;|"', b"    "))


def quoted(text: bytes) -> str:
    """The start of `text`, safe to print in a message."""
    return repr(text[:4096].strip()[:60].decode(errors="replace"))


def pieces(text: bytes) -> Iterator[bytes]:
    """`text`, some thousand whole lines at a time."""
    start = 0
    while start < len(text):
        stop = text.find(b"\n", start + _PIECE_BYTES) + 1 or len(text)
        yield text[start:stop]
        start = stop


def word_starts(text: bytes) -> Ints:
    """The offset of each run of characters other than white space."""
    is_word = np.frombuffer(b" " + text, np.uint8) > SPACE
    return np.flatnonzero(is_word[1:] > is_word[:-1])


def count_by_line(text: bytes, offsets: Ints) -> Ints:
    """(lines,) how many of the rising `offsets` lie on each line of `text`."""
    line_ends = np.flatnonzero(np.frombuffer(text, np.uint8) == NEWLINE)
    return np.diff(np.searchsorted(offsets, line_ends), prepend=0, append=len(offsets))


def parse_numbers(text: bytes, count: int, *, whole: bool = False) -> Floats:
    """The `count` words of `text` as float64, or as int64 if `whole`."""
    dtype = np.int64 if whole else np.float64
    if count == 0:
        return np.empty(0, dtype)
    with warnings.catch_warnings():
        warnings.simplefilter("error", DeprecationWarning)  # how numpy before 2.3 reports a bad word
        try:
            values = np.fromstring(text, dtype, sep=" ")
        except (ValueError, DeprecationWarning) as error:
            raise _bad_word(text, whole) from error
    if len(values) != count:
        raise _bad_word(text, whole)
    return values


def parse_rows(text: bytes) -> Rows:
    """The numbers on each line that is not blank."""
    return Rows.joined(map(_rows_of_piece, pieces(text)))


def _rows_of_piece(text: bytes) -> Rows:
    starts = word_starts(text)
    sizes = count_by_line(text, starts)
    return Rows(parse_numbers(text, len(starts)), sizes[sizes > 0])


def _bad_word(text: bytes, whole: bool) -> MeshcorrError:
    pattern, expected = (_INTEGER, "an index") if whole else (_NUMBER, "a number")
    for line in text.split(b"\n"):
        for word in line.split():
            if not pattern.fullmatch(word):
                hint = "; write decimals with a point, and spaces between numbers" if b"," in word else ""
                if text.endswith(line) and word.endswith((b"-", b"+", b"e", b"E")):
                    hint = "; the file may be truncated"
                return MeshcorrError(f"found {quoted(word)} where {expected} was expected, in {quoted(line)}{hint}")
    return MeshcorrError(f"found text where {expected} was expected")
