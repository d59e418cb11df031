"""Labels are carried to the variants of a shape."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from meshcorr.core.maps import GroundTruth
from meshcorr.core.points import FacePoints
from meshcorr.core.surface import area_vectors
from meshcorr.formats.stored.model_file import read_model
from meshcorr.geometry.cleaning import clean
from meshcorr.synthesize import variants
from meshcorr.train.augmentation import Variants
from meshcorr.train.examples import CarriedTruth, LabelledShape
from tests.shapes import gaps, moved, shuffled, twin_blob

MESH, _ = twin_blob(half=200)
REFERENCE = clean(MESH)
POSED, ORDER = shuffled(moved(twin_blob(1, half=200)[0]))
ROWS = np.arange(len(ORDER))
ORIGINAL = LabelledShape(clean(POSED), GroundTruth(ROWS, ORDER), np.empty((len(ROWS), 0)))


def labelled_places(example):
    return np.einsum("pt,pti->pi", example.shares, REFERENCE.vertices[example.labels])


def misfit(example):
    """How far the variant's vertices lie from their labels after the best rotation."""
    points, places = (
        part - part.mean(axis=0) for part in (example.shape.surface.vertices[example.rows], labelled_places(example))
    )
    return gaps(Rotation.align_vectors(places, points)[0].apply(points), places).mean()


@pytest.mark.parametrize("style", variants._STYLES)
def test_labels_lie_where_the_variants_vertices_do(style, blob_model, monkeypatch):
    monkeypatch.setattr(variants, "_STYLES", {style: 1.0})
    monkeypatch.setattr(variants, "_HOLED", 0)
    example = Variants(lambda position: ORIGINAL, REFERENCE, read_model(blob_model))(0, 0)
    mesh = example.shape.mesh
    assert len(example.rows) == len(mesh.vertices) and (len(mesh.vertices) == len(ROWS)) == (style == "unchanged")
    np.testing.assert_allclose(example.shares.sum(axis=1), 1, atol=1e-6)
    assert 0.001 < misfit(example) < 0.025  # the shape is warped, by less than half an edge
    assert np.sum(mesh.vertices[mesh.faces[:, 0]] * area_vectors(mesh.vertices, mesh.faces)) > 0  # faces outward


@pytest.mark.parametrize("style", variants._STYLES)
def test_without_warps_and_noise_a_variant_lies_at_its_origins(style, monkeypatch):
    for name, value in {"_STYLES": {style: 1.0}, "_STRAIN": 0, "_SWELLING": 0, "_NOISE": 0, "_HOLED": 0}.items():
        monkeypatch.setattr(variants, name, value)
    misses = []
    for seed in range(4):
        mesh, origins = variants.random_variant(REFERENCE, np.random.default_rng(seed))
        expected = origins.interpolate(REFERENCE.faces, REFERENCE.vertices)
        misses.append(gaps(mesh.vertices, expected).mean())
    assert min(misses) < 1e-9 and max(misses) < 0.02  # some are smoothed


def test_variants_repeat_by_number(blob_model):
    make = Variants(lambda position: ORIGINAL, REFERENCE, read_model(blob_model))
    first, again, second = make(0, 1), make(0, 1), make(0, 2)
    assert first.shape.mesh.fingerprint == again.shape.mesh.fingerprint != second.shape.mesh.fingerprint
    assert misfit(first) < 0.025 and misfit(second) < 0.025


def test_small_gaps_in_the_truth_are_filled_and_large_ones_stay_unlabelled():
    heights = REFERENCE.vertices[:, 1]
    known = np.flatnonzero((heights < 0) & (ROWS % 5 > 0))
    carried = CarriedTruth(REFERENCE, GroundTruth(known, known), REFERENCE)
    example = carried.example(None, FacePoints.at_vertices(REFERENCE.faces, ROWS), np.random.default_rng(0))
    assert set(np.flatnonzero(heights < 0)) <= set(example.rows) and heights[example.rows].max() < 0.15
    errors = gaps(labelled_places(example), REFERENCE.vertices[example.rows])
    assert errors[np.isin(example.rows, known)].max() < 1e-6
    is_filled = (heights[example.rows] < -0.05) & ~np.isin(example.rows, known)
    assert errors[is_filled].mean() < 0.03  # half an edge
