"""Choosing between the CPU and a GPU."""

import re
from typing import TYPE_CHECKING

from meshcorr.core.errors import MeshcorrError, warn
from meshcorr.core.settings import DEVICES

if TYPE_CHECKING:
    import torch


def device_name(name: str, *, is_light: bool = False) -> str:
    """`cpu` or `cuda`. `auto` takes a usable GPU, unless the work `is_light`: over before a GPU has started."""
    if name not in DEVICES:
        raise MeshcorrError(f"unknown device {name!r}; choose auto, cpu or cuda")
    if name == "cpu" or (name == "auto" and is_light):
        return "cpu"
    import torch

    is_found = torch.cuda.is_available()
    if is_found and _has_code(torch.cuda.get_device_capability(), torch.cuda.get_arch_list()):
        return "cuda"
    fault = f"torch {torch.__version__} " + (
        f"has no code for the {torch.cuda.get_device_name()}" if is_found else "finds no CUDA GPU"
    )
    if name == "cuda":
        raise MeshcorrError(f"{fault}; use --device cpu, or a CUDA build of torch{' for that card' * is_found}")
    if is_found:
        warn(f"{fault}, so the CPU is used; install a build of torch for that card, or pass --device cpu")
    return "cpu"


def _has_code(capability: tuple[int, int], built_for: list[str]) -> bool:
    """Machine code (`sm_86`) runs on later cards of its generation, and PTX (`compute_86`) on all later ones.

    Code that ends in `a` is for one card alone. A build for another maker's cards lists neither kind.
    """
    targets = [found for name in built_for if (found := re.fullmatch(r"(sm|compute)_(\d+)(\d)([af]?)", name))]
    for kind, major, minor, suffix in (found.groups() for found in targets):
        built = int(major), int(minor)
        is_portable = kind == "compute" and not suffix
        if built == capability or (built < capability and suffix != "a" and (is_portable or built[0] == capability[0])):
            return True
    return not targets


def choose_device(name: str) -> "torch.device":
    import torch

    return torch.device(device_name(name))
