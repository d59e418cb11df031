"""Small graphs and images whose classes are plain to see, in the files that users have."""

import gzip
import pickle
import struct
from collections import defaultdict

import numpy as np
from scipy import sparse


def communities(count=90):
    """Edges within three classes, and features that name the class of only every other node."""
    random, labels = np.random.default_rng(0), np.arange(count) % 3
    edges = [(node, (node + 3 * step) % count) for node in range(count) for step in (1, 3)]
    features = 0.1 * random.random((count, 3)) + np.eye(3)[labels] * (np.arange(count) % 2)[:, None]
    return edges, features.round(3), labels


def save_tables(folder, **texts):
    edges, features, labels = communities()
    folder.mkdir(exist_ok=True)
    usual = {
        "edges": ["source,target", *(f"n{one},n{other}" for one, other in edges)],
        "features": ["node,a,b,c", *(f"n{node},{a},{b},{c}" for node, (a, b, c) in enumerate(features))],
        "labels": ["node,label", *(f"n{node},{'xyz'[label]}" for node, label in enumerate(labels[:45]))],
    }
    for kind, lines in usual.items():
        (folder / f"{kind}.csv").write_text(texts.get(kind, "\n".join(lines)))
    return folder


def save_planetoid(folder, name="toy", protocol=2):
    """Nodes 0-11 are for training and 12-59 for validation; the test nodes are 61-89, in falling order."""
    edges, features, labels = communities()
    folder.mkdir(exist_ok=True)
    lists, test = defaultdict(list), np.arange(89, 60, -1)
    for one, other in edges:
        lists[one].append(other)
    parts = {"graph": lists}
    for prefix, nodes in (("", np.arange(12)), ("all", np.arange(60)), ("t", test)):
        parts |= {f"{prefix}x": sparse.csr_matrix(features[nodes]), f"{prefix}y": np.eye(3, dtype="i4")[labels[nodes]]}
    for part, value in parts.items():
        (folder / f"ind.{name}.{part}").write_bytes(pickle.dumps(value, protocol))
    np.savetxt(folder / f"ind.{name}.test.index", test, fmt="%d")
    return folder


def bars(count, shape=(12, 12)):
    """Images with a bar across (label 0) or down (label 1), at any place."""
    random, images, labels = np.random.default_rng(count), np.zeros((count, *shape), np.uint8), np.arange(count) % 2
    for image, label in zip(images, labels, strict=True):
        start = random.integers(2, min(shape) - 4)
        (image.T if label else image)[start : start + 2] = 255
    return images, labels.astype(np.uint8)


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + struct.pack(f">{array.ndim}I", *array.shape) + array.tobytes()


def save_images(folder, shape=(12, 12)):
    """The training files are gzipped, and the test files plain."""
    folder.mkdir(exist_ok=True)
    for kind, train, test in zip(("images-idx3", "labels-idx1"), bars(24, shape), bars(20, shape), strict=True):
        (folder / f"train-{kind}-ubyte.gz").write_bytes(gzip.compress(idx(train)))
        (folder / f"t10k-{kind}-ubyte").write_bytes(idx(test))
    return folder
