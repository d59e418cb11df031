"""Patch operators, the convolution on them, and labelers. The names here are for use in other networks too."""

from typing import TYPE_CHECKING

from meshcorr.core.lazy import lazy_names

if TYPE_CHECKING:
    from meshcorr.models.convolution import GraphConvolution as GraphConvolution
    from meshcorr.models.convolution import PatchConvolution as PatchConvolution
    from meshcorr.models.graph_operators import ChebNetOperator as ChebNetOperator
    from meshcorr.models.graph_operators import DCNNOperator as DCNNOperator
    from meshcorr.models.graph_operators import GCNOperator as GCNOperator
    from meshcorr.models.graph_operators import GraphMoNetOperator as GraphMoNetOperator
    from meshcorr.models.operators import ACNNOperator as ACNNOperator
    from meshcorr.models.operators import GCNNOperator as GCNNOperator
    from meshcorr.models.operators import GridOperator as GridOperator
    from meshcorr.models.operators import MoNetOperator as MoNetOperator
    from meshcorr.models.operators import SpectralOperator as SpectralOperator
    from meshcorr.models.tensors import PatchTensors as PatchTensors
    from meshcorr.models.tensors import SpectrumTensors as SpectrumTensors

_MODULES = {
    "GraphConvolution": "convolution",
    "PatchConvolution": "convolution",
    "ChebNetOperator": "graph_operators",
    "DCNNOperator": "graph_operators",
    "GCNOperator": "graph_operators",
    "GraphMoNetOperator": "graph_operators",
    "ACNNOperator": "operators",
    "GCNNOperator": "operators",
    "GridOperator": "operators",
    "MoNetOperator": "operators",
    "SpectralOperator": "operators",
    "PatchTensors": "tensors",
    "SpectrumTensors": "tensors",
}
__all__ = list(_MODULES)
__getattr__ = lazy_names(__name__, _MODULES)
