"""Boundaries, several components, and components that touch at one vertex."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from meshcorr.core.maps import SoftMap
from meshcorr.core.mesh import Mesh
from meshcorr.core.settings import FILTERS
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.geodesics import Geodesics
from meshcorr.geometry.topology import half_edges, label_components
from meshcorr.preprocess.shapes import make_shape
from meshcorr.refine.filters import MapFilter
from tests.shapes import BLOB_VERTICES, COARSE, blob, joined, loose_triangle, moved, plane, with_noise
from tests.views import view_and_truth

CPU = torch.device("cpu")


def split_view():
    """A view with a strip cut out of it, so that it has two components, and its truth."""
    view, truth = view_and_truth(blob(1))
    return replace(view, faces=view.faces[np.abs(view.vertices[view.faces, 0] - 0.3).min(axis=1) > 0.05]), truth


@pytest.mark.parametrize("settings", [COARSE, replace(COARSE, patch_radius=0.1)])
def test_patches_keep_to_their_component_and_everything_is_finite(settings):
    shape = make_shape(joined(split_view()[0], loose_triangle()), settings)
    patches, components = shape.patches, label_components(half_edges(shape.surface.faces), len(shape.frames))
    assert components.max() == 2 and (components[patches.neighbors] == components[:, None]).all()
    assert np.isfinite(shape.descriptors).all() and np.isfinite(patches.coordinates).all()
    assert np.allclose(patches.weights.sum(axis=1), 1) and patches.coordinates[..., 0].max() <= 1
    assert np.allclose(np.cross(shape.frames[:, 0], shape.frames[:, 1]), shape.surface.normals, atol=1e-5)


def test_a_part_with_its_scale_has_the_wholes_descriptors_away_from_the_cut():
    whole = make_shape(blob(count=1000), replace(COARSE, shot_radius=0.1))
    mesh, heights = whole.mesh, whole.surface.vertices[:, 1]
    half = replace(mesh, faces=mesh.faces[(heights[mesh.faces] > 0).all(axis=1)], scale=whole.surface.scale)
    part, inner = make_shape(half, whole.settings), np.flatnonzero(heights > 0.17)
    assert len(inner) > 50 and part.surface.area < 0.6
    assert np.allclose(part.descriptors[part.surface.from_file[inner]], whole.descriptors[inner], atol=2e-3)
    assert np.allclose(part.patches.radii[part.surface.from_file[inner]], whole.patches.radii[inner], atol=1e-4)


def test_remoteness_rises_away_from_the_body_along_a_component_that_is_cut_off():
    limb = replace(plane(6), vertices=plane(6).vertices * (0.05, 0.01, 1) + (1.6, 0, 0))
    for mesh in (joined(blob(), limb), moved(joined(blob(), limb))):
        remoteness = Geodesics(clean(mesh)).remoteness()[BLOB_VERTICES:]
        assert np.corrcoef(remoteness, limb.vertices[:, 0])[0, 1] > 0.9


def test_paths_pass_through_a_vertex_where_two_fans_touch():
    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]], float)
    geodesics = Geodesics(clean(Mesh(corners, np.array([[0, 1, 2], [0, 3, 4]]))))
    assert geodesics.all_pairs()[1, 3] == pytest.approx(2) and np.isfinite(geodesics.nearest(5).distances).all()


@pytest.mark.parametrize("method", FILTERS)
def test_the_filters_mend_the_map_of_a_part_without_spreading_it(method):
    (view, truth), target = split_view(), clean(blob())
    source = clean(view)
    truth = truth[source.to_file]
    noisy = with_noise(truth, BLOB_VERTICES)
    labels = MapFilter(Geodesics(target), "cpu").refine(Geodesics(source), SoftMap.certain(noisy), method)
    before, after = (np.linalg.norm(target.vertices[one] - target.vertices[truth], axis=1) for one in (noisy, labels))
    assert labels.min() >= 0 and after.mean() < 0.6 * before.mean() and np.isin(labels, truth).mean() > 0.95


@pytest.mark.parametrize("method", FILTERS)
def test_a_part_with_the_targets_very_triangles_gets_no_bijection(method):
    target = clean(blob())
    collapsed = SoftMap.certain(np.arange(BLOB_VERTICES) % 3)
    labels = MapFilter(Geodesics(target), "cpu").refine(Geodesics(target.with_area(0.4)), collapsed, method)
    assert len(set(labels)) < BLOB_VERTICES / 4
