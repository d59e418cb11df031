"""The update rule: Muon for the hidden layers' matrices, and AdamW for everything else."""

from typing import Any

import torch
from torch import nn

from meshcorr.core.arrays import Floats
from meshcorr.models.network import Network

_WARM_UP_UPDATES = 30
_FINE_TUNING_RATE = 0.15
_FIELDS = {"adam": ("step", "exp_avg", "exp_avg_sq"), "muon": ("momentum_buffer",)}


class UnfitState(Exception):
    """The stored state is not that of this network's optimizer."""


class Optimizer:
    """Updates a network's weights from their gradients, and can be saved and restored."""

    def __init__(self, network: Network, state: dict[str, Floats], *, fine_tuning: bool = False) -> None:
        """`state` is what `state()` returned earlier, or empty."""
        self._peak_rate, decay = network.learning_rate * (_FINE_TUNING_RATE if fine_tuning else 1), network.weight_decay
        layers = [layer for layer in network.modules() if isinstance(layer, nn.Linear | nn.Conv2d | nn.Conv3d)]
        matrices = [layer.weight for layer in layers if layer is not network.head]
        orthogonal = [matrix for matrix in matrices if matrix.ndim == 2 and network.uses_muon]
        matrices += [parameter for parameter in network.head.parameters() if parameter.ndim == 2]
        groups: list[dict[str, Any]] = [
            {"params": [matrix for matrix in matrices if matrix not in {*orthogonal}]},
            {"params": [other for other in network.parameters() if other not in {*matrices}], "weight_decay": 0.0},
        ]
        self._parts: dict[str, torch.optim.Optimizer] = {
            "adam": torch.optim.AdamW(
                groups, betas=(0.9, 0.98), weight_decay=decay, fused=True, capturable=matrices[0].is_cuda
            )
        }
        if orthogonal:
            self._parts["muon"] = torch.optim.Muon(orthogonal, weight_decay=decay, adjust_lr_fn="match_rms_adamw")
        self._check(state)
        saved = {name: part.state_dict() for name, part in self._parts.items()}
        for key, array in state.items():
            name, position, field = key.split(".")
            saved[name]["state"].setdefault(int(position), {})[field] = torch.from_numpy(array.copy())
        for name, part in self._parts.items():
            part.load_state_dict(saved[name])

    def _check(self, state: dict[str, Floats]) -> None:
        """torch checks no shapes, and its fused update would run past the end of a short array."""
        expected: dict[str, tuple[int, ...]] = {}
        for name, part in self._parts.items():
            for position, parameter in enumerate(one for group in part.param_groups for one in group["params"]):
                own = {f"{name}.{position}.{key}": () if key == "step" else parameter.shape for key in _FIELDS[name]}
                if own.keys() & state.keys():  # a parameter that has had no gradient has no state
                    expected |= own
        if expected != {key: array.shape for key, array in state.items()}:
            raise UnfitState

    @staticmethod
    def rate(updates_done: int, share_done: float) -> float:
        """A share of the peak rate, which warms up and then falls to zero with the budget."""
        return min((updates_done + 1) / _WARM_UP_UPDATES, 1 - share_done)

    def step(self, rate: float) -> None:
        for part in self._parts.values():
            for group in part.param_groups:
                group["lr"] = rate * self._peak_rate
                for parameter in group["params"]:  # one example that overflows must not ruin every weight
                    if parameter.grad is not None:
                        parameter.grad.nan_to_num_(0, 0, 0)
            part.step()

    def state(self) -> dict[str, Floats]:
        return {
            f"{name}.{position}.{field}": value.cpu().numpy().copy()
            for name, part in self._parts.items()
            for position, fields in part.state_dict()["state"].items()
            for field, value in fields.items()
        }
