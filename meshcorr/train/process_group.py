"""The processes that `torchrun` starts to train one network together."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import distributed


class ProcessGroup(NamedTuple):
    """This process's place among those that train one network together."""

    rank: int
    size: int

    @classmethod
    def current(cls) -> "ProcessGroup":
        """A group of one, outside `joined_group`."""
        if distributed.is_available() and distributed.is_initialized():
            return cls(distributed.get_rank(), distributed.get_world_size())
        return cls(0, 1)

    def agreed(self, value: float) -> float:
        """The first process's value. It returns once all have asked."""
        if self.size == 1:
            return value
        shared = torch.tensor(value, dtype=torch.float64)
        distributed.broadcast(shared, 0)
        return shared.item()


@contextmanager
def joined_group(device: torch.device) -> Iterator[ProcessGroup]:
    """Under `torchrun`, join the other processes, each on a GPU of its own if `device` is one."""
    is_asked = (
        distributed.is_available() and distributed.is_torchelastic_launched() and not distributed.is_initialized()
    )
    if is_asked:
        if device.type == "cuda":
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        yield ProcessGroup.current()
    finally:
        if is_asked:
            distributed.destroy_process_group()
