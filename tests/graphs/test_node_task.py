"""What is decided for a user's graph before and after training."""

import numpy as np
import torch
from scipy import sparse

from meshcorr.formats.graphs.planetoid import planetoid_files, read_planetoid
from meshcorr.graphs.node_task import NodeTask, drawn_split, scaled, usual_scaling
from tests.graph_samples import save_planetoid


def test_words_are_scaled_by_rows_and_measurements_by_columns():
    words = np.eye(30) + 3 * np.eye(30, k=1)
    assert usual_scaling(sparse.csr_array(words)) == "rows"
    np.testing.assert_allclose(scaled(sparse.csr_array(words), "rows").to_dense()[0, :3], [0.25, 0.75, 0])
    with_income = sparse.csr_array(np.column_stack([words, 1e4 + np.arange(30), np.full(30, 0.1)]))
    assert usual_scaling(with_income) == "columns"
    np.testing.assert_allclose(scaled(with_income, "columns").numpy().std(axis=0), [1] * 31 + [0], atol=1e-5)


def test_a_drawn_split_parts_each_class_and_trains_on_a_rare_one():
    labels = np.repeat([2, -1, 0, 1], [20, 7, 10, 1])
    split = drawn_split(labels)
    assert [np.bincount(labels[part]).tolist() for part in split] == [[6, 1, 12], [2, 0, 4], [2, 0, 4]]
    assert sorted(np.concatenate(split)) == np.flatnonzero(labels >= 0).tolist()


def test_the_answers_are_of_the_checkpoint_that_validated_best(tmp_path):
    graph = read_planetoid(planetoid_files(save_planetoid(tmp_path)))
    task = NodeTask("gcn", graph, graph.split, scaled(graph.features, "columns"), 0, torch.device("cpu"))
    network, accuracies = task.network, []
    for shift in (1, 0, 2):  # the features name the class, so only the second checkpoint is right
        with torch.no_grad():
            for layer, turn in ((network.first, 0), (network.second, shift)):
                layer.mix.weight.copy_(torch.eye(*layer.mix.weight.shape).roll(turn, dims=0))
                layer.mix.bias.zero_()
        accuracies.append(task.validate()[0])
    assert accuracies == [0, 1, 0]
    assert np.array_equal(task.probabilities().argmax(axis=1)[graph.split.test], graph.labels[graph.split.test])
