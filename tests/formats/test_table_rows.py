import numpy as np
import pytest

from meshcorr.formats.tables.rows import Row, Rows, forms_of
from meshcorr.formats.tables.text import NUMBER


@pytest.fixture(scope="module")
def plain():
    """Ragged, and longer than two batches. Only the last row reaches the seventh column, and none fills the sixth."""
    random, words = np.random.default_rng(0), ["", "12", "-0.5", "arm", "two\nlines", "1e"]
    rows = [Row(2 * n + 1, [words[k] for k in random.integers(6, size=n % 5 + n % 2)]) for n in range(9000)]
    return [*rows, Row(20_000, [""] * 6 + ["last"])]


def test_they_behave_as_a_list_of_rows(plain):
    rows = Rows.of(plain)
    assert list(rows) == plain and rows[-1] == plain[-1] and list(rows[:4000:-3]) == plain[:4000:-3]
    assert list(rows[5:].under(Row(0, ["a", "b"]))) == [Row(0, ["a", "b"]), *plain[5:]]
    assert not rows[:0] and list(Rows.of([])) == []


def test_columns_are_empty_where_a_row_is_short(plain):
    rows = Rows.of(plain)
    assert list(rows.columns([6, 1]).tuples()) == [((cells + [""] * 7)[6], (cells + [""] * 7)[1]) for _, cells in plain]
    assert rows.used_places() == [0, 1, 2, 3, 4, 6]
    assert rows.are_filled(2).tolist() == [any(cells[2:]) for _, cells in plain]


def test_testing_forms_agrees_with_testing_cells(plain):
    rows, counts = Rows.of(plain), [sum(bool(NUMBER.fullmatch(cell)) for cell in cells) for _, cells in plain]
    assert rows.counts(NUMBER.fullmatch).tolist() == counts
    assert list(rows.having(2, NUMBER.fullmatch)) == [place for place, count in enumerate(counts) if count >= 2]


def test_forms():
    assert forms_of(["1.25", "9.07", "-3", "arm 2", ""]) == {"0.00", "-0", "arm 0", ""}
    assert forms_of([]) == set() and forms_of(["-1\0x"]) == {"-1\0x"}
