"""Teaching a network to classify images as graphs: one step is a batch, which never leaves the device."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from meshcorr.core.arrays import Floats, Ints
from meshcorr.graphs.image_networks import new_image_network
from meshcorr.graphs.pyramid import pixel_centres
from meshcorr.graphs.seeding import seeded
from meshcorr.models.network import Network
from meshcorr.models.tensors import sent

BATCH = 128
_WARP = 0.15  # the most that an entry of the random linear map differs from the identity's
_SHIFT = 0.1  # in half widths of the image
_LABEL_SMOOTHING = 0.05


def squared(images: Ints) -> Ints:
    """(N, S, S) with black borders added, and S even."""
    side = max(images.shape[1:]) + max(images.shape[1:]) % 2
    return np.pad(images, [(0, 0), *(((side - size) // 2, (side - size + 1) // 2) for size in images.shape[1:])])


class ImageTask:
    """What the training loop needs to teach an image classifier: its batches and its loss."""

    is_replayable = True

    def __init__(
        self, arch: str, graph: str, examples: Floats, labels: Ints, seed: int, device: torch.device, *, augment: bool
    ) -> None:
        """`examples` are what `superpixels` returns if `graph` is that, and otherwise what `squared` does."""
        self.title, self._graph, self._seed, self._device = f"Training {arch}", graph, seed, device
        self._augment, self._batch = augment, min(BATCH, len(labels))
        self.epoch_steps = len(labels) // self._batch
        self._examples, self._labels = torch.as_tensor(examples, device=device), torch.as_tensor(labels, device=device)
        self.nodes = self._as_graphs(self._examples[:1], warp=False)[0].shape[1]
        with seeded(seed):
            self.network: Network = new_image_network(arch, self.nodes, int(labels.max()) + 1).to(device)
        self._epoch, self._order = -1, self._labels

    def inputs(self, step: int) -> tuple[Tensor]:
        epoch, place = divmod(step, self.epoch_steps)
        if epoch != self._epoch:
            order = np.random.default_rng([self._seed, epoch]).permutation(len(self._labels))
            self._epoch, self._order = epoch, sent(order, self._device)
        return (self._order[place * self._batch : (place + 1) * self._batch],)

    def loss(self, *inputs: Tensor) -> Tensor:
        (chosen,) = inputs
        logits = self.network(*self._as_graphs(self._examples.index_select(0, chosen), warp=self._augment))
        surprises, labels = -logits.log_softmax(dim=1), self._labels.index_select(0, chosen).long()
        return surprises.gather(1, labels[:, None]).mean().lerp(surprises.mean(), _LABEL_SMOOTHING)

    def validate(self) -> tuple[None, None]:
        return None, None

    @torch.no_grad()
    def classify(self, examples: Floats) -> Ints:
        self.network.eval()
        batches = torch.as_tensor(examples, device=self._device).split(BATCH)
        logits = torch.cat([self.network(*self._as_graphs(batch, warp=False)) for batch in batches])
        return logits.argmax(dim=1).cpu().numpy()

    def _as_graphs(self, examples: Tensor, *, warp: bool) -> tuple[Tensor, Tensor]:
        """(B, V) brightnesses and (B or 1, V, 2) positions. A warp moves superpixels, and resamples a grid."""
        if self._graph == "superpixels":
            values, positions = examples[..., 0], examples[..., 1:]
            return values, _warped(positions, len(examples)) if warp else positions
        images, side = examples[:, None] / 255, examples.shape[1]
        if warp:
            places = _warped(pixel_centres(side, images.device)[None], len(images)).unflatten(1, (side, side))
            images = functional.grid_sample(images, places, align_corners=False)
        if self._graph == "quarter-grid":
            images = functional.avg_pool2d(images, 2)
        return images.flatten(1), pixel_centres(images.shape[2], images.device)[None]


def _warped(positions: Tensor, count: int) -> Tensor:
    """(count, V, 2) under as many random affine maps."""
    along_x, along_y, shift = 2 * torch.rand((3, count, 1, 2), device=positions.device) - 1
    return positions + _WARP * (positions[..., :1] * along_x + positions[..., 1:] * along_y) + _SHIFT * shift
