"""What the optimizer needs to know of a network."""

from torch import nn


class Network(nn.Module):
    """A network with the settings that it is best trained at."""

    head: nn.Module
    """The last layer."""
    learning_rate: float
    """At its peak."""
    weight_decay: float
    uses_muon: bool = True
    """Whether the hidden linear layers take orthogonalised updates, or AdamW's like everything else."""
