"""Choosing where torch works."""

import torch

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.settings import DEVICES


def choose_device(name: str) -> torch.device:
    """`cpu`, `cuda`, or `auto` for CUDA where there is a GPU."""
    if name not in DEVICES:
        raise MeshcorrError(f"unknown device {name!r}; choose auto, cpu or cuda")
    if name != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if name == "cuda":
        raise MeshcorrError(f"torch {torch.__version__} finds no CUDA GPU; use --device cpu, or a CUDA build of torch")
    return torch.device("cpu")
