"""The citation graphs of Yang, Cohen and Salakhutdinov 2016: `ind.<name>.<part>` files, most of them pickles."""

from operator import index
from pathlib import Path

import numpy as np
from scipy import sparse

from meshcorr.core.errors import MeshcorrError, listed
from meshcorr.core.graph_data import LabelledGraph, Split
from meshcorr.formats.graphs.pickles import Stored, unpickled
from meshcorr.formats.stored.versions import reading

_PARTS = ("x", "y", "allx", "ally", "tx", "ty", "graph", "test.index")
_VALIDATION_NODES = 500  # those after the training nodes, as in Kipf and Welling 2017
_MOST_COLUMNS = 2**20
_MOST_MARKS = 2**27  # nodes times classes
_WHAT = "a Planetoid file"


def planetoid_files(path: Path) -> dict[str, Path]:
    """By part; empty if `path` names no such set. It may be a folder of one set, `folder/name`, or one of the files."""
    if path.is_dir():
        found = sorted([*path.glob("ind.*.graph"), *path.glob("raw/ind.*.graph")])  # PyG keeps them in raw/
        if len(found) > 1:
            names = [file.stem.removeprefix("ind.") for file in found]
            raise MeshcorrError(f"{path}: holds {listed(names)}; name one, as in {found[0].with_name(names[0])}")
    else:
        name = path.name.lower().removeprefix("ind.")
        names = [name, *(name.removesuffix(f".{part}") for part in _PARTS)]
        found = [file for file in path.parent.glob("ind.*.graph") if file.stem.lower().removeprefix("ind.") in names]
    return {part: found[0].with_suffix(f".{part}") for part in _PARTS} if found else {}


def read_planetoid(files: dict[str, Path]) -> LabelledGraph:
    """With the standard split. Test nodes that the files skip, as CiteSeer's do, get no features and no label."""
    known, tested, known_labels, test_labels, train_labels = (
        _read_matrix(files[part]) for part in ("allx", "tx", "ally", "ty", "y")
    )
    with reading(files["test.index"], _WHAT):
        test = np.array(files["test.index"].read_text("ascii").split(), np.int64)
    first, trained = known.shape[0], train_labels.shape[0]
    with reading(files["graph"], _WHAT):
        stored = unpickled(files["graph"].read_bytes())
        lists = stored.entries if isinstance(stored, Stored) else stored
        count = len(lists)
        if sum(map(len, lists.values())) > files["graph"].stat().st_size:  # a pickle can repeat one string for nothing
            raise ValueError("it has more edges than bytes")
        pairs = [(index(node), index(other)) for node, others in lists.items() for other in others]
        ends = np.array(pairs, np.int64).reshape(-1, 2)
        links = sparse.csr_array((np.ones(len(ends)), tuple(ends.T)), shape=(count, count))
    if not (
        known_labels.shape[0] == first >= trained > 0
        and tested.shape == (len(test), known.shape[1])
        and test_labels.shape == (len(test), known_labels.shape[1])
        and 0 < count * known_labels.shape[1] <= _MOST_MARKS
        and len(np.unique(test)) == len(test) > 0
        and first <= test.min() <= test.max() < count
    ):
        raise MeshcorrError(f"{files['graph'].with_suffix('.*')}: the files' sizes disagree; are they of one data set?")
    nodes = np.concatenate([np.arange(first), test])
    placed = sparse.csr_array((np.ones(len(nodes)), (nodes, np.arange(len(nodes)))), shape=(count, len(nodes)))
    marks = (placed @ sparse.vstack([known_labels, test_labels])).toarray()
    labels = np.where(marks.any(axis=1), marks.argmax(axis=1), -1)
    parts = np.arange(trained), np.arange(trained, min(trained + _VALIDATION_NODES, first)), np.sort(test)
    return LabelledGraph(
        names=list(map(str, range(count))),
        adjacency=(links + links.T > 0).astype(np.float32),
        features=sparse.csr_array(placed @ sparse.vstack([known, tested])),
        classes=list(map(str, range(marks.shape[1]))),
        labels=labels,
        split=Split(*(part[labels[part] >= 0] for part in parts)),
    )


def _read_matrix(path: Path) -> sparse.csr_array:
    with reading(path, _WHAT):
        stored = unpickled(path.read_bytes())
        if isinstance(stored, Stored) and isinstance(fields := stored.state, dict):
            arrays = tuple(fields[name].array() for name in ("data", "indices", "indptr"))
            matrix = sparse.csr_array(arrays, shape=tuple(map(index, fields["_shape"])))
            matrix.check_format(full_check=True)  # scipy's compiled loops trust the indices
            if (matrix.indptr[1:] < matrix.indptr[:-1]).any():  # which it leaves unchecked if the last is not above 0
                raise ValueError("its rows are out of order")
        elif (dense := stored.array()).size:
            matrix = sparse.csr_array(dense)
        else:
            raise ValueError("it is empty")
        if matrix.ndim != 2 or not np.isfinite(matrix.data).all():
            raise ValueError("expected a matrix of finite numbers")
        if matrix.shape[1] > _MOST_COLUMNS:
            raise ValueError(f"it declares {matrix.shape[1]} columns, past the limit of {_MOST_COLUMNS}")
        return matrix
