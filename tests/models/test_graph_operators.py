"""The operators on graphs, grids and spectra against their dense forms."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from meshcorr.core.errors import MeshcorrError
from meshcorr.models import (
    ChebNetOperator,
    DCNNOperator,
    GCNOperator,
    GraphConvolution,
    GraphMoNetOperator,
    GridOperator,
    PatchConvolution,
    SpectralOperator,
    SpectrumTensors,
)

NODES = 40
OPERATORS = [GCNOperator, DCNNOperator, ChebNetOperator, GraphMoNetOperator]


@pytest.fixture(params=["plain", "weighted", "directed"])
def adjacency(request):
    """Row x holds the neighbours of x. Node 0 is a hub, and the last node has no edges."""
    torch.manual_seed(0)
    matrix = (torch.rand(NODES, NODES) < 0.04).double()
    matrix[0] = 1
    if request.param == "weighted":
        matrix *= 3 * torch.rand(NODES, NODES)
    if request.param != "directed":
        matrix = matrix.maximum(matrix.T)
    matrix[-1] = matrix[:, -1] = 0
    return matrix.fill_diagonal_(0)


def edges(adjacency):
    targets, sources = adjacency.nonzero()[torch.randperm(int(adjacency.count_nonzero()))].T
    return torch.stack([sources, targets]), adjacency[targets, sources]


def degree_power(adjacency, power):
    return adjacency.sum(dim=1).pow(power).nan_to_num(posinf=0).diag()


def normalised(adjacency):
    return degree_power(adjacency, -0.5) @ adjacency @ degree_power(adjacency, -0.5)


def matrices(operator, adjacency):
    """(J, V, V) what the operator does."""
    edge_index, weights = edges(adjacency)
    graph = operator.patches(edge_index, NODES, weights)
    assert len(graph.owners), "the hub should need further rows"
    return operator.double()(torch.eye(NODES).double(), graph).transpose(0, 1)


def test_gcn(adjacency):
    torch.testing.assert_close(matrices(GCNOperator(), adjacency), normalised(adjacency + torch.eye(NODES))[None])


def test_dcnn(adjacency):
    walk = degree_power(adjacency, -1) @ adjacency
    expected = torch.stack([walk.matrix_power(hops) for hops in range(4)])
    torch.testing.assert_close(matrices(DCNNOperator(3), adjacency), expected)


@pytest.mark.parametrize("adjacency", ["plain", "weighted"], indirect=True)
def test_chebnet(adjacency):
    values, vectors = torch.linalg.eigh(torch.eye(NODES) - normalised(adjacency))
    angles = (values - 1).clamp(-1, 1).acos()
    expected = torch.stack([vectors * (order * angles).cos() @ vectors.T for order in range(6)])
    torch.testing.assert_close(matrices(ChebNetOperator(5), adjacency), expected)


@torch.no_grad()
def test_monet_on_degrees(adjacency):
    operator, looped = GraphMoNetOperator(4, 3).double(), adjacency + torch.eye(NODES)
    operator.log_widths.normal_(-0.5, 0.3)
    roots = looped.sum(dim=1) ** -0.5
    u = operator.embed(torch.cartesian_prod(roots, roots)).tanh().reshape(NODES, NODES, 3)
    expected = [
        torch.exp(-((u - mean) / widths).square().sum(dim=2) / 2) * normalised(looped)
        for mean, widths in zip(operator.means, operator.log_widths.exp(), strict=True)
    ]
    torch.testing.assert_close(matrices(operator, adjacency), torch.stack(expected))


@pytest.mark.parametrize("size", [1, 3, 4, 5])
def test_the_grid_operator_is_conv2d(size):
    torch.manual_seed(0)
    layer, image = PatchConvolution(GridOperator(size), 2, 3), torch.randn(2, 6, 7)
    filters = layer.mix.weight.unflatten(1, (size, size, 2)).permute(0, 3, 1, 2)
    bordered = functional.pad(image, ((size - 1) // 2, size // 2) * 2)
    result = layer(image.flatten(1).T, layer.operator.patches(6, 7)).T.unflatten(1, (6, 7))
    torch.testing.assert_close(result, functional.conv2d(bordered, filters, layer.mix.bias))


def test_the_spectral_filter_is_diagonal_in_the_eigenvectors():
    torch.manual_seed(0)
    masses, signal = torch.rand(NODES) + 0.5, torch.randn(NODES, 1)
    vectors = torch.linalg.qr(torch.randn(NODES, 9)).Q / masses.sqrt()[:, None]
    layer = PatchConvolution(SpectralOperator(6), 1, 1)
    dense = vectors[:, :6] @ layer.mix.weight[0].diag() @ vectors[:, :6].T @ masses.diag()
    spectrum = SpectrumTensors(torch.arange(9), vectors, torch.empty(0), masses)
    torch.testing.assert_close(layer(signal, spectrum), dense @ signal + layer.mix.bias)


@pytest.mark.parametrize("kind", OPERATORS)
@pytest.mark.parametrize(("channels", "is_sparse"), [(2, False), (30, False), (2, True)])
def test_a_layer_takes_edge_index_and_mixes_before_or_after_gathering(kind, channels, is_sparse, adjacency):
    layer, features = GraphConvolution(kind(), channels, 5).double(), torch.randn(NODES, channels).double().relu()
    filters = layer.mix.weight.unflatten(1, (-1, channels))
    expected = torch.einsum("jxy,yc,ojc->xo", matrices(layer.operator, adjacency), features, filters) + layer.mix.bias
    result = layer(features.to_sparse() if is_sparse else features, *edges(adjacency))
    torch.testing.assert_close(result, expected)
    gradients = (torch.autograd.grad(one.square().sum(), list(layer.parameters())) for one in (result, expected))
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("kind", OPERATORS)
def test_given_loops_change_nothing_and_a_graph_may_have_no_edges(kind):
    layer, features = GraphConvolution(kind(), 2, 3), torch.randn(4, 2)
    alone = layer(features, torch.zeros((2, 0), dtype=torch.int64))
    assert alone.isfinite().all()
    torch.testing.assert_close(layer(features, torch.tensor([[1, 2], [1, 2]], dtype=torch.int32)), alone)


def test_a_star_takes_memory_in_proportion_to_its_edges():
    leaves = torch.arange(1, 100_001)
    spokes, operator = torch.stack([0 * leaves, leaves]), DCNNOperator(2)
    graph = operator.patches(torch.cat([spokes, spokes.flip(0)], dim=1), 100_001)
    assert graph.patches.neighbors.numel() < 10 * len(leaves)
    result = operator(torch.arange(100_001.0)[:, None], graph)[..., 0]
    np.testing.assert_allclose(result[[0, 7]], [[0, 50_000.5, 0], [7, 0, 50_000.5]], rtol=1e-3)


@pytest.mark.parametrize("kind", OPERATORS)
def test_the_part_around_some_nodes_gives_them_what_the_whole_does(kind):
    torch.manual_seed(0)
    chain = torch.stack([torch.arange(99), torch.arange(1, 100)])
    hubs = torch.stack([torch.tensor([10, 55]).repeat_interleave(20), torch.arange(20).repeat(2)])
    hubs[1, 20:] += 45
    links, operator, features = torch.cat([chain, hubs], dim=1), kind(), torch.randn(100, 2)
    graph, wanted = operator.patches(torch.cat([links, links.flip(0)], dim=1), 100), torch.tensor([46, 90])
    part, nodes = graph.around(wanted, operator.hops)
    assert len(nodes) < 50 and len(part.owners)
    result = operator(features[nodes], part)[torch.searchsorted(nodes, wanted)]
    torch.testing.assert_close(result, operator(features, graph)[wanted])


@pytest.mark.parametrize(
    ("edge_index", "weights", "cause"),
    [
        ([[0, 1], [1, 2], [2, 0]], None, r"expected \(2, M\)"),
        ([[0.0], [1.0]], None, "integers"),
        ([[0], [3]], None, "nodes 0 to 2"),
        ([[0], [-1]], None, "nodes 0 to 2"),
        ([[0], [1]], [-1.0], "negative"),
        ([[0], [1]], [1.0, 1.0], "1 finite"),
    ],
)
def test_mistaken_edges_are_refused(edge_index, weights, cause):
    layer = GraphConvolution(GCNOperator(), 2, 2)
    with pytest.raises(MeshcorrError, match=cause):
        layer(torch.ones(3, 2), torch.tensor(edge_index), weights and torch.tensor(weights))


def test_a_graph_that_is_made_already_must_suit_the_layer():
    layer, edge_index = GraphConvolution(GCNOperator(), 2, 2), torch.tensor([[0], [1]])
    with pytest.raises(MeshcorrError, match="another operator"):
        layer(torch.ones(3, 2), ChebNetOperator().patches(edge_index, 3))
    with pytest.raises(MeshcorrError, match="has 2 nodes, and the features 3 rows"):
        layer(torch.ones(3, 2), layer.operator.patches(edge_index, 2))
    with pytest.raises(MeshcorrError, match="edge_weight goes with edge_index"):
        layer(torch.ones(3, 2), layer.operator.patches(edge_index, 3), torch.ones(1))
