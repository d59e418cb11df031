"""Warnings about tables of a graph that can be read, but probably do not say what was meant."""

import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from meshcorr.core.errors import listed, warn
from meshcorr.core.graph_data import LabelledGraph
from meshcorr.formats.tables.text import NUMBER, as_number

_MARKS_OF_NO_LABEL = {-1.0, "?", "-", "none", "unknown", "unlabeled", "unlabelled"}
# With fewer labels than these, the patterns below arise by chance.
_FEWEST_IN_A_CLASS = 5
_FEWEST_LABELS = 20


def warn_of_doubts(graph: LabelledGraph, feature_names: Sequence[str], files: Mapping[str, Path]) -> None:
    if alone := [graph.names[node] for node in np.flatnonzero(graph.adjacency.sum(axis=1) == 0)]:
        warn(f"{files['features']}: no edge leads to {listed(alone)}; such a node is labelled by its features alone")
    if not (graph.features.max(axis=0) - graph.features.min(axis=0)).count_nonzero():
        warn(
            f"{files['features']}: all nodes have the same features, so there is next to nothing to learn from; "
            "to learn from the edges alone, give each node a column that is 1 for it and 0 for the others"
        )
    if leaks := [feature_names[column] for column in _columns_set_by_the_label(graph)]:
        warn(
            f"{files['features']}: the column {listed(leaks)} has one value for each class; if it is the label in "
            "another form, remove it, or the accuracy means nothing"
        )
    _warn_of_classes(graph, files["labels"])


def _columns_set_by_the_label(graph: LabelledGraph) -> list[int]:
    """Those that differ between classes and never within one, as the label's code or its one-hot columns do."""
    sizes = np.bincount(graph.labels[graph.labels >= 0])
    members = [np.flatnonzero(graph.labels == label) for label in np.flatnonzero(sizes >= _FEWEST_IN_A_CLASS)]
    if sum(map(len, members)) < _FEWEST_LABELS:
        return []
    blocks = [graph.features[nodes].toarray() for nodes in members]
    is_even = np.all([np.ptp(block, axis=0) == 0 for block in blocks], axis=0)
    return np.flatnonzero(is_even & (np.ptp([block[0] for block in blocks], axis=0) > 0)).tolist()


def _warn_of_classes(graph: LabelledGraph, path: Path) -> None:
    spellings: dict[str | float, str] = {}
    for label in graph.classes:
        plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if (first := spellings.setdefault(as_number(plain) if NUMBER.fullmatch(plain) else plain, label)) != label:
            warn(f"{path}: {first!r} and {label!r} count as two classes; spell them alike if they are one")
    marks = [label for plain, label in spellings.items() if plain in _MARKS_OF_NO_LABEL]
    if marks and len(graph.classes) > 2:
        warn(f"{path}: {marks[0]} counts as a class; if it marks nodes without a label, leave those cells empty")
    labelled = np.count_nonzero(graph.labels >= 0)
    if labelled >= _FEWEST_LABELS and 2 * len(graph.classes) > labelled:
        warn(
            f"{path}: its {labelled} labels are of {len(graph.classes)} classes, such as {graph.classes[0]!r}; "
            "a label must be a class that nodes share, not a name or a measurement"
        )
