"""The network of Monti et al. 2017, on any of the operators that they compare."""

import itertools

import torch
from torch import Tensor, nn

from meshcorr.core.shape import Shape
from meshcorr.models.convolution import PatchConvolution
from meshcorr.models.graph_operators import ChebNetOperator, DCNNOperator, GCNOperator, GraphOperator
from meshcorr.models.graph_tensors import GraphTensors
from meshcorr.models.labeler import Labeler
from meshcorr.models.operators import ACNNOperator, GCNNOperator, MoNetOperator, PatchOperator
from meshcorr.models.tensors import PatchTensors, ShapeTensors, sent

OPERATORS: dict[str, type[PatchOperator]] = {
    "monet": MoNetOperator,
    "gcnn": GCNNOperator,
    "acnn": ACNNOperator,
    "gcn": GCNOperator,
    "dcnn": DCNNOperator,
    "chebnet": ChebNetOperator,
}
_CHANNELS = (16, 32, 64, 128)
_EMBEDDING = 256


class PublishedLabeler(Labeler):
    """LIN16, MC32, MC64, MC128, LIN256, LIN(labels) of Monti et al. 2017, with a ReLU after each.

    Before each ReLU, every channel is standardised over the shape's vertices. The operators for graphs see the mesh's
    edges in place of its polar patches.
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

    def inputs(self, shape: Shape, device: torch.device, dtype: torch.dtype = torch.float32) -> ShapeTensors:
        if not isinstance(operator := self.convolutions[0].operator, GraphOperator):
            return super().inputs(shape, device, dtype)
        count, faces = len(shape.descriptors), torch.as_tensor(shape.surface.faces, device="cpu")
        ahead = faces.roll(1, dims=1)
        keys = torch.cat([faces * count + ahead, ahead * count + faces]).unique()
        patches, owners, _ = operator.patches(torch.stack([keys % count, keys // count]), count)
        *fields, owners = (sent(field.numpy(), device) for field in (*patches, owners))
        return ShapeTensors(sent(shape.descriptors, device), PatchTensors(*fields), extras=(owners,))

    def forward(self, shape: ShapeTensors, rows: Tensor | None = None) -> Tensor:
        features = self.norms[0](self.reduce(shape.descriptors.float())).relu()
        for depth, convolution in enumerate(self.convolutions, 1):
            wanted = rows if depth == len(self.convolutions) else None
            if isinstance(convolution.operator, GraphOperator):  # its hops pass through the other vertices
                features = convolution(features, GraphTensors(shape.patches, shape.extras[0]))
                features = features if wanted is None else features.index_select(0, wanted)
            else:
                features = convolution(features, shape.patches.at(wanted))
            features = self.norms[depth](features).relu()
        return self.norms[-1](self.embed(features)).relu()
