"""Using a trained labeler."""

import torch

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import SoftMap
from meshcorr.core.model import Model
from meshcorr.core.settings import ARCHITECTURES, DIFFUSION_SIZES
from meshcorr.core.surface import Surface
from meshcorr.geometry.spectrum import laplace_spectrum
from meshcorr.models.diffusion import DiffusionLabeler
from meshcorr.models.labeler import Labeler, SmoothHead
from meshcorr.models.published import PublishedLabeler
from meshcorr.models.tensors import ShapeTensors

_CANDIDATES = 32
_CHUNK = 2**22  # logits at a time


def new_labeler(arch: str, descriptor_size: int, label_count: int) -> Labeler:
    if arch in DIFFUSION_SIZES:
        return DiffusionLabeler(descriptor_size, label_count, *DIFFUSION_SIZES[arch])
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
        try:
            labeler.load_state_dict({key: torch.from_numpy(array) for key, array in model.weights.items()})
        except RuntimeError as error:
            raise MeshcorrError(f"{model.name}: is damaged: its weights do not fit a {model.arch} network") from error
    elif isinstance(labeler.head, SmoothHead):
        labeler.head.set_reference(laplace_spectrum(reference, labeler.head.basis.shape[1]))
    return labeler


@torch.no_grad()
def soft_labels(labeler: Labeler, shape: ShapeTensors) -> SoftMap:
    labeler.eval()
    weight, bias = labeler.head.weight, labeler.head.bias
    label_count = len(weight)
    best = [
        torch.addmm(bias, rows, weight.T).softmax(dim=1).topk(min(_CANDIDATES, label_count))
        for rows in labeler(shape).split(max(1, _CHUNK // label_count))
    ]
    probabilities, labels = (torch.cat(parts).cpu().numpy() for parts in zip(*best, strict=True))
    return SoftMap(labels, probabilities)
