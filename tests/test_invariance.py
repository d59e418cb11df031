"""Where a mesh lies, its units, and the order of its vertices, faces and corners change no result."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from meshcorr import workflows
from meshcorr.core.mesh import Mesh
from meshcorr.core.settings import diffusion_settings
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.matching.methods import spectral as pairwise
from meshcorr.preprocess.shapes import make_shape
from tests.shapes import COARSE, blob, gaps, knobbly

BODIES = Path(__file__).parents[1] / "sample_data/bodies"


def disguised(mesh, seed):
    """The mesh with all of that changed, and the old number of each of its vertices."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(mesh.vertices))
    vertices = Rotation.random(rng=random).apply(mesh.vertices[order]) + random.normal(0, 30, 3)
    faces = random.permutation(np.argsort(order)[mesh.faces])
    faces = np.take_along_axis(faces, (random.integers(3, size=(len(faces), 1)) + np.arange(3)) % 3, axis=1)
    return Mesh(10 ** random.uniform(-4, 4) * vertices, faces, mesh.name), order


def polar_places(patches):
    """(V, V) complex: where each vertex lies in the patch of each, or 0."""
    places = np.zeros((len(patches.neighbors),) * 2, complex)
    distances, angles = np.moveaxis(patches.coordinates, 2, 0)
    np.add.at(places, (np.arange(len(places))[:, None], patches.neighbors), distances * np.exp(1j * angles))
    return places


@pytest.mark.parametrize("seed", range(4))
def test_geodesics(seed):
    other, order = disguised(mesh := blob(seed, sampling=seed), seed)
    distances, again = (Geodesics(clean(one)).all_pairs() for one in (mesh, other))
    errors = np.abs(again - distances[np.ix_(order, order)]) / distances.max()
    assert (
        errors.mean() < 1e-3 and errors.max() < 0.015
    )  # they are approximate, and the march's order depends on the axes


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("settings", [COARSE, diffusion_settings(3)], ids=["SHOT", "heat"])
def test_descriptors_and_patches(settings, seed):
    other, order = disguised(mesh := blob(seed, 400, sampling=seed), seed)
    shape, again = make_shape(mesh, settings), make_shape(other, settings)
    np.testing.assert_allclose(again.descriptors, shape.descriptors[order], atol=5e-3)
    np.testing.assert_allclose(again.patches.radii, shape.patches.radii[order], rtol=1e-2)
    places = polar_places(shape.patches)[np.ix_(order, order)]
    assert np.abs(polar_places(again.patches) - places).sum() < 0.03 * np.abs(places).sum()


def shifts(source, target, method):
    """(N,) how far each match moves when both meshes are disguised, in square roots of the target's area."""
    (other_source, source_order), (other_target, target_order) = disguised(source, 1), disguised(target, 2)
    (plain,), (other,) = (
        workflows.match(*pair, method=method) for pair in ((source, target), (other_source, other_target))
    )
    places = plain.points.interpolate(target.faces, target.vertices)[source_order]
    return (
        gaps(other.points.interpolate(other_target.faces, target.vertices[target_order]), places) / clean(target).scale
    )


def test_a_match_by_the_shipped_model():
    moves = shifts(read_mesh(BODIES / "body_03.ply"), read_mesh(BODIES / "body_14.ply"), "model")
    assert moves.mean() < 0.002 and np.quantile(moves, 0.99) < 0.02


def test_a_match_by_the_spectral_route(monkeypatch):
    monkeypatch.setattr(pairwise, "TUNED_VERTEX_COUNT", 1000)
    moves = shifts(knobbly(7, 900, sampling=1), knobbly(6, 1000, sampling=2), "spectral")
    assert moves.mean() < 0.002 and np.quantile(moves, 0.99) < 0.02
