"""The update rule: Muon for the hidden layers' matrices, and AdamW for everything else."""

from typing import Any

import torch
from torch import nn

from meshcorr.core.arrays import Floats
from meshcorr.models.labeler import Labeler

_WARM_UP_STEPS = 30
_FINE_TUNING_RATE = 0.15


class Optimizer:
    def __init__(self, labeler: Labeler, state: dict[str, Floats], *, fine_tuning: bool = False) -> None:
        """`state` is what `state()` returned earlier, or empty."""
        self._peak_rate = labeler.learning_rate * (_FINE_TUNING_RATE if fine_tuning else 1)
        layers = [layer for layer in labeler.modules() if isinstance(layer, nn.Linear) and layer is not labeler.head]
        matrices = [layer.weight for layer in layers]
        classes = [parameter for parameter in labeler.head.parameters() if parameter.ndim == 2]
        decayed = {*matrices, *classes}
        others = [parameter for parameter in labeler.parameters() if parameter not in decayed]
        groups: list[dict[str, Any]] = [{"params": classes}, {"params": others, "weight_decay": 0.0}]
        self._parts: dict[str, torch.optim.Optimizer] = {
            "muon": torch.optim.Muon(matrices, weight_decay=labeler.weight_decay, adjust_lr_fn="match_rms_adamw"),
            "adam": torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=labeler.weight_decay, fused=True),
        }
        saved = {name: part.state_dict() for name, part in self._parts.items()}
        for key, array in state.items():
            name, position, field = key.split(".")
            saved[name]["state"].setdefault(int(position), {})[field] = torch.from_numpy(array.copy())
        for name, part in self._parts.items():
            part.load_state_dict(saved[name])

    def step(self, steps_done: int, share_done: float) -> None:
        """Apply and clear the gradients, at a rate that warms up and then falls to zero with the budget."""
        rate = self._peak_rate * min((steps_done + 1) / _WARM_UP_STEPS, 1 - share_done)
        for part in self._parts.values():
            for group in part.param_groups:
                group["lr"] = rate
            part.step()
            part.zero_grad()

    def state(self) -> dict[str, Floats]:
        return {
            f"{name}.{position}.{field}": value.cpu().numpy().copy()
            for name, part in self._parts.items()
            for position, fields in part.state_dict()["state"].items()
            for field, value in fields.items()
        }
