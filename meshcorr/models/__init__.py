"""Patch operators, the convolution on them, and labelers. The names here are for use in other networks too."""

from meshcorr.models.convolution import GraphConvolution, PatchConvolution
from meshcorr.models.graph_operators import ChebNetOperator, DCNNOperator, GCNOperator, GraphMoNetOperator
from meshcorr.models.operators import ACNNOperator, GCNNOperator, GridOperator, MoNetOperator, SpectralOperator
from meshcorr.models.tensors import PatchTensors, SpectrumTensors

__all__ = [
    "ACNNOperator",
    "ChebNetOperator",
    "DCNNOperator",
    "GCNNOperator",
    "GCNOperator",
    "GraphConvolution",
    "GraphMoNetOperator",
    "GridOperator",
    "MoNetOperator",
    "PatchConvolution",
    "PatchTensors",
    "SpectralOperator",
    "SpectrumTensors",
]
