"""Building a labeler, and using it with torch."""

import torch

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import SoftMap
from meshcorr.core.model import Model
from meshcorr.core.settings import ARCHITECTURES, DIFFUSION_SIZES
from meshcorr.core.surface import Surface
from meshcorr.geometry.spectrum import laplace_spectrum
from meshcorr.models.diffusion import DiffusionLabeler
from meshcorr.models.errors import unfit_weights
from meshcorr.models.euclidean import GRID_LABELERS
from meshcorr.models.labeler import Labeler, SmoothHead
from meshcorr.models.likeliest import likeliest_labels
from meshcorr.models.precision import mixed_precision
from meshcorr.models.published import PublishedLabeler
from meshcorr.models.tensors import ShapeTensors, padded


def new_labeler(arch: str, descriptor_size: int, label_count: int) -> Labeler:
    if arch in DIFFUSION_SIZES:
        return DiffusionLabeler(descriptor_size, label_count, *DIFFUSION_SIZES[arch])
    if arch in GRID_LABELERS:
        return GRID_LABELERS[arch](label_count)
    return PublishedLabeler(arch, descriptor_size, label_count)


def build_labeler(model: Model, reference: Surface, device: torch.device) -> Labeler:
    """The model's network with its weights, or with seeded random ones if it has none yet."""
    if model.arch not in ARCHITECTURES:
        raise MeshcorrError(f"{model.name}: has the unknown architecture {model.arch!r}; upgrade meshcorr")
    # Weights are drawn on the CPU, so that a seed means the same on every device.
    with torch.random.fork_rng(devices=[]), torch.device("cpu"):
        torch.default_generator.manual_seed(model.training.seed)
        labeler = new_labeler(model.arch, model.descriptor_size, len(reference.vertices)).to(device)
    if model.weights:
        if isinstance(labeler.head, SmoothHead) and len(model.weights.get("head.coefficients", ())) == (
            channels := labeler.head.coefficients.shape[1]
        ):  # a folded head
            labeler.head = SmoothHead(channels, len(reference.vertices), channels).to(device)
        try:
            labeler.load_state_dict({key: torch.from_numpy(array) for key, array in model.weights.items()})
        except RuntimeError as error:
            raise unfit_weights(model) from error
    elif isinstance(labeler.head, SmoothHead):
        labeler.head.set_reference(laplace_spectrum(reference, labeler.head.basis.shape[1]))
    return labeler


@torch.no_grad()
def soft_labels(labeler: Labeler, shape: ShapeTensors) -> SoftMap:
    labeler.eval()
    weight, bias, count = labeler.head.weight, labeler.head.bias.detach(), len(shape.descriptors)
    if shape.spectrum is None:  # naming the exact vertex takes full precision
        embeddings = labeler(shape)
    else:
        shape = padded(shape)
        with mixed_precision(weight.device):
            embeddings = labeler(shape)[:count].float()
    return SoftMap(*(part.cpu().numpy() for part in likeliest_labels(embeddings, weight, bias)))
