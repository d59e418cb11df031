"""The network of Monti et al. 2017, on GCNN, ACNN or MoNet patches."""

import itertools

from torch import Tensor, nn

from meshcorr.models.convolution import PatchConvolution
from meshcorr.models.labeler import Labeler
from meshcorr.models.operators import ACNNOperator, GCNNOperator, MoNetOperator, PatchOperator
from meshcorr.models.tensors import ShapeTensors

OPERATORS: dict[str, type[PatchOperator]] = {"monet": MoNetOperator, "gcnn": GCNNOperator, "acnn": ACNNOperator}
_CHANNELS = (16, 32, 64, 128)
_EMBEDDING = 256


class PublishedLabeler(Labeler):
    """LIN16, MC32, MC64, MC128, LIN256, LIN(labels) of Monti et al. 2017, with a ReLU after each.

    Before each ReLU, every channel is standardised over the shape's vertices.
    """

    dropout, learning_rate, weight_decay = 0.1, 8e-3, 0.05

    def __init__(self, arch: str, descriptor_size: int, label_count: int) -> None:
        super().__init__()
        self.reduce = nn.Linear(descriptor_size, _CHANNELS[0])
        self.convolutions = nn.ModuleList(
            PatchConvolution(OPERATORS[arch](), *channels) for channels in itertools.pairwise(_CHANNELS)
        )
        self.norms = nn.ModuleList(
            nn.BatchNorm1d(channels, track_running_stats=False) for channels in (*_CHANNELS, _EMBEDDING)
        )
        self.embed = nn.Linear(_CHANNELS[-1], _EMBEDDING)
        self.head = nn.Linear(_EMBEDDING, label_count)

    def forward(self, shape: ShapeTensors, rows: Tensor | None = None) -> Tensor:
        features = self.norms[0](self.reduce(shape.descriptors.float())).relu()
        for depth, convolution in enumerate(self.convolutions, 1):
            patches = shape.patches.at(rows if depth == len(self.convolutions) else None)
            features = self.norms[depth](convolution(features, patches)).relu()
        return self.norms[-1](self.embed(features)).relu()
