"""A user's graph as three tables in one folder: `features`, `edges` and `labels`."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.errors import MeshcorrError, listed, warn
from meshcorr.core.graph_data import LabelledGraph, Split
from meshcorr.formats.graphs.doubts import warn_of_doubts
from meshcorr.formats.tables.rows import Row, Rows, as_word, forms_of
from meshcorr.formats.tables.text import (
    NUMBER,
    TABLE_SUFFIXES,
    Style,
    Table,
    as_name,
    as_numbers,
    is_missing,
    read_table,
)
from meshcorr.geometry.welding import number_rows

# A column's titles, with the surest first.
_NODE = ("node", "nodeid", "vertex", "id", "name")
_LABEL = ("label", "class")
_EDGE_COLUMNS = (("source", "src", "from"), ("target", "dst", "to"), ("weight",))
_LABEL_COLUMNS = (_NODE, _LABEL, ("split", "set"))
_TITLES = set[str]().union(*_EDGE_COLUMNS, *_LABEL_COLUMNS)
_ROW_NUMBERS = ("", "unnamed:0")  # as pandas and R head them, and pandas once it has read them back
_SPLITS = {"train": 0, "training": 0, "validation": 1, "valid": 1, "val": 1, "test": 2, "testing": 2}
_LARGEST = 1e30  # sums of such numbers stay within float32


class _Nodes(NamedTuple):
    path: Path
    numbers: dict[str, int]

    def find(self, cells: list[str]) -> Ints:
        """(cells,) the node that each names, or -1."""
        return np.fromiter(map(cache(lambda cell: self.numbers.get(_name(cell), -1)), cells), np.int64, len(cells))

    def named_in(self, table: Table, rows: Rows, width: int) -> Ints:
        """(rows, width) the nodes in the first columns."""
        found = self.find(rows.columns(range(width)).cells()).reshape(-1, width)
        for place, column in np.argwhere(found < 0)[:1].tolist():
            row, name = rows[place], self.path.name
            raise table.refusal(row, f"the node {row.cells[column]!r} has no row in {name}, which must list every node")
        return found

    def is_among(self, row: Row) -> bool:
        """Whether the row names a node, or could be nothing but data."""
        return any(_name(cell) in self.numbers for cell in row.cells) or all(map(NUMBER.fullmatch, row.words))


def graph_table_files(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise MeshcorrError(
            f"{folder}: {'is a file' if folder.exists() else 'no such folder'}; expected a folder with Planetoid "
            "files, or with features.csv, edges.csv and labels.csv"
        )
    tables, files = sorted(path for path in folder.iterdir() if path.suffix.lower() in TABLE_SUFFIXES), {}
    for kind in ("features", "edges", "labels"):
        found = [path for path in tables if path.stem.lower() == kind]
        if not found:
            raise MeshcorrError(f"{folder}: has neither Planetoid files nor {kind}.csv, {kind}.tsv or {kind}.txt")
        if len(found) > 1:
            raise MeshcorrError(f"{folder}: has {listed([path.name for path in found])}; keep only one of them there")
        files[kind] = found[0]
    return files


def read_graph_tables(files: Mapping[str, Path]) -> tuple[LabelledGraph, Style]:
    """With the style of the features' table."""
    nodes, feature_names, features, style = _read_features(files["features"])
    adjacency, labelling = _read_edges(files["edges"], nodes), _read_labels(files["labels"], nodes)
    graph = LabelledGraph(list(nodes.numbers), adjacency, sparse.csr_array(features), *labelling)
    warn_of_doubts(graph, feature_names, files)
    return graph, style


def predictions_table(data: LabelledGraph, probabilities: Floats, style: Style) -> bytes:
    """From (V, classes) probabilities."""
    names = [*data.classes, ""]  # the last is that of the label -1
    rows = (
        [node, names[shares.argmax()], style.number(round(float(shares.max()), 4)), names[given]]
        for node, shares, given in zip(data.names, probabilities, data.labels, strict=True)
    )
    return style.encode([["node", "label", "probability", "given"], *rows])


def _read_features(path: Path) -> tuple[_Nodes, list[str], Floats, Style]:
    """With what to call each feature in a message."""

    def is_data(row: Row) -> bool:
        # Columns may be headed by numbers, so the first one's heading tells too.
        return any(map(NUMBER.fullmatch, row.words[1:])) and _key(row.words[0]) not in _NODE

    def is_heading(titles: list[str]) -> bool:
        return titles[0] in _NODE or titles[-1] in _LABEL

    table = _read(path, "a table of nodes and their features")
    heading, rows = _body(table, is_data, is_heading, "a node and its features")
    titled = [place for place, title in enumerate(heading) if title in _NODE]
    if len(titled) > 1:
        titles = " and ".join(heading[place] for place in titled)
        raise MeshcorrError(f"{path}: has the columns {titles}; keep only the one by which the edges name the nodes")
    column = titled[0] if titled else 0
    used = [place for place in range(len(rows[0].cells)) if place != column]
    if column and heading[0] in _ROW_NUMBERS:
        used.remove(0)
    if leaks := [title for title in heading if title in _LABEL]:
        raise MeshcorrError(
            f"{path}: has the column {leaks[0]}, which would give the answers away; remove or rename it"
        )
    if not used:
        raise table.refusal(rows[0], "expected a node and at least one feature")
    numbers: dict[str, int] = {}
    for number, name in enumerate(map(_name, rows.column(column))):
        if not name:
            raise table.refusal(rows[number], "it names no node")
        if (first := numbers.setdefault(name, number)) != number:
            repeat = f"line {rows[first].line} has that node too"
            raise table.refusal(rows[number], f"{repeat}. The first column must name the nodes")
    feature_names = [(heading and heading[place]) or str(place + 1) for place in used]
    for place, title in zip(used, feature_names, strict=True):
        # The first column may be only row numbers, and taking it would give the features to the wrong nodes.
        if not titled and set(rows.column(place)) == numbers.keys():
            raise MeshcorrError(
                f"{path}: the first column and the column {title} could both name the nodes; head the right one 'node'"
            )
    style = table.style_of(rows.columns(used))
    return _Nodes(path, numbers), feature_names, _numbers(table, rows, used), style


def _read_edges(path: Path, nodes: _Nodes) -> sparse.csr_array:
    """Undirected. An edge may be given again, in either direction, but not with another weight."""
    table = _read(path, "a table of edges")
    rows = _columns(table, nodes, _EDGE_COLUMNS, "source, target and perhaps weight")
    table.style_of(rows.columns([2]))
    if len(rows[0].cells) == 3 and rows[0].line == table.rows[0].line:
        titles = [comment.cells for comment in table.commented_headings(rows[0])]
        if titles and not any(_key(title) in _EDGE_COLUMNS[2] for cells in titles for title in cells):
            warn(
                f"{path}: the third column is read as weights, though a comment may head it {titles[0][2]!r}; "
                "head the columns source, target and weight, or remove the third"
            )
    ends = np.sort(nodes.named_in(table, rows, 2), axis=1)
    weights = _numbers(table, rows, [2])[:, 0] if rows[0].cells[2:] else np.ones(len(rows))
    if negative := rows[weights < 0]:
        raise table.refusal(negative[0], "a weight must not be negative")
    distinct, places = number_rows(ends.T)
    earlier = weights[distinct][places]
    for place in np.flatnonzero(earlier != weights)[:1].tolist():
        raise table.refusal(rows[place], f"this edge already has the weight {earlier[place]:g}; edges are undirected")
    (sources, targets), count = ends[distinct].T, len(nodes.numbers)
    weights = weights[distinct] * (sources != targets)  # the operators leave loops out
    # GCN and MoNet add loops of weight 1, so the weights' unit would matter.
    unit = weights[weights > 0].mean() if weights.any() else 1
    upper = sparse.csr_array((weights / unit, (sources, targets)), shape=(count, count))
    return upper.maximum(upper.T).astype(np.float32)


def _read_labels(path: Path, nodes: _Nodes) -> tuple[list[str], Ints, Split | None]:
    table = _read(path, "a table of nodes and their labels")
    rows = _columns(table, nodes, _LABEL_COLUMNS, "node, label and perhaps split")
    given: dict[int, tuple[str, int]] = {}
    for row, number in zip(rows, nodes.named_in(table, rows, 1)[:, 0].tolist(), strict=True):
        _, label, *split = row.cells
        part = _SPLITS.get(split[0].casefold()) if split else 0
        if is_missing(label):
            continue
        if part is None:
            raise table.refusal(row, "the split of a node with a label must be train, validation or test")
        if given.setdefault(number, entry := (_name(label), part)) != entry:
            raise table.refusal(row, "an earlier line gives this node another label or split")
    if len({label for label, part in given.values() if part == 0}) < 2:
        raise MeshcorrError(f"{path}: has fewer than two classes to train on; label nodes of each class")
    classes = {label: place for place, label in enumerate(dict.fromkeys(given[node][0] for node in sorted(given)))}
    labels, parts = np.full((2, len(nodes.numbers)), -1)
    for number, (label, part) in given.items():
        labels[number], parts[number] = classes[label], part
    has_split = len(rows[0].cells) > 2
    return list(classes), labels, Split(*(np.flatnonzero(parts == part) for part in range(3))) if has_split else None


def _read(path: Path, what: str) -> Table:
    table = read_table(path, what)
    if (table.rows.widths == 1).all():  # each of these tables has two columns, so spaces part them
        rows = Rows.of(zip(table.rows.lines.tolist(), map(str.split, table.rows.cells()), strict=True))
        return table._replace(rows=rows, style=table.style._replace(separator=" "))
    return table


def _body(
    table: Table, is_data: Callable[[Row], bool], is_heading: Callable[[list[str]], bool], expected: str
) -> tuple[list[str], Rows]:
    """The titles of the columns, if there are any, and the rows from the first that is data, all of one width.

    `is_heading` tells the titles in a comment from the words of a remark.
    """

    def is_numbered(row: Row) -> bool:
        """As pandas heads columns that have no names."""
        return row.cells == ["", *map(str, range(len(row.cells) - 1))]

    start = next((place for place, row in enumerate(table.rows) if is_data(row) and not is_numbered(row)), None)
    if start is None:
        raise MeshcorrError(f"{table.path}: has no row with {expected}")
    # All that follows a sure heading is data, so a faulty first row is refused and not taken for the heading.
    width = len(table.rows[start].words)
    for place, row in enumerate(table.rows[:start]):
        if _has_titles(row) and len(row.words) >= max(2, width - 1):
            start = place + 1
    rows, above = table.rows[start:], table.rows[start - 1] if start else Row(0, [])
    if not _has_titles(above):
        commented = (row for row in table.commented_headings(rows[0]) if is_heading(list(map(_key, row.cells))))
        above = next((row for row in commented if row.line > above.line), above)
    is_known = _has_titles(above)
    if not is_numbered(above) and (len(above.words) < 2 or not (is_known or len(above.cells) <= len(rows[0].cells))):
        return [], table.squared(rows)
    headed = table.squared(rows.under(above))
    heading, rows = headed[0], headed[1:]
    if is_known and not heading.cells[-1]:  # R leaves out the first title, and people the last
        raise table.refusal(above, "the rows below have more columns than it has headings; give each column one")
    return list(map(_key, heading.cells)), rows


def _columns(table: Table, nodes: _Nodes, titles: Sequence[Sequence[str]], expected: str) -> Rows:
    """Rows of two or three cells: from the columns with those titles, or else from the columns as they come."""

    def places_in(heading: list[str]) -> list[int | None]:
        return [next((heading.index(name) for name in names if name in heading), None) for names in titles]

    def is_heading(heading: list[str]) -> bool:
        return None not in places_in(heading)[:2]

    def is_data(row: Row) -> bool:
        if is_heading(list(map(_key, row.cells))):  # even if nodes have such names
            return False
        # A first row whose node is misspelt still has a label that other nodes have.
        return nodes.is_among(row) or (len(row.words) > 1 and row.words[1] in second_cells())

    @cache
    def second_cells() -> set[str]:
        return set(compress(table.rows.column(1), nodes.find(table.rows.column(0)) >= 0))

    wanted = f"a node that {nodes.path.name} names; expected the columns {expected}"
    heading, rows = _body(table, is_data, is_heading, wanted)
    places = places_in(heading)
    if None in places[:2]:
        width = len(rows[0].cells)
        is_numbered = width > 2 and bool(heading) and heading[0] in _ROW_NUMBERS
        places = list(range(is_numbered, width))
        # A third column must not be taken for what it is not, nor an optional one for a missing second.
        is_mistitled = bool(heading) and (heading[-1] in titles[2]) != (len(places) == 3)
        if len(places) not in (2, 3) or is_mistitled:
            widest = rows[int(rows.counts(as_word).argmax())]
            raise table.refusal(widest, f"expected the columns {expected}, under those headings")
    elif unused := [title for place, title in enumerate(heading) if title not in _ROW_NUMBERS and place not in places]:
        warn(f"{table.path}: left out the column {listed(unused)}; only {expected} are read")
    used = [place for place in places[:2] if place is not None]
    if places[2:] and (third := places[2]) is not None and any(rows.column(third)):
        used.append(third)
    return rows.columns(used)


def _has_titles(row: Row) -> bool:
    return not _TITLES.isdisjoint(map(_key, row.cells))


def _name(cell: str) -> str:
    return unicodedata.normalize("NFC", as_name(cell))  # programs differ in how they store an accent


def _key(title: str) -> str:
    return re.sub(r"[\s_#-]", "", title.casefold())


def _numbers(table: Table, rows: Rows, places: list[int]) -> Floats:
    """(rows, places)"""
    cells = rows.columns(places).cells()
    forms = forms_of(cells)
    if all(map(NUMBER.fullmatch, forms)):
        values = as_numbers(cells, forms)
        if (is_sound := np.abs(values) <= _LARGEST).all():
            return values.reshape(len(rows), -1)
        fault = int(is_sound.argmin())
    else:
        fault = next(place for place, cell in enumerate(cells) if not NUMBER.fullmatch(cell))
    expected = f"expected a number of size up to {_LARGEST:g}, not {cells[fault]!r}"
    row = rows[fault // len(places)]
    raise table.refusal(row, "a value is missing; fill it in" if is_missing(cells[fault]) else expected)
