from pathlib import Path

import numpy as np
import pytest

from meshcorr.core.points import UNMATCHED
from meshcorr.core.surface import area_vectors
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.synthesize import parts
from meshcorr.synthesize.variants import random_variant
from tests.shapes import gaps

BODY = clean(read_mesh(Path(__file__).parents[2] / "sample_data/bodies/body_03.ply"))


@pytest.mark.parametrize("take", [parts.single_view, parts.few_views, parts.cut, parts.eroded])
def test_a_part_lies_on_the_shape_and_faces_its_way(take):
    vertices, faces = take(BODY, np.random.default_rng(1))
    vectors = area_vectors(vertices, faces)
    points, distances = ClosestPoints(BODY.vertices, BODY.faces).find(vertices[faces].mean(axis=1))
    assert 0.05 < np.linalg.norm(vectors, axis=1).sum() < 0.96 and distances.mean() < 0.002
    assert (np.einsum("fi,fi->f", vectors, BODY.face_vectors[points.faces]) > 0).mean() > 0.97


def test_variants_know_where_they_came_from_and_their_debris_came_from_nowhere():
    variants = [random_variant(BODY, np.random.default_rng(seed), parts=True) for seed in range(12)]
    for mesh, origins in variants:
        is_body = origins.faces != UNMATCHED
        assert gaps(mesh.vertices, origins.interpolate(BODY.faces, BODY.vertices))[is_body].mean() < 0.04
        assert (is_body[mesh.faces] == is_body[mesh.faces[:, :1]]).all()
    assert any((origins.faces == UNMATCHED).any() for _, origins in variants)
    shares = [clean(mesh).area for mesh, _ in variants]
    assert min(shares) < 0.4 and 1 in shares
