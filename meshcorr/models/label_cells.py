"""The likeliest labels under a smooth head, on a CPU, without taking every label's logit."""

import numpy as np

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.jit import jit
from meshcorr.geometry.sampling import farthest_points
from meshcorr.models.likeliest import CANDIDATES

_CELL = 12  # labels, on average
_OPENED = 10  # cells


class LabelCells:
    """Neighbouring labels have like logits, so cells of them are scored by their means and only the best opened."""

    def __init__(self, weight: Floats, bias: Floats, positions: Floats) -> None:
        """For an (L, C) weight, an (L,) bias, and the labels' (L, 3) places."""
        cells = np.unique(farthest_points(positions, len(positions) // _CELL)[1], return_inverse=True)[1]
        self._order, sizes = np.argsort(cells, kind="stable"), np.bincount(cells)
        self._starts = np.concatenate([[0], np.cumsum(sizes)])
        self._weight, self._bias = weight[self._order], bias[self._order]
        self._means = (np.add.reduceat(self._weight, self._starts[:-1]) / sizes[:, None]).astype(np.float32)
        self._totals = np.log(np.add.reduceat(np.exp(self._bias, dtype=float), self._starts[:-1])).astype(np.float32)

    def likeliest(self, embeddings: Floats) -> tuple[Ints, Floats]:
        """As `likeliest_labels`, for (V, C) float32 embeddings."""
        logits = embeddings @ self._means.T + self._totals
        opened = np.argpartition(logits, -_OPENED)[:, -_OPENED:].copy()
        labels = np.zeros((len(logits), CANDIDATES), np.int64)
        best, peaks = np.full(labels.shape, -np.inf, np.float32), logits.max(axis=1, keepdims=True)
        odds = np.empty(len(logits))
        _open(embeddings, self._weight, self._bias, self._starts, opened, peaks[:, 0].copy(), labels, best, odds)
        np.put_along_axis(logits, opened, -np.inf, axis=1)
        odds += np.exp(np.maximum(logits - peaks, -80)).sum(axis=1)
        return self._order[labels], (np.exp(np.maximum(best - peaks, -80), dtype=float) / odds[:, None]).astype(
            np.float32
        )


@jit()
def _open(
    embeddings: Floats,
    weight: Floats,
    bias: Floats,
    starts: Ints,
    opened: Ints,
    peaks: Floats,
    labels: Ints,
    best: Floats,
    odds: Floats,
) -> None:
    """Fill in each row's `best` logits, falling, with their `labels`, and the sum of the odds against its peak."""
    for row in range(len(opened)):
        odds[row], embedding = 0, embeddings[row]
        for cell in opened[row]:
            for label in range(starts[cell], starts[cell + 1]):
                logit, vector = bias[label], weight[label]
                for channel in range(np.uint64(len(vector))):
                    logit += embedding[channel] * vector[channel]
                odds[row] += np.exp(np.float64(logit - peaks[row]))
                place = best.shape[1] - 1
                if logit > best[row, place]:
                    while place and best[row, place - 1] < logit:
                        best[row, place], labels[row, place] = best[row, place - 1], labels[row, place - 1]
                        place -= 1
                    best[row, place], labels[row, place] = logit, label
