import numpy as np

from meshcorr.models.label_cells import LabelCells
from meshcorr.models.likeliest import likeliest_labels
from tests.shapes import sphere


def test_opening_the_best_cells_gives_what_scoring_every_label_does():
    places, random = sphere(3000).vertices.astype(np.float32), np.random.default_rng(0)
    embeddings = 400 * sphere(500, seed=1).vertices.astype(np.float32)
    bias = random.normal(0, 0.3, len(places)).astype(np.float32)
    labels, probabilities = LabelCells(places, bias, places).likeliest(embeddings)
    true_labels, true_probabilities = likeliest_labels(embeddings, places, bias)
    assert (labels[:, 0] == true_labels[:, 0]).mean() > 0.995
    assert np.abs(probabilities - true_probabilities).max() < 0.01
