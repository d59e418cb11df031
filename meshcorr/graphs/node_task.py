"""Teaching a network the labels of a graph's nodes from a few of them: one step sees all that are known."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from meshcorr.core.arrays import Floats, Ints
from meshcorr.core.graph_data import LabelledGraph, Split
from meshcorr.graphs.seeding import seeded
from meshcorr.models.convolution import GraphConvolution
from meshcorr.models.graph_operators import (
    ChebNetOperator,
    DCNNOperator,
    GCNOperator,
    GraphMoNetOperator,
    GraphOperator,
)
from meshcorr.models.graph_tensors import GraphTensors
from meshcorr.models.network import Network

_OPERATORS: dict[str, Callable[[], GraphOperator]] = {
    "monet": partial(GraphMoNetOperator, kernels=2),
    "gcn": GCNOperator,
    "dcnn": partial(DCNNOperator, hops=2),
    "chebnet": partial(ChebNetOperator, hops=2),
}
_HIDDEN = 32
_DROPOUT = 0.75
_PENALTY = 5e-4
_DENSEST_COUNTS = 0.2  # the share of non-zero features up to which they are taken for counts of words
_COMMONEST_WORD = 0.1  # a feature with more of the total than this would drown the others in its rows
_HELD_OUT = 0.2


class NodeNetwork(Network):
    """Two convolutions with a ReLU between them."""

    learning_rate, weight_decay, uses_muon = 2e-2, 0.0, False

    def __init__(self, arch: str, feature_count: int, class_count: int) -> None:
        super().__init__()
        self.first = GraphConvolution(_OPERATORS[arch](), feature_count, _HIDDEN)
        self.second = GraphConvolution(_OPERATORS[arch](), _HIDDEN, class_count)
        self.head = self.second.mix

    def forward(self, features: Tensor, graph: GraphTensors) -> Tensor:
        if features.is_sparse and self.training:  # a text can spare some words; a few measurements cannot
            kept = functional.dropout(features.values(), _DROPOUT)
            features = torch.sparse_coo_tensor(
                features.indices(), kept, features.shape, device=kept.device, is_coalesced=True, check_invariants=False
            )
        return self.second(functional.dropout(self.first(features, graph).relu(), _DROPOUT, self.training), graph)


class NodeTask:
    """Keeps the weights that did best on the validation nodes."""

    epoch_steps, is_replayable = 1, False

    def __init__(
        self, arch: str, data: LabelledGraph, split: Split, features: Tensor, seed: int, device: torch.device
    ) -> None:
        self.title = f"Training {arch}"
        with seeded(seed):
            network = NodeNetwork(arch, features.shape[1], len(data.classes)).to(device)
        self.network: Network = network
        self._penalised, operator = (network.first.mix.weight, network.second.mix.weight), network.first.operator
        on_device, links = partial(torch.as_tensor, device=device), data.adjacency.tocoo()
        self._features = features.to(device)
        self._graph = operator.patches(on_device(np.stack(links.coords)), len(features), on_device(links.data))
        # Only the nodes that the two layers reach from the training nodes bear on the loss.
        train = on_device(split.train)
        part, nodes = self._graph.around(train, 2 * operator.hops)
        nearby = self._features.index_select(0, nodes)
        nearby = nearby.coalesce() if nearby.is_sparse else nearby
        self._inputs = nearby, part, torch.searchsorted(nodes, train), on_device(data.labels[split.train])
        self._validation = on_device(split.validation), on_device(data.labels[split.validation])
        self._best: tuple[float, float] = (-1.0, 0.0)
        self._best_weights: dict[str, Tensor] = {}

    def inputs(self, step: int) -> tuple[Tensor, GraphTensors, Tensor, Tensor]:
        return self._inputs

    def loss(self, *inputs: Tensor) -> Tensor:
        features, graph, rows, labels = inputs
        penalty = _PENALTY / 2 * sum(weight.square().sum() for weight in self._penalised)
        return functional.cross_entropy(self.network(features, graph)[rows], labels) + penalty

    def validate(self) -> tuple[float | None, None]:
        rows, labels = self._validation
        if not len(rows):
            return None, None
        logits = self._logits()[rows]
        accuracy = float((logits.argmax(dim=1) == labels).double().mean())
        if (score := (accuracy, -float(functional.cross_entropy(logits, labels)))) > self._best:
            self._best, self._best_weights = score, deepcopy(self.network.state_dict())
        return accuracy, None

    def probabilities(self) -> Floats:
        """(V, classes), once training is over."""
        if self._best_weights:
            self.network.load_state_dict(self._best_weights)
        return self._logits().softmax(dim=1).cpu().numpy()

    @torch.no_grad()
    def _logits(self) -> Tensor:
        return self.network.eval()(self._features, self._graph)


def usual_scaling(features: sparse.csr_array) -> str:
    """`rows` for what look like counts of words, and `columns` for measurements."""
    is_sparse = features.count_nonzero() <= _DENSEST_COUNTS * features.shape[0] * features.shape[1]
    is_even = features.sum(axis=0).max() <= _COMMONEST_WORD * features.sum()
    return "rows" if is_sparse and is_even and features.min() >= 0 else "columns"


def scaled(features: sparse.csr_array, scaling: str) -> Tensor:
    """(V, C) float32: sparse with `rows` whose magnitudes sum to 1, or dense with standardised `columns`."""
    if scaling == "columns":
        values = features.toarray()
        spread = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
        return torch.from_numpy((values - values.mean(axis=0)) / spread).float()
    entries, sums = features.tocoo(), abs(features).sum(axis=1)
    values = torch.from_numpy(entries.data / np.where(sums > 0, sums, 1)[entries.row]).float()
    places = torch.from_numpy(np.stack(entries.coords))
    return torch.sparse_coo_tensor(places, values, entries.shape, device="cpu", check_invariants=True).coalesce()


def drawn_split(labels: Ints) -> Split:
    """A fifth of each class for validation and a fifth for the test, rounded down; the same in every run."""
    random, parts = np.random.default_rng(0), []
    # In the order of their first nodes, so that what the classes are called does not matter.
    for label in dict.fromkeys(labels[labels >= 0].tolist()):
        nodes = random.permutation(np.flatnonzero(labels == label))
        held = int(_HELD_OUT * len(nodes))
        parts.append(np.split(nodes, [len(nodes) - 2 * held, len(nodes) - held]))
    return Split(*(np.sort(np.concatenate(part)) for part in zip(*parts, strict=True)))
