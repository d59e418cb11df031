"""Using a trained labeler."""

import torch

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.maps import SoftMap
from meshcorr.core.model import Model
from meshcorr.models.labeler import OPERATORS, Labeler
from meshcorr.models.tensors import ShapeTensors

_CANDIDATES = 8
_CHUNK = 2**22  # logits at a time


def build_labeler(model: Model, label_count: int, device: torch.device) -> Labeler:
    """The model's network with its weights, or with seeded random ones if it has none yet."""
    if model.arch not in OPERATORS:
        raise MeshcorrError(f"{model.name}: unknown architecture {model.arch!r}; choose {', '.join(OPERATORS)}")
    # Weights are drawn on the CPU, so that a seed means the same on every device.
    with torch.random.fork_rng(devices=[]), torch.device("cpu"):
        torch.default_generator.manual_seed(model.training.seed)
        labeler = Labeler(model.arch, model.settings.descriptor_size, label_count).to(device)
    if model.weights:
        try:
            labeler.load_state_dict({key: torch.from_numpy(array) for key, array in model.weights.items()})
        except RuntimeError as error:
            raise MeshcorrError(f"{model.name}: is damaged: its weights do not fit a {model.arch} network") from error
    return labeler


@torch.no_grad()
def soft_labels(labeler: Labeler, shape: ShapeTensors) -> SoftMap:
    labeler.eval()
    label_count = labeler.head.out_features
    best = [
        labeler.head(rows).softmax(dim=1).topk(min(_CANDIDATES, label_count))
        for rows in labeler(shape).split(max(1, _CHUNK // label_count))
    ]
    probabilities, labels = (torch.cat(parts).cpu().numpy() for parts in zip(*best, strict=True))
    return SoftMap(labels, probabilities)
