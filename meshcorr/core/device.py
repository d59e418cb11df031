"""Choosing between the CPU and a GPU."""

from typing import TYPE_CHECKING

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.settings import DEVICES

if TYPE_CHECKING:
    import torch


def device_name(name: str, *, is_light: bool = False) -> str:
    """`cpu` or `cuda`. `auto` takes any GPU, unless the work `is_light`: over before a GPU would have started."""
    if name not in DEVICES:
        raise MeshcorrError(f"unknown device {name!r}; choose auto, cpu or cuda")
    if name == "cpu" or (name == "auto" and is_light):
        return "cpu"
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if name == "cuda":
        raise MeshcorrError(f"torch {torch.__version__} finds no CUDA GPU; use --device cpu, or a CUDA build of torch")
    return "cpu"


def choose_device(name: str) -> "torch.device":
    import torch

    return torch.device(device_name(name))
