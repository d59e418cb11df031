"""Networks that take (B, V) brightnesses at (B or 1, V, 2) positions to (B, classes) logits."""

import itertools
import math

from torch import Tensor, nn

from meshcorr.graphs.pyramid import max_pooled, pooled_counts, pyramid, weighted_graph
from meshcorr.models.convolution import PatchConvolution
from meshcorr.models.graph_operators import ChebNetOperator
from meshcorr.models.network import Network
from meshcorr.models.operators import MoNetOperator
from meshcorr.models.precision import mixed_precision

_CHANNELS = (1, 32, 64, 64)
_HIDDEN = 256
_DROPOUT = 0.5
_CHEBNET_HOPS = 7


class ImageNetwork(Network):
    """The classifier that every network for images ends in."""

    learning_rate, weight_decay = 1e-2, 0.05

    def __init__(self, convolved_size: int, class_count: int) -> None:
        super().__init__()
        self.hidden = nn.Sequential(
            nn.Linear(convolved_size, _HIDDEN), nn.BatchNorm1d(_HIDDEN), nn.ReLU(), nn.Dropout(_DROPOUT)
        )
        self.head = nn.Linear(_HIDDEN, class_count)

    def forward(self, values: Tensor, positions: Tensor) -> Tensor:
        convolved = self.convolved(values, positions)
        with mixed_precision(values.device):
            return self.head(self.hidden(convolved.reshape(len(values), -1))).float()

    def convolved(self, values: Tensor, positions: Tensor) -> Tensor:
        raise NotImplementedError


class PatchNetwork(ImageNetwork):
    """Three convolutions, MoNet's with 25 kernels or ChebNet's, with max pooling between them."""

    def __init__(self, arch: str, nodes: int, class_count: int) -> None:
        super().__init__(pooled_counts(nodes, len(_CHANNELS) - 1)[-1] * _CHANNELS[-1], class_count)
        self._is_polar = arch == "monet"
        self.convolutions = nn.ModuleList(
            PatchConvolution(MoNetOperator(5, 5) if self._is_polar else ChebNetOperator(_CHEBNET_HOPS), *channels)
            for channels in itertools.pairwise(_CHANNELS)
        )
        self.norms = nn.ModuleList(map(nn.BatchNorm1d, _CHANNELS[1:]))

    def convolved(self, values: Tensor, positions: Tensor) -> Tensor:
        # Superpixels are one signal on a batch of graphs, and pixels a batch of signals on one graph.
        graphs, levels = len(positions), pyramid(positions, len(self.convolutions))
        features = values.unflatten(0, (graphs, -1)).mT.flatten(0, 1)[..., None]  # (graphs V, signals, 1)
        with mixed_precision(values.device):
            for convolution, norm, (patches, members) in zip(self.convolutions, self.norms, levels, strict=True):
                features = convolution(features, patches if self._is_polar else weighted_graph(patches))
                features = max_pooled(features, members)
                features = norm(features.flatten(0, 1)).relu().view_as(features)
        return features.unflatten(0, (graphs, -1)).transpose(1, 2)


class LeNet(ImageNetwork):
    """Two convolutions of 5 by 5, each with max pooling. `conv2d` gives what `GridOperator` does, only sooner."""

    def __init__(self, nodes: int, class_count: int) -> None:
        self._side = math.isqrt(nodes)
        super().__init__(math.ceil(self._side / 4) ** 2 * _CHANNELS[2], class_count)
        self.layers = nn.Sequential()
        for before, after in itertools.pairwise(_CHANNELS[:3]):
            convolution = nn.Conv2d(before, after, 5, padding=2)
            self.layers.extend([convolution, nn.MaxPool2d(2, ceil_mode=True), nn.BatchNorm2d(after), nn.ReLU()])

    def convolved(self, values: Tensor, positions: Tensor) -> Tensor:
        with mixed_precision(values.device):
            return self.layers(values.reshape(-1, 1, self._side, self._side))


def new_image_network(arch: str, nodes: int, class_count: int) -> ImageNetwork:
    return LeNet(nodes, class_count) if arch == "lenet" else PatchNetwork(arch, nodes, class_count)
