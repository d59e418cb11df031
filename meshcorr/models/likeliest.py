"""From embeddings to each vertex's likeliest labels, for numpy and torch."""

import math

from meshcorr.models.operations import Array, operations_for

CANDIDATES = 32
_GROUP = 12
_CHUNK = 2**21  # logits at a time


def likeliest_labels(embeddings: Array, weight: Array, bias: Array) -> tuple[Array, Array]:
    """(V, K) labels and their probabilities, likeliest first, under the head's (L, C) weight and (L,) bias."""
    operations = operations_for(weight)
    xp, count, extra = operations.common, min(CANDIDATES, len(weight)), -len(weight) % _GROUP
    # The bias joins the product, which saves a pass over the logits. Labels that fill the last group never win.
    classes = xp.concatenate([weight, bias[:, None]], 1)
    filler = xp.zeros_like(classes[:1])
    filler[0, -1] = -1e30
    classes = xp.concatenate([classes, *[filler] * extra]).T
    embeddings = xp.concatenate([embeddings, xp.ones_like(embeddings[:, :1])], 1)
    rows = math.ceil(_CHUNK / len(weight))
    best = [_likeliest(embeddings[at : at + rows] @ classes, count) for at in range(0, len(embeddings), rows)]
    labels, probabilities = (xp.concatenate(parts) for parts in zip(*best, strict=True))
    order = xp.argsort(-probabilities, 1)
    return operations.along_rows(labels, order), operations.along_rows(probabilities, order)


def _likeliest(logits: Array, count: int) -> tuple[Array, Array]:
    """(R, count) labels and probabilities in no order, from (R, L) logits.

    They lie in the `count` groups of labels with the greatest maxima, which are far quicker to find. The other
    groups count in the total by their maxima, so that an unsure network is not taken for a sure one.
    """
    operations, groups = operations_for(logits), logits.shape[1] // _GROUP
    xp = operations.common
    maxima = xp.amax(logits.reshape(len(logits), _GROUP, groups), 1)
    members = groups * xp.arange(_GROUP, device=logits.device)
    opened, peaks = operations.largest(maxima, min(count, groups)), xp.amax(maxima, 1)[:, None]
    labels = (opened[:, None] + members[:, None]).reshape(len(logits), -1)
    odds = operations.floored_exp(operations.along_rows(logits, labels) - peaks, -80.0)
    others = operations.floored_exp(maxima - peaks, -80.0)
    totals = odds.sum(1) + others.sum(1) - operations.along_rows(others, opened).sum(1)
    places = operations.largest(odds, count)
    return operations.along_rows(labels, places), operations.along_rows(odds, places) / totals[:, None]
